//! Gets what it can out of text that is not quite JSON.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::UTF_8;
use regex::{Captures, Regex};

use super::{Damage, Piece, count_lines};
use crate::events::quote_non_finite;

/// Parses one record. Harnesses cut long output in the middle of a character, and the broken
/// character is not worth the record.
pub fn parse(bytes: &[u8], line: u64) -> Piece {
    let (text, garbled) = UTF_8.decode_without_bom_handling(bytes);
    let text = quote_non_finite(&without_half_pairs(&text)).into_owned();
    let record = serde_json::from_str(&text).map_err(|error| {
        // The parser's position counts from the record, which would mislead.
        let message = error.to_string();
        Damage::Malformed(message.split(" at line ").next().unwrap_or_default().to_owned())
    });
    Piece { line, record, text, garbled }
}

/// Replaces each escaped half of a surrogate pair with U+FFFD.
fn without_half_pairs(json: &str) -> Cow<'_, str> {
    // An escaped backslash and a whole pair are matched too, so that they are stepped over.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x-u) \\\\ | \\u (?i:d[89ab][0-9a-f]{2}) \\u (?i:d[c-f][0-9a-f]{2})
            | \\u (?i:d[89a-f][0-9a-f]{2})";
        Regex::new(pattern).expect("a literal pattern")
    });
    let is_half = |escape: &str| escape.len() == r"\ud83d".len();
    if !ESCAPE.find_iter(json).any(|escape| is_half(escape.as_str())) {
        return json.into();
    }
    ESCAPE.replace_all(json, |escape: &Captures<'_>| {
        if is_half(&escape[0]) { r"\ufffd".to_owned() } else { escape[0].to_owned() }
    })
}

/// The whole records at the end of damaged text that starts on `line`.
///
/// A writer that dies in the middle of a line leaves the next record glued to the stump. Where
/// that record starts can only be told by reading backwards.
pub fn trailing_records(text: &[u8], line: u64) -> Vec<Piece> {
    let mut line = line + count_lines(text);
    let mut rest = text;
    let mut pieces = Vec::new();
    while let Some(start) = last_object_start(rest.trim_ascii_end()) {
        let (before, object) = rest.split_at(start);
        line -= count_lines(object);
        let piece = parse(object, line);
        // An object without a type is a part of the stump.
        if !piece.record.as_ref().is_ok_and(|record| record.get("type").is_some()) {
            break;
        }
        pieces.push(piece);
        rest = before;
    }
    pieces.reverse();
    pieces
}

/// The place of the brace that matches the one that `text` ends with.
fn last_object_start(text: &[u8]) -> Option<usize> {
    if !text.ends_with(b"}") {
        return None;
    }
    let (mut depth, mut in_string) = (0_usize, false);
    for (at, byte) in text.iter().enumerate().rev() {
        match byte {
            b'"' => {
                let backslashes = text[..at].iter().rev().take_while(|&&byte| byte == b'\\');
                in_string ^= backslashes.count() % 2 == 0;
            }
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth == 1 => return Some(at),
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}
