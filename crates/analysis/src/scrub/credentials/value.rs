//! Where a value ends.

use super::{Span, Start, ahead};

/// So much of a value is enough to judge it by. Only a secret is read to its end.
const JUDGED_BYTES: usize = 128;
const QUOTES: [(&str, &str); 12] = [
    ("\"\"\"", "\"\"\""),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("\\\"", "\\\""),
    ("\\'", "\\'"),
    ("%22", "%22"),
    ("&quot;", "&quot;"),
    ("“", "”"),
    ("‘", "’"),
    ("«", "»"),
    ("「", "」"),
];

pub struct Value<'t> {
    pub text: &'t str,
    pub is_quoted: bool,
    /// What follows it, or the start of that.
    pub rest: &'t str,
    start: usize,
}

/// Whether `&`, `;` or `,` before a further `name=` ends a value, or may be a part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Among {
    Fields,
    Words,
}

/// The value that starts at `at`, if `is_secret` holds for it.
pub fn secret_at(
    text: &str,
    at: usize,
    among: Among,
    is_secret: impl FnOnce(&Value<'_>) -> bool,
) -> Option<Span> {
    Value::opening(ahead(text, at, JUDGED_BYTES), among).filter(is_secret)?;
    let whole = Value::opening(&text[at..], among)?;
    Some(at + whole.start..at + whole.start + whole.text.len())
}

impl<'t> Value<'t> {
    fn opening(text: &'t str, among: Among) -> Option<Self> {
        let quotes = QUOTES.iter().find(|(open, _)| text.starts_with(open));
        let start = quotes.map_or(0, |(open, _)| open.len());
        let inner = &text[start..];
        let closed = quotes.and_then(|(_, close)| quoted(inner, close));
        let value = closed.unwrap_or_else(|| bare(inner, among));
        // The mark that closes one quotation must not be taken to open another.
        let is_between_quotations = value.starts_with([' ', ',', ')', ';']) || value.ends_with(' ');
        let rest = &inner[value.len()..];
        let found = Self { text: value, is_quoted: closed.is_some(), rest, start };
        (!value.is_empty() && !is_between_quotations).then_some(found)
    }
}

/// The text before the closing mark, which must be on the same line.
fn quoted<'t>(text: &'t str, close: &str) -> Option<&'t str> {
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        match letter {
            _ if text[at..].starts_with(close) => return Some(&text[..at]),
            '\\' => drop(letters.next()),
            '\n' => break,
            _ => {}
        }
    }
    None
}

fn bare(text: &str, among: Among) -> &str {
    static NEXT_FIELD: Start = Start::new(r"[&;,] [A-Za-z_] [\w.\x20-]{0,30} = (?u:[^=])");
    let is_end = |&(at, letter): &(usize, char)| {
        let after = &text[at + letter.len_utf8()..];
        match letter {
            '"' | '\'' | '`' if text[..at].ends_with(['(', '[', '=']) => true,
            '"' | '\'' | '`' => !after.starts_with(|next: char| next.is_ascii_alphanumeric()),
            '\\' => after.starts_with(['n', 'r', '"', '\'', '\n']),
            '<' => after.starts_with('/'),
            '&' | ';' | ',' => among == Among::Fields && NEXT_FIELD.fits(&text[at..]),
            // Scripts without spaces, and their punctuation.
            _ => letter.is_whitespace() || letter >= '\u{2E80}',
        }
    };
    let end = text.char_indices().find(is_end).map_or(text.len(), |(at, _)| at);
    without_punctuation(&text[..end])
}

/// Leaves out the end of a sentence, and brackets that were opened before the value.
fn without_punctuation(value: &str) -> &str {
    if value.ends_with("...") {
        return value;
    }
    let is_opened = value.contains(['(', '[', '{', '<']);
    let value = value.trim_end_matches(|letter| match letter {
        ')' | ']' | '}' | '>' => !is_opened,
        _ => matches!(letter, '.' | ',' | ';' | ':' | '?'),
    });
    value.strip_suffix("**").unwrap_or(value)
}
