//! The work that a summary lists as still to do, where the user did ask for it.
//!
//! A summary can invent a task, so its word alone grounds nothing.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::bag::Bag;
use super::terms::{Term, each_term, terms_of};

const SUMMARY_BYTES: usize = 64 << 10;
const TERMS_KEPT: usize = 120;
const LONGEST_HEADING: usize = 60;
const FILTER_WORDS: usize = 128;
const FILTER_BITS: usize = FILTER_WORDS * 64;
/// Sets about a third of the bits, where one term in ten is wrongly taken for the user's.
const MOST_TERMS: u32 = 1_600;

static CUES: LazyLock<Vec<Term>> = LazyLock::new(|| {
    terms_of("pending remaining remains outstanding unfinished todo next still progress 待办")
});

/// The terms that the user has used, in a Bloom filter of 1 KiB. Once full it takes no more, since
/// later requests are in the history.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct UserTerms {
    bits: Vec<u64>,
    count: u32,
}

impl UserTerms {
    pub fn add(&mut self, terms: &Bag) {
        self.bits.resize(FILTER_WORDS, 0);
        for term in terms.terms() {
            if self.count < MOST_TERMS && !self.contains(term) {
                self.count += 1;
                bits_of(term).into_iter().for_each(|bit| self.bits[bit / 64] |= 1 << (bit % 64));
            }
        }
    }

    pub fn contains(&self, term: Term) -> bool {
        let is_set =
            |bit: usize| self.bits.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1);
        bits_of(term).into_iter().all(is_set)
    }
}

fn bits_of(term: Term) -> [usize; 2] {
    let hash = term.hash() as usize;
    [hash % FILTER_BITS, hash / FILTER_BITS % FILTER_BITS]
}

/// The terms of the lines that say, themselves or by their heading, that work is pending, and that
/// are in good part in the user's words.
pub fn asked_for(summary: &str, user_said: impl Fn(Term) -> bool) -> Bag {
    let is_cue = |term: &Term| CUES.contains(term);
    let mut is_under_cue = false;
    let mut items = Vec::new();
    for line in summary[..summary.floor_char_boundary(SUMMARY_BYTES)].lines().map(str::trim) {
        let mut has_cue = false;
        each_term(line, &mut |term, _| has_cue |= is_cue(&term));
        if is_heading(line) {
            is_under_cue = has_cue;
        }
        if !has_cue && !is_under_cue {
            continue;
        }
        let (terms, _) = Bag::read([line]);
        let item: Bag = terms.iter().filter(|(term, _)| !is_cue(term)).collect();
        let asked = item.terms().filter(|term| user_said(*term)).count();
        if asked >= 2 && asked * 5 >= item.len() * 2 {
            items.push(item);
        }
    }
    Bag::sum(&items).capped(TERMS_KEPT)
}

fn is_heading(line: &str) -> bool {
    let is_label = line.trim_end_matches('*').ends_with(':') && !line.starts_with('-');
    line.len() <= LONGEST_HEADING && (line.starts_with('#') || is_label)
}
