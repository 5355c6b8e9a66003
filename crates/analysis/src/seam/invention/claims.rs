//! The sentences of a summary, told apart into what is left to do and the rest.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::text::sentences::{Setting, sentences};

use crate::pattern::pattern;

/// A longer line that ends in a colon is a sentence, and opens no section.
const TITLE_BYTES: usize = 40;

static PENDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[^\p{L}]* (?:optional\ |open\ |immediate\ )?
          (?: (?: pending | remaining | outstanding | next | to[\ -]?do | still\ to\ do | open\ (?:tasks|items)
                | pendientes? | próximos | offene? | nächste | prochaines? )\b | à\ faire | 待办 | 下一步 | 次の )",
    )
});

#[derive(Default)]
pub struct Claims<'a> {
    pub pending: Vec<&'a str>,
    pub others: Vec<&'a str>,
}

impl<'a> Claims<'a> {
    pub fn of(body: &'a str) -> Self {
        let mut claims = Self::default();
        let mut is_under_pending = false;
        for sentence in sentences(body) {
            let text = sentence.text;
            let is_label =
                text.len() <= TITLE_BYTES && text.trim_end_matches('*').ends_with([':', '：']);
            if is_label || sentence.setting == Setting::Heading {
                let is_nested = sentence.heading.is_some_and(|heading| PENDING.is_match(heading));
                is_under_pending = is_nested || PENDING.is_match(text);
            } else if sentence.setting == Setting::Prose {
                let is_pending = is_under_pending || PENDING.is_match(text);
                if is_pending { claims.pending.push(text) } else { claims.others.push(text) }
            }
        }
        claims
    }
}
