//! What one compaction says it deleted, set against the forgets that it owns.

use std::collections::BTreeSet;
use std::mem;

use seamwatch_model::event::{Compaction, MemoryReading};
use seamwatch_model::forgetting::{Audit, Barrier, Deletion, Forgetting, Observation, Trail};
use seamwatch_model::log::Entry;
use serde::{Deserialize, Serialize};

use super::report::{self, Fault};
use super::tally::{Tally, Trace, digest};
use crate::step::Step;
use crate::timeline::{Place, Timeline};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Claim {
    pub generation: u64,
    /// The digest of the compaction's id.
    pub id: Option<u64>,
    pub tally: Tally,
    /// The records before and after.
    counts: Option<(u64, u64)>,
    /// How many of its records the readings have already seen go.
    spent: u64,
    messages: u64,
    commit: u64,
    receipt: Receipt,
    /// Whether a turn or a reading has followed, by when the receipt was due.
    pub is_due: bool,
    /// How many records the readings since have reported as added.
    added: u64,
    /// Once a reading has shown the deletion to be over, it explains no further fall.
    pub is_closed: bool,
    pub deletion: Option<Deletion>,
    /// It has no compaction event, and stands for what a reading's ids showed.
    is_inferred: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
enum Receipt {
    #[default]
    NotIssued,
    Issued(String),
    Quoted,
}

impl Claim {
    pub fn new(generation: u64, compaction: &Compaction, entry: &Entry) -> Self {
        Self {
            generation,
            id: entry.id.as_deref().map(digest),
            counts: compaction.records_before.zip(compaction.records_after),
            messages: compaction.dropped_ids.len() as u64,
            commit: entry.commit,
            receipt: entry.receipt.clone().map_or(Receipt::NotIssued, Receipt::Issued),
            ..Self::default()
        }
    }

    pub fn inferred(generation: u64, deletion: Deletion) -> Self {
        let mut tally = Tally::default();
        tally.sum.traced = deletion.gone;
        tally.sum.trail = deletion.forgets.map(|all| Trail { all, unnamed: None });
        Self {
            generation,
            tally,
            counts: Some((deletion.gone.saturating_add(deletion.vanished.count), 0)),
            is_due: true,
            is_closed: true,
            deletion: Some(deletion),
            is_inferred: true,
            ..Self::default()
        }
    }

    pub fn has_counts(&self) -> bool {
        self.counts.is_some()
    }

    fn deleted(&self) -> u64 {
        self.counts.map_or(0, |(before, after)| before.saturating_sub(after))
    }

    pub fn unexplained(&self) -> u64 {
        let vanished = self.deletion.as_ref().map_or(0, |deletion| deletion.vanished.count);
        self.deleted().saturating_sub(self.tally.sum.traced).max(vanished)
    }

    /// How large a fall between readings it can still explain.
    pub fn credit(&self) -> u64 {
        let announced = if self.is_closed { 0 } else { self.deleted().max(self.tally.sum.traced) };
        announced.saturating_sub(self.spent)
    }

    /// Sets up to `records` against its credit, and returns the rest.
    pub fn spend(&mut self, records: u64) -> u64 {
        let covered = records.min(self.credit());
        self.spent += covered;
        records - covered
    }

    /// A session's first reading has no fall, but it shows how far the deletion has come.
    pub fn take_first_reading(&mut self, records: u64) {
        self.spend(self.counts.map_or(0, |(before, _)| before.saturating_sub(records)));
    }

    pub fn note_added(&mut self, records: u64) {
        self.added = self.added.saturating_add(records);
    }

    pub fn awaits(&self, token: &str) -> bool {
        matches!(&self.receipt, Receipt::Issued(issued) if issued == token)
    }

    pub fn redeem(&mut self) {
        self.receipt = Receipt::Quoted;
    }

    /// What counts show of its deletion at `reading`. `fallen` is the fall since the one before.
    /// With no count from before the deletion, they show nothing.
    pub fn count_deletion(
        &self,
        reading: &MemoryReading,
        fallen: Option<u64>,
        tolerance: u64,
    ) -> Option<Deletion> {
        let announced = if self.has_counts() { self.deleted() } else { self.tally.sum.traced };
        let seen = match (self.counts, fallen) {
            (Some((before, _)), _) => {
                let peak = before.saturating_add(self.added).saturating_add(reading.added);
                peak.saturating_sub(reading.records)
            }
            (None, Some(fallen)) => self.spent.saturating_add(fallen),
            (None, None) => return None,
        };
        let mut deletion = Deletion { gone: seen.min(announced), ..Deletion::default() };
        let shortfall = announced - deletion.gone;
        if shortfall > tolerance || deletion.gone == 0 {
            deletion.stayed.count = shortfall;
        }
        Some(deletion)
    }

    pub fn lacks_forget_of(&self, record: &str) -> bool {
        self.deletion.as_ref().is_some_and(|deletion| deletion.vanished.ids.contains(record))
    }

    /// Takes the late forget of a record that was seen to go.
    pub fn excuse(&mut self, record: &str, trace: &Trace) {
        self.tally.add(trace);
        if let Some(deletion) = &mut self.deletion {
            deletion.vanished.remove(record);
            deletion.gone += 1;
        }
    }

    /// Takes word that `records` have gone. Returns whether any was one of its own that had stayed.
    pub fn release(&mut self, records: &BTreeSet<String>) -> bool {
        let Some(deletion) = &mut self.deletion else { return false };
        let released = records.iter().filter(|record| deletion.stayed.remove(record)).count();
        deletion.gone += released as u64;
        released > 0
    }

    /// Brings its boundary up to date.
    pub fn publish(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let settings = &step.settings.forgetting;
        let (sum, unexplained) = (self.tally.sum, self.unexplained());
        let is_traced = unexplained <= settings.tolerance;
        let has_stayed = self.deletion.as_ref().is_some_and(|it| it.stayed.count > 0);
        let is_proven =
            is_traced && self.receipt == Receipt::Quoted && sum.last_commit <= self.commit;
        let needs_proof =
            settings.strict_barrier && self.is_due && self.deleted() > 0 && !self.is_inferred;
        let fault = if is_traced {
            (needs_proof && !is_proven).then_some(Fault::Unproven)
        } else {
            Some(Fault::Untraced)
        };
        let audit = Audit {
            observation: if fault.is_some() || has_stayed {
                Observation::Unobserved
            } else if self.has_counts() {
                Observation::Observed
            } else {
                Observation::NotApplicable
            },
            barrier: if is_proven && !has_stayed { Barrier::Proven } else { Barrier::Unproven },
            forgetting: Forgetting {
                record_delta: self.counts.map(|(before, after)| report::delta(before, after)),
                traced: sum.traced,
                unexplained,
            },
            dropped_id_count: self.messages,
            forget_trail: sum.trail,
            deletion: self.deletion.clone(),
        };
        report::audit(self.generation, audit, fault, step, timeline);
        let duplicates = mem::take(&mut self.tally.duplicates);
        report::duplicates(Place::Boundary(self.generation), duplicates, step, timeline);
    }
}
