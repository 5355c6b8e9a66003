//! The terms of a text that say what it is about.

use rustc_hash::FxHashSet;
use seamwatch_model::text::sentences::opening;

use crate::drift::{Language, Term, Votes, each_term};
use crate::ledger::words::is_grammar;

/// Only machine output is longer.
const BYTES_READ: usize = 64 << 10;
/// `each_term` reads no more than this at once.
const PIECE_BYTES: usize = 4 << 10;

/// Calls `found` with each term of `text` and its spelling there.
pub fn read<'a>(text: &'a str, mut found: impl FnMut(Term, &'a str)) {
    let mut rest = opening(text, BYTES_READ);
    while !rest.is_empty() {
        let mut piece = opening(rest, PIECE_BYTES);
        if piece.len() < rest.len() {
            piece = piece.rfind([' ', '\n']).map_or(piece, |gap| &piece[..=gap]);
        }
        each_term(piece, &mut found);
        rest = &rest[piece.len()..];
    }
}

pub fn all<'a>(texts: impl IntoIterator<Item = &'a str>) -> FxHashSet<Term> {
    let mut terms = FxHashSet::default();
    for text in texts {
        terms.reserve(likely_terms(text));
        read(text, |term, _| _ = terms.insert(term));
    }
    terms
}

/// The distinct words of `text` that are not grammar.
pub fn words(text: &str) -> Vec<Term> {
    distinct(text, |term, spelling| {
        let is_function_word = Votes::default().cast(term);
        !term.is_identifier() && !is_function_word && !is_grammar(spelling)
    })
}

/// The distinct files, functions and ids that `text` names.
pub fn names(text: &str) -> Vec<Term> {
    distinct(text, is_name)
}

/// A bare number or a hyphenated word could turn up in any session.
pub fn is_name(term: Term, spelling: &str) -> bool {
    term.is_identifier()
        && spelling.contains(char::is_alphabetic)
        && spelling.chars().skip(1).any(|c| !c.is_lowercase() && c != '-')
}

/// The share of `terms` of which `holds` is true. It is 1 if there are none.
pub fn share(terms: &[Term], holds: impl Fn(Term) -> bool) -> f64 {
    match terms.len() {
        0 => 1.0,
        all => terms.iter().filter(|term| holds(**term)).count() as f64 / all as f64,
    }
}

/// Whether a word of `said` that `summary` lacks is gone, and not only translated.
pub fn share_a_language(said: &str, summary: &str) -> bool {
    match (language(said), language(summary)) {
        (Some(one), Some(other)) => one == other,
        (None, None) => true,
        // A short text may have no function word, but one with letters beyond ASCII is likelier
        // in a language whose function words are not known.
        _ => said.chars().all(|c| c.is_ascii() || !c.is_alphabetic()),
    }
}

/// About how many distinct terms it has.
fn likely_terms(text: &str) -> usize {
    text.len().min(BYTES_READ) / 12
}

fn language(text: &str) -> Option<Language> {
    let mut votes = Votes::default();
    read(text, |term, _| _ = votes.cast(term));
    votes.winner()
}

fn distinct(text: &str, wanted: impl Fn(Term, &str) -> bool) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut seen = FxHashSet::default();
    seen.reserve(likely_terms(text));
    read(text, |term, spelling| {
        if !seen.contains(&term) && wanted(term, spelling) {
            seen.insert(term);
            terms.push(term);
        }
    });
    terms
}
