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

const NO_LETTERS: u64 = 0xcbf2_9ce4_8422_2325;

static ALPHANUMERIC: ByteSet = ByteSet::ALPHANUMERIC;
static JOINING: ByteSet = ByteSet::ALPHANUMERIC.and(br"_-./\");
static MAY_START: ByteSet = ByteSet::ALPHANUMERIC.and_beyond_ascii();
static MAY_JOIN: ByteSet = JOINING.and_beyond_ascii();

/// A hash whose low bits say what sort of term it is, so that hashed text is scored like prose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Term(u32);

impl Term {
    const SORT_BITS: u32 = 0xf;
    const IDENTIFIER: u32 = 0xf;
    const STORED_LENGTH: usize = "#00000000".len();

    fn new(letters: impl Iterator<Item = char>, sort: u32) -> Self {
        Self::of_hash(letters.fold(NO_LETTERS, |hash, letter| add(hash, letter.into())), sort)
    }

    fn of_hash(hash: u64, sort: u32) -> Self {
        let mixed = (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        Self(mixed & !Self::SORT_BITS | sort)
    }

    pub fn word(word: &str) -> Self {
        if word.is_ascii() {
            let letters = stem(word.as_bytes()).iter().take(STEM_LETTERS);
            let letters = letters.map(|byte| char::from(byte.to_ascii_lowercase()));
            return Self::new(letters, Writing::Latin as u32);
        }
        let word = composed(word);
        let writing = word.chars().next().map_or(Writing::Other, Writing::of);
        Self::new(word.chars().flat_map(char::to_lowercase).take(STEM_LETTERS), writing as u32)
    }

    /// The term and the length of the word that `text` starts with: an ASCII letter, and the small
    /// ones after it. It is [`Self::word`] in one loop, since the end of each loop is mispredicted.
    #[inline(always)]
    fn leading_word(text: &[u8]) -> (Self, usize) {
        let mut hashes = [NO_LETTERS; STEM_LETTERS + 2];
        let mut hash = add(NO_LETTERS, text[0].to_ascii_lowercase().into());
        let mut length = 1;
        while let Some(&letter @ b'a'..=b'z') = text.get(length) {
            hash = add(hash, letter.into());
            length += 1;
            hashes[length.min(STEM_LETTERS + 1)] = hash;
        }
        let stem = stem(&text[..length]).len().min(STEM_LETTERS);
        (Self::of_hash(hashes[stem], Writing::Latin as u32), length)
    }

    fn identifier(name: &str) -> Self {
        if name.is_ascii() {
            let letters = name.bytes().filter(|byte| ALPHANUMERIC.has(*byte));
            return Self::new(
                letters.map(|byte| byte.to_ascii_lowercase().into()),
                Self::IDENTIFIER,
            );
        }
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

/// A step of FNV-1a, which is quick on short input and the same on every platform.
fn add(hash: u64, letter: u64) -> u64 {
    (hash ^ letter).wrapping_mul(0x0100_0000_01b3)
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
    let text = &rest[..rest.floor_char_boundary(TEXT_READ)];
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(&first) = bytes.get(at) {
        if !MAY_START.has(first) {
            at += 1 + if first == b'<' { tag(&text[at + 1..]) } else { 0 };
            continue;
        }
        // Most of most text is plain words, each with a space after it.
        let (term, length) = Term::leading_word(&bytes[at..]);
        let end = at + length;
        let next = bytes.get(end).copied().unwrap_or(b' ');
        if first.is_ascii_alphabetic() && !MAY_JOIN.has(next) {
            if end - at >= SHORTEST_WORD {
                found(term, &text[at..end]);
            }
            at = end + usize::from(next == b' ');
        } else {
            at += run(&text[at..], found);
        }
    }
}

/// The length of the rest of a tag such as `<command-name>`, if that follows a `<`. Harnesses wrap
/// the user's words in these, and they say nothing of the subject.
fn tag(text: &str) -> usize {
    let name = text.strip_prefix('/').unwrap_or(text);
    let is_in_name = |letter: char| letter.is_ascii_lowercase() || matches!(letter, '-' | '_');
    let after = name.trim_start_matches(is_in_name).strip_prefix('>');
    let after = after.filter(|_| name.starts_with(|first: char| first.is_ascii_lowercase()));
    after.map_or(0, |after| text.len() - after.len())
}

/// Cuts up the unbroken run of letters that `text` starts with, and gives its length. What is no
/// letter is only passed over.
fn run<'a>(text: &'a str, found: &mut impl FnMut(Term, &'a str)) -> usize {
    if let Some(sign) = text.chars().next().filter(|first| !first.is_alphanumeric()) {
        return sign.len_utf8();
    }
    if text.starts_with(is_paired) {
        let run = &text[..text.find(|letter| !is_paired(letter)).unwrap_or(text.len())];
        pairs(run, found);
        return run.len();
    }
    let rest = text[JOINING.span(text.as_bytes())..].trim_start_matches(joins);
    let length = text.len() - rest.len();
    let mut path = &text[..length];
    let mut parts = 0;
    while parts < 2 && !path.is_empty() {
        let slash = memchr::memrchr2(b'/', b'\\', path.as_bytes());
        let part = &path[slash.map_or(0, |slash| slash + 1)..];
        name(part, found);
        parts += usize::from(!part.is_empty());
        path = &path[..slash.unwrap_or(0)];
    }
    length
}

fn is_paired(letter: char) -> bool {
    !letter.is_ascii() && Writing::of(letter).is_read_in_pairs()
}

fn is_separator(letter: char) -> bool {
    matches!(letter, '_' | '-' | '.')
}

#[inline]
fn joins(letter: char) -> bool {
    if letter.is_ascii() { JOINING.has(letter as u8) } else { joins_beyond_ascii(letter) }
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
    let mut rest = name;
    let mut pieces = 0;
    while let Some(&first) = rest.as_bytes().first() {
        let (term, mut length) = Term::leading_word(rest.as_bytes());
        let ends =
            |next: &u8| is_separator((*next).into()) || length > 1 && next.is_ascii_uppercase();
        if first.is_ascii_alphabetic() && rest.as_bytes().get(length).is_none_or(ends) {
            if length >= SHORTEST_WORD {
                found(term, &rest[..length]);
            }
        } else {
            length = piece_length(rest);
            piece(&rest[..length], found);
        }
        rest = rest[length..].trim_start_matches(is_separator);
        pieces += 1;
    }
    if pieces > 1 && name.len() > SHORTEST_WORD {
        found(Term::identifier(name), name);
    }
}

/// Up to a separator, or to a capital after a small letter.
fn piece_length(name: &str) -> usize {
    let mut was_lower = false;
    let ends = |letter: char| {
        let follows_lower = std::mem::replace(&mut was_lower, letter.is_lowercase());
        is_separator(letter) || follows_lower && letter.is_uppercase()
    };
    name.find(ends).unwrap_or(name.len())
}

fn piece<'a>(piece: &'a str, found: &mut impl FnMut(Term, &'a str)) {
    if piece.len() < SHORTEST_WORD {
        return;
    }
    let numbered = piece.bytes().any(|byte| byte.is_ascii_digit());
    found(if numbered { Term::identifier(piece) } else { Term::word(piece) }, piece);
}

/// Drops the commonest English endings. It takes no branch on them, since none could be foreseen.
#[inline]
fn stem(word: &[u8]) -> &[u8] {
    let Some(&[third_last, second_last, last]) = word.last_chunk() else { return word };
    let ing = (third_last == b'i') & (second_last == b'n') & (last == b'g');
    let ed_or_es = (second_last == b'e') & ((last == b'd') | (last == b's'));
    let s_or_e = (last == b's') | (last == b'e');
    let cut = |fits: bool, ending: usize| {
        ending * usize::from(fits & (word.len() > SHORTEST_WORD + ending))
    };
    &word[..word.len() - cut(ing, 3).max(cut(ed_or_es, 2)).max(cut(s_or_e, 1))]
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

    /// With `prose = "hash"` these are in the log, beside those that later releases add.
    #[test]
    fn stored_terms_never_change() {
        assert_eq!(
            hashed_terms("Parsing refreshToken in src/auth/max-age.rs, order 48213: über 检查"),
            "#b34f4a41 #17d12311 #5a423971 #95b8e3af #06e182c1 #aaa85621 #c7f05cdf #1db4ce91 \
             #9e3b8b11 #110039cf #b9b454b1 #8a3cb359"
        );
    }

    #[test]
    fn scripts_without_spaces_are_read_in_pairs() {
        assert_eq!(cut("检查令牌token。").1, ["检查", "查令", "令牌", "token"]);
        assert_eq!(cut("設定を読む").1, ["設定", "定を", "を読", "読む"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_plain_word_is_read_as_any_other(word in "[a-zA-Z][a-z]{2,9}(ing|ed|es|s|e)?") {
            prop_assert_eq!(cut(&word).0, [Term::word(&word)]);
        }

        #[test]
        fn hashed_text_has_the_same_terms(text in r"(\PC|[a-zA-Z0-9#/._ -]){0,80}") {
            let hashed = hashed_terms(&text);
            prop_assert_eq!(cut(&hashed).0, cut(&text).0);
            prop_assert_eq!(hashed_terms(&hashed), hashed);
        }
    }
}
