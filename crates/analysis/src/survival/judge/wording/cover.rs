//! How much of a claim a sentence has, and whether it puts something else in a term's place.

use itertools::Itertools;

use super::Pairing;
use crate::survival::judge::Rigour;
use crate::survival::judge::passage::is_stranger;
use crate::survival::reading::{Link, Mention, Relation, Shape, Stance};

/// The credit for a term that only the heading or the sentence before names.
const IN_CONTEXT: f64 = 0.85;
/// The credit for a forbidden action that may be there in another word.
const REWORDED: f64 = 0.5;
/// The credit for a term whose noun has another qualifier, which points to another subject.
const REQUALIFIED: f64 = -0.25;

pub struct Cover {
    pub fit: f64,
    /// The weight of the whole claim.
    pub weight: f64,
    /// One of its terms has given way to another of the same kind.
    pub is_replaced: bool,
}

impl Pairing<'_> {
    /// How much of the claim is there, not counting a term that has been replaced.
    /// None if something is missing that it cannot do without.
    pub fn cover(&self, rigour: Rigour) -> Option<Cover> {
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
                REQUALIFIED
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
            Some((rival, _)) if pinned.term.is_name() => Some(self.is_rival_name(index, rival)),
            Some(_) => Some(true),
            None => Some(is_missing && is_last && self.fills_slot(index)),
        }
    }

    /// A summary is full of files and symbols, so another one answers the claim's only if it looks
    /// alike or stands in the same place.
    fn is_rival_name(&self, index: usize, rival: &Mention) -> bool {
        let pinned = &self.claim.terms[index];
        let follows_same_word = self.found[..index].last().is_some_and(|found| !found.is_empty());
        let is_in_same_place =
            follows_same_word && rival.link == pinned.link && rival.link != Link::Break;
        let is_only_answer = matches!(rival.term.shape, Shape::Code | Shape::Email)
            && self.passage.strangers(self.claim, rival.clause) == 1;
        pinned.term.resembles(&rival.term) || is_in_same_place || is_only_answer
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
}
