//! Cuts a sentence into words, numbers, names and signs.

use std::borrow::Cow;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_script::{Script, UnicodeScript};

use super::{lexicon, units};

/// The longest word looked up in a script that is written without spaces.
const LONGEST_UNSPACED: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// Digits with their separators: a number, a date, a time or a version.
    Digits,
    /// A path, an identifier, an address or a code.
    Name,
    Sign,
}

#[derive(Debug, Clone)]
pub struct Token {
    /// In lower case, but for a name, whose capitals show where its parts begin.
    pub text: String,
    pub kind: Kind,
    pub case: Case,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Title,
    Upper,
}

pub fn tokens(sentence: &str) -> Vec<Token> {
    let text = normalized(sentence);
    let mut found = Tokens(Vec::with_capacity(text.len() / 4));
    let mut rest = text.as_ref();
    let mut after_space = true;
    while let Some(first) = rest.chars().next() {
        let length = if first.is_whitespace() {
            first.len_utf8()
        } else if is_unspaced(first) {
            found.unspaced(rest)
        } else if let Some(chunk) = chunk(rest, after_space) {
            found.chunk(chunk);
            chunk.len()
        } else {
            found.sign(rest, first)
        };
        after_space = first.is_whitespace() || "`(\"'=".contains(first);
        rest = &rest[length..];
    }
    found.0
}

/// One spelling for full-width forms, accents, apostrophes and the digits of other scripts.
fn normalized(text: &str) -> Cow<'_, str> {
    const ZEROS: [u32; 5] = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50];
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let plain = |c: char| match c {
        '’' | '‘' => '\'',
        '‐' | '−' => '-',
        '、' => ',',
        _ => ZEROS
            .iter()
            .find_map(|zero| char::from_digit(u32::from(c).checked_sub(*zero)?, 10))
            .unwrap_or(c),
    };
    Cow::Owned(text.nfkc().map(plain).collect())
}

pub fn is_unspaced(c: char) -> bool {
    use Script::{Han, Hangul, Hiragana, Katakana, Thai};
    c >= '\u{e00}' && (c == 'ー' || matches!(c.script(), Han | Hiragana | Katakana | Hangul | Thai))
}

fn is_letter_or_digit(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || !c.is_ascii() && (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c)
}

/// The run of letters and digits that opens `text`, with the punctuation that holds it together.
fn chunk(text: &str, after_space: bool) -> Option<&str> {
    let body = if after_space { text.trim_start_matches(['-', '.', '/', '~', '_']) } else { text };
    if !body.starts_with(is_letter_or_digit) || text.len() - body.len() > 3 {
        return None;
    }
    let mut rest = body;
    loop {
        let run = rest;
        rest = run.trim_start_matches(is_letter_or_digit);
        let ends_in_digit = run[..run.len() - rest.len()].ends_with(|c: char| c.is_ascii_digit());
        let next = match rest.as_bytes() {
            [b':', b'/', b'/', ..] => &rest[3..],
            [b'/', b'.' | b'_', ..] | [b'_', b'_', ..] => &rest[2..],
            [b',' | b':', b'0'..=b'9', ..] if ends_in_digit => &rest[1..],
            [b'.' | b'_' | b'-' | b'/' | b'@' | b'\'', ..] => &rest[1..],
            _ => "",
        };
        if !next.starts_with(is_letter_or_digit) {
            return Some(&text[..text.len() - rest.len()]);
        }
        rest = next;
    }
}

/// "3e-4" or "1.5e6", but not a hash such as "4e91207".
fn is_scientific(chunk: &str) -> bool {
    chunk.split_once(['e', 'E']).is_some_and(|(mantissa, power)| {
        mantissa.len() <= 4
            && mantissa.starts_with(|c: char| c.is_ascii_digit())
            && mantissa.parse::<f64>().is_ok()
            && power.parse::<i8>().is_ok()
    })
}

struct Tokens(Vec<Token>);

impl Tokens {
    fn push(&mut self, kind: Kind, text: &str) {
        let case = match text.chars().take(2).map(char::is_uppercase).collect_tuple() {
            Some((true, true)) => Case::Upper,
            _ if text.starts_with(char::is_uppercase) => Case::Title,
            _ => Case::Lower,
        };
        let text = if kind == Kind::Name { text.to_owned() } else { text.to_lowercase() };
        self.0.push(Token { text, kind, case });
    }

    fn sign(&mut self, text: &str, first: char) -> usize {
        let pair = ["->", "=>", "<=", ">="].into_iter().find(|pair| text.starts_with(pair));
        let sign = pair.unwrap_or(&text[..first.len_utf8()]);
        if !"*`\"'“”_#~".contains(first) {
            self.push(Kind::Sign, sign);
        }
        sign.len()
    }

    /// Takes the longest known word, else one character. Japanese endings are dropped.
    fn unspaced(&mut self, text: &str) -> usize {
        let ends = text.char_indices().map(|(at, c)| at + c.len_utf8()).take(LONGEST_UNSPACED);
        let words = ends.map(|end| &text[..end]).collect_vec();
        let known = words.iter().rev().find(|word| lexicon::knows(word) || units::knows(word));
        let word = known.unwrap_or(&words[0]);
        if known.is_some() || !word.starts_with(|c: char| c.script() == Script::Hiragana) {
            self.push(Kind::Word, word);
        }
        word.len()
    }

    fn chunk(&mut self, chunk: &str) {
        let is_digit = |c: char| c.is_ascii_digit();
        let is_numeric = |text: &str| {
            text.starts_with(is_digit) && !text.contains(|c: char| c.is_alphabetic() || c == '@')
        };
        if chunk.chars().all(|c| is_letter_or_digit(c) && !is_digit(c)) {
            self.word(chunk);
        } else if is_numeric(chunk.strip_prefix(['-', 'v', 'V']).unwrap_or(chunk))
            || is_scientific(chunk)
        {
            self.push(Kind::Digits, chunk);
        } else if let Some((word, ending)) = chunk.split_once('\'') {
            self.contraction(word, ending);
        } else if lexicon::knows(&chunk.to_lowercase()) {
            self.push(Kind::Word, chunk);
        } else if chunk.starts_with(is_digit)
            && let Some(pieces) = measure(chunk)
        {
            pieces.into_iter().for_each(|(kind, text)| self.push(kind, text));
        } else if let Some(version) = chunk.strip_suffix(".x").filter(|rest| is_numeric(rest)) {
            self.push(Kind::Digits, version);
        } else if let Some((name, number)) = chunk.split_once('@')
            && is_numeric(number)
        {
            self.chunk(name);
            self.push(Kind::Digits, number);
        } else if let Some((name, number)) = chunk.find(is_digit).map(|at| chunk.split_at(at))
            && name.len() > 2
            && name.chars().all(char::is_alphabetic)
            && is_numeric(number)
            && number.contains('.')
        {
            self.word(name);
            self.push(Kind::Digits, number);
        } else if let Some((counted, period)) = chunk.split_once('/')
            && counted.chars().all(char::is_alphabetic)
            && units::period(&period.to_lowercase()).is_some()
        {
            self.word(counted);
            self.push(Kind::Sign, "/");
            self.word(period);
        } else if chunk.split('-').all(|part| part.chars().all(char::is_alphabetic))
            && !chunk.starts_with('-')
        {
            chunk.split('-').for_each(|part| self.word(part));
        } else {
            self.push(Kind::Name, chunk);
        }
    }

    fn word(&mut self, word: &str) {
        let has_hump = word
            .chars()
            .tuple_windows()
            .any(|(a, b): (char, char)| a.is_lowercase() && b.is_uppercase());
        let is_listed = |word: &str| lexicon::knows(&lexicon::stem(word)) || units::knows(word);
        if word.eq_ignore_ascii_case("cannot") || word.eq_ignore_ascii_case("dont") {
            self.contraction(&word[..3], "t");
        } else if has_hump && !is_listed(&word.to_lowercase()) {
            self.push(Kind::Name, word);
        } else if !word.is_empty() {
            self.push(Kind::Word, word);
        }
    }

    fn contraction(&mut self, word: &str, ending: &str) {
        let ending = ending.replace('\'', "");
        if ending.eq_ignore_ascii_case("t") {
            let verb = word.to_lowercase();
            self.push(
                Kind::Word,
                match verb.as_str() {
                    "can" => "can",
                    "won" => "will",
                    _ => verb.trim_end_matches('n'),
                },
            );
            self.push(Kind::Word, "not");
        } else if word.len() == 1 && ending.len() > 2 {
            // French and Italian elide the article: "l'accès".
            self.chunk(&ending);
        } else {
            self.chunk(word);
        }
    }
}

/// Splits numbers from their units, as in "25MB", "7-day", "1h30m" or "100/min". Anything
/// else that starts with a digit, such as a hash, is left whole.
fn measure(chunk: &str) -> Option<Vec<(Kind, &str)>> {
    let mut pieces = Vec::new();
    let mut rest = chunk;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        let (word, tail) =
            tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
        let is_set_off = number.ends_with(['-', '/']) && word.chars().count() > 2;
        if !word.is_empty() && !is_set_off && !units::knows(&word.to_lowercase()) {
            return None;
        }
        pieces.push((Kind::Digits, number.trim_matches(['-', '/', '.'])));
        pieces.push((Kind::Sign, if number.ends_with('/') { "/" } else { "" }));
        pieces.push((Kind::Word, word));
        rest = tail;
    }
    pieces.retain(|(_, text)| !text.is_empty());
    Some(pieces)
}

/// The words that a name is made of: `maxRetries` and `MAX_RETRIES` both hold "max" and "retries".
pub fn parts(name: &str) -> Vec<String> {
    let mut parts = vec![String::new()];
    let mut after_lower = false;
    for c in name.chars() {
        if !c.is_alphanumeric() || after_lower && c.is_uppercase() {
            parts.push(String::new());
        }
        if let Some(part) = parts.last_mut().filter(|_| c.is_alphanumeric()) {
            part.extend(c.to_lowercase());
        }
        after_lower = c.is_lowercase();
    }
    parts.retain(|part| !part.is_empty());
    parts
}
