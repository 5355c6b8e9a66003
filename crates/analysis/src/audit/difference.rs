//! How the records of a store differ from what its forgets led one to expect.

use std::collections::BTreeSet;

use seamwatch_model::forgetting::{Basis, Deletion, Records, Span};

#[derive(Debug, Default)]
pub struct Difference {
    /// Those that went with no forget that names them.
    pub(super) unannounced: BTreeSet<String>,
    /// At least so many more did, which a digest was too small to name.
    pub(super) unread: u64,
    pub(super) stayed: BTreeSet<String>,
    /// Those that had stayed at an earlier reading, and have gone now.
    pub(super) late: BTreeSet<String>,
    /// How many records have a forget with an id, and how many one without.
    pub(super) named: u64,
    pub(super) unnamed: u64,
    /// Whether every record is accounted for by its id.
    pub(super) is_whole: bool,
    pub(super) forgets: Option<Span>,
}

impl Difference {
    /// Whether the store holds a record, if that shows. `was_held` is what was thought before.
    pub fn holds(&self, record: &str, was_held: bool) -> Option<bool> {
        if self.unannounced.contains(record) || self.late.contains(record) {
            Some(false)
        } else if self.stayed.contains(record) {
            Some(true)
        } else {
            self.is_whole.then_some(was_held)
        }
    }

    /// Takes in the forgets that were announced earlier, and those that have no id.
    pub(super) fn settle(
        &mut self,
        announced: &BTreeSet<&str>,
        overdue: &BTreeSet<&str>,
        unnamed: u64,
    ) {
        for &id in overdue {
            let went_as_announced = announced.contains(id) && !self.stayed.contains(id);
            if self.unannounced.remove(id) || (self.is_whole && went_as_announced) {
                self.late.insert(id.to_owned());
            }
        }
        self.named = announced.len() as u64;
        self.unnamed = unnamed;
        self.is_whole &= unnamed == 0;
    }

    /// How many records went without a forget.
    pub(super) fn vanished(&self) -> u64 {
        (self.unannounced.len() as u64 + self.unread).saturating_sub(self.unnamed)
    }

    pub(super) fn is_fault(&self, tolerance: u64) -> bool {
        self.vanished() > tolerance || !self.stayed.is_empty()
    }

    pub(super) fn shows_anything(&self) -> bool {
        self.is_whole || self.is_fault(0) || !self.late.is_empty()
    }

    /// `counted` is what counts show of the same deletion, where the ids do not show it all.
    pub(super) fn deletion(&self, counted: Option<&Deletion>) -> Deletion {
        let mut vanished = Records { count: self.vanished(), ..Records::of(&self.unannounced) };
        if self.unnamed > 0 {
            // A forget with no id could be for any of them.
            vanished.ids.clear();
        }
        let mut stayed = Records::of(&self.stayed);
        stayed.count = stayed.count.max(counted.map_or(0, |counted| counted.stayed.count));
        Deletion {
            basis: if self.is_whole { Basis::Ids } else { Basis::Counts },
            gone: self.named.saturating_add(self.unnamed).saturating_sub(stayed.count),
            vanished,
            stayed,
            forgets: self.forgets,
        }
    }
}
