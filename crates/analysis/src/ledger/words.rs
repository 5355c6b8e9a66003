//! Cuts text in any script into words, and tells what a text is about.

use std::borrow::Cow;
use std::iter;
use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_script::{Script, UnicodeScript};

use crate::byte_set::ByteSet;

static ALPHANUMERIC: ByteSet = ByteSet::ALPHANUMERIC;
static MAY_START: ByteSet = ByteSet::ALPHANUMERIC.and_beyond_ascii();

/// Words that agree in this many letters are one stem, which serves most languages well enough.
const STEM_LETTERS: usize = 5;
const SHORTEST_STEM: usize = 3;
const NO_LETTERS: u32 = 0x811c_9dc5;

/// Words that are about nothing. In other languages they count, which only relates more texts.
static GRAMMAR: WordSet = word_set!(
    "a about actually after again ahead all also always an and any anything anymore are as at be \
     because been before being both but by can can't cannot could did didn't do does doesn't don't \
     dont each else even ever every for from go going got had has have he her here him his how i \
     i'd i'll i'm i've if in instead into is isn't it it's its just let let's lets like longer may \
     maybe me might more much must my need needs never no nor not now of off ok okay on once one \
     only or other our out over please really same say shall she should so some something still \
     such sure than thank thanks that that's the their them then there these they thing things \
     think this those though to too under unless until up us very want was we we'll we're well \
     were what when where whether which while who why will with without won't would yeah yes yet \
     you you're your"
);

/// A list of words, looked up whatever their case.
pub struct WordSet(pub LazyLock<FxHashSet<u32>>);

/// A [`WordSet`] of the words of a literal, for a `static`.
macro_rules! word_set {
    ($list:literal) => {
        $crate::ledger::words::WordSet(std::sync::LazyLock::new(|| {
            $list.split_whitespace().map($crate::ledger::words::hash).collect()
        }))
    };
}
pub(crate) use word_set;

impl WordSet {
    pub fn has(&self, word: &str) -> bool {
        self.has_hash(hash(word))
    }

    /// For a word that is looked up in several sets.
    pub fn has_hash(&self, word: u32) -> bool {
        self.0.contains(&word)
    }

    /// Whether one of the [`words`] of `text` is in the set.
    pub fn is_in(&self, text: &str) -> bool {
        words(text).any(|word| self.has(word))
    }
}

/// Runs of letters and digits. In a script without spaces, each character is a word.
pub fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        rest = &rest[rest.bytes().position(|it| MAY_START.has(it))?..];
        // Most words are plain ASCII, which needs no decoding.
        let plain = ALPHANUMERIC.span(rest.as_bytes());
        if plain > 0
            && rest.as_bytes().get(plain).is_none_or(|next| next.is_ascii() && *next != b'\'')
        {
            let (word, after) = rest.split_at(plain);
            rest = after;
            return Some(word);
        }
        rest = &rest[rest.find(char::is_alphanumeric)?..];
        let length = match rest.chars().next()? {
            first if is_unspaced(first) => first.len_utf8(),
            _ => rest.find(|letter| !continues_word(letter)).unwrap_or(rest.len()),
        };
        let word = rest[..length].trim_end_matches(['\'', '’']);
        rest = &rest[length..];
        Some(word)
    })
}

/// The words of a name such as `send_mail` or `sendMail`.
pub fn name_words(name: &str) -> impl Iterator<Item = &str> {
    words(name).flat_map(|mut rest| {
        iter::from_fn(move || {
            let mut pairs = rest.as_bytes().windows(2);
            let hump =
                pairs.position(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
            let (word, after) = rest.split_at(hump.map_or(rest.len(), |at| at + 1));
            rest = after;
            (!word.is_empty()).then_some(word)
        })
    })
}

fn continues_word(letter: char) -> bool {
    if letter.is_ascii() {
        return letter.is_ascii_alphanumeric() || letter == '\'';
    }
    (letter.is_alphanumeric() || is_combining_mark(letter) || letter == '’') && !is_unspaced(letter)
}

/// Whether spaces are no guide to the words of the letter's script.
pub fn is_unspaced(letter: char) -> bool {
    use Script::{Han, Hangul, Hiragana, Katakana, Khmer, Lao, Myanmar, Thai};
    !letter.is_ascii()
        && matches!(
            letter.script(),
            Han | Hangul | Hiragana | Katakana | Khmer | Lao | Myanmar | Thai
        )
}

/// Whether a word has a digit, as an amount, a date or an id does.
pub fn is_value(word: &str) -> bool {
    static MAY_BE_DIGIT: ByteSet = ByteSet::DIGITS.and_beyond_ascii();
    MAY_BE_DIGIT.is_in(word) && word.chars().any(char::is_numeric)
}

pub fn is_grammar(word: &str) -> bool {
    GRAMMAR.has(word)
}

/// The same for a word in any case.
pub fn hash(word: &str) -> u32 {
    hash_letters(word, usize::MAX)
}

/// The same for the forms of one word. A value has only one form.
pub fn stem(word: &str) -> u32 {
    if is_value(word) { hash(word) } else { hash_letters(without_ending(word), STEM_LETTERS) }
}

pub fn pair(first: u32, second: u32) -> u32 {
    first.rotate_left(13).wrapping_mul(0x9e37_79b1) ^ second
}

/// FNV-1a, which is quick on short input and the same on every platform.
#[inline]
fn hash_letters(word: &str, most: usize) -> u32 {
    let (mut hash, mut bits) = (NO_LETTERS, 0);
    for (index, byte) in word.bytes().enumerate() {
        hash = if index < most { add(hash, byte.to_ascii_lowercase().into()) } else { hash };
        bits |= byte;
    }
    if bits.is_ascii() { hash } else { hash_beyond_ascii(word, most) }
}

#[cold]
fn hash_beyond_ascii(word: &str, most: usize) -> u32 {
    let word = composed(word);
    let letters = word.chars().flat_map(char::to_lowercase).take(most);
    letters.map(|letter| if letter == '’' { '\'' } else { letter }).fold(NO_LETTERS, add)
}

fn add(hash: u32, letter: char) -> u32 {
    (hash ^ u32::from(letter)).wrapping_mul(0x0100_0193)
}

/// `word` with each accent joined to its letter. Text copied on macOS may have them apart.
pub fn composed(word: &str) -> Cow<'_, str> {
    // The combining accents, from U+0300, all start with one of these bytes.
    let may_have_accent = word.bytes().any(|byte| matches!(byte, 0xcc | 0xcd));
    if may_have_accent { word.nfc().collect() } else { word.into() }
}

/// Drops the commonest English endings, and a letter that was doubled before one.
fn without_ending(word: &str) -> &str {
    // The stem of a longer word has its first letters, whatever is dropped.
    if word.len() > STEM_LETTERS + "ing".len() && word.is_ascii() {
        return word;
    }
    let stems = ["'s", "ing", "ed", "es", "s", "e"].iter().filter_map(|it| word.strip_suffix(it));
    let stem = stems.into_iter().find(|stem| stem.len() >= SHORTEST_STEM).unwrap_or(word);
    match stem.as_bytes() {
        [_, _, .., before, last] if before == last && last.is_ascii() => &stem[..stem.len() - 1],
        _ => stem,
    }
}

/// What a text is about: the stems of its words, or pairs of characters where there are no spaces.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Topic(Vec<u32>);

impl Topic {
    pub fn of(text: &str) -> Self {
        Self(stems(text).sorted_unstable().dedup().collect())
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn stems(&self) -> impl Iterator<Item = u32> {
        self.0.iter().copied()
    }

    pub fn has(&self, stem: u32) -> bool {
        self.0.binary_search(&stem).is_ok()
    }

    /// How many stems the two have in common.
    pub fn shared_with(&self, other: &Self) -> usize {
        let (fewer, more) = if self.size() < other.size() { (self, other) } else { (other, self) };
        fewer.stems().filter(|stem| more.has(*stem)).count()
    }
}

/// The stems of a [`Topic`], in the order of the text.
pub fn stems(text: &str) -> impl Iterator<Item = u32> {
    let mut previous: Option<&str> = None;
    words(text).filter_map(move |word| {
        let before = previous.take();
        if word.starts_with(is_unspaced) {
            previous = Some(word);
            // Japanese writes its grammar in hiragana.
            let is_ending =
                |word: &str| word.starts_with(|it: char| it.script() == Script::Hiragana);
            let before = before.filter(|before| !is_ending(before) && !is_ending(word))?;
            return Some(pair(hash(before), hash(word)));
        }
        let tells = word.len() >= SHORTEST_STEM && !is_grammar(word) || is_value(word);
        tells.then(|| stem(word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_in_any_script_is_cut_into_words() {
        let cut = words("Don’t pay 'Zoë' €25, 用pnpm安装").collect_vec();
        assert_eq!(cut, ["Don’t", "pay", "Zoë", "25", "用", "pnpm", "安", "装"]);
        assert_eq!(name_words("crm__sendSMS").collect_vec(), ["crm", "send", "SMS"]);
    }

    #[test]
    fn a_topic_ignores_case_endings_and_grammar() {
        assert_eq!(Topic::of("Please don't drop the tables"), Topic::of("table dropping"));
        assert_eq!(Topic::of("Überweisung"), Topic::of("U\u{308}berweisung"));
        assert_ne!(Topic::of("order 123456"), Topic::of("order 123457"));
        assert_eq!(Topic::of("不要打电话").shared_with(&Topic::of("电话坏了")), 1);
    }
}
