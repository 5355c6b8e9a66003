//! The first tier of the judge: rules, which answer only when they are sure.
//!
//! A claim is kept or changed if a sentence repeats it ([`repetition`]), and lost if the text has
//! nothing near its values and identifiers ([`absence`]). Any paraphrase is left to a model.

mod absence;
mod repetition;
mod statement;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use seamwatch_model::judgement::{Judgement, Tier};
use seamwatch_model::survival::PinStatus::{self, Changed, Kept, Lost};
use seamwatch_model::text::sentences::sentences;

use self::absence::WholeText;
use self::statement::{Statement, read_statements};
use super::reading::{Reading, Word};

/// A longer claim is left to a model, which bounds the work for each.
const CLAIM_SENTENCES: usize = 16;
const CLAIM_BYTES: usize = 4 << 10;

/// A text that claims are looked for in, read once for them all.
pub struct IndexedText<'a> {
    statements: Vec<Statement<'a>>,
    /// The indexes of the statements that have each word.
    by_word: FxHashMap<Word, Vec<usize>>,
    whole: OnceCell<WholeText>,
}

impl<'a> IndexedText<'a> {
    pub fn new(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let statements = read_statements(texts);
        let mut by_word: FxHashMap<Word, Vec<usize>> = FxHashMap::default();
        for (index, statement) in statements.iter().enumerate() {
            for &word in &statement.reading.words {
                by_word.entry(word).or_default().push(index);
            }
        }
        Self { statements, by_word, whole: OnceCell::new() }
    }

    /// What the text does with `claim`, if the rules are sure. A claim of several sentences is
    /// changed if one is, and kept if all are.
    pub fn judge(&self, claim: &str) -> Option<Judgement> {
        if self.statements.is_empty() {
            return Some(by_rules(Lost, None));
        }
        let parts = read_claim(claim)?;
        let found = parts.iter().map(|part| self.repetition_of(part)).collect_vec();
        let first = |status| found.iter().flatten().find(|found| found.status == status);
        let is_all_found = found.iter().all(Option::is_some);
        match first(Changed).or(first(Kept).filter(|_| is_all_found)) {
            Some(found) => Some(by_rules(found.status, Some(found.sentence))),
            None => self.has_nothing_near(claim, &parts).then(|| by_rules(Lost, None)),
        }
    }

    /// The statements that have any of the claim's words, each with how many it has.
    fn sharing(
        &self,
        claim: &Reading,
    ) -> impl Iterator<Item = (&Statement<'a>, usize)> + use<'_, 'a> {
        let mut counts = vec![0; self.statements.len()];
        for &index in claim.words.iter().filter_map(|word| self.by_word.get(word)).flatten() {
            counts[index] += 1;
        }
        self.statements.iter().zip(counts).filter(|(_, shared)| *shared > 0)
    }
}

fn read_claim(claim: &str) -> Option<Vec<Reading>> {
    let parts = sentences(Some(claim).filter(|claim| claim.len() <= CLAIM_BYTES)?);
    let is_readable = (1..=CLAIM_SENTENCES).contains(&parts.len());
    is_readable.then(|| parts.iter().map(|part| Reading::of(part.text)).collect())
}

fn by_rules(status: PinStatus, sentence: Option<&str>) -> Judgement {
    Judgement { status, tier: Tier::Rules, sentence: sentence.map(str::to_owned), doubt: None }
}
