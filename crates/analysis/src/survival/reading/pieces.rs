//! Cuts a sentence into words, numbers, identifiers and signs.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// In lower case.
pub type Piece<'a> = Cow<'a, str>;

/// Letters and digits with the signs that join them, or one sign. In a script whose words spaces do
/// not set apart, each character stands alone.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let letter = r"[\p{L}\p{M}\p{N}--\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー]";
    let joined = format!(r"[-./]{{0,2}}{letter}+(?:[-_./:@']+{letter}+|,[0-9]{letter}*)*");
    Regex::new(&format!(r"{joined}|!=|[-=]>|°[CF]|\S")).expect("the pattern is valid")
});

pub fn normalized(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.nfkc().map(|char| if char == '’' { '\'' } else { char }).collect()
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::with_capacity(text.len() / 4);
    for found in PIECE.find_iter(text) {
        let whole = found.as_str();
        // "25MB", "7-day" and "force-push" come apart, and "QX-48213" and "--force" do not.
        let letters = whole.trim_start_matches(|c: char| c.is_ascii_digit() || ".,:".contains(c));
        let number = &whole[..whole.len() - letters.len()];
        let is_prose = |c: char| c.is_alphabetic() || c == '-' || c == '\'';
        if !whole.starts_with(char::is_alphanumeric) || !letters.chars().all(is_prose) {
            pieces.push(lowered(whole));
            continue;
        }
        for word in [number].into_iter().chain(letters.split('-')).filter(|word| !word.is_empty()) {
            match word.strip_suffix("n't") {
                Some(verb) => pieces.extend([lowered(verb), "not".into()]),
                // The "A" of "plan A" is no article.
                None if word == "A" && pieces.last().is_some_and(is_word) => {
                    pieces.push(word.into());
                }
                None => pieces.push(lowered(word.strip_suffix("'s").unwrap_or(word))),
            }
        }
    }
    pieces
}

fn is_word(piece: &Piece<'_>) -> bool {
    piece.starts_with(char::is_alphabetic)
}

fn lowered(text: &str) -> Piece<'_> {
    if text.chars().any(char::is_uppercase) { text.to_lowercase().into() } else { text.into() }
}

/// What a text that speaks of the claim's paths, codes and symbols would have some of, in lower
/// case: "ledger" and "sql" for `ledger.sql`.
pub fn identifier_parts(claim: &str) -> Vec<String> {
    let claim = normalized(claim);
    let whole = PIECE.find_iter(&claim).map(|found| found.as_str());
    whole.filter(|piece| is_identifier(piece)).flat_map(parts).collect()
}

fn is_identifier(piece: &str) -> bool {
    let has_digit = piece.contains(|c: char| c.is_ascii_digit());
    let humps = piece.chars().tuple_windows().filter(|&(a, b)| is_hump(a, b)).count();
    piece.trim_start_matches(['-', '.', '/']).starts_with(char::is_alphabetic)
        // One hump after a capital is as likely a brand, and "e.g" is no file.
        && (humps > usize::from(piece.starts_with(char::is_uppercase))
            || piece.len() > 4 && (has_digit || piece.contains(['_', '.', '@'])))
}

fn is_hump(before: char, after: char) -> bool {
    before.is_lowercase() && after.is_uppercase()
}

fn parts(identifier: &str) -> Vec<String> {
    let chars = identifier.chars().collect_vec();
    let runs = chars.chunk_by(|&a, &b| {
        !is_hump(a, b) && a.is_alphabetic() == b.is_alphabetic() && a.is_numeric() == b.is_numeric()
    });
    // Anything shorter is in most texts by chance.
    let telling = runs.filter(|run| run.len() > 2).map(String::from_iter);
    telling.chain([identifier.to_owned()]).map(|part| part.to_lowercase()).collect()
}
