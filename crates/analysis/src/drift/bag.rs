//! Terms with their weights.

use std::cmp::Ordering;

use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use super::language::{Language, Votes};
use super::terms::{Term, each_term};

/// Sorted by term, each once.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bag(Box<[(Term, f32)]>);

impl Bag {
    /// The terms of `texts` other than function words, and the language that they are in.
    pub fn read<'a>(texts: impl IntoIterator<Item = &'a str>) -> (Self, Option<Language>) {
        let (mut terms, mut votes) = (Vec::new(), Votes::default());
        for text in texts {
            terms.reserve(text.len().min(1_024) / 4);
            each_term(text, &mut |term, _| {
                let is_function_word = votes.cast(term);
                if !is_function_word {
                    terms.push(term);
                }
            });
        }
        terms.sort_unstable();
        let repeats = || terms.chunk_by(Term::eq);
        let mut entries = Vec::with_capacity(repeats().count());
        entries.extend(repeats().map(|same| (same[0], same.len() as f32)));
        (Self(entries.into()), votes.winner())
    }

    pub fn sum<'a>(bags: impl IntoIterator<Item = &'a Self>) -> Self {
        bags.into_iter().flat_map(Self::iter).collect()
    }

    /// At most `limit` terms, the heaviest first to stay.
    pub fn capped(self, limit: usize) -> Self {
        if self.len() <= limit {
            return self;
        }
        let heavier = |a: &(Term, f32), b: &(Term, f32)| -> Ordering { b.1.total_cmp(&a.1) };
        self.iter().sorted_by(heavier).take(limit).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Term, f32)> + Clone {
        self.0.iter().copied()
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> + Clone {
        self.iter().map(|(term, _)| term)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, term: Term) -> bool {
        self.0.binary_search_by_key(&term, |entry| entry.0).is_ok()
    }

    /// The weight in each bag of every term that is in either.
    pub fn aligned(&self, other: &Self) -> impl Iterator<Item = (f64, f64)> + Clone {
        let merged = self.0.iter().merge_join_by(other.0.iter(), |a, b| a.0.cmp(&b.0));
        merged.map(|pair: EitherOrBoth<_, _>| {
            pair.map_any(|a| f64::from(a.1), |b| f64::from(b.1)).or_default()
        })
    }

    /// How many of its terms `other` has too.
    pub fn shared_with(&self, other: &Self) -> usize {
        // Which side is behind cannot be foreseen, so this merge takes no branch on it.
        let (mut own, mut theirs, mut shared) = (0, 0, 0);
        while let (Some((one, _)), Some((another, _))) = (self.0.get(own), other.0.get(theirs)) {
            shared += usize::from(one == another);
            own += usize::from(one <= another);
            theirs += usize::from(one >= another);
        }
        shared
    }
}

impl FromIterator<(Term, f32)> for Bag {
    fn from_iter<I: IntoIterator<Item = (Term, f32)>>(entries: I) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 += next.1;
            }
            same
        });
        Self(entries.into())
    }
}
