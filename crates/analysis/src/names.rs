//! What a person knows a session by.

use itertools::Itertools;
use seamwatch_model::event::Payload;
use seamwatch_model::settings::Prose;
use seamwatch_model::text::{clip, printable, shortened};
use serde::{Deserialize, Serialize};

use crate::ledger::words::words;
use crate::ledger::{Said, Statement, cues};
use crate::step::Step;

const TITLE_CHARS: usize = 80;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Names {
    pub project: Option<String>,
    pub title: Option<String>,
}

impl Names {
    /// `said` has heard the event already.
    pub fn observe(&mut self, step: &Step<'_>, said: &Said) {
        let entry = step.entry;
        if entry.project.is_some() {
            self.project.clone_from(&entry.project);
        }
        if let Some(title) = entry.title.as_deref().filter(|_| step.settings.prose == Prose::Keep) {
            self.title = Some(headline(title));
        } else if self.title.is_none() && matches!(entry.payload, Payload::User(_)) {
            let mut texts = said.statements().iter().map(Statement::text);
            self.title = texts.find(|text| has_substance(text)).map(headline);
        }
    }
}

fn has_substance(text: &str) -> bool {
    words(text).nth(1).is_some() && !cues::is_passing(text)
}

/// The start of `text` on one line, without the marks of Markdown's headings.
pub fn headline(text: &str) -> String {
    let words = text.split_whitespace().filter(|word| !word.trim_matches('#').is_empty());
    let line = printable(&words.take(TITLE_CHARS).join(" "));
    let start = clip(&line, TITLE_CHARS + 1);
    match start.rsplit_once(' ') {
        // Scripts without spaces, and long addresses, are cut anywhere.
        Some((words, _)) if start.len() < line.len() && words.len() > start.len() * 3 / 4 => {
            format!("{words}…")
        }
        _ => shortened(&line, TITLE_CHARS).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use seamwatch_model::event::Event;
    use seamwatch_model::settings::Settings;
    use serde_json::json;

    use super::*;
    use crate::scrub::scrub;
    use crate::story::{Story, say, user};

    #[test]
    fn a_long_headline_ends_with_a_whole_word_if_one_is_near() {
        assert_eq!(headline(&"harbours ".repeat(20)), "harbours ".repeat(8) + "harbours…");
        assert_eq!(headline(&"timetables ".repeat(20)), "timetables ".repeat(6) + "timetables…");
        assert_eq!(headline(&format!("Open {}", "a".repeat(99))).chars().count(), 81);
    }

    #[test]
    fn the_first_words_of_substance_are_the_title_until_one_is_sent() {
        let mut story = Story::new();
        assert_eq!(story.tell([user("hi"), user("/clear")]).overview.title, None);

        let plan = user("Carry out this plan:\n\n## Night sailings");
        let overview = story.tell([plan, user("Then tidy the harbour office.")]).overview;
        assert_eq!(overview.title.unwrap(), "Carry out this plan: Night sailings");

        let named = json!({"type": "turn", "project": "ferry", "title": "Winter\ntimetable"});
        let overview = story.tell([named, say("Done."), user("Print the posters.")]).overview;
        assert_eq!(overview.project.unwrap(), "ferry");
        assert_eq!(overview.title.unwrap(), "Winter timetable");
    }

    #[test]
    fn a_title_is_masked_and_goes_with_the_prose() {
        let key = format!("gh{}{}", "p_", "q7Zk2Xw9Lm4R".repeat(3));
        let title = format!("Rotate {key}");
        let fields = json!({"type": "turn", "agent": "a", "session": "s", "title": title});
        let mut event: Event = serde_json::from_value(fields.clone()).unwrap();
        scrub(&mut event, Prose::Keep);
        assert!(!event.title.as_ref().unwrap().contains(&key));
        scrub(&mut event, Prose::Hash);
        assert_eq!(event.title, None);

        let mut story = Story::with(Settings { prose: Prose::Hash, ..Settings::default() });
        assert_eq!(story.tell([fields, user("Print the posters.")]).overview.title, None);
    }
}
