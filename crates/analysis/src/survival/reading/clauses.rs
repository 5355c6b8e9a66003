//! Turns tokens into terms, values and markers of grammar, and groups them into clauses.

use super::lexicon::{self, Grammar};
use super::numbers::{decimal, text_at};
use super::quantities::value_at;
use super::term::Term;
use super::tokens::{Kind, Token};
use super::value::Value;

/// Past tenses that do not end in "ed".
const IRREGULAR_PAST: &[&str] = &[
    "ran", "took", "wrote", "built", "found", "saw", "went", "sent", "began", "came", "broke",
    "spent",
];

#[derive(Debug, Clone)]
pub enum Item {
    Term { term: Term, is_past: bool },
    Value(Value),
    Marker(Grammar, String),
}

impl Item {
    pub fn grammar(&self) -> Option<Grammar> {
        match self {
            Self::Marker(grammar, _) => Some(*grammar),
            _ => None,
        }
    }

    pub fn term(&self) -> Option<&Term> {
        match self {
            Self::Term { term, .. } => Some(term),
            _ => None,
        }
    }

    /// Whether a negation can be aimed at it.
    pub fn is_weighty(&self) -> bool {
        matches!(self, Self::Value(_)) || self.term().is_some_and(|term| !term.is_light())
    }
}

pub type Clause = Vec<Item>;

pub fn clauses(tokens: &[Token]) -> Vec<Clause> {
    let tokens = with_ranges_split(tokens);
    let mut reader = Reader::default();
    let mut at = 0;
    while at < tokens.len() {
        at += reader.take(&tokens, at);
    }
    reader.end_clause();
    reader.done
}

/// Makes "10-20" two numbers. A telephone number or a date stays whole.
fn with_ranges_split(tokens: &[Token]) -> Vec<Token> {
    let mut split = Vec::with_capacity(tokens.len());
    for token in tokens {
        let ends = token.text.split_once('-').filter(|_| token.kind == Kind::Digits);
        let is_range = |(low, high): &(&str, &str)| {
            let rises = decimal(low).zip(decimal(high)).is_some_and(|(low, high)| low < high);
            rises && !high.starts_with('0') && (low.len(), high.len()) != (3, 4)
                || low.contains(':')
        };
        match ends.filter(is_range) {
            Some((low, high)) => {
                let pieces = [(Kind::Digits, low), (Kind::Word, "to"), (Kind::Digits, high)];
                let piece =
                    |(kind, text): (_, &str)| Token { text: text.to_owned(), kind, ..*token };
                split.extend(pieces.map(piece));
            }
            None => split.push(token.clone()),
        }
    }
    split
}

#[derive(Default)]
struct Reader {
    done: Vec<Clause>,
    clause: Clause,
}

impl Reader {
    /// Reads what starts at `at`, and returns how many tokens that took.
    fn take(&mut self, tokens: &[Token], at: usize) -> usize {
        let token = &tokens[at];
        let follows = |phrase: &&&str| {
            phrase.split(' ').enumerate().all(|(offset, word)| {
                let said = text_at(tokens, at + offset);
                said == word || word.len() > 3 && said.strip_suffix('s') == Some(word)
            })
        };
        if let Some(phrase) = lexicon::phrases_from(&token.text).iter().find(follows) {
            match lexicon::grammar(phrase) {
                Some(grammar) => self.marker(grammar, phrase),
                None => self.term(Term::word(phrase), false),
            }
            return phrase.split(' ').count();
        }
        if let Some(reading) = value_at(tokens, at) {
            self.value(reading.value);
            for counted in &tokens[at..][reading.counted] {
                self.word(counted, false);
            }
            return reading.length;
        }
        match token.kind {
            Kind::Name => self.term(Term::name(&token.text), false),
            Kind::Sign if ",;()[]—–-|/".contains(&token.text) => self.end_clause(),
            // "Order no. 5" denies nothing.
            Kind::Word if token.text == "no" && text_at(tokens, at + 1) == "." => {}
            _ => {
                let opens = at == 0 || tokens[at - 1].kind == Kind::Sign;
                self.word(token, opens);
            }
        }
        1
    }

    fn word(&mut self, token: &Token, opens_clause: bool) {
        let text = token.text.as_str();
        match lexicon::grammar(text) {
            Some(grammar) => self.marker(grammar, text),
            None if token.kind == Kind::Word => {
                let is_past = text.len() > 4 && text.ends_with("ed") && !text.ends_with("eed")
                    || IRREGULAR_PAST.contains(&text);
                self.term(Term::cased(token, opens_clause), is_past);
            }
            None => {}
        }
    }

    fn term(&mut self, term: Term, is_past: bool) {
        self.clause.push(Item::Term { term, is_past });
    }

    fn marker(&mut self, grammar: Grammar, text: &str) {
        match grammar {
            Grammar::Filler => return,
            Grammar::And => return self.end_clause(),
            // In "no blockers: push to main", the denial stops at the colon.
            Grammar::Copula if text == ":" && self.has_denied_something() => {
                return self.end_clause();
            }
            _ => {}
        }
        self.clause.push(Item::Marker(grammar, text.to_owned()));
        if grammar == Grammar::Yields {
            self.end_clause();
        }
    }

    fn has_denied_something(&self) -> bool {
        self.clause
            .iter()
            .skip_while(|item| item.grammar() != Some(Grammar::Not))
            .any(Item::is_weighty)
    }

    /// In "access=15m refresh=7d", each value gets a clause with its own subject.
    fn value(&mut self, value: Value) {
        let is_like =
            |item: &Item| matches!(item, Item::Value(other) if other.is_comparable(&value));
        if let Some(earlier) = self.clause.iter().rposition(is_like) {
            let (before, between) = (&self.clause[..earlier], &self.clause[earlier + 1..]);
            if between.iter().any(Item::is_weighty)
                && between
                    .iter()
                    .all(|item| item.grammar().is_none_or(|grammar| grammar == Grammar::Copula))
                && before.iter().any(Item::is_weighty)
            {
                let rest = self.clause.split_off(earlier + 1);
                self.end_clause();
                self.clause = rest;
            }
        }
        self.clause.push(Item::Value(value));
    }

    fn end_clause(&mut self) {
        if !self.clause.is_empty() {
            self.done.push(std::mem::take(&mut self.clause));
        }
    }
}
