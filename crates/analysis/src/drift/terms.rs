//! Cuts text in any script into hashed terms.
//!
//! A term is a stemmed word, a whole identifier, or a pair of characters from a script that is
//! written without spaces. Identifiers also give their words, and paths keep their last two parts,
//! so that where a project is checked out makes no difference.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::script::Writing;
use crate::byte_set::ByteSet;
use crate::ledger::words::composed;

/// Text beyond this many bytes adds nothing to what a turn is about.
const TEXT_READ: usize = 4096;
/// Words that agree in this many letters are one term, which stems well enough in any language.
const STEM_LETTERS: usize = 7;
const SHORTEST_WORD: usize = 3;

/// A hash whose low bits say what sort of term it is, so that hashed text is scored like prose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Term(u32);

impl Term {
    const SORT_BITS: u32 = 0xf;
    const IDENTIFIER: u32 = 0xf;
    const STORED_LENGTH: usize = "#00000000".len();

    fn new(letters: impl Iterator<Item = char>, sort: u32) -> Self {
        // FNV-1a, which is quick on short input and the same on every platform.
        let hash = letters.fold(0xcbf2_9ce4_8422_2325_u64, |hash, letter| {
            (hash ^ u64::from(letter)).wrapping_mul(0x0100_0000_01b3)
        });
        let mixed = (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        Self(mixed & !Self::SORT_BITS | sort)
    }

    pub fn word(word: &str) -> Self {
        if word.is_ascii() {
            return Self::ascii_word(word);
        }
        let word = composed(word);
        let writing = word.chars().next().map_or(Writing::Other, Writing::of);
        Self::new(word.chars().flat_map(char::to_lowercase).take(STEM_LETTERS), writing as u32)
    }

    fn ascii_word(word: &str) -> Self {
        let letters = stem(word.as_bytes()).iter().take(STEM_LETTERS);
        Self::new(letters.map(|byte| char::from(byte.to_ascii_lowercase())), Writing::Latin as u32)
    }

    fn identifier(name: &str) -> Self {
        let name = composed(name);
        let letters = name.chars().filter(|letter| letter.is_alphanumeric());
        Self::new(letters.map(|letter| letter.to_ascii_lowercase()), Self::IDENTIFIER)
    }

    /// The term that stands for all of a name, such as a tool's.
    pub fn whole(text: &str) -> Self {
        let mut whole = Self::word(text);
        name(text, &mut |term, _| whole = term);
        whole
    }

    /// A fingerprint's key, which may be a hash and so is never cut up.
    pub fn label(key: &str) -> Self {
        Self::new(key.chars().flat_map(char::to_lowercase), Writing::Other as u32)
    }

    /// Whether it names one particular thing: a file, a function, an order number.
    pub fn is_identifier(self) -> bool {
        self.0 & Self::SORT_BITS == Self::IDENTIFIER
    }

    /// 28 evenly spread bits.
    pub fn hash(self) -> u32 {
        self.0 >> Self::SORT_BITS.count_ones()
    }

    pub fn writing(self) -> Option<Writing> {
        Writing::from_repr((self.0 & Self::SORT_BITS) as u8)
    }

    /// Reads one term of [`hashed_terms`] from the start of `text`.
    fn stored(text: &str) -> Option<Self> {
        let digits = text.get(..Self::STORED_LENGTH)?.strip_prefix('#')?;
        let ends = matches!(text.as_bytes().get(Self::STORED_LENGTH), None | Some(b' '));
        u32::from_str_radix(digits, 16).ok().filter(|_| ends).map(Self)
    }
}

/// `text` with its terms hashed. It is scored as `text` would be, and hashing it again changes
/// nothing.
pub fn hashed_terms(text: &str) -> String {
    terms_of(text).iter().map(|term| format!("#{:08x}", term.0)).join(" ")
}

pub fn terms_of(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    each_term(text, &mut |term, _| terms.push(term));
    terms
}

/// Calls `found` with each term of `text` and its spelling there.
pub fn each_term<'a>(text: &'a str, found: &mut impl FnMut(Term, &'a str)) {
    let mut rest = text;
    while let Some(term) = Term::stored(rest) {
        found(term, &rest[..Term::STORED_LENGTH]);
        rest = rest.get(Term::STORED_LENGTH + 1..).unwrap_or_default();
    }
    rest = &rest[..rest.floor_char_boundary(TEXT_READ)];
    while let Some(start) = rest.find(char::is_alphanumeric) {
        let (gap, word) = rest.split_at(start);
        if let Some(after) = past_tag(gap, word) {
            rest = after;
            continue;
        }
        rest = word;
        let length = match plain_word(rest) {
            Some(word) if word.len() < SHORTEST_WORD => word.len(),
            Some(word) => {
                found(Term::ascii_word(word), word);
                word.len()
            }
            None => run(rest, found),
        };
        rest = &rest[length..];
    }
}

/// What follows a tag such as `<command-name>`, if `text` starts with its name. Harnesses wrap the
/// user's words in these, and they say nothing of the subject.
fn past_tag<'a>(gap: &str, text: &'a str) -> Option<&'a str> {
    if !gap.ends_with('<') && !gap.ends_with("</") {
        return None;
    }
    let is_in_name = |letter: char| letter.is_ascii_lowercase() || matches!(letter, '-' | '_');
    text.trim_start_matches(is_in_name).strip_prefix('>')
}

/// The ASCII word that `text` starts with, if it stands alone. It is a short cut past [`run`] for
/// most of most text.
fn plain_word(text: &str) -> Option<&str> {
    let (first, others) = text.as_bytes().split_first()?;
    let lower = others.iter().take_while(|byte| byte.is_ascii_lowercase()).count();
    let ends = others.get(lower).is_none_or(|&next| next.is_ascii() && !joins(next.into()));
    (first.is_ascii_alphabetic() && ends).then(|| &text[..=lower])
}

/// Cuts up the unbroken run of letters that `text` starts with, and gives its length.
fn run<'a>(text: &'a str, found: &mut impl FnMut(Term, &'a str)) -> usize {
    let paired = text.starts_with(is_paired);
    let end = if paired { text.find(|c| !is_paired(c)) } else { text.find(|c| !joins(c)) };
    let run = &text[..end.unwrap_or(text.len())];
    if paired {
        pairs(run, found);
    } else if run.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) {
        piece(run, found);
    } else {
        let parts = run.rsplit(['/', '\\']).filter(|part| !part.is_empty());
        parts.take(2).for_each(|part| name(part, found));
    }
    run.len()
}

fn is_paired(letter: char) -> bool {
    !letter.is_ascii() && Writing::of(letter).is_read_in_pairs()
}

fn is_separator(letter: char) -> bool {
    matches!(letter, '_' | '-' | '.')
}

#[inline]
fn joins(letter: char) -> bool {
    static ASCII: ByteSet = ByteSet::ALPHANUMERIC.and(br"_-./\");
    if letter.is_ascii() { ASCII.has(letter as u8) } else { joins_beyond_ascii(letter) }
}

#[cold]
fn joins_beyond_ascii(letter: char) -> bool {
    let is_letter = letter.is_alphanumeric();
    (is_letter || unicode_normalization::char::is_combining_mark(letter)) && !is_paired(letter)
}

fn pairs<'a>(run: &'a str, found: &mut impl FnMut(Term, &'a str)) {
    for ((start, first), (next, second)) in run.char_indices().tuple_windows() {
        let writing = Writing::of(first).max(Writing::of(second));
        let term = Term::new([first, second].into_iter(), writing as u32);
        found(term, &run[start..next + second.len_utf8()]);
    }
}

/// One word, or a name made of several as in `max_age`, `maxAge` and `max-age.rs`.
fn name<'a>(name: &'a str, found: &mut impl FnMut(Term, &'a str)) {
    let name = name.trim_matches(is_separator);
    let (mut start, mut was_lower) = (0, false);
    for (index, letter) in name.char_indices() {
        if is_separator(letter) || (was_lower && letter.is_uppercase()) {
            piece(&name[start..index], found);
            start = index + usize::from(is_separator(letter));
        }
        was_lower = letter.is_lowercase();
    }
    piece(&name[start..], found);
    if start > 0 && name.len() > SHORTEST_WORD {
        found(Term::identifier(name), name);
    }
}

fn piece<'a>(piece: &'a str, found: &mut impl FnMut(Term, &'a str)) {
    if piece.len() < SHORTEST_WORD {
        return;
    }
    let numbered = piece.bytes().any(|byte| byte.is_ascii_digit());
    found(if numbered { Term::identifier(piece) } else { Term::word(piece) }, piece);
}

/// Drops the commonest English endings.
fn stem(word: &[u8]) -> &[u8] {
    match word {
        [stem @ .., b'i', b'n', b'g']
        | [stem @ .., b'e', b'd' | b's']
        | [stem @ .., b's' | b'e']
            if stem.len() > SHORTEST_WORD =>
        {
            stem
        }
        _ => word,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn cut(text: &str) -> (Vec<Term>, Vec<&str>) {
        let mut found = Vec::new();
        each_term(text, &mut |term, spelling| found.push((term, spelling)));
        found.into_iter().unzip()
    }

    #[test]
    fn identifiers_give_their_words_and_themselves() {
        assert_eq!(cut("Call refreshToken.").1, ["Call", "refresh", "Token", "refreshToken"]);
        assert_eq!(cut("refreshToken").0, cut("REFRESH_TOKEN").0);
        assert!(cut("order 48213").0[1].is_identifier());
    }

    #[test]
    fn a_path_keeps_its_last_two_parts() {
        assert_eq!(cut("/home/one/auth/token.rs").1, ["token", "token.rs", "auth"]);
        assert_eq!(cut("/home/one/auth/token.rs").0, cut(r"D:\two\auth\token.rs").0);
    }

    #[test]
    fn markup_is_not_a_term() {
        assert_eq!(
            cut("<command-name>/review</command-name> Vec<Token>").1,
            ["review", "Vec", "Token"]
        );
    }

    #[test]
    fn forms_of_a_word_are_one_term() {
        assert!(cut("Parse parses parsed parsing").0.iter().all_equal());
        assert!(cut("Проверка проверки").0.iter().all_equal());
        assert_eq!(cut("über café_7").0, cut("u\u{308}ber cafe\u{301}_7").0);
    }

    #[test]
    fn scripts_without_spaces_are_read_in_pairs() {
        assert_eq!(cut("检查令牌token。").1, ["检查", "查令", "令牌", "token"]);
        assert_eq!(cut("設定を読む").1, ["設定", "定を", "を読", "読む"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn hashed_text_has_the_same_terms(text in r"(\PC|[a-zA-Z0-9#/._ -]){0,80}") {
            let hashed = hashed_terms(&text);
            prop_assert_eq!(cut(&hashed).0, cut(&text).0);
            prop_assert_eq!(hashed_terms(&hashed), hashed);
        }
    }
}
