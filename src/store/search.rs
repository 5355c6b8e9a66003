//! Finds text in any letter case. SQLite folds only ASCII, and PostgreSQL only as its locale does,
//! so the pattern spells out each letter's cases.

use itertools::Itertools;
use seamwatch_model::text::clip;

use super::Store;
use super::backend::Backend;
use super::sql::Sql;

/// More than any name or title holds. A database refuses a pattern that is far longer.
const SOUGHT_CHARS: usize = 600;

impl Sql {
    /// Continues a `WHERE` with the condition that the expression `within` holds `text`.
    pub fn holding(mut self, store: &Store, within: &'static str, text: Option<&str>) -> Self {
        let Some(text) = text else { return self };
        let text = clip(text, SOUGHT_CHARS);
        // The capital of ß is two letters.
        let spellings = [text.to_owned(), text.replace('ß', "ss"), with_sharp_s(text)];
        self = self.push(" AND (FALSE");
        for spelling in spellings.iter().unique() {
            self = self.push(" OR (").push(within);
            self = match store.0 {
                Backend::Sqlite(_) => self.push(") GLOB ?").bind(glob(spelling)),
                Backend::Postgres(_) => self.push(") ~ ?").bind(regex(spelling)),
            };
        }
        self.push(")")
    }
}

fn with_sharp_s(text: &str) -> String {
    text.replace("SS", "ß").replace("ss", "ß")
}

fn glob(text: &str) -> String {
    let part = |letter| match cases(letter).as_slice() {
        [only] if !"*?[".contains(*only) => only.to_string(),
        several => format!("[{}]", several.iter().join("")),
    };
    format!("*{}*", text.chars().map(part).join(""))
}

fn regex(text: &str) -> String {
    let part = |letter| match cases(letter).as_slice() {
        [only] if only.is_ascii_punctuation() => format!("\\{only}"),
        several => format!("(?:{})", several.iter().join("|")),
    };
    text.chars().map(part).join("")
}

fn cases(letter: char) -> Vec<char> {
    let upper = letter.to_uppercase().exactly_one().unwrap_or(letter);
    let lower = upper.to_lowercase().next().unwrap_or(letter);
    let others = match lower {
        'σ' => "ς",
        'i' => "Iİı",
        'ß' => "ẞ",
        _ => "",
    };
    [letter, upper, lower].into_iter().chain(others.chars()).unique().collect()
}
