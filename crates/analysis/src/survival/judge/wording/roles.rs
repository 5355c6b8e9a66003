//! Whether a sentence keeps the order and the roles of a claim's terms.

use itertools::Itertools;

use super::Pairing;
use crate::survival::reading::{Link, Role, Statement};

impl Pairing<'_> {
    /// The cost of naming both steps of "this before that" in no order.
    pub fn order_left_out(&self) -> f64 {
        let is_ordered = |statement: &Statement| {
            [Role::Earlier, Role::Later]
                .into_iter()
                .all(|role| statement.terms.iter().any(|mention| mention.role == Some(role)))
        };
        let said = self.passage.said;
        if is_ordered(self.claim) && !is_ordered(said) && !said.is_directive { 0.25 } else { 0.0 }
    }

    /// Whether two terms have changed places: what comes first, or who asks whom.
    pub fn swaps_roles(&self) -> bool {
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
