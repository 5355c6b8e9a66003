//! Finds credentials in text.
//!
//! One pass looks for keywords, and a rule reads only the few bytes around its own. `\w`, `\s` and
//! `\b` mean ASCII in these files.

mod documents;
mod issued;
mod keywords;
mod looks;
mod name;
mod named;
mod places;
#[cfg(test)]
pub(super) mod tests;
mod value;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use self::keywords::Keywords;

const MASK: &str = "[REDACTED]";
/// A mask can bring a keyword within reach of a further value, so masked text is read again.
const PASSES: usize = 8;

type Span = Range<usize>;

/// What a keyword announces.
#[derive(Clone, Copy)]
enum Rule {
    Issued(&'static str, &'static issued::Issuer),
    Named(name::Noun),
    Placed(&'static places::Place),
    One(fn(&str, Span) -> Option<Span>),
    Several(fn(&str, Span) -> Option<Vec<Span>>),
}

static RULES: LazyLock<Keywords<Rule>> = LazyLock::new(|| {
    let rules = issued::rules().chain(name::rules());
    Keywords::new(rules.chain(places::rules()).chain(documents::rules()))
});

/// `text` with each credential replaced by a mask.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::from(text);
    for _ in 0..PASSES {
        match replaced(&text, credentials_in(&text), MASK) {
            Some(masked) => text = masked.into(),
            None => break,
        }
    }
    text
}

/// A regular expression with each credential that it spells out replaced by a pattern for the mask.
pub fn mask_in_pattern(pattern: &str) -> Cow<'_, str> {
    let mut spans = credentials_in(pattern);
    spans.retain(|span| looks::spelt_out(&pattern[span.clone()]));
    replaced(pattern, spans, &regex::escape(MASK)).map_or(pattern.into(), Cow::Owned)
}

fn credentials_in(text: &str) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    RULES.find_each(text, |keyword, rule| {
        // This also keeps a long secret from being read again for each keyword in it.
        if spans.last().is_some_and(|last| last.contains(&keyword.start)) {
            return;
        }
        match rule {
            Rule::Issued(prefix, issuer) => spans.extend(issuer.key(prefix, text, keyword)),
            Rule::Named(noun) => spans.extend(named::secret(noun, text, keyword)),
            Rule::Placed(place) => spans.extend(place.secret(text, keyword)),
            Rule::One(find) => spans.extend(find(text, keyword)),
            Rule::Several(find) => spans.extend(find(text, keyword).unwrap_or_default()),
        }
    });
    spans
}

/// `None` if there is nothing to replace. Spans that overlap get one mask.
fn replaced(text: &str, mut spans: Vec<Span>, mask: &str) -> Option<String> {
    spans.sort_unstable_by_key(|span| span.start);
    let mut masked = String::new();
    let mut copied = 0;
    for span in spans {
        if span.start >= copied {
            masked.extend([&text[copied..span.start], mask]);
        }
        copied = copied.max(span.end);
    }
    (copied > 0).then(|| masked + &text[copied..])
}

/// A pattern for the start of a text. It is compiled on first need, since most never are needed.
struct Start(&'static str, OnceLock<Regex>);

impl Start {
    /// No pattern reads further, so time stays linear in the length of the text.
    const REACH: usize = 400;

    const fn new(pattern: &'static str) -> Self {
        Self(pattern, OnceLock::new())
    }

    /// Where a match that starts at `from` ends.
    fn end(&self, text: &str, from: usize) -> Option<usize> {
        let compile = || Regex::new(&format!("(?x-u)^(?:{})", self.0)).expect("a literal pattern");
        let found = self.1.get_or_init(compile).find(ahead(text, from, Self::REACH))?;
        Some(from + found.end())
    }

    fn fits(&self, text: &str) -> bool {
        self.end(text, 0).is_some()
    }
}

/// Up to `bytes` of the text, from `from` on.
fn ahead(text: &str, from: usize, bytes: usize) -> &str {
    &text[from..text.floor_char_boundary(from.saturating_add(bytes))]
}

/// Up to `bytes` of the text that ends at `to`.
fn behind(text: &str, to: usize, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(to.saturating_sub(bytes))..to]
}

/// Whether a word can begin at `at`. In escaped text, one can follow `\n` or `%20`.
fn starts_word(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'9', _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
