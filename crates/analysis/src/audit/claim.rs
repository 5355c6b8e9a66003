//! What one compaction says it deleted, set against the forgets that it owns.

use std::mem;

use seamwatch_model::event::Compaction;
use seamwatch_model::forgetting::{Audit, Barrier, Forgetting, Observation};
use seamwatch_model::log::Entry;
use serde::{Deserialize, Serialize};

use super::report::{self, Fault};
use super::tally::{Tally, digest};
use crate::step::Step;
use crate::timeline::{Place, Timeline};

#[derive(Debug, Clone, Serialize, Deserialize)]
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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Receipt {
    NotIssued,
    Issued(String),
    Quoted,
}

impl Claim {
    pub fn new(generation: u64, compaction: &Compaction, entry: &Entry) -> Self {
        Self {
            generation,
            id: entry.id.as_deref().map(digest),
            tally: Tally::default(),
            counts: compaction.records_before.zip(compaction.records_after),
            spent: 0,
            messages: compaction.dropped_ids.len() as u64,
            commit: entry.commit,
            receipt: entry.receipt.clone().map_or(Receipt::NotIssued, Receipt::Issued),
            is_due: false,
        }
    }

    pub fn has_counts(&self) -> bool {
        self.counts.is_some()
    }

    fn deleted(&self) -> u64 {
        self.counts.map_or(0, |(before, after)| before.saturating_sub(after))
    }

    pub fn unexplained(&self) -> u64 {
        self.deleted().saturating_sub(self.tally.sum.traced)
    }

    /// How large a fall between readings it can still explain.
    pub fn credit(&self) -> u64 {
        self.deleted().max(self.tally.sum.traced).saturating_sub(self.spent)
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

    /// Returns whether `token` is the receipt that it was waiting for.
    pub fn redeem(&mut self, token: &str) -> bool {
        let matches = matches!(&self.receipt, Receipt::Issued(issued) if issued == token);
        if matches {
            self.receipt = Receipt::Quoted;
        }
        matches
    }

    /// Brings its boundary up to date.
    pub fn publish(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let settings = &step.settings.forgetting;
        let (sum, unexplained) = (self.tally.sum, self.unexplained());
        let is_traced = unexplained <= settings.tolerance;
        let is_proven =
            is_traced && self.receipt == Receipt::Quoted && sum.last_commit <= self.commit;
        let needs_proof = settings.strict_barrier && self.is_due && self.deleted() > 0;
        let fault = if is_traced {
            (needs_proof && !is_proven).then_some(Fault::Unproven)
        } else {
            Some(Fault::Untraced)
        };
        let audit = Audit {
            observation: match (self.counts, fault) {
                (None, _) => Observation::NotApplicable,
                (_, None) => Observation::Observed,
                (_, Some(_)) => Observation::Unobserved,
            },
            barrier: if is_proven { Barrier::Proven } else { Barrier::Unproven },
            forgetting: Forgetting {
                record_delta: self.counts.map(|(before, after)| report::delta(before, after)),
                traced: sum.traced,
                unexplained,
            },
            dropped_id_count: self.messages,
            forget_trail: sum.trail,
        };
        report::audit(self.generation, audit, fault, step, timeline);
        let duplicates = mem::take(&mut self.tally.duplicates);
        report::duplicates(Place::Boundary(self.generation), duplicates, step, timeline);
    }
}
