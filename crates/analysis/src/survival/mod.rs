//! Follows pins, requests and details through each summary.

mod details;
mod forbid;
mod judge;
mod pins;
mod quotations;
mod reading;
mod remains;
mod request;
mod suggest;
#[cfg(test)]
mod tests;
mod thrash;

use std::slice;

use seamwatch_model::event::Payload;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{StandingPin, Survival};
use seamwatch_model::text::sentences::{QUOTED_CHARS, excerpt};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::details::Details;
use self::pins::Pins;
use self::quotations::UserWords;
pub use self::remains::summary_failed;
use self::remains::{Remains, Summary};
use self::request::Task;
pub use self::suggest::rules_in;
use self::thrash::Thrash;
use super::step::Step;
use super::timeline::{Ending, Place, Timeline};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tracker {
    pins: Pins,
    task: Task,
    user_words: UserWords,
    details: Details,
    thrash: Thrash,
}

impl Tracker {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        if step.position == 1 {
            step.settings.pins.iter().for_each(|pin| self.pins.set(pin, step, timeline));
        }
        if let Some(position) = step.restores {
            self.pins.go_back_to(position);
            self.task.go_back_to(position);
            self.thrash.go_back_to(position);
        }
        // An inferred boundary lies before the turn that reveals it, so it is crossed first.
        if let Some(generation) = step.opens {
            self.cross(generation, step, timeline);
        }
        self.thrash.observe(step, timeline);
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

    /// What the user last asked for, passing over bare replies such as "yes".
    pub fn latest_request(&self) -> Option<&str> {
        self.task.request()
    }

    fn read(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        self.task.observe(step, timeline);
        let suggestions = match &step.entry.payload {
            Payload::User(message) => {
                self.user_words.add(&message.text);
                self.details.add(&message.text);
                suggest::said_by_user(request::typed(&message.text))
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
        match remains.summary {
            Summary::Failed(text) => {
                let message = match text.trim() {
                    "" => "The summary is blank.",
                    _ => "The summary is only an error message or an apology.",
                };
                let evidence = json!({ "summary": excerpt(text.trim(), QUOTED_CHARS) });
                timeline.raise(place, step.finding(FindingKind::SummaryFailed, message, evidence));
            }
            Summary::Written(text) => {
                timeline.end(Ending::Repaired, |_, found| found.kind == FindingKind::SummaryFailed);
                if let Some(finding) = self.user_words.misquoted_in(text, step) {
                    timeline.raise(place, finding);
                }
            }
            Summary::Opaque | Summary::Omitted | Summary::Needless => {}
        }
        self.task.cross(&remains, place, step, timeline);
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
