//! The results so far: a session's findings, and those of its boundaries that can still change.

mod journal;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;

use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::judgement::Question;
use seamwatch_model::session::RECENT_BOUNDARIES;
use seamwatch_model::text::grouped;
use serde::{Deserialize, Serialize};

use self::journal::Journal;

/// The most findings kept in one place. Ended ones make way first, then the least severe.
const FINDINGS_KEPT: usize = 200;
/// The most boundaries held for their pins' sake, once they are no longer recent.
const LINGERING_KEPT: usize = 256;

/// Where a finding belongs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    Session,
    /// The boundary of this generation.
    Boundary(u64),
}

/// Why a finding no longer stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Repaired,
    Superseded,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Timeline {
    recent: VecDeque<Boundary>,
    /// Older boundaries with an alert about a pin. A pin stays lost until it is sent again,
    /// however long that takes, so those findings still count and can still end.
    lingering: Vec<Boundary>,
    outer: Vec<Finding>,
    /// Whether the latest boundary's reports on pins are held, so that they can be amended.
    has_open_reports: bool,
    /// The turn of the latest boundary with drift that is no longer held.
    last_final_drift: Option<u64>,
    /// The kinds of finding, by place, that an event which may notify has raised.
    live: BTreeMap<Place, BTreeSet<FindingKind>>,
    /// Whether the event being observed may notify.
    #[serde(skip)]
    notifying: bool,
    #[serde(skip)]
    journal: Journal,
    #[serde(skip)]
    questions: Vec<Question>,
}

impl Timeline {
    /// How many boundaries the session has crossed.
    pub fn generation(&self) -> u64 {
        self.latest().map_or(0, |boundary| boundary.generation)
    }

    pub fn latest(&self) -> Option<&Boundary> {
        self.recent.back()
    }

    /// The latest boundary, or the session before the first.
    pub fn here(&self) -> Place {
        self.latest().map_or(Place::Session, |boundary| Place::Boundary(boundary.generation))
    }

    /// The boundaries that can still be amended, oldest first.
    pub fn recent(&self) -> impl DoubleEndedIterator<Item = &Boundary> + Clone {
        self.recent.iter()
    }

    /// The findings that belong to no boundary.
    pub fn outer(&self) -> &[Finding] {
        &self.outer
    }

    /// Every finding that can still be ended, with its place.
    pub fn findings(&self) -> impl Iterator<Item = (Place, &Finding)> {
        let outer = self.outer.iter().map(|finding| (Place::Session, finding));
        let lingering = self.lingering.iter().flat_map(placed);
        let lingering = lingering.filter(|(_, finding)| finding.pin.is_some());
        outer.chain(lingering).chain(self.recent.iter().flat_map(placed))
    }

    pub fn get(&self, generation: u64) -> Option<&Boundary> {
        self.recent.get(self.index_of(generation)?)
    }

    /// A recent boundary, to change.
    pub fn amend(&mut self, generation: u64) -> Option<&mut Boundary> {
        let boundary = self.recent.get_mut(self.index_of(generation)?)?;
        self.journal.amending(boundary);
        Some(boundary)
    }

    /// Lets the reports on pins of the boundary that has just opened be amended, until the next.
    pub fn leave_reports_open(&mut self) {
        self.has_open_reports = true;
    }

    pub fn has_open_reports(&self) -> bool {
        self.has_open_reports
    }

    /// The findings of the session or of a recent boundary, to change.
    pub fn amend_findings(&mut self, place: Place) -> Option<&mut Vec<Finding>> {
        match place {
            Place::Boundary(generation) => Some(&mut self.amend(generation)?.findings),
            Place::Session => {
                self.journal.amending_outer(&self.outer);
                Some(&mut self.outer)
            }
        }
    }

    pub fn raise(&mut self, place: Place, finding: Finding) {
        let kind = finding.kind;
        let is_live = self.notifying && finding.alerts();
        let Some(findings) = self.amend_findings(place) else { return };
        findings.push(finding);
        if findings.len() > FINDINGS_KEPT {
            let worth = |index: &usize| (findings[*index].stands(), findings[*index].severity);
            findings.remove((0..findings.len()).min_by_key(worth).unwrap_or(0));
        }
        if is_live {
            self.live.entry(place).or_default().insert(kind);
        }
    }

    /// Raises a finding about a broken rule, or counts it in the one that stands here for that rule.
    pub fn raise_breach(&mut self, breach: Finding) {
        let place = self.here();
        let is_earlier = |found: &&mut Finding| {
            found.stands()
                && found.kind == breach.kind
                && found.severity == breach.severity
                && found.pin == breach.pin
                && found.evidence["rule"] == breach.evidence["rule"]
        };
        let findings = self.amend_findings(place);
        let Some(first) = findings.and_then(|findings| findings.iter_mut().find(is_earlier)) else {
            return self.raise(place, breach);
        };
        first.repeats += 1;
        first.message = format!("{} ({} times so far)", breach.message, grouped(first.repeats + 1));
        first.evidence["latest_call"] = breach.evidence["call"].clone();
        first.evidence["latest_turn"] = breach.evidence["turn"].clone();
        if self.notifying && breach.alerts() {
            self.live.entry(place).or_default().insert(breach.kind);
        }
    }

    /// Ends each lasting finding that `fits`. This looks at them all, so it is not for every turn.
    pub fn end(&mut self, ending: Ending, fits: impl Fn(Place, &Finding) -> bool) {
        self.revise(
            |place, finding| finding.lasts() && fits(place, finding),
            |_, finding| match ending {
                Ending::Repaired => finding.repaired = true,
                Ending::Superseded => finding.superseded = true,
            },
        );
    }

    /// Changes each finding that can still change and that `fits`.
    pub fn revise(
        &mut self,
        fits: impl Fn(Place, &Finding) -> bool,
        mut change: impl FnMut(Place, &mut Finding),
    ) {
        if self.outer.iter().any(|finding| fits(Place::Session, finding)) {
            self.journal.amending_outer(&self.outer);
            let due = self.outer.iter_mut().filter(|finding| fits(Place::Session, finding));
            due.for_each(|finding| change(Place::Session, finding));
        }

        let first_recent = self.first_recent();
        for boundary in self.lingering.iter_mut().chain(&mut self.recent) {
            let is_recent = boundary.generation >= first_recent;
            let place = Place::Boundary(boundary.generation);
            let is_due =
                |finding: &Finding| (is_recent || finding.pin.is_some()) && fits(place, finding);
            if boundary.findings.iter().any(is_due) {
                self.journal.amending(boundary);
                let due = boundary.findings.iter_mut().filter(|finding| is_due(finding));
                due.for_each(|finding| change(place, finding));
            }
        }
    }

    /// Leaves a question about the entry that is being observed for a model.
    pub fn ask(&mut self, question: Question) {
        self.questions.push(question);
    }

    fn first_recent(&self) -> u64 {
        self.recent.front().map_or(1, |boundary| boundary.generation)
    }

    fn index_of(&self, generation: u64) -> Option<usize> {
        usize::try_from(generation.checked_sub(self.first_recent())?).ok()
    }
}

/// What only the analyzer and its concerns use.
impl Timeline {
    pub(crate) fn set_notifying(&mut self, notifying: bool) {
        self.notifying = notifying;
    }

    pub(crate) fn take_questions(&mut self) -> Vec<Question> {
        mem::take(&mut self.questions)
    }

    pub(crate) fn open(&mut self, boundary: Boundary) {
        self.note_opening();
        self.has_open_reports = false;
        self.recent.push_back(boundary);
        if self.recent.len() > RECENT_BOUNDARIES {
            self.lingering.extend(self.recent.pop_front());
            self.close_settled();
        }
    }

    /// Until its changes are taken, a run of boundaries can hold the same long list many times.
    pub(crate) fn share_repeated_reports(&mut self) {
        let mut newest_first = self.recent.iter_mut().rev().map(|it| &mut it.survival.pins);
        if let Some((latest, before)) = newest_first.next().zip(newest_first.next())
            && latest == before
        {
            latest.clone_from(before);
        }
    }

    fn close_settled(&mut self) {
        let settled = self.lingering.extract_if(.., |boundary| pin_alerts(boundary).count() == 0);
        settled.for_each(|boundary| self.journal.close(boundary));

        // A rule is reported at each boundary where it is broken, but a loss only once.
        let holds_a_loss = |index: &usize| {
            pin_alerts(&self.lingering[*index]).any(|found| found.kind != FindingKind::RuleBroken)
        };
        if self.lingering.len() > LINGERING_KEPT
            && let Some(least) = (0..self.lingering.len()).min_by_key(holds_a_loss)
        {
            self.journal.close(self.lingering.remove(least));
        }
    }

    pub(crate) fn is_live(&self, place: Place, kind: FindingKind) -> bool {
        self.live.get(&place).is_some_and(|kinds| kinds.contains(&kind))
    }

    pub(crate) fn last_final_drift(&self) -> Option<u64> {
        self.last_final_drift
    }
}

fn placed(boundary: &Boundary) -> impl Iterator<Item = (Place, &Finding)> {
    boundary.findings.iter().map(|finding| (Place::Boundary(boundary.generation), finding))
}

fn pin_alerts(boundary: &Boundary) -> impl Iterator<Item = &Finding> {
    boundary.findings.iter().filter(|found| found.pin.is_some() && found.stands() && found.alerts())
}
