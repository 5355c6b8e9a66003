//! The state of one session's analysis, fed one event at a time.

mod fork;

use std::mem;

use seamwatch_model::boundary::{Boundary, Reach};
use seamwatch_model::event::{Compaction, Event, Payload, SessionKey};
use seamwatch_model::judgement::{Judgements, Question};
use seamwatch_model::log::{Entry, Head};
use seamwatch_model::recommendation::{Briefing, Recommendation};
use seamwatch_model::session::{Session, SessionOverview};
use seamwatch_model::settings::Settings;
use seamwatch_model::survival::StandingPin;
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::advice::{Adviser, Context, Since};
use super::audit::Auditor;
use super::change::{Change, Told, Update};
use super::concerns::concerns;
use super::conduct::Conduct;
use super::drift::Detector;
use super::ledger::calls::CallReader;
use super::ledger::{Ledger, Statement};
use super::loose_calls::LooseCalls;
use super::names::Names;
use super::rent::Meter;
use super::seam::{Fault, Inspector, Remains};
use super::step::Step;
use super::survival::Tracker;
use super::timeline::Timeline;
use super::{false_alarms, footprint};

/// Its size is bounded, so an event costs the same however old its session is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Analyzer {
    key: SessionKey,
    parent_session: Option<String>,
    forked_from: Option<String>,
    version: Option<String>,
    names: Names,
    started_at: Option<Timestamp>,
    last_event_at: Option<Timestamp>,
    ended: bool,
    events: u64,
    /// With the inherited ones.
    turns: u64,
    inherited_turns: u64,
    tool_calls: u64,
    loose_calls: LooseCalls,
    calls: CallReader,
    ledger: Ledger,
    conduct: Conduct,
    timeline: Timeline,
    audit: Auditor,
    /// Boxed, since scoring holds many copies of an analyzer on its stack.
    seam: Box<Inspector>,
    survival: Tracker,
    drift: Detector,
    rent: Meter,
    advice: Adviser,
    told: Told,
}

impl Analyzer {
    /// States and results of any other version are rebuilt from the log before a session goes on.
    /// Raise it in each release that changes the state or what the same events lead to.
    pub const VERSION: i64 = 2;

    pub fn new(key: SessionKey) -> Self {
        Self {
            key,
            parent_session: None,
            forked_from: None,
            version: None,
            names: Names::default(),
            started_at: None,
            last_event_at: None,
            ended: false,
            events: 0,
            turns: 0,
            inherited_turns: 0,
            tool_calls: 0,
            loose_calls: LooseCalls::default(),
            calls: CallReader::default(),
            ledger: Ledger::default(),
            conduct: Conduct::default(),
            timeline: Timeline::default(),
            audit: Auditor::default(),
            seam: Box::default(),
            survival: Tracker::default(),
            drift: Detector::default(),
            rent: Meter::default(),
            advice: Adviser::default(),
            told: Told::default(),
        }
    }

    /// Takes the next event in the session's order. The settings are the same for every call.
    pub fn observe(&mut self, entry: &Entry, settings: &Settings, judgements: &Judgements) {
        let turns_before = self.turns;
        self.count(entry);
        if entry.inherited_from.is_some() {
            return self.inherit(entry, settings, turns_before);
        }
        self.count_own(entry);
        if let Payload::FalseAlarm(mark) = &entry.payload {
            let marked = false_alarms::mark(mark, &mut self.timeline);
            return marked.iter().for_each(|finding| self.survival.reconsider(finding));
        }
        if self.is_restatement(entry, turns_before) {
            return;
        }
        let gathered = self.loose_calls.gather(entry);
        let entry = gathered.as_ref().unwrap_or(entry);
        self.timeline.set_notifying(!entry.quiet);

        let is_boundary = self.is_boundary(entry, settings);
        let step = Step {
            entry,
            settings,
            judgements,
            position: self.events,
            turns_before,
            opens: is_boundary.then(|| self.open_boundary(entry, turns_before)),
            restores: self.advice.restored_position(entry),
        };
        self.analyse(&step);
        self.rent.observe(&step, &mut self.timeline);
        if is_boundary {
            self.timeline.share_repeated_reports();
        }
    }

    /// With no summary, a restated compaction says only that there has been one.
    fn is_restatement(&self, entry: &Entry, turns_before: u64) -> bool {
        let Payload::Compaction(compaction) = &entry.payload else { return false };
        let is_it = |earlier: &Boundary| {
            let is_same_cut =
                earlier.turn == turns_before && earlier.survival.summary_length.is_some();
            earlier.announced && (compaction.summary_text.is_none() || is_same_cut)
        };
        compaction.restated && self.timeline.latest().is_some_and(is_it)
    }

    fn is_boundary(&self, entry: &Entry, settings: &Settings) -> bool {
        matches!(entry.payload, Payload::Compaction(_))
            || self.audit.reveals_boundary(entry, settings, &self.timeline)
    }

    fn analyse(&mut self, step: &Step<'_>) {
        let difference = self.audit.observe(step, &mut self.timeline);
        self.survival.follow_records(step, difference.as_ref(), &mut self.timeline);
        let calls = self.calls.read(&step.entry.payload);
        self.seam.observe(step, &calls, &self.ledger, &mut self.timeline);
        self.survival.observe(step, &mut self.ledger, &mut self.timeline);
        self.conduct.check(step, &calls, &self.ledger, &mut self.timeline);
        self.ledger.observe(step, &calls);
        self.names.observe(step, &self.ledger.said);
        self.conduct.learn(step, &self.ledger, &mut self.timeline);
        self.drift.observe(step, &mut self.timeline);
        self.advice.observe(step, &mut self.timeline);
    }

    /// Whether a compaction that came next could leave a question for a model.
    pub fn has_pins_to_judge(&self, settings: &Settings) -> bool {
        self.survival.has_pins_to_judge() || (self.events == 0 && !settings.pins.is_empty())
    }

    /// What a model would be asked if `entry` came next, for a caller that can wait for the answers.
    pub fn questions_about(&self, entry: &Entry, settings: &Settings) -> Vec<Question> {
        self.survival.questions(&Step {
            entry,
            settings,
            judgements: &Judgements { may_ask: true, ..Judgements::default() },
            position: self.events + 1,
            turns_before: self.turns,
            opens: None,
            restores: None,
        })
    }

    /// What a model is to be asked about the compaction that was just observed. The pins stay
    /// `pending` until it is observed again, with the answers.
    pub fn take_questions(&mut self) -> Vec<Question> {
        self.timeline.take_questions()
    }

    fn count(&mut self, entry: &Entry) {
        self.events += 1;
        self.turns = self.turns.saturating_add(entry.payload.turns());
        self.last_event_at = Some(entry.timestamp);
        if entry.version.is_some() {
            self.version.clone_from(&entry.version);
        }
        if entry.parent_session.is_some() {
            self.parent_session.clone_from(&entry.parent_session);
        }
    }

    fn count_own(&mut self, entry: &Entry) {
        self.tool_calls = self.tool_calls.saturating_add(entry.payload.tool_calls());
        if let Payload::ToolCall(call) = &entry.payload {
            self.tool_calls = self.tool_calls.saturating_add(self.loose_calls.report(call).into());
        }
        self.started_at.get_or_insert(entry.timestamp);
        self.ended = matches!(entry.payload, Payload::SessionEnd)
            || (self.ended && entry.payload.turns() == 0);
    }

    fn open_boundary(&mut self, entry: &Entry, turn: u64) -> u64 {
        let generation = self.timeline.generation() + 1;
        let compaction = match &entry.payload {
            Payload::Compaction(compaction) => Some(compaction),
            _ => None,
        };
        self.timeline.open(Boundary {
            id: boundary_id(&self.key, entry),
            key: self.key.clone(),
            generation,
            timestamp: entry.timestamp,
            announced: compaction.is_some(),
            event_id: entry.id.clone(),
            position: self.events,
            turn,
            inherited_turns: self.inherited_turns,
            trigger: compaction.and_then(|compaction| compaction.trigger.clone()),
            version: self.version.clone(),
            behaviour: Default::default(),
            audit: Default::default(),
            survival: Default::default(),
            rent: Default::default(),
            findings: Vec::new(),
        });
        generation
    }

    pub fn overview(&self, settings: &Settings) -> SessionOverview {
        let findings = self.timeline.outer().to_vec();
        let recommendation = self.advice.recommend(&self.context(settings));
        SessionOverview { findings, ..self.overview_without_findings(recommendation) }
    }

    fn overview_without_findings(&self, recommendation: Recommendation) -> SessionOverview {
        let standing = self.timeline.findings().filter(|(_, finding)| finding.stands());
        SessionOverview {
            key: self.key.clone(),
            parent_session: self.parent_session.clone(),
            project: self.names.project.clone(),
            title: self.names.title.clone(),
            forked_from: self.forked_from.clone(),
            inherited_turns: self.inherited_turns,
            version: self.version.clone(),
            started_at: self.started_at,
            last_event_at: self.last_event_at,
            ended: self.ended,
            events: self.events,
            turns: self.turns - self.inherited_turns,
            tool_calls: self.tool_calls,
            generation: self.timeline.generation(),
            severity: standing.map(|(_, finding)| finding.severity).max(),
            findings: Vec::new(),
            rent: self.rent.total(),
            generation_rent: self.rent.current_generation(),
            recommendation,
            scoring_error: None,
        }
    }

    pub fn session(&self, settings: &Settings) -> Session {
        Session {
            overview: self.overview(settings),
            boundaries: self.timeline.recent().cloned().collect(),
            pruned: None,
        }
    }

    /// Every boundary, oldest first, as long as no changes have been taken.
    pub fn boundaries(&self) -> impl Iterator<Item = &Boundary> {
        self.timeline.held()
    }

    pub fn briefing(&self, settings: &Settings) -> Briefing {
        self.advice.brief(&self.context(settings))
    }

    /// A briefing that lists every pin in force, for a summary that has not been seen yet.
    pub fn full_briefing(&self, settings: &Settings) -> Briefing {
        self.advice.brief_in_full(&self.context(settings))
    }

    /// The position of the event at which the damage began, if a rollback is advised.
    pub fn onset(&self) -> Option<u64> {
        self.advice.onset(&self.timeline)
    }

    /// A briefing for an agent whose conversation is put back to an earlier point.
    pub fn briefing_for_resuming(&self, since: Since, settings: &Settings) -> Briefing {
        self.advice.brief_for_resuming(&self.context(settings), since)
    }

    /// The pins in force, suggested ones last.
    pub fn pins(&self) -> Vec<StandingPin> {
        let mut pins = self.survival.pins();
        pins.extend(self.ledger.said.statements().iter().map(Statement::standing));
        pins
    }

    fn context<'a>(&'a self, settings: &'a Settings) -> Context<'a> {
        Context {
            key: &self.key,
            settings,
            turns: self.turns,
            timeline: &self.timeline,
            survival: &self.survival,
            ledger: &self.ledger,
        }
    }
}

/// For the check of a draft.
impl Analyzer {
    pub(crate) fn has_begun(&self) -> bool {
        self.events > 0
    }

    /// What would be wrong if a cut now left only `remains`.
    pub(crate) fn faults_of(&self, remains: &Remains<'_>) -> Vec<Fault> {
        self.seam.check(remains, &self.ledger, self.turns)
    }

    /// The session as it would be if `draft` were its next event.
    pub(crate) fn after(
        &self,
        draft: &Compaction,
        settings: &Settings,
        judgements: &Judgements,
    ) -> Self {
        let now = self.last_event_at.unwrap_or_default();
        let event = Event::new(self.key.clone(), Payload::Compaction(draft.clone().into()));
        let entry = Head { events: self.events, newest: now }.admit(event, now);
        let mut after = self.clone();
        // Those about earlier compactions are not the draft's.
        after.take_questions();
        after.observe(&entry, settings, judgements);
        after
    }

    pub(crate) fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub(crate) fn ledger_mut(&mut self) -> &mut Ledger {
        &mut self.ledger
    }

    pub(crate) fn briefing_for_repair(&self, settings: &Settings) -> String {
        self.advice.brief_for_repair(&self.context(settings)).text
    }
}

/// For a caller that keeps results up to date as events come.
impl Analyzer {
    /// What has changed since the last call. From then on, [`Self::boundaries`] lacks the final
    /// boundaries and the reports on pins, which keeps the state small.
    pub fn take_changes(&mut self, settings: &Settings) -> Update {
        let changes = self.timeline.changes();
        self.update(changes, settings)
    }

    /// As [`Self::take_changes`], for a replay: the changes lead from what is stored, which is
    /// the overview and the boundaries within [`Self::reach`].
    pub fn take_changes_from(
        &mut self,
        overview: Option<&SessionOverview>,
        boundaries: Vec<Boundary>,
        settings: &Settings,
    ) -> Update {
        self.told = overview.map(Told::of).unwrap_or_default();
        let outer = overview.map_or(&[][..], |overview| &overview.findings);
        let changes = self.timeline.changes_from(outer, boundaries);
        self.update(changes, settings)
    }

    /// Forgets the changes of a copy that was taken on the way to a state whose own are stored.
    pub fn skip_changes(&mut self) {
        self.timeline.restart_journal();
    }

    /// The boundaries that can have changed since the changes were last taken.
    pub fn reach(&self) -> Reach {
        self.timeline.reach()
    }

    fn update(&mut self, mut changes: Vec<Change>, settings: &Settings) -> Update {
        let mut advice = mem::take(&mut self.advice);
        let recommendation = advice.recommend_again(&self.context(settings));
        self.advice = advice;

        let overview = self.overview_without_findings(recommendation);
        let told = mem::replace(&mut self.told, Told::of(&overview));
        changes.extend(told.changes_to(&self.told));

        let concerns = (changes.iter().any(Change::bears_on_alerts))
            .then(|| concerns(&self.timeline, self.version.as_deref()));
        self.timeline.restart_journal();
        Update { overview, changes, concerns }
    }
}

/// For a caller that keeps states, whose changes have been taken.
impl Analyzer {
    pub fn save(&self) -> Result<Vec<u8>, rmp_serde::encode::Error> {
        rmp_serde::to_vec_named(self)
    }

    pub fn restore(saved: &[u8]) -> Result<Self, rmp_serde::decode::Error> {
        rmp_serde::from_slice(saved)
    }

    /// About how much memory it holds, its share of [`crate::pattern_bytes`] aside.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + footprint::of(self)
    }
}

/// From the event's id, else its number, and never from a generation or a time: a late event
/// shifts those.
pub fn boundary_id(key: &SessionKey, entry: &Entry) -> String {
    let mut hash = Sha256::new();
    for part in [&key.agent, &key.session, &entry.identity()] {
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    format!("b_{}", hex::encode(&hash.finalize()[..12]))
}
