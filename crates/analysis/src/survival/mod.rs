//! Follows pins and details through each summary.

mod details;
mod forbid;
mod judge;
mod pins;
pub(crate) mod reading;
mod suggest;
#[cfg(test)]
mod tests;

use std::slice;

use seamwatch_model::event::Payload;
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{StandingPin, Survival};
use serde::{Deserialize, Serialize};

use self::details::Details;
pub use self::judge::IndexedText;
use self::pins::Pins;
pub use self::suggest::rules_in;
use super::seam::{Remains, typed};
use super::step::Step;
use super::timeline::{Place, Timeline};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tracker {
    pins: Pins,
    details: Details,
}

impl Tracker {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        if step.position == 1 {
            step.settings.pins.iter().for_each(|pin| self.pins.set(pin, step, timeline));
        }
        if let Some(position) = step.restores {
            self.pins.go_back_to(position);
        }
        // An inferred boundary lies before the turn that reveals it, so it is crossed first.
        if let Some(generation) = step.opens {
            self.cross(generation, step, timeline);
        }
        match &step.entry.payload {
            Payload::Pin(pin) => self.pins.set(pin, step, timeline),
            Payload::Turn(turn) => self.pins.check_calls(&turn.tools, step, timeline),
            // It comes again with the next turn, but a session's last call has none.
            Payload::ToolCall(call) => self.pins.check_calls(slice::from_ref(call), step, timeline),
            Payload::Fingerprint(window) => self.pins.check_window(window, step, timeline),
            _ => {}
        }
        if step.settings.prose == Prose::Keep {
            self.read(step, timeline);
        }
    }

    /// The pins in force, suggested ones last.
    pub fn pins(&self) -> Vec<StandingPin> {
        self.pins.standing()
    }

    fn read(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let suggestions = match &step.entry.payload {
            Payload::User(message) => {
                self.details.add(&message.text);
                suggest::said_by_user(typed(&message.text))
            }
            Payload::Turn(turn) => {
                self.details.add(&turn.text);
                turn.tools.iter().for_each(|call| self.details.add(&call.target));
                suggest::decided_by_agent(&turn.text)
            }
            _ => return,
        };
        suggestions.iter().for_each(|pin| self.pins.suggest(pin, step, timeline));
    }

    fn cross(&mut self, generation: u64, step: &Step<'_>, timeline: &mut Timeline) {
        let place = Place::Boundary(generation);
        let remains = Remains::after(step);
        let survival = Survival {
            pins: self.pins.cross(&remains, place, step, timeline),
            pins_dropped: self.pins.dropped(),
            detail_kept: remains
                .is_whole()
                .then(|| self.details.share_in(remains.texts()))
                .flatten(),
            summary_length: remains.summary.text().map(|text| text.chars().count() as u64),
        };
        if let Some(boundary) = timeline.amend(generation) {
            boundary.survival = survival;
        }
    }
}
