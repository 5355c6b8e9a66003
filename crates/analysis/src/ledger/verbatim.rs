//! Finds a statement word for word in text that was put in an agent's context.

use seamwatch_model::text::printable;

use crate::scrub::mask;

/// What a briefing writes above its pins.
pub const PINS_HEADING: &str = "These pinned facts and rules still hold:";

/// The list of pins of each briefing in `text`.
pub fn briefed_pins(text: &str) -> impl Iterator<Item = &str> {
    text.split(PINS_HEADING).skip(1).filter_map(|rest| rest.split("\n\n").next())
}

pub struct Verbatim {
    /// With one byte between words: a line break where there was any, and otherwise a space.
    lines: String,
    /// The same with only spaces, since a briefing quotes a statement on one line.
    flat: String,
}

impl Verbatim {
    pub fn new(text: &str) -> Self {
        let mut lines = String::with_capacity(text.len());
        for line in printable(text).lines() {
            for (at, word) in line.split_whitespace().enumerate() {
                lines.push(if at == 0 { '\n' } else { ' ' });
                lines.push_str(word);
            }
        }
        Self { flat: lines.replace('\n', " "), lines }
    }

    /// It has to fill whole clauses, as "use port 80" does not in "never use port 8080".
    pub fn has(&self, statement: &str) -> bool {
        // A pin of the config is not masked, and the event that puts it back is.
        let statement = Self::new(&mask(statement)).flat;
        let statement = statement.trim_start();
        let is_closed = statement.ends_with(['.', '!', '?', '。']);
        let fills_clauses = |(start, _): (usize, &str)| {
            let before = self.lines[..start].trim_end_matches(' ');
            let after = self.lines[start + statement.len()..].trim_start_matches(' ');
            !before.ends_with(char::is_alphanumeric)
                && (is_closed || !after.starts_with(char::is_alphanumeric))
        };
        !statement.is_empty() && self.flat.match_indices(statement).any(fills_clauses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_is_found_only_whole_and_in_clauses_of_its_own() {
        for (text, statement, is_there) in [
            ("Still true:\n- use port 80\n- be brief", "use port 80", true),
            ("Rules\r\n\r\nuse  port 80\r\nbe brief", "use port 80", true),
            ("- `Dock at four. Sail at five.`", "Dock at four.\nSail at five.", true),
            ("Remember: Dock at four. Then rest.", "Dock at four.", true),
            ("- use port 8080", "use port 80", false),
            ("- never use port 80", "use port 80", false),
            ("- use port 80 only in tests", "use port 80", false),
            ("- Dock at fo\n...", "Dock at four.", false),
            ("Anything.", " ", false),
        ] {
            assert_eq!(Verbatim::new(text).has(statement), is_there, "{text}");
        }
    }
}
