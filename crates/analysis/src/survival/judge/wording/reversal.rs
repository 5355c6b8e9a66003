//! Whether a sentence takes the other side from a claim.

use super::{Found, Pairing};
use crate::survival::judge::Rigour;
use crate::survival::reading::{Link, Mention, Stance};

impl Pairing<'_> {
    /// Whether the sentence affirms what the claim denies, or denies what it affirms.
    pub fn is_reversed(&self, rigour: Rigour) -> bool {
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
}
