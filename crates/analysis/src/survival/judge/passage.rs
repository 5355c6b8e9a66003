//! Finds a claim's terms in one sentence, and the terms that stand in their place.

use itertools::Itertools;

use crate::survival::reading::{Link, Mention, Relation, Shape, Statement, Term};

/// One sentence, with the text that may name its subject.
#[derive(Clone, Copy)]
pub struct Passage<'a> {
    pub said: &'a Statement,
    pub context: &'a Statement,
}

impl<'a> Passage<'a> {
    /// Where the sentence names the claim's term at `index`, and whether by its opposite.
    pub fn mentions_of(
        self,
        claim: &'a Statement,
        index: usize,
    ) -> impl Iterator<Item = (&'a Mention, bool)> {
        let term = &claim.terms[index].term;
        self.said.terms.iter().enumerate().filter_map(move |(at, mention)| {
            let is_same = || {
                abbreviates(&mention.term, &claim.terms, index)
                    || abbreviates(term, &self.said.terms, at)
                    || spells_out(&self.said.terms[at..], term)
                    || compounds(&mention.term, &claim.terms, index)
                    || compounds(term, &self.said.terms, at)
            };
            match claim.relation(term, &mention.term) {
                Some(Relation::Same) => Some((mention, false)),
                Some(Relation::Opposite) => Some((mention, true)),
                _ => is_same().then_some((mention, false)),
            }
        })
    }

    pub fn context_names(self, term: &Term) -> bool {
        self.context.terms.iter().any(|mention| term.matches(&mention.term))
    }

    /// Whether a clause only tells of something that was done.
    pub fn narrates(self, clause: usize) -> bool {
        !self.said.is_directive && self.said.past_clauses.contains(&clause)
    }

    /// How many weighty terms of a clause the claim does not have.
    pub fn strangers(self, claim: &Statement, clause: usize) -> usize {
        self.said.in_clause(clause).filter(|mention| is_stranger(claim, &mention.term)).count()
    }

    /// How far the sentence is taken up by other things: its unrelated terms, chiefly those of
    /// `clause`, against the claim's own. One shared word in a long sentence is chance, and three
    /// seldom are, so the claim's terms count for more the more of them there are.
    pub fn crowding(self, claim: &Statement, clause: usize) -> f64 {
        const OTHER_CLAUSE: f64 = 0.35;
        let strangers = self.said.terms.iter().filter(|said| is_stranger(claim, &said.term));
        let crowd: f64 =
            strangers.map(|said| if said.clause == clause { 1.0 } else { OTHER_CLAUSE }).sum();
        let named = (0..claim.terms.len()).filter(|index| {
            self.mentions_of(claim, *index).next().is_some()
                || self.context_names(&claim.terms[*index].term)
        });
        let shared: f64 = named.map(|index| claim.weight_of(index)).sum();
        crowd / shared.max(0.5).powf(1.5)
    }

    /// Another term that stands where the claim's `term` might: "access" for "refresh".
    pub fn rival(
        self,
        claim: &Statement,
        term: &Term,
        clause: Option<usize>,
    ) -> Option<(&'a Mention, Relation)> {
        let nearby =
            self.said.terms.iter().filter(|said| clause.is_none_or(|clause| said.clause == clause));
        let related = nearby.filter_map(|said| Some((said, term.relation(&said.term)?)));
        related
            .filter(|(_, relation)| matches!(relation, Relation::Subject | Relation::Choice))
            .find(|(said, _)| !claim.mentions(&said.term))
    }

    /// Whether the word after the claim's term at `index` has another qualifier here, as "tokens"
    /// has in "session tokens".
    pub fn requalifies(self, claim: &Statement, index: usize) -> bool {
        let Some(head) = claim.terms.get(index + 1).filter(|head| head.link == Link::Adjacent)
        else {
            return false;
        };
        self.said.terms.iter().tuple_windows().any(|(qualifier, said)| {
            said.link == Link::Adjacent
                && head.term.matches(&said.term)
                && is_stranger(claim, &qualifier.term)
        })
    }
}

pub fn is_stranger(claim: &Statement, term: &Term) -> bool {
    !term.is_light() && !term.is_property() && !term.is_kind_of("change") && !claim.mentions(term)
}

/// Whether `short` is the initials of some run of `terms` that includes the one at `index`.
fn abbreviates(short: &Term, terms: &[Mention], index: usize) -> bool {
    let length = short.stem.len();
    short.shape == Shape::Acronym
        && length > 2
        && terms.windows(length).enumerate().any(|(start, run)| {
            (start..start + length).contains(&index)
                && run
                    .iter()
                    .filter_map(|mention| mention.term.stem.chars().next())
                    .eq(short.stem.chars())
        })
}

/// Whether `whole` is the term at `index` written together with a neighbour, as "callback" is.
fn compounds(whole: &Term, terms: &[Mention], index: usize) -> bool {
    let near = &terms[index.saturating_sub(1)..terms.len().min(index + 2)];
    near.iter().map(|mention| &mention.term.stem).tuple_windows().any(|(first, second)| {
        whole.stem.len() == first.len() + second.len()
            && whole.stem.strip_prefix(first) == Some(second)
    })
}

/// Whether `terms` open with the words of a name: "max retries" for `MAX_RETRIES`.
fn spells_out(terms: &[Mention], name: &Term) -> bool {
    let near = &terms[..terms.len().min(name.parts.len() + 1)];
    name.shape == Shape::Symbol
        && name.parts.iter().any(|part| part.matches(&terms[0].term))
        && name.parts.iter().all(|part| near.iter().any(|said| part.matches(&said.term)))
}
