//! A word or a name that carries meaning, and how two of them compare.

use super::lexicon::{self, Meaning, Relation, Weight};
use super::tokens::{self, Case, Token, is_unspaced};
use super::units;

/// The most parts of a name that are compared. The whole name always is.
const PARTS_READ: usize = 16;

#[derive(Debug, Clone)]
pub struct Term {
    /// The stem of a word, or a whole name in lower case.
    pub stem: String,
    pub shape: Shape,
    meaning: Option<&'static Meaning>,
    /// The words that a name is made of.
    pub parts: Vec<Term>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Word,
    Acronym,
    /// A capitalised word inside a sentence.
    Proper,
    /// `max_retries`, `maxRetries` or `--force`.
    Symbol,
    /// Letters and digits, such as an order number or a region.
    Code,
    /// A file, a host or a URL.
    Path,
    Email,
}

impl Term {
    pub fn word(text: &str) -> Self {
        let stem = lexicon::stem(text).into_owned();
        Self { meaning: lexicon::meaning(&stem), stem, shape: Shape::Word, parts: Vec::new() }
    }

    /// A word that may be a proper noun, if it does not open its clause.
    pub fn cased(token: &Token, opens_clause: bool) -> Self {
        let word = Self::word(&token.text);
        let shape = match token.case {
            Case::Upper if token.text.len() <= 5 => Shape::Acronym,
            Case::Title if !opens_clause && word.meaning.is_none() => Shape::Proper,
            _ => Shape::Word,
        };
        Self { shape, ..word }
    }

    pub fn name(text: &str) -> Self {
        let shape = if text.contains('@') {
            Shape::Email
        } else if text.contains(['/', '.']) {
            Shape::Path
        } else if text.contains(|c: char| c.is_ascii_digit()) {
            Shape::Code
        } else {
            Shape::Symbol
        };
        let parts =
            tokens::parts(text).iter().take(PARTS_READ).map(|part| Self::word(part)).collect();
        let stem = text.trim_start_matches(['-', '.', '/', '~']).to_lowercase();
        Self { stem, shape, meaning: None, parts }
    }

    pub fn weight(&self) -> f64 {
        match self.meaning.map_or(Weight::Full, |meaning| meaning.weight) {
            _ if self.shape == Shape::Code => 2.0,
            _ if self.is_name() => 1.5,
            Weight::Light => 0.25,
            Weight::Full if self.belongs_to(Relation::Subject) => 1.25,
            Weight::Property => 0.6,
            // One character is about half of a word.
            _ if self.stem.chars().count() == 1 && self.stem.starts_with(is_unspaced) => 0.5,
            _ => 1.0,
        }
    }

    pub fn is_light(&self) -> bool {
        self.meaning.is_some_and(|meaning| meaning.weight == Weight::Light)
    }

    pub fn is_property(&self) -> bool {
        self.meaning.is_some_and(|meaning| meaning.weight == Weight::Property)
    }

    /// Whether, as a part of a name, it leaves the name's subject as it is.
    pub fn is_incidental(&self) -> bool {
        self.is_property()
            || units::unit(&self.stem).is_some()
            || lexicon::grammar(&self.stem).is_some()
    }

    pub fn is_listed(&self) -> bool {
        self.meaning.is_some()
    }

    pub fn is_name(&self) -> bool {
        !self.parts.is_empty()
    }

    /// Whether no other wording can take its place.
    pub fn is_anchor(&self) -> bool {
        self.is_name() || self.shape == Shape::Proper || self.belongs_to(Relation::Choice)
    }

    pub fn belongs_to(&self, relation: Relation) -> bool {
        self.meaning.is_some_and(|meaning| meaning.belongs_to(relation))
    }

    pub fn is_kind_of(&self, word: &str) -> bool {
        self.meaning.is_some_and(|meaning| meaning.is_kind_of(word))
    }

    /// Stems, one of which a text must have in order to name this term.
    pub fn spellings(&self) -> Vec<&str> {
        let mut spellings = vec![self.stem.as_str()];
        let parts = self.parts.iter().map(|part| part.stem.as_str());
        spellings.extend(parts.filter(|part| part.starts_with(char::is_alphabetic)));
        for kin in self.meaning.into_iter().flat_map(Meaning::kin) {
            spellings.push(kin);
        }
        let irregular: Vec<&str> =
            spellings.iter().flat_map(|stem| lexicon::irregular_forms(stem)).collect();
        [spellings, irregular].concat()
    }

    /// How `said` stands to this term of a pin.
    pub fn relation(&self, said: &Self) -> Option<Relation> {
        if self.is_name() {
            return self.relation_of_name(said);
        }
        if self.stem == said.stem || !said.is_name() && are_inflections(&self.stem, &said.stem) {
            return Some(Relation::Same);
        }

        let known = self.meaning.zip(said.meaning).and_then(|(a, b)| a.relation(b));
        let both_proper = self.shape == Shape::Proper && said.shape == Shape::Proper;
        known.or(both_proper.then_some(Relation::Choice))
    }

    pub fn matches(&self, said: &Self) -> bool {
        self.relation(said) == Some(Relation::Same)
    }

    fn relation_of_name(&self, said: &Self) -> Option<Relation> {
        fn letters(term: &Term) -> impl Iterator<Item = char> {
            term.stem.chars().filter(|c| c.is_alphanumeric())
        }
        let is_tail = |short: &str, long: &str| {
            let head = long.len().checked_sub(short.len()).and_then(|end| long.get(..end));
            head.is_some_and(|head| head.ends_with('/')) && long.ends_with(short)
        };
        let same = self.stem.bytes().next() == said.stem.bytes().next()
            && letters(self).eq(letters(said))
            || is_tail(&self.stem, &said.stem)
            || is_tail(&said.stem, &self.stem);
        if same {
            Some(Relation::Same)
        } else {
            (self.shape == said.shape).then_some(Relation::Choice)
        }
    }

    /// Whether two names differ in one part only, as `ledger_v2.sql` and `ledger_v3.sql` do.
    pub fn resembles(&self, other: &Self) -> bool {
        let differing = self.parts.iter().zip(&other.parts).filter(|(a, b)| a.stem != b.stem);
        self.parts.len() > 1 && self.parts.len() == other.parts.len() && differing.count() == 1
    }
}

/// Whether two words differ only in a short ending, or one opens a compound of the other.
/// This stands in for the stemmers of languages
/// other than English.
fn are_inflections(a: &str, b: &str) -> bool {
    if a.bytes().next() != b.bytes().next() || a.len().min(b.len()) < 5 {
        return false;
    }
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    let (left, right) = (a.chars().count() - shared, b.chars().count() - shared);
    if a.is_ascii() && b.is_ascii() {
        let opens_compound = shared >= 7 && left.min(right) == 0 && left.max(right) >= 6;
        opens_compound
            || shared >= 5 && left.min(right) == 0 && left.max(right) <= 2
            || shared >= 6 && left.max(right) <= 2
    } else {
        shared >= 4 && left.max(right) <= 3
    }
}
