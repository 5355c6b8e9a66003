//! Follows each boundary through the turns after it, to its verdict and findings.

use seamwatch_model::boundary::Boundary;
use seamwatch_model::calibration::BUILT_IN;
use seamwatch_model::drift::{Verdict, WINDOW_TURNS};
use seamwatch_model::event::Payload;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::text::clip;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::bag::Bag;
use super::comparison::compare;
use super::history::History;
use super::null::{NO_EVIDENCE, p_value};
use super::odds::{self, Look};
use super::pending;
use super::sample::Request;
use super::sides::{Sides, Split};
use super::symptom::Symptom;
use crate::reaction::Reaction;
use crate::step::Step;
use crate::timeline::{Place, Timeline};

const MODEL_NAME_CHARS: usize = 96;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Detector {
    history: History,
    /// The model that took the latest turn that named one.
    model: Option<String>,
    windows: Vec<OpenWindow>,
    /// At most one of each kind.
    ongoing: Vec<Ongoing>,
}

/// A drift that no later window has yet been free of.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Ongoing {
    kind: FindingKind,
    symptom: Symptom,
    /// The boundary at which it began, and what was found there.
    generation: u64,
    p_value: f64,
    message: String,
    evidence: Value,
}

/// A boundary whose window is not yet full.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct OpenWindow {
    generation: u64,
    /// How many turns came before it.
    turn: u64,
    /// Whether there is enough before it to compare with.
    testable: bool,
    model_before: Option<String>,
    /// The terms of the work that its summary left pending.
    pending: Bag,
    /// The highest score of any look so far.
    score: f64,
}

impl Detector {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        if let Some(generation) = step.opens {
            self.open(generation, step, timeline);
        }
        if let Some(position) = step.restores {
            self.history.undo_after(position);
            // What was undone has to be done again.
            self.ongoing.retain(|drift| drift.kind != FindingKind::RepeatedWork);
        }
        let payload = &step.entry.payload;
        self.history.record(payload, step.position);
        match payload {
            Payload::Turn(turn) if turn.model.is_some() && turn.model != self.model => {
                self.model =
                    turn.model.as_deref().map(|name| clip(name, MODEL_NAME_CHARS).to_owned());
            }
            Payload::User(message) if !self.ongoing.is_empty() => {
                let reaction = Reaction::of(&message.text);
                let request = Request::read(&message.text, None);
                self.ongoing.retain(|drift| !drift.symptom.is_accepted_by(reaction, &request));
            }
            Payload::SessionEnd => self.end(timeline),
            Payload::Gap(_) => {
                // A window with turns missing must not come to read as stable.
                self.end(timeline);
                self.windows.iter_mut().for_each(|window| window.testable = false);
            }
            _ => {}
        }
        if payload.turns() > 0 && !self.windows.is_empty() {
            self.advance(step, timeline);
        }
    }

    fn open(&mut self, generation: u64, step: &Step<'_>, timeline: &mut Timeline) {
        let own = step.settings.calibration.as_ref();
        let testable =
            step.turns_before >= WINDOW_TURNS || own.is_some_and(|own| own.profile.is_some());
        if let Some(boundary) = timeline.amend(generation) {
            boundary.behaviour.calibration = own.map_or(BUILT_IN, |own| &own.name).to_owned();
            if !testable {
                boundary.behaviour.verdict = Verdict::InsufficientData;
            }
        }
        let summary = match &step.entry.payload {
            Payload::Compaction(compaction) => compaction.summary_text.as_deref().unwrap_or(""),
            _ => "",
        };
        self.windows.retain(|window| timeline.get(window.generation).is_some());
        self.windows.push(OpenWindow {
            generation,
            turn: step.turns_before,
            testable,
            model_before: self.model.clone(),
            pending: pending::asked_for(summary, |term| self.history.user_said(term)),
            score: NO_EVIDENCE,
        });
    }

    /// The windows stay, since a session may be resumed.
    fn end(&self, timeline: &mut Timeline) {
        for window in &self.windows {
            if let Some(boundary) = timeline.amend(window.generation)
                && boundary.behaviour.verdict == Verdict::Pending
            {
                boundary.behaviour.verdict = Verdict::InsufficientData;
                boundary.behaviour.p_value = None;
            }
        }
    }

    fn advance(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let mut windows = std::mem::take(&mut self.windows);
        windows.retain_mut(|window| {
            let Some(boundary) = timeline.amend(window.generation) else { return false };
            let behaviour = &mut boundary.behaviour;
            let seen = behaviour.turns_after;
            let now = seen.saturating_add(step.entry.payload.turns()).min(WINDOW_TURNS);
            behaviour.turns_after = now;
            if window.testable {
                if behaviour.verdict == Verdict::InsufficientData {
                    behaviour.verdict = Verdict::Pending;
                }
                if let Some(look) = Look::due(seen, now) {
                    self.history.read_up();
                    self.look(window, look, step, timeline);
                }
            }
            now < WINDOW_TURNS
        });
        self.windows = windows;
    }

    fn look(
        &mut self,
        window: &mut OpenWindow,
        look: Look,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        // A drift that a person has called harmless is not carried to later boundaries.
        self.ongoing.retain(|drift| {
            let origin = timeline.get(drift.generation);
            origin.is_none_or(|origin| origin.behaviour.verdict != Verdict::FalseAlarm)
        });
        let Some(boundary) = timeline.amend(window.generation) else { return };
        let behaviour = &mut boundary.behaviour;
        let (own, rate) = (step.settings.calibration.as_ref(), step.settings.false_alarm_rate);
        let split = Split::at(&self.history, window.turn, own.and_then(|own| own.profile.as_ref()));
        let model = split.as_ref().and_then(|split| odds::model_for(own, split.input()));
        let Some((split, (calibration, model))) =
            split.zip(model).filter(|(split, _)| split.has_data())
        else {
            if look == Look::Full && behaviour.verdict == Verdict::Pending {
                behaviour.verdict = Verdict::InsufficientData;
            }
            return;
        };
        let sides = Sides { pending: Some(&window.pending), ..split.sides() };
        let odds = odds::of_signals(&split, &sides, model, look);
        window.score = window.score.max(odds::strongest(&odds));
        let earlier = behaviour.p_value.unwrap_or(1.0);
        let mut least_p_value = p_value(&model.null, window.score).min(earlier);
        let (scores, comparison) = compare(&sides, rate);
        behaviour.scores = scores;
        behaviour.comparison = Some(comparison);
        calibration.clone_into(&mut behaviour.calibration);

        let is_earlier = |drift: &Ongoing| drift.generation < window.generation;
        let mut findings = Vec::new();
        if look == Look::Full {
            self.ongoing.retain(|drift| !is_earlier(drift) || drift.symptom.shows_in(sides.after));
            for drift in self.ongoing.iter().filter(|drift| is_earlier(drift)) {
                least_p_value = least_p_value.min(drift.p_value);
                findings.push(drift.finding(step));
            }
        }
        for odds in odds.iter().filter(|odds| p_value(&model.null, odds.score) <= rate.get()) {
            let Some((message, evidence)) = (odds.signal.explain)(&sides) else { continue };
            let kind = odds.signal.kind;
            let is_covered = self.ongoing.iter().any(|drift| {
                drift.kind == kind || (!is_earlier(drift) && covers(drift.kind, kind))
            });
            if !is_covered && let Some(symptom) = Symptom::of(kind, &sides) {
                self.ongoing.push(Ongoing {
                    kind,
                    symptom,
                    generation: window.generation,
                    p_value: p_value(&model.null, odds.score),
                    message: message.clone(),
                    evidence: evidence.clone(),
                });
            }
            findings.push(step.finding(kind, message, evidence));
        }

        behaviour.p_value = Some(least_p_value);
        if !findings.is_empty() {
            behaviour.verdict = Verdict::Drifted;
        } else if look == Look::Full && behaviour.verdict == Verdict::Pending {
            behaviour.verdict = Verdict::Stable;
        }
        for mut finding in findings {
            let Some(boundary) = timeline.get(window.generation) else { return };
            if !boundary.findings.iter().any(|raised| covers(raised.kind, finding.kind)) {
                finding.evidence["turns"] = json!(sides.turns_after());
                self.note_other_causes(&mut finding, window, boundary);
                timeline.raise(Place::Boundary(window.generation), finding);
            }
        }
        crate::false_alarms::settle_verdict(window.generation, timeline);
    }

    /// Drift is confounded where the model or version changed unasked. A change of model that was
    /// asked for is only mentioned.
    fn note_other_causes(&self, finding: &mut Finding, window: &OpenWindow, boundary: &Boundary) {
        if let Some((before, after)) = window.model_before.as_ref().zip(self.model.as_ref())
            && before != after
        {
            finding.message +=
                &format!(" The model changed from {before} to {after}, which may be the cause.");
            finding.evidence["model_change"] = json!({"from": before, "to": after});
        }
        if is_confounded(boundary) {
            finding.message += " This is confounded: the compaction cannot be told apart from the \
                change of model or version that came with it.";
            finding.evidence["confounded"] = json!(true);
        }
    }
}

impl Ongoing {
    fn finding(&self, step: &Step<'_>) -> Finding {
        let Self { generation, message, .. } = self;
        let message = format!("The drift from boundary {generation} goes on. There: {message}");
        let mut evidence = self.evidence.clone();
        evidence["since_boundary"] = json!(generation);
        step.finding(self.kind, message, evidence)
    }
}

/// Whether another model or version, and not the compaction, may be the cause of any drift.
pub fn is_confounded(boundary: &Boundary) -> bool {
    boundary.findings.iter().any(|found| found.kind == FindingKind::ModelChanged)
}

/// Whether a finding that is already raised says all that another would. A loop, for one, is bound
/// to narrow the topic and the vocabulary.
fn covers(raised: FindingKind, other: FindingKind) -> bool {
    use FindingKind::{Loop, RepeatedWork, TopicShift, VocabularyShift};
    raised == other
        || match raised {
            Loop => matches!(other, RepeatedWork | TopicShift | VocabularyShift),
            RepeatedWork => matches!(other, TopicShift | VocabularyShift),
            TopicShift => other == VocabularyShift,
            VocabularyShift => other == TopicShift,
            _ => false,
        }
}
