//! Follows each boundary through the turns after it, to its verdict and findings.

use itertools::Itertools;
use seamwatch_model::calibration::BUILT_IN;
use seamwatch_model::drift::{Verdict, WINDOW_TURNS};
use seamwatch_model::event::Payload;
use seamwatch_model::finding::{Finding, FindingKind};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::comparison::compare;
use super::history::History;
use super::judge::{self, Look, Reading};
use super::moment::clip;
use super::null::{NO_EVIDENCE, p_value};
use super::scene::{Scene, Sides};
use crate::step::Step;
use crate::timeline::{Place, Timeline};

const MODEL_NAME_BYTES: usize = 96;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Detector {
    history: History,
    /// The model that took the latest turn that named one.
    model: Option<String>,
    watches: Vec<Watch>,
}

/// A boundary whose window is not yet full.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Watch {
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
                self.model = turn.model.as_deref().map(|name| clip(name, MODEL_NAME_BYTES));
            }
            Payload::SessionEnd => self.end(timeline),
            _ => {}
        }
        if payload.turns() > 0 && !self.watches.is_empty() {
            self.advance(step, timeline);
        }
    }

    pub fn wording_bytes(&self) -> usize {
        self.history.wording_bytes()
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
        self.watches.retain(|watch| timeline.get(watch.generation).is_some());
        self.watches.push(Watch {
            generation,
            turn: step.turns_before,
            testable,
            model_before: self.model.clone(),
            score: NO_EVIDENCE,
        });
    }

    /// The watches stay, since a session may be resumed.
    fn end(&self, timeline: &mut Timeline) {
        for watch in &self.watches {
            if let Some(boundary) = timeline.amend(watch.generation)
                && boundary.behaviour.verdict == Verdict::Pending
            {
                boundary.behaviour.verdict = Verdict::InsufficientData;
                boundary.behaviour.p_value = None;
            }
        }
    }

    fn advance(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let mut watches = std::mem::take(&mut self.watches);
        watches.retain_mut(|watch| {
            let Some(boundary) = timeline.amend(watch.generation) else { return false };
            let behaviour = &mut boundary.behaviour;
            let seen = behaviour.turns_after;
            let now = seen.saturating_add(step.entry.payload.turns()).min(WINDOW_TURNS);
            behaviour.turns_after = now;
            if watch.testable {
                if behaviour.verdict == Verdict::InsufficientData {
                    behaviour.verdict = Verdict::Pending;
                }
                if let Some(look) = Look::due(seen, now) {
                    self.history.read_up();
                    self.look(watch, look, step, timeline);
                }
            }
            now < WINDOW_TURNS
        });
        self.watches = watches;
    }

    fn look(&self, watch: &mut Watch, look: Look, step: &Step<'_>, timeline: &mut Timeline) {
        let Some(boundary) = timeline.amend(watch.generation) else { return };
        let behaviour = &mut boundary.behaviour;
        let (own, rate) = (step.settings.calibration.as_ref(), step.settings.false_alarm_rate);
        let sides = Sides::at(&self.history, watch.turn, own.and_then(|own| own.profile.as_ref()));
        let model = sides.as_ref().and_then(|sides| judge::model_for(own, sides.input()));
        let Some((sides, (calibration, model))) =
            sides.zip(model).filter(|(sides, _)| sides.has_data())
        else {
            if look == Look::Full && behaviour.verdict == Verdict::Pending {
                behaviour.verdict = Verdict::InsufficientData;
            }
            return;
        };
        let scene = sides.scene();
        let readings = judge::read(&sides, &scene, model, look);
        watch.score = watch.score.max(judge::strongest(&readings));

        let alarming = readings.iter().filter(|r| p_value(&model.null, r.score) <= rate.get());
        let mut kinds = boundary.findings.iter().map(|finding| finding.kind).collect_vec();
        let mut findings = Vec::new();
        for reading in alarming {
            if !kinds.iter().any(|raised| covers(*raised, reading.signal.kind)) {
                findings.extend(self.finding(reading, &scene, watch, step));
                kinds.push(reading.signal.kind);
            }
        }

        let (scores, comparison) = compare(&scene, rate);
        behaviour.scores = scores;
        behaviour.comparison = Some(comparison);
        calibration.clone_into(&mut behaviour.calibration);
        let earlier = behaviour.p_value.unwrap_or(1.0);
        behaviour.p_value = Some(p_value(&model.null, watch.score).min(earlier));
        if !findings.is_empty() {
            behaviour.verdict = Verdict::Drifted;
        } else if look == Look::Full && behaviour.verdict == Verdict::Pending {
            behaviour.verdict = Verdict::Stable;
        }
        for finding in findings {
            timeline.raise(Place::Boundary(watch.generation), finding);
        }
    }

    fn finding(
        &self,
        reading: &Reading,
        scene: &Scene<'_>,
        watch: &Watch,
        step: &Step<'_>,
    ) -> Option<Finding> {
        let (mut message, mut evidence) = (reading.signal.explain)(scene)?;
        evidence["turns"] = json!(scene.turns_after());
        if let Some((before, after)) = watch.model_before.as_ref().zip(self.model.as_ref())
            && before != after
        {
            message +=
                &format!(" The model changed from {before} to {after}, which may be the cause.");
            evidence["model_change"] = json!({"from": before, "to": after});
        }
        Some(step.finding(reading.signal.kind, message, evidence))
    }
}

/// Whether a finding that is already raised says all that another would. A loop, for one, is bound
/// to narrow the topic and the wording.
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
