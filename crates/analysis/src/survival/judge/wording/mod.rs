//! Judges a pin that has no value: does a sentence have its terms, and take the same side?

mod cover;
mod reversal;
mod roles;

use itertools::Itertools;

use super::passage::Passage;
use super::{Rigour, Vote};
use crate::survival::reading::{Mention, Statement};

/// The share of a claim that a sentence must have to contradict it.
const CONTRADICTING_FIT: f64 = 0.68;
/// The most crowding at which a sentence is about the claim. A false alarm is the worse mistake.
const AGREEING_CROWDING: f64 = 2.0;
const CONTRADICTING_CROWDING: f64 = 0.9;

pub fn vote(claim: &Statement, passage: Passage<'_>, rigour: Rigour) -> Option<Vote> {
    let found: Vec<_> = (0..claim.terms.len())
        .map(|index| passage.mentions_of(claim, index).collect_vec())
        .collect();
    let home = home_clause(claim, &found)?;
    let pairing = Pairing { claim, passage, found, home };
    let is_narrative = passage.narrates(home);
    // That something was once done neither restates a rule nor repeals it.
    if claim.is_directive && is_narrative && claim.past_clauses.is_empty() && rigour == Rigour::Fact
    {
        return None;
    }

    let cover = pairing.cover(rigour)?;
    let crowding = passage.crowding(claim, home);
    if !pairing.is_reversed(rigour) && !cover.is_replaced && !pairing.swaps_roles() {
        // That both forbid is a likeness in itself.
        let allowance = if claim.is_prohibition && passage.said.is_prohibition { 0.1 } else { 0.0 };
        let fits =
            cover.fit + allowance - pairing.order_left_out() >= agreeing_fit(cover.weight, rigour);
        return (fits && crowding <= AGREEING_CROWDING).then_some(Vote::Agrees(cover.fit));
    }

    let contradicts = cover.fit >= CONTRADICTING_FIT
        && (crowding <= CONTRADICTING_CROWDING
            || passage.said.terms.len() <= claim.terms.len() + 1);
    contradicts.then_some(Vote::Contradicts(cover.fit))
}

/// The longer a claim, the more of its words a retelling may replace.
fn agreeing_fit(weight: f64, rigour: Rigour) -> f64 {
    match rigour {
        Rigour::Fact => (0.84 - 0.045 * weight).max(0.55),
        Rigour::Reason => (0.7 - 0.05 * weight).max(0.45),
    }
}

type Found<'a> = Vec<(&'a Mention, bool)>;

/// The clause that has the most of the claim's subject.
fn home_clause(claim: &Statement, found: &[Found<'_>]) -> Option<usize> {
    let weight_in = |clause: usize| -> f64 {
        let here = claim
            .terms
            .iter()
            .zip(found)
            .filter(|(_, found)| found.iter().any(|(said, _)| said.clause == clause));
        here.map(|(pinned, _)| if pinned.term.is_anchor() { 0.2 } else { pinned.term.weight() })
            .sum()
    };
    let clauses = found.iter().flatten().map(|(said, _)| said.clause).sorted().dedup();
    clauses.max_by(|a, b| weight_in(*a).total_cmp(&weight_in(*b)))
}

/// A claim's terms beside their mentions in one sentence.
struct Pairing<'a> {
    claim: &'a Statement,
    passage: Passage<'a>,
    found: Vec<Found<'a>>,
    home: usize,
}

impl Pairing<'_> {
    fn pairs(&self) -> impl Iterator<Item = (&Mention, &Found<'_>)> {
        self.claim.terms.iter().zip(&self.found)
    }
}
