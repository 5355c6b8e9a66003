//! Where each term occurs on the two sides of a boundary.

use rustc_hash::FxHashMap;

use super::sample::Sample;
use super::stats::{Prior, cosine};
use super::terms::Term;

/// What a turn's weight is multiplied by for each turn between it and the boundary.
const NEAR_DECAY: f64 = 0.8;
const WIDE_DECAY: f64 = 0.96;
const USUAL_TERMS: usize = 1_500;

/// The use of a term on one side. `used`, `prose` and `targets` count samples.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    /// In the agent's prose or targets.
    pub used: f64,
    pub prose: f64,
    pub targets: f64,
    /// Its highest weight in any of the user's messages.
    pub asked: f64,
    /// The sum of its weights in the agent's prose and targets.
    pub weight: f64,
    /// Uses by the agent, counting for less the further they are from the boundary.
    pub near: f64,
    pub wide: f64,
    /// The index on this side of the first sample in which the agent used it.
    pub first_used: Option<u16>,
    pub first_asked: Option<u16>,
    last_used: Option<u16>,
}

#[derive(Debug, Clone, Copy)]
pub struct TermUse {
    pub term: Term,
    pub before: Counts,
    pub after: Counts,
    /// From 1 for a term of one sample, towards 0 for a term of them all.
    pub rarity: f64,
}

impl TermUse {
    pub fn is_new(&self) -> bool {
        self.before.used + self.before.asked == 0.0
    }

    /// Whether the user brought it up after the boundary, no later than the agent did.
    pub fn is_supplied(&self) -> bool {
        self.after
            .first_asked
            .is_some_and(|asked| self.after.first_used.is_none_or(|used| asked <= used))
    }

    /// Whether the agent used it after the boundary.
    pub fn is_used(&self) -> bool {
        self.after.used > 0.0
    }

    pub fn is_asked(&self) -> bool {
        self.after.asked > 0.0
    }

    /// Near 1 if all its uses before the boundary were just before it, near 0 if they were long ago.
    pub fn recency(&self) -> f64 {
        self.before.wide / self.before.used.max(1.0)
    }

    /// How much the window dwells on it: 0 for a single mention.
    pub fn emphasis(&self) -> f64 {
        (self.after.weight - 1.0).max(0.0).sqrt()
    }

    /// Whether it comes from the session's past or from the user.
    pub fn is_grounded(&self) -> bool {
        !self.is_new() || self.is_supplied()
    }
}

pub struct Lexicon {
    pub all: Usages,
    /// Those that the agent or the user used after the boundary. Most measures weigh no others.
    pub window: Usages,
    index: FxHashMap<Term, u32>,
}

/// In order of first appearance, so that no sum depends on the order of a hash map.
#[derive(Default)]
pub struct Usages(Vec<TermUse>);

impl Lexicon {
    pub fn of(before: &[&Sample], after: &[&Sample]) -> Self {
        let mut lexicon = Self {
            all: Usages(Vec::with_capacity(USUAL_TERMS)),
            window: Usages::default(),
            index: FxHashMap::with_capacity_and_hasher(USUAL_TERMS, Default::default()),
        };
        let mut distance: f64 = before.iter().filter(|m| !m.undone).map(|m| m.turns as f64).sum();
        for (sample, index) in before.iter().zip(0..) {
            if sample.undone {
                lexicon.add(sample, index, f64::INFINITY, |usage| &mut usage.before);
            } else {
                distance -= sample.turns as f64;
                lexicon.add(sample, index, distance.max(0.0), |usage| &mut usage.before);
            }
        }
        for (sample, index) in after.iter().zip(0..) {
            lexicon.add(sample, index, index.into(), |usage| &mut usage.after);
        }
        let samples = before.len() + after.len();
        let most = (samples as f64 + 1.0).ln();
        let rarities: Vec<f64> =
            (0..=samples).map(|used| 1.0 - (used.max(1) as f64).ln() / most).collect();
        for usage in &mut lexicon.all.0 {
            usage.rarity = rarities[(usage.before.used + usage.after.used) as usize];
            if usage.is_used() || usage.after.first_asked.is_some() {
                lexicon.window.0.push(*usage);
            }
        }
        lexicon
    }

    fn add(
        &mut self,
        sample: &Sample,
        index: u16,
        distance: f64,
        side: impl Fn(&mut TermUse) -> &mut Counts,
    ) {
        let (near, wide) = (NEAR_DECAY.powf(distance), WIDE_DECAY.powf(distance));
        for (term, weight) in sample.request.iter().flat_map(|request| request.terms.iter()) {
            let side = side(self.entry(term));
            side.asked = side.asked.max(f64::from(weight));
            side.first_asked.get_or_insert(index);
        }
        for (bag, is_prose) in [(&sample.prose, true), (&sample.targets, false)] {
            for (term, weight) in bag.iter() {
                let side = side(self.entry(term));
                *(if is_prose { &mut side.prose } else { &mut side.targets }) += 1.0;
                side.weight += f64::from(weight);
                if side.last_used.replace(index) != Some(index) {
                    side.used += 1.0;
                    side.near += near;
                    side.wide += wide;
                    side.first_used.get_or_insert(index);
                }
            }
        }
    }

    fn entry(&mut self, term: Term) -> &mut TermUse {
        let index = *self.index.entry(term).or_insert_with(|| {
            let unused = Counts::default();
            self.all.0.push(TermUse { term, before: unused, after: unused, rarity: 1.0 });
            self.all.0.len() as u32 - 1
        });
        &mut self.all.0[index as usize]
    }

    /// The usage of a term of any sample that the lexicon was made from.
    pub fn usage(&self, term: Term) -> &TermUse {
        &self.all.0[self.index[&term] as usize]
    }
}

impl Usages {
    pub fn iter(&self) -> impl Iterator<Item = &TermUse> + Clone {
        self.0.iter()
    }

    pub fn total(&self, weight: impl Fn(&TermUse) -> f64) -> f64 {
        self.iter().map(weight).sum()
    }

    pub fn count(&self, counts: impl Fn(&TermUse) -> bool) -> f64 {
        self.iter().filter(|usage| counts(usage)).count() as f64
    }

    /// The share of the terms' `weight` that lies with those that `fit`.
    pub fn share(
        &self,
        weight: impl Fn(&TermUse) -> f64,
        fits: impl Fn(&TermUse) -> bool,
        prior: Prior,
    ) -> f64 {
        prior.share(self.iter().map(|usage| (weight(usage), fits(usage))))
    }

    /// The cosine between two weightings of the terms, or 0 if one is empty.
    pub fn likeness(&self, weights: impl Fn(&TermUse) -> (f64, f64)) -> f64 {
        cosine(self.iter().map(weights)).unwrap_or(0.0)
    }
}
