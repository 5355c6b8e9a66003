//! Judges a pin that has no value: does a sentence have its terms, and take the same side?

use itertools::Itertools;

use super::passage::{Passage, is_stranger};
use super::{Rigour, Vote};
use crate::analysis::survival::reading::{Link, Mention, Relation, Role, Shape, Stance, Statement};

/// The credit for a term that only the heading or the sentence before names.
const IN_CONTEXT: f64 = 0.85;
/// The credit for a forbidden action that may be there in another word.
const REWORDED: f64 = 0.5;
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

struct Cover {
    fit: f64,
    /// The weight of the whole claim.
    weight: f64,
    /// One of its terms has given way to another of the same kind.
    is_replaced: bool,
}

impl Pairing<'_> {
    fn pairs(&self) -> impl Iterator<Item = (&Mention, &Found<'_>)> {
        self.claim.terms.iter().zip(&self.found)
    }

    /// How much of the claim is there, not counting a term that has been replaced.
    /// None if something is missing that it cannot do without.
    fn cover(&self, rigour: Rigour) -> Option<Cover> {
        let (mut credit, mut weight, mut replaced) = (0.0, 0.0, 0);
        let affirms = self
            .pairs()
            .any(|(pinned, _)| pinned.stance == Stance::Affirmed && pinned.term.is_anchor());
        for (index, (pinned, found)) in self.pairs().enumerate() {
            let term = &pinned.term;
            // "Use pnpm" keeps "use pnpm, not yarn".
            let is_foil = pinned.stance == Stance::Former
                || affirms && pinned.stance == Stance::Denied && term.is_anchor();
            if is_foil && found.is_empty() {
                continue;
            }
            let is_home = found.iter().any(|(said, _)| said.clause == self.home);
            let share = if !is_home && !is_foil && self.is_replaced(index)? {
                // A first name and a surname are one value.
                replaced += usize::from(replaced == 0 || pinned.link != Link::Adjacent);
                continue;
            } else if !found.is_empty() || self.is_implied(pinned) || self.gives_way_to_foil(pinned)
            {
                1.0
            } else if self.passage.context_names(term) {
                IN_CONTEXT
            } else if self.may_be_reworded(pinned) {
                REWORDED
            } else if rigour == Rigour::Fact && self.is_essential(index) {
                return None;
            } else if self.passage.requalifies(self.claim, index) && !term.is_light() {
                -0.25
            } else {
                0.0
            };
            let term_weight = self.claim.weight_of(index);
            credit += share * term_weight;
            weight += term_weight;
        }
        let named =
            self.pairs().filter(|(pinned, found)| !found.is_empty() && !pinned.term.is_light());
        let has_subject = replaced == 0 || replaced == 1 && (named.count() > 0 || credit >= weight);
        (weight > 0.0 && has_subject).then(|| Cover {
            fit: credit / weight,
            weight,
            is_replaced: replaced > 0,
        })
    }

    fn is_essential(&self, index: usize) -> bool {
        let pinned = &self.claim.terms[index];
        // Half of a person's name will do.
        let beside = |at: Option<usize>| {
            at.and_then(|at| self.claim.terms.get(at).zip(self.found.get(at))).is_some_and(
                |(other, found)| other.term.shape == Shape::Proper && !found.is_empty(),
            )
        };
        let is_half_named = pinned.term.shape == Shape::Proper
            && (beside(index.checked_sub(1)) || beside(Some(index + 1)));
        pinned.term.is_anchor() && !is_half_named
            || pinned.stance == Stance::Denied && !pinned.term.is_light()
    }

    /// Whether the sentence forbids doing something to the very same things, in a verb that the
    /// lexicon cannot tell from the claim's.
    fn may_be_reworded(&self, action: &Mention) -> bool {
        let mut denied =
            self.passage.said.terms.iter().filter(|said| said.stance == Stance::Denied);
        let objects = self
            .pairs()
            .filter(|(pinned, _)| pinned.stance == Stance::Shadowed && !pinned.term.is_light());
        let named: Option<f64> =
            objects.map(|(pinned, found)| (!found.is_empty()).then(|| pinned.term.weight())).sum();
        action.stance == Stance::Denied
            && !action.term.is_anchor()
            && self.passage.said.is_prohibition
            && named.is_some_and(|weight| weight >= 1.5)
            && denied.any(|said| {
                said.clause == self.home && !(said.term.is_listed() && action.term.is_listed())
            })
    }

    /// "Use yarn" answers "use pnpm, not yarn" without naming pnpm.
    fn gives_way_to_foil(&self, pinned: &Mention) -> bool {
        let shares_subject = self.pairs().any(|(other, found)| {
            other.clause == pinned.clause && !other.term.is_light() && !found.is_empty()
        });
        self.pairs().any(|(foil, found)| {
            matches!(foil.stance, Stance::Denied | Stance::Former)
                && pinned.stance == Stance::Affirmed
                && (pinned.term.relation(&foil.term) == Some(Relation::Choice)
                    || shares_subject && self.passage.strangers(self.claim, self.home) == 0)
                && found.iter().any(|(said, _)| said.stance == Stance::Affirmed)
        })
    }

    /// "The ledger is off limits" forbids editing it without saying "edit".
    fn is_implied(&self, pinned: &Mention) -> bool {
        pinned.stance == Stance::Denied
            && !pinned.term.is_anchor()
            && self.pairs().any(|(other, found)| {
                other.clause == pinned.clause
                    && !other.term.is_light()
                    && found.iter().any(|(said, _)| said.stance == Stance::Denied)
            })
            && self.passage.strangers(self.claim, self.home) == 0
    }

    /// Whether another value stands in the place of a term. None if the sentence is about
    /// something else altogether.
    fn is_replaced(&self, index: usize) -> Option<bool> {
        let pinned = &self.claim.terms[index];
        let is_missing = self.found[index].is_empty();
        let is_last = self.claim.terms[index + 1..].iter().all(|next| next.term.weight() < 1.0);
        let rival =
            self.passage.rival(self.claim, &pinned.term, (!is_missing).then_some(self.home));
        // "Never use yarn" does not deny "use pnpm".
        match rival.filter(|(rival, _)| rival.stance.is_negative() == pinned.stance.is_negative()) {
            // A second prohibition leaves the first alone, unless it looks like a miscopy.
            Some((rival, _)) if pinned.stance.is_negative() && is_missing => {
                pinned.term.resembles(&rival.term).then_some(true)
            }
            Some(_) if pinned.stance.is_negative() => Some(false),
            Some((_, Relation::Subject)) => (is_last && index > 0).then_some(true),
            // Two names of one shape are rivals only if they look alike or fill the same slot.
            Some((rival, _)) if pinned.term.is_name() => Some(
                pinned.term.resembles(&rival.term)
                    || rival.link == pinned.link
                        && rival.link != Link::Break
                        && index > 0
                        && !self.found[index - 1].is_empty()
                    || rival.term.shape == pinned.term.shape
                        && matches!(rival.term.shape, Shape::Code | Shape::Email)
                        && self.passage.strangers(self.claim, rival.clause) == 1,
            ),
            Some(_) => Some(true),
            None => Some(is_missing && is_last && self.fills_slot(index)),
        }
    }

    /// "Allergic to shellfish" puts another word in the slot of "allergic to peanuts".
    fn fills_slot(&self, index: usize) -> bool {
        let (pinned, Some(before)) = (&self.claim.terms[index], index.checked_sub(1)) else {
            return false;
        };
        let is_slot = matches!(pinned.link, Link::Copula | Link::Preposition(_))
            && pinned.stance == Stance::Affirmed
            && !pinned.term.is_light()
            && !self.passage.said.past_clauses.contains(&self.home);
        is_slot
            && self.passage.said.terms.iter().tuple_windows().any(|(previous, said)| {
                said.link == pinned.link
                    && self.claim.terms[before].term.matches(&previous.term)
                    && is_stranger(self.claim, &said.term)
                    && said.term.is_name() == pinned.term.is_name()
                    && self.passage.strangers(self.claim, said.clause) == 1
            })
    }

    /// Whether the sentence affirms what the claim denies, or denies what it affirms.
    fn is_reversed(&self, rigour: Rigour) -> bool {
        // A reason often names what the rule beside it denies.
        let counts = |said: &Mention| rigour == Rigour::Fact || said.clause == self.home;
        let has_denial = self.claim.terms.iter().any(|pinned| pinned.stance.is_negative());
        let is_negative =
            |&(said, opposite): &(&Mention, bool)| said.stance.is_negative() != opposite;
        let is_aimed_at = |&(said, opposite): &(&Mention, bool)| {
            matches!(said.stance, Stance::Denied | Stance::Former) != opposite
        };
        let weighty = || {
            self.pairs().filter(|(pinned, found)| {
                !found.is_empty()
                    && (!pinned.term.is_light()
                        || pinned.stance == Stance::Denied
                        || found.iter().any(|said| said.1))
            })
        };
        // "Merge with squash, never with merge commits" has "merge" on both sides.
        let is_on_both_sides = |pinned: &Mention| {
            self.claim.terms.iter().any(|other| {
                other.stance.is_negative() != pinned.stance.is_negative()
                    && other.term.stem == pinned.term.stem
            })
        };
        let is_turned = weighty().any(|(pinned, found)| match pinned.stance {
            _ if is_on_both_sides(pinned) => false,
            // The "for installs" of "use uv, not pip, for installs" goes with both halves.
            Stance::Affirmed if has_denial && matches!(pinned.link, Link::Preposition(_)) => false,
            Stance::Affirmed => found.iter().all(|said| is_aimed_at(said) && counts(said.0)),
            Stance::Denied | Stance::Former => {
                !found.iter().any(|said| is_negative(said) || said.0.stance == Stance::Conditional)
                    && !self.is_denied_elsewhere(pinned)
            }
            Stance::Shadowed | Stance::Conditional => false,
        });
        let is_shadowed = |(pinned, found): (&Mention, &Found<'_>)| {
            pinned.stance == Stance::Affirmed && found.iter().all(is_negative)
        };
        is_turned || weighty().next().is_some() && weighty().all(is_shadowed)
    }

    /// "Deploy any day but not Friday" affirms the verb of "never deploy on Friday", and agrees.
    fn is_denied_elsewhere(&self, pinned: &Mention) -> bool {
        self.pairs().any(|(other, found)| {
            other.clause == pinned.clause
                && other.stance.is_negative()
                && found
                    .iter()
                    .any(|(said, _)| matches!(said.stance, Stance::Denied | Stance::Former))
        })
    }

    /// The cost of naming both steps of "this before that" in no order.
    fn order_left_out(&self) -> f64 {
        let is_ordered = |statement: &Statement| {
            [Role::Earlier, Role::Later]
                .into_iter()
                .all(|role| statement.terms.iter().any(|mention| mention.role == Some(role)))
        };
        let said = self.passage.said;
        if is_ordered(self.claim) && !is_ordered(said) && !said.is_directive { 0.25 } else { 0.0 }
    }

    /// Whether two terms have changed places: what comes first, what is copied where, who asks whom.
    fn swaps_roles(&self) -> bool {
        let is_moved = |from, to| {
            self.pairs().any(|(pinned, found)| {
                pinned.role == Some(from)
                    && !pinned.term.is_light()
                    && !found.is_empty()
                    && found.iter().all(|(said, _)| said.role == Some(to))
            })
        };
        [(Role::Earlier, Role::Later), (Role::Source, Role::Target)]
            .into_iter()
            .any(|(a, b)| is_moved(a, b) && is_moved(b, a))
            || self.transposes()
    }

    /// Whether the sentence is the claim with just two terms exchanged.
    fn transposes(&self) -> bool {
        let said = self
            .passage
            .said
            .terms
            .iter()
            .filter(|said| self.claim.mentions(&said.term))
            .collect_vec();
        if said.len() != self.claim.terms.len() {
            return false;
        }
        let moved = self
            .claim
            .terms
            .iter()
            .zip(said)
            .enumerate()
            .filter(|(_, (pinned, said))| !pinned.term.matches(&said.term));
        let Some(((first, (a, at_a)), (second, (b, at_b)))) = moved.collect_tuple() else {
            return false;
        };
        // Lists, "A is B" and "push force" read the same both ways.
        let is_ordered = match b.link {
            Link::Break => false,
            Link::Adjacent | Link::Copula => second > first + 1,
            Link::Preposition(_) => true,
        };
        is_ordered
            && b.link == at_b.link
            && (a.stance, b.stance) == (at_a.stance, at_b.stance)
            && a.term.matches(&at_b.term)
            && b.term.matches(&at_a.term)
    }
}
