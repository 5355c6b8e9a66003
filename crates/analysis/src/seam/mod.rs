//! What goes wrong at the cut itself: in the summary, and in how the session carries on.

mod quotations;
mod remains;
mod request;
#[cfg(test)]
mod tests;
mod thrash;

use seamwatch_model::event::Payload;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::settings::Prose;
use seamwatch_model::text::sentences::{QUOTED_CHARS, excerpt};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::quotations::UserWords;
pub use self::remains::{Remains, Summary, summary_failed};
use self::request::Task;
use self::thrash::Thrash;
use super::step::Step;
use super::timeline::{Ending, Place, Timeline};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Inspector {
    task: Task,
    user_words: UserWords,
    thrash: Thrash,
}

impl Inspector {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        if let Some(position) = step.restores {
            self.task.go_back_to(position);
            self.thrash.go_back_to(position);
        }
        // An inferred boundary lies before the turn that reveals it, so it is crossed first.
        if let Some(generation) = step.opens {
            self.cross(Place::Boundary(generation), step, timeline);
        }
        self.thrash.observe(step, timeline);
        if step.settings.prose == Prose::Keep {
            self.task.observe(step, timeline);
            if let Payload::User(message) = &step.entry.payload {
                self.user_words.add(&message.text);
            }
        }
    }

    fn cross(&mut self, place: Place, step: &Step<'_>, timeline: &mut Timeline) {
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
    }
}
