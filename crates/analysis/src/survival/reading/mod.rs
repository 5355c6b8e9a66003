//! Reads a sentence into what the pin judge compares: its terms and values, clause by clause, each
//! affirmed or denied.
//!
//! This is a shallow reading by word lists. It builds no parse tree and needs no model.

mod calendar;
mod clauses;
mod lexicon;
mod numbers;
mod quantities;
mod stance;
mod term;
mod tokens;
mod units;
mod value;

use seamwatch_model::text::sentences::opening;

pub use self::lexicon::{Relation, grammar};
pub use self::term::{Shape, Term};
pub use self::tokens::is_unspaced;
pub use self::value::Value;

/// The most that is read of one sentence. Only machine output has more.
const BYTES_READ: usize = 4 << 10;
const TOKENS_READ: usize = 300;

#[derive(Debug, Clone, Default)]
pub struct Statement {
    pub terms: Vec<Mention>,
    pub values: Vec<Stated>,
    /// It obliges, permits or forbids, where a plain statement only describes.
    pub is_directive: bool,
    /// It forbids, where "does not" only denies.
    pub is_prohibition: bool,
    /// The clauses that tell of something done.
    pub past_clauses: Vec<usize>,
}

/// A term in its place.
#[derive(Debug, Clone)]
pub struct Mention {
    pub term: Term,
    pub clause: usize,
    pub stance: Stance,
    pub link: Link,
    pub role: Option<Role>,
}

/// A value in its place.
#[derive(Debug, Clone)]
pub struct Stated {
    pub value: Value,
    pub clause: usize,
    pub stance: Stance,
    pub bound: Option<Bound>,
    pub link: Link,
    /// How many of the sentence's terms come before it.
    pub terms_before: usize,
    /// The term right after a bare number, which is what it counts.
    pub counts: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    Affirmed,
    /// What a negation is aimed at: the "push" of "never push to main".
    Denied,
    /// The rest of a negated clause: its "main".
    Shadowed,
    /// Denied unless a condition holds: "never deploy without approval".
    Conditional,
    /// Named only to be set aside: "instead of yarn", "was 7 days".
    Former,
}

impl Stance {
    pub fn is_negative(self) -> bool {
        matches!(self, Self::Denied | Self::Shadowed | Self::Former)
    }
}

/// What ties a term to the one before it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Link {
    Adjacent,
    Copula,
    Preposition(String),
    /// It opens a clause, or is the next of a list.
    Break,
}

/// A term's side in "this before that" or "from this to that".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Earlier,
    Later,
    Source,
    Target,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Most,
    Least,
    Above,
    Below,
}

impl Statement {
    pub fn read(sentence: &str) -> Self {
        let mut tokens = tokens::tokens(opening(sentence, BYTES_READ));
        tokens.truncate(TOKENS_READ);
        stance::resolve(clauses::clauses(&tokens))
    }

    /// How much of the meaning the term at `index` carries. The "flag" of "the --force flag" only
    /// says what kind of thing a name is.
    pub fn weight_of(&self, index: usize) -> f64 {
        let mention = &self.terms[index];
        let follows_name = mention.link == Link::Adjacent
            && self.terms[..index].last().is_some_and(|before| before.term.is_name());
        mention.term.weight() * if follows_name && !mention.term.is_anchor() { 0.4 } else { 1.0 }
    }

    pub fn in_clause(&self, clause: usize) -> impl Iterator<Item = &Mention> {
        self.terms.iter().filter(move |mention| mention.clause == clause)
    }

    /// Whether any of its terms says the same as `said`, or the opposite.
    pub fn mentions(&self, said: &Term) -> bool {
        self.terms.iter().any(|mention| {
            matches!(self.relation(&mention.term, said), Some(Relation::Same | Relation::Opposite))
        })
    }

    /// How `said` stands to `term`, which is one of this statement's. The words inside a name
    /// count if the name is mostly the statement's own: `UPLOAD_LIMIT_MB` speaks of the upload
    /// limit, and `parseUploadHeader` does not.
    pub fn relation(&self, term: &Term, said: &Term) -> Option<Relation> {
        if term.is_name() || !said.is_name() {
            return term.relation(said);
        }
        said.parts.iter().any(|part| term.matches(part)).then_some(())?;
        let is_own = |part: &&Term| self.terms.iter().any(|own| own.term.matches(part));
        let (own, other): (Vec<_>, Vec<_>) = said.parts.iter().partition(is_own);
        let foreign = other.iter().filter(|part| !part.is_incidental()).count();
        (own.len() > foreign).then_some(Relation::Same)
    }
}
