//! Follows each boundary through the turns after it, to its verdict and findings.

use itertools::Itertools;
use seamwatch_model::calibration::BUILT_IN;
use seamwatch_model::drift::{Verdict, WINDOW_TURNS};
use seamwatch_model::event::Payload;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::text::clip;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::comparison::compare;
use super::history::History;
use super::null::{NO_EVIDENCE, p_value};
use super::odds::{self, Look, Odds};
use super::sides::{Sides, Split};
use crate::step::Step;
use crate::timeline::{Place, Timeline};

const MODEL_NAME_CHARS: usize = 96;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Detector {
    history: History,
    /// The model that took the latest turn that named one.
    model: Option<String>,
    windows: Vec<OpenWindow>,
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
        }
        let payload = &step.entry.payload;
        self.history.record(payload, step.position);
        match payload {
            Payload::Turn(turn) if turn.model.is_some() && turn.model != self.model => {
                self.model =
                    turn.model.as_deref().map(|name| clip(name, MODEL_NAME_CHARS).to_owned());
            }
            Payload::SessionEnd => self.end(timeline),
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
        self.windows.retain(|window| timeline.get(window.generation).is_some());
        self.windows.push(OpenWindow {
            generation,
            turn: step.turns_before,
            testable,
            model_before: self.model.clone(),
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

    fn look(&self, window: &mut OpenWindow, look: Look, step: &Step<'_>, timeline: &mut Timeline) {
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
        let sides = split.sides();
        let odds = odds::of_signals(&split, &sides, model, look);
        window.score = window.score.max(odds::strongest(&odds));

        let alarming = odds.iter().filter(|odds| p_value(&model.null, odds.score) <= rate.get());
        let mut kinds = boundary.findings.iter().map(|finding| finding.kind).collect_vec();
        let mut findings = Vec::new();
        for odds in alarming {
            if !kinds.iter().any(|raised| covers(*raised, odds.signal.kind)) {
                findings.extend(self.finding(odds, &sides, window, step));
                kinds.push(odds.signal.kind);
            }
        }

        let (scores, comparison) = compare(&sides, rate);
        behaviour.scores = scores;
        behaviour.comparison = Some(comparison);
        calibration.clone_into(&mut behaviour.calibration);
        let earlier = behaviour.p_value.unwrap_or(1.0);
        behaviour.p_value = Some(p_value(&model.null, window.score).min(earlier));
        if !findings.is_empty() {
            behaviour.verdict = Verdict::Drifted;
        } else if look == Look::Full && behaviour.verdict == Verdict::Pending {
            behaviour.verdict = Verdict::Stable;
        }
        for finding in findings {
            timeline.raise(Place::Boundary(window.generation), finding);
        }
    }

    fn finding(
        &self,
        odds: &Odds,
        sides: &Sides<'_>,
        window: &OpenWindow,
        step: &Step<'_>,
    ) -> Option<Finding> {
        let (mut message, mut evidence) = (odds.signal.explain)(sides)?;
        evidence["turns"] = json!(sides.turns_after());
        if let Some((before, after)) = window.model_before.as_ref().zip(self.model.as_ref())
            && before != after
        {
            message +=
                &format!(" The model changed from {before} to {after}, which may be the cause.");
            evidence["model_change"] = json!({"from": before, "to": after});
        }
        Some(step.finding(odds.signal.kind, message, evidence))
    }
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
