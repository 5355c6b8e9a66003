//! Faults that the summary alone does not prove, and what comes after the cut may.

use seamwatch_model::event::Payload;
use serde::{Deserialize, Serialize};

use super::fault::{Certainty, Fault};
use super::proof::{Deeds, Outcome, Proof};
use super::stall::failure_of;
use crate::ledger::calls::Call;
use crate::ledger::typed;
use crate::step::Step;
use crate::timeline::{Ending, Place, Timeline};

/// What happens later than this is no longer the summary's doing.
const TURNS_WATCHED: u64 = 60;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Suspicions {
    faults: Vec<Fault>,
    generation: u64,
    turn: u64,
}

impl Suspicions {
    pub fn new(mut faults: Vec<Fault>, generation: u64, step: &Step<'_>) -> Self {
        faults.retain(|fault| fault.proof.is_some());
        Self { faults, generation, turn: step.turns_before }
    }

    pub fn observe(&mut self, step: &Step<'_>, calls: &[Call<'_>], timeline: &mut Timeline) {
        if step.turns_before - self.turn > TURNS_WATCHED {
            self.faults.clear();
        }
        if self.faults.is_empty() {
            return;
        }
        let deeds = match &step.entry.payload {
            Payload::Turn(turn) if failure_of(turn).is_none() => Deeds::new(Some(turn), calls),
            Payload::ToolCall(_) => Deeds::new(None, calls),
            Payload::User(message) => {
                let text = typed(&message.text);
                return self.weigh(|proof| proof.weigh_message(text), step, timeline);
            }
            _ => return,
        };
        self.weigh(|proof| proof.weigh_deeds(&deeds), step, timeline);
    }

    /// One refusal may fit several wordings of a task, so only the first of a kind is raised.
    fn weigh(
        &mut self,
        outcome: impl Fn(&mut Proof) -> Outcome,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        let place = Place::Boundary(self.generation);
        let mut proved = Vec::new();
        self.faults.retain_mut(|fault| {
            match fault.proof.as_mut().map_or(Outcome::Moot, &outcome) {
                Outcome::Open => return true,
                Outcome::Proved(how) if !proved.contains(&fault.kind) => {
                    proved.push(fault.kind);
                    end(fault, place, Ending::Superseded, timeline);
                    fault.certainty = Certainty::Firm;
                    fault.message = format!("{} {how}", fault.message);
                    timeline.raise(place, fault.finding(step));
                }
                Outcome::Disproved => end(fault, place, Ending::Repaired, timeline),
                Outcome::Proved(_) | Outcome::Moot => {}
            }
            false
        });
        self.faults.retain(|fault| !proved.contains(&fault.kind));
    }
}

fn end(fault: &Fault, place: Place, ending: Ending, timeline: &mut Timeline) {
    timeline.end(ending, |at, found| at == place && found.message == fault.message);
}
