//! Mends what Python and JavaScript write that a strict JSON parser refuses.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The string that stands in for `NaN` or `Infinity`, so that a refusal can name its field.
/// It starts with a noncharacter, which Unicode sets aside for such use.
pub(super) const NOT_FINITE: &str = "\u{fdd0}NaN";

/// Strings are matched whole, so that a `NaN` inside one is left alone.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"?|-?(?:NaN|Infinity)"#).expect("a literal pattern")
});

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pair = r"\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})";
    Regex::new(&format!(r"\\\\|{pair}|(\\u(?i:d[89a-f][0-9a-f]{{2}}))")).expect("a literal pattern")
});

/// Replaces each lone surrogate (what is left of an emoji in a string that was cut) with U+FFFD,
/// and each bare `NaN` or `Infinity` with a marker. `None` if `text` has neither.
pub fn repair_json(text: &str) -> Option<String> {
    let repaired = TOKEN.replace_all(text, |token: &Captures<'_>| match &token[0] {
        string if string.starts_with('"') => without_lone_surrogates(string).into_owned(),
        _ => format!("\"{NOT_FINITE}\""),
    });
    (repaired != text).then(|| repaired.into_owned())
}

fn without_lone_surrogates(string: &str) -> Cow<'_, str> {
    ESCAPE.replace_all(string, |escape: &Captures<'_>| match escape.get(1) {
        Some(_lone) => r"\ufffd".to_owned(),
        None => escape[0].to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let repaired = repair_json(r#"["\ud83d\ude00 \uD83D", "\ude00\ud83d\ud83d\ude00"]"#);
        assert_eq!(repaired.unwrap(), r#"["\ud83d\ude00 \ufffd", "\ufffd\ufffd\ud83d\ude00"]"#);
    }

    #[test]
    fn valid_json_needs_no_repair() {
        assert_eq!(repair_json(r#"{"NaN": "say \"Infinity\" \\ud83d", "n": -1}"#), None);
    }
}
