//! Recordings that come from different teams, and how much each team counts.

use std::collections::BTreeMap;

use super::cuts::Recording;

/// A smaller group is weighted as if it had this many turns, so that a few cannot count for many.
const FEWEST_TURNS: f64 = 500.0;

/// The weight of a case from each group. A group's total grows as the square root of its size: a
/// large one says more about other teams than a small one, but far from in proportion.
pub struct Groups(BTreeMap<usize, f64>);

impl Groups {
    /// The weights have a mean of 1 over the turns.
    pub fn of<'a>(recordings: impl IntoIterator<Item = &'a Recording>) -> Self {
        let mut sizes = BTreeMap::new();
        for recording in recordings {
            *sizes.entry(recording.group).or_insert(0.0) += recording.turns() as f64;
        }
        let weight = |turns: f64| turns.max(FEWEST_TURNS).sqrt().recip();
        let weighted: f64 = sizes.values().map(|&turns| turns * weight(turns)).sum();
        let scale = sizes.values().sum::<f64>() / weighted;
        Self(sizes.into_iter().map(|(group, turns)| (group, weight(turns) * scale)).collect())
    }

    pub fn weight(&self, group: usize) -> f64 {
        self.0.get(&group).copied().unwrap_or(0.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.keys().copied()
    }

    pub fn are_several(&self) -> bool {
        self.0.len() > 1
    }
}
