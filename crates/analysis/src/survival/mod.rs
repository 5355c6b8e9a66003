//! Follows pins and details through each summary.

mod details;
mod forbid;
mod judge;
mod pins;
mod reading;
#[cfg(test)]
mod tests;

use std::slice;

use seamwatch_model::event::{Payload, Pin};
use seamwatch_model::finding::Finding;
use seamwatch_model::judgement::Question;
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{StandingPin, Survival};
use serde::{Deserialize, Serialize};

use self::details::Details;
pub use self::forbid::pattern_bytes;
use self::pins::Pins;
use super::audit::Difference;
use super::ledger::{Ledger, LoadedRules, Verbatim, WordsLeft};
use super::seam::{Remains, Summary};
use super::step::Step;
use super::timeline::{Place, Timeline};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tracker {
    pins: Pins,
    details: Details,
    loaded: LoadedRules,
}

impl Tracker {
    pub fn observe(&mut self, step: &Step<'_>, ledger: &mut Ledger, timeline: &mut Timeline) {
        if step.position == 1 {
            step.settings.pins.iter().for_each(|pin| self.set_pin(pin, step, ledger, timeline));
        }
        if let Some(position) = step.restores {
            self.pins.go_back_to(position);
        }
        // An inferred boundary lies before the turn that reveals it, so it is crossed first.
        if let Some(generation) = step.opens {
            self.cross(generation, step, ledger, timeline);
        }
        match &step.entry.payload {
            Payload::Pin(pin) => self.set_pin(pin, step, ledger, timeline),
            Payload::Instructions(loaded) => {
                let rules = self.loaded.replace(loaded);
                rules.iter().for_each(|rule| self.pins.load(rule, step, timeline));
            }
            Payload::Context(added) => {
                let added = Verbatim::new(&added.text);
                self.pins.put_back(&added, timeline);
                ledger.said.put_back(&added);
            }
            Payload::Turn(turn) => self.pins.check_calls(&turn.tools, step, timeline),
            // It comes again with the next turn, but a session's last call has none.
            Payload::ToolCall(call) => self.pins.check_calls(slice::from_ref(call), step, timeline),
            Payload::Fingerprint(window) => self.pins.check_window(window, step, timeline),
            _ => {}
        }
        if step.settings.prose == Prose::Keep {
            self.read(step);
        }
    }

    /// Takes a finding that has just been marked as a false alarm, or unmarked.
    pub(crate) fn reconsider(&mut self, finding: &Finding) {
        self.pins.reconsider(finding);
    }

    /// Lets damage that has been reported be reported again.
    pub fn forget_reports(&mut self) {
        self.pins.forget_reports();
    }

    /// Follows the pins that name a record. `difference` is what a reading's ids showed.
    pub fn follow_records(
        &mut self,
        step: &Step<'_>,
        difference: Option<&Difference>,
        timeline: &mut Timeline,
    ) {
        match &step.entry.payload {
            Payload::Forget(forget) => self.pins.forget(forget, step, timeline),
            Payload::Memory(reading) => self.pins.read(reading, difference, step, timeline),
            _ => {}
        }
    }

    /// The pins that were sent or configured, suggested ones last.
    pub fn pins(&self) -> Vec<StandingPin> {
        self.pins.standing()
    }

    pub fn has_pins_to_judge(&self) -> bool {
        self.pins.has_any_to_judge()
    }

    /// What crossing the compaction of `step` would ask a model. Only the pins are tried.
    pub fn questions(&self, step: &Step<'_>) -> Vec<Question> {
        let mut pins = self.pins.clone();
        let mut results = Timeline::default();
        if step.position == 1 {
            step.settings.pins.iter().for_each(|pin| pins.set(pin, step, &mut results));
        }
        if pins.has_any_to_judge() {
            pins.cross(&Remains::after(step), Place::Session, step, &mut results);
        }
        results.take_questions()
    }

    /// The ledger's statements are suggested pins, so a pin event may be about one of them.
    fn set_pin(
        &mut self,
        pin: &Pin,
        step: &Step<'_>,
        ledger: &mut Ledger,
        timeline: &mut Timeline,
    ) {
        if ledger.said.restate(pin) {
            return;
        }
        match ledger.said.yield_to(pin) {
            Some(status) => self.pins.adopt(pin, status, step, timeline),
            None => self.pins.set(pin, step, timeline),
        }
    }

    fn read(&mut self, step: &Step<'_>) {
        match &step.entry.payload {
            Payload::User(message) => {
                self.details.add(&message.text);
            }
            Payload::Turn(turn) => {
                self.details.add(&turn.text);
                turn.tools.iter().for_each(|call| self.details.add(&call.target));
            }
            _ => {}
        }
    }

    fn cross(
        &mut self,
        generation: u64,
        step: &Step<'_>,
        ledger: &mut Ledger,
        timeline: &mut Timeline,
    ) {
        let place = Place::Boundary(generation);
        let remains = Remains::after(step);
        let lacks = match remains.summary {
            Summary::Needless => Vec::new(),
            _ => {
                let texts = remains.texts().chain(remains.reloaded);
                ledger.cross(&WordsLeft::new(texts, remains.is_whole(), step.position))
            }
        };
        let survival = Survival {
            lacks,
            pins: self.pins.cross(&remains, place, step, timeline).into(),
            pins_dropped: self.pins.dropped(),
            detail_kept: remains
                .is_whole()
                .then(|| self.details.share_in(remains.texts()))
                .flatten(),
            summary_length: (remains.summary.text())
                .map(|text| text.chars().chain(remains.restored.chars()).count() as u64),
        };
        if let Some(boundary) = timeline.amend(generation) {
            boundary.survival = survival;
        }
    }
}
