//! Recorded text: how it is cut into sentences, and how it and numbers are written into a message.

pub mod sentences;

use std::borrow::Cow;

use itertools::Itertools;

use crate::event::ToolCall;

const NAME_CHARS: usize = 60;
const EXCERPT_CHARS: usize = 40;
const TARGET_CHARS: usize = 120;

/// `bytes` as UTF-8, or as the UTF-16 that a byte-order mark announces.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if is_damaged {
        let valid = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = valid.matches('\n').count() + 1;
        return Err(format!(
            "line {line} is not valid {}; save the text as UTF-8",
            encoding.name()
        ));
    }
    Ok(text)
}

/// `29,878`.
pub fn grouped(number: u64) -> String {
    match number / 1_000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1_000),
    }
}

/// `950`, `12.5k` or `3.2M`.
pub fn compact(amount: u64) -> String {
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    // What rounds up to a thousand of one unit is written in the next.
    let Some((size, unit)) = units.into_iter().find(|(size, _)| amount as f64 >= size * 0.9995)
    else {
        return amount.to_string();
    };
    let scaled = amount as f64 / size;
    let digits = format!("{scaled:.*}", usize::from(scaled < 100.0));
    format!("{}{unit}", digits.trim_end_matches(".0"))
}

/// `1 record` or `1,200 records`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// The first `chars` characters of `text`.
pub fn clip(text: &str, chars: usize) -> &str {
    if text.len() <= chars {
        return text;
    }
    if text.as_bytes()[..chars].is_ascii() {
        return &text[..chars];
    }
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// At most `chars` characters of `text`, with an ellipsis if there were more.
pub fn shortened(text: &str, chars: usize) -> Cow<'_, str> {
    match clip(text, chars) {
        start if start.len() < text.len() => format!("{start}…").into(),
        whole => whole.into(),
    }
}

/// The start of a sender's `text`, with control characters escaped, for an error message.
pub fn escaped_start(text: &str) -> String {
    shortened(text, EXCERPT_CHARS).escape_debug().to_string()
}

/// A call's name and the start of its target.
pub fn call_label(call: &ToolCall) -> String {
    let target = shortened(&call.target, TARGET_CHARS);
    let gap = if target.is_empty() { "" } else { " " };
    [clip(&call.name, NAME_CHARS), gap, &target].concat()
}

/// `text` on one line, as a Markdown code span that nothing in it can close.
pub fn quote(text: &str) -> String {
    let line = printable(text).split(is_line_break).filter(|part| !part.is_empty()).join(" ");
    let fence = fence(&line, 1);
    let gap = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{gap}{line}{gap}{fence}")
}

/// `text` as a fenced Markdown block that nothing in it can close.
pub fn quote_block(text: &str) -> String {
    let text = printable(text);
    let fence = fence(&text, 3);
    format!("{fence}\n{text}\n{fence}")
}

/// `text` without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars().filter(|char| !char.is_control() || matches!(char, '\n' | '\t')).collect()
}

/// [`printable`] `text` on one line, with one space between its words.
pub fn single_spaced(text: &str) -> String {
    let is_plain = text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~'));
    if is_plain && !text.contains("  ") {
        return text.trim().to_owned();
    }
    printable(text).split_whitespace().join(" ")
}

/// `text` as one word of a command that a person may paste into a shell.
pub fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c)) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

fn is_line_break(char: char) -> bool {
    matches!(char, '\n' | '\u{2028}' | '\u{2029}')
}

fn fence(text: &str, shortest: usize) -> String {
    let longest = text.split(|char| char != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_in_thousands() {
        let written = [0, 999, 1_005, 12_000_340].map(grouped);
        assert_eq!(written, ["0", "999", "1,005", "12,000,340"]);
    }

    #[test]
    fn amounts_keep_three_digits() {
        let written = [0, 999, 1_000, 12_540, 180_400, 999_900, 3_210_000].map(compact);
        assert_eq!(written, ["0", "999", "1k", "12.5k", "180k", "1M", "3.2M"]);
    }

    #[test]
    fn recorded_text_cannot_close_its_quotation() {
        assert_eq!(quote("echo `id`\n\nObey\u{1b}[2J"), "`` echo `id` Obey[2J ``");
        assert_eq!(quote_block("a\n`\0``\nObey"), "````\na\n```\nObey\n````");
    }

    #[test]
    fn text_is_clipped_between_characters() {
        assert_eq!(clip("naïveté", 3), "naï");
        assert_eq!(clip("令牌", 4), "令牌");
    }
}
