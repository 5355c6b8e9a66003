//! Gets what it can out of text that is not quite JSON.

use encoding_rs::UTF_8;

use super::{Damage, Piece, count_lines};
use crate::events::strict;

/// Parses one record. Harnesses cut long output in the middle of a character, and the broken
/// character is not worth the record.
pub fn parse(bytes: &[u8], line: u64) -> Piece {
    let (text, garbled) = UTF_8.decode_without_bom_handling(bytes);
    let record = serde_json::from_str(&strict(&text)).map_err(|error| {
        // The parser's position counts from the record, which would mislead.
        let message = error.to_string();
        Damage::Malformed(message.split(" at line ").next().unwrap_or_default().to_owned())
    });
    Piece { line, record, garbled }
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
