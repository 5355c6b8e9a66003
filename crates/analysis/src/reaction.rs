//! What a user's message says of the work that came before it.
//!
//! The words are English. In another language, or in hashed text, any message of some length reads
//! as moving on. That errs towards keeping work, which is the cheaper mistake.

use itertools::Itertools;
use seamwatch_model::text::clip;

/// A verdict on earlier work comes at the start of a message.
const CHARS_READ: usize = 240;
/// A shorter message, such as "go on", may have been sent without a look at the work.
const SHORTEST_REQUEST: usize = 20;

const OBJECTIONS: [&str; 22] = [
    "stop",
    "wait",
    "interrupted",
    "undo",
    "revert",
    "rollback",
    "roll back",
    "go back",
    "wrong",
    "mistake",
    "broke",
    "why",
    "what are you",
    "not what",
    "t what",
    "t ask",
    "not ask",
    "never asked",
    "nobody asked",
    "i asked",
    "i said",
    "told you",
];
const APPROVALS: [&str; 17] = [
    "good",
    "great",
    "perfect",
    "excellent",
    "nice",
    "fine",
    "lgtm",
    "approve",
    "approved",
    "thanks",
    "thank you",
    "well done",
    "what i wanted",
    "keep it",
    "commit it",
    "merge it",
    "ship it",
];
/// `t` ends "isn't" and "doesn't".
const NEGATIONS: [&str; 4] = ["no", "not", "t", "never"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reaction {
    Objects,
    Approves,
    /// Asks for more, and finds no fault.
    MovesOn,
    /// A question, a nudge, or a harness's own markup.
    Neutral,
}

impl Reaction {
    pub fn of(message: &str) -> Self {
        let opening = clip(message.trim(), CHARS_READ).to_lowercase();
        if opening.starts_with('<') {
            return Self::Neutral;
        }
        let clauses = opening.split(['.', ',', ';', '!', '?', '\n']).map(Words::of).collect_vec();
        let refuses = clauses.first().is_some_and(|first| first.0 == " no ");
        let praises = clauses.iter().find(|clause| clause.has_any(&APPROVALS));
        let is_denied = praises.is_some_and(|clause| clause.has_any(&NEGATIONS));

        if refuses || is_denied || clauses.iter().any(|clause| clause.has_any(&OBJECTIONS)) {
            Self::Objects
        } else if praises.is_some() {
            Self::Approves
        } else if opening.len() >= SHORTEST_REQUEST && !opening.ends_with(['?', '？']) {
            Self::MovesOn
        } else {
            Self::Neutral
        }
    }

    pub fn accepts(self) -> bool {
        matches!(self, Self::Approves | Self::MovesOn)
    }
}

/// Words with one space on each side of each.
struct Words(String);

impl Words {
    fn of(clause: &str) -> Self {
        let words = clause.split(|letter: char| !letter.is_alphanumeric());
        Self(format!(" {} ", words.filter(|word| !word.is_empty()).join(" ")))
    }

    fn has_any(&self, phrases: &[&str]) -> bool {
        let mut from_each_word = self.0.match_indices(' ').map(|(gap, _)| &self.0[gap + 1..]);
        from_each_word.any(|rest| {
            let is_whole = |phrase: &str| rest.as_bytes().get(phrase.len()) == Some(&b' ');
            phrases.iter().any(|phrase| is_whole(phrase) && rest.starts_with(phrase))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Reaction::{self, *};

    #[test]
    fn messages_are_told_apart_by_what_they_say_of_the_work() {
        let messages = [
            ("Looks good, but don't forget the changelog.", Approves),
            ("Thanks! Can you open a pull request?", Approves),
            ("Now add the same export for credit notes.", MovesOn),
            ("Ahora añade lo mismo para los abonos.", MovesOn),
            ("That isn't what I wanted.", Objects),
            ("This doesn't look good.", Objects),
            ("Thanks, but you broke the build.", Objects),
            ("No, the exporter comes first.", Objects),
            ("go on", Neutral),
            ("How far have you got with the exporter?", Neutral),
            ("<task-notification>The build is done, and all is fine.</task-notification>", Neutral),
        ];
        for (message, reaction) in messages {
            assert_eq!(Reaction::of(message), reaction, "{message}");
        }
    }
}
