//! The two things that Python and JavaScript write as JSON and `serde_json` refuses: a bare `NaN`
//! or `Infinity`, and half of a surrogate pair, which is what is left of an emoji that was cut.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// The string that stands for `NaN` or `Infinity`, so that a refusal can name its field. It starts
/// with a noncharacter, which Unicode sets aside for such use.
pub const NOT_FINITE: &str = "\u{fdd0}NaN";

static SIGNS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?-u)(?:NaN|Infinity)\s*[,\]}]|\\u[dD][89a-fA-F]"));

/// What may follow a backslash is matched too, so that the quotes that are left bound strings.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let half = r"\\u[dD][89a-fA-F][[:xdigit:]]{2}";
    let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
    regex(&format!(r#"{pair}|{half}|\\["\\]|"|-?(?:NaN|Infinity)"#))
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a literal pattern")
}

/// `text` as strict JSON.
pub fn strict(text: &str) -> Cow<'_, str> {
    if !SIGNS.is_match(text) {
        return text.into();
    }
    let mut json = String::with_capacity(text.len());
    let mut copied = 0;
    let mut in_string = false;
    for token in TOKEN.find_iter(text) {
        let replacement = match token.as_str().as_bytes() {
            b"\"" => {
                in_string = !in_string;
                continue;
            }
            [b'\\', b'u', _, _, _, _] => r"\ufffd",
            [b'-' | b'N' | b'I', ..] if !in_string => &format!("\"{NOT_FINITE}\""),
            _ => continue,
        };
        json.extend([&text[copied..token.start()], replacement]);
        copied = token.end();
    }
    (json + &text[copied..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_not_json_is_replaced() {
        assert_eq!(
            strict(r#"["\ud83d\ude00 \uD83D", "\ude00\ud83d\ud83d\ude00", "\"NaN, \\ud83d"]"#),
            r#"["\ud83d\ude00 \ufffd", "\ufffd\ufffd\ud83d\ude00", "\"NaN, \\ud83d"]"#
        );
    }
}
