//! Turns the findings that stand into advice that an agent can act on.

mod compose;
mod decision;
mod draft;
mod history;
mod memo;
mod reason;
mod recall;
mod since;
#[cfg(test)]
mod tests;

use seamwatch_model::drift::{Verdict, WINDOW_TURNS};
use seamwatch_model::event::{Payload, SessionKey};
use seamwatch_model::log::Entry;
use seamwatch_model::recommendation::{Briefing, Recommendation};
use seamwatch_model::settings::Settings;
use seamwatch_model::survival::BriefedPins;
use serde::{Deserialize, Serialize};

use self::decision::{Acceptance, Decision};
use self::history::{History, Mark};
use self::memo::Memo;
pub use self::since::Since;
use super::ledger::Ledger;
use super::reaction::Reaction;
use super::step::Step;
use super::survival::Tracker;
use super::timeline::{Ending, Place, Timeline};

/// What advice is drawn from.
pub struct Context<'a> {
    pub key: &'a SessionKey,
    pub settings: &'a Settings,
    pub turns: u64,
    pub timeline: &'a Timeline,
    pub survival: &'a Tracker,
    pub ledger: &'a Ledger,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Adviser {
    history: History,
    /// The generation of the latest boundary known to be stable.
    stable_generation: u64,
    accepted: Acceptance,
    #[serde(skip)]
    memo: Memo,
}

impl Adviser {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        self.memo.observe(step);
        match &step.entry.payload {
            Payload::Checkpoint(checkpoint) => {
                if let Some(mark) = self.history.restored_by(checkpoint) {
                    repair_since(mark, timeline);
                }
                return self.history.note_checkpoint(checkpoint, step);
            }
            Payload::User(message) => {
                self.history.note_prompt(&message.text, step);
                // Before any boundary or finding there is nothing to accept.
                let has_results = timeline.generation() > 0 || !timeline.outer().is_empty();
                if has_results && Reaction::of(&message.text).accepts() {
                    self.accepted = Acceptance { position: step.position, turn: step.turns_before };
                }
                return;
            }
            Payload::Turn(_) | Payload::Fingerprint(_) | Payload::SessionEnd => {}
            _ => return,
        }
        self.supersede_drift(timeline);
    }

    /// The position of the checkpoint that `entry` restores, if it restores a known one.
    pub fn restored_position(&self, entry: &Entry) -> Option<u64> {
        let Payload::Checkpoint(checkpoint) = &entry.payload else { return None };
        self.history.restored_by(checkpoint).map(|mark| mark.position)
    }

    pub fn recommend(&self, context: &Context<'_>) -> Recommendation {
        let decision = self.decide(context.timeline);
        decision.map(|decision| compose::recommendation(&decision, context)).unwrap_or_default()
    }

    /// The same, for a caller that asks after every few events.
    pub fn recommend_again(&mut self, context: &Context<'_>) -> Recommendation {
        let decision = Decision::take(context.timeline, &self.history, self.accepted);
        decision.map(|decision| self.memo.compose(&decision, context)).unwrap_or_default()
    }

    /// The position of the event at which the damage began, if a rollback is advised.
    pub fn onset(&self, timeline: &Timeline) -> Option<u64> {
        self.decide(timeline)?.onset
    }

    fn decide<'a>(&'a self, timeline: &'a Timeline) -> Option<Decision<'a>> {
        Decision::take(timeline, &self.history, self.accepted)
    }

    /// What an agent has to be told if its conversation is put back to an earlier point.
    pub fn brief_for_resuming(&self, context: &Context<'_>, since: Since) -> Briefing {
        compose::resumption(context, since)
    }

    /// The pins and entries of the ledger that the context may no longer hold, and the latest request.
    pub fn brief(&self, context: &Context<'_>) -> Briefing {
        compose::briefing(context, BriefedPins::Doubtful)
    }

    /// The same with those that are kept, for an agent whose summary has not been reported yet.
    pub fn brief_in_full(&self, context: &Context<'_>) -> Briefing {
        compose::briefing(context, BriefedPins::All)
    }

    /// As [`Self::brief`], with lists that only the budget cuts short.
    pub fn brief_for_repair(&self, context: &Context<'_>) -> Briefing {
        compose::repair(context)
    }

    /// A newly stable boundary supersedes the drift of those whose windows closed before it.
    fn supersede_drift(&mut self, timeline: &mut Timeline) {
        let stable = (timeline.recent().rev())
            .take_while(|boundary| boundary.generation > self.stable_generation)
            .find(|boundary| boundary.behaviour.verdict == Verdict::Stable);
        let Some(stable) = stable else { return };
        self.stable_generation = stable.generation;
        let closed = (timeline.recent().rev())
            .find(|boundary| stable.turn.saturating_sub(boundary.turn) >= WINDOW_TURNS)
            .map(|boundary| Place::Boundary(boundary.generation));
        if let Some(closed) = closed {
            timeline
                .end(Ending::Superseded, |place, found| found.kind.is_drift() && place <= closed);
        }
    }
}

/// Repairs what happened after `mark`. Drift is raised late, so it is dated by the first turn of
/// its window: going back to the middle of a drift does not undo it.
fn repair_since(mark: &Mark, timeline: &mut Timeline) {
    let begun = (timeline.recent().rev())
        .find(|boundary| boundary.turn < mark.turn)
        .map_or(Place::Session, |boundary| Place::Boundary(boundary.generation));
    timeline.end(Ending::Repaired, |place, found| {
        found.position > mark.position && !(found.kind.is_drift() && place <= begun)
    });
}
