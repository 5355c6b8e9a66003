//! What happened between two memory readings.

use seamwatch_model::event::MemoryReading;
use seamwatch_model::forgetting::{Audit, Barrier, Forgetting, Observation, Trail};
use serde::{Deserialize, Serialize};

use super::report::{self, Fault};
use super::tally::{Tally, Trace, join};
use crate::step::Step;
use crate::timeline::Timeline;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Interval {
    /// The reading that began it.
    records: u64,
    /// Every forget, whoever owns it.
    seen: Tally,
    /// How many records have a forget that no compaction owns.
    unowned: u64,
    has_compaction: bool,
    /// The duplicates that no compaction has reported.
    pub duplicates: u64,
}

impl Interval {
    pub fn after(reading: &MemoryReading) -> Self {
        Self { records: reading.records, ..Self::default() }
    }

    pub fn add_owned(&mut self, trace: &Trace) {
        self.seen.add(trace);
    }

    /// Returns how many records `trace` adds, or `None` for a duplicate.
    pub fn add_unowned(&mut self, trace: &Trace) -> Option<u64> {
        let added = self.seen.add(trace)?;
        self.unowned = self.unowned.saturating_add(added);
        Some(added)
    }

    /// Notes a compaction, which has taken `adopted` of the unowned records.
    pub fn compact(&mut self, adopted: u64) {
        self.has_compaction = true;
        self.unowned = self.unowned.saturating_sub(adopted);
    }

    pub fn fallen(&self, reading: &MemoryReading) -> u64 {
        self.records.saturating_add(reading.added).saturating_sub(reading.records)
    }

    /// Accounts for the fall to `reading`. Forgets are used before the compactions' `credit`,
    /// because credit keeps until a later reading and they do not.
    pub fn fall(&self, reading: &MemoryReading, credit: u64, tolerance: u64) -> Fall {
        let peak = self.records.saturating_add(reading.added);
        let fallen = self.fallen(reading);
        let credited = fallen.saturating_sub(self.unowned).min(credit);
        let unannounced = if self.has_compaction { 0 } else { fallen.saturating_sub(credit) };
        Fall {
            credited,
            records: fallen - credited,
            traced: self.unowned,
            is_steep: unannounced > tolerance.max(peak / 4),
            trail: self.seen.sum.trail,
        }
    }
}

/// The records that went between two readings.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fall {
    /// How many a compaction had announced.
    pub credited: u64,
    /// How many more went.
    records: u64,
    traced: u64,
    /// Over a quarter of the store went with no compaction event, which no forgets can excuse.
    is_steep: bool,
    trail: Option<Trail>,
}

impl Fall {
    pub fn explained(&self) -> u64 {
        self.records.min(self.traced)
    }

    pub fn unexplained(&self) -> u64 {
        self.records - self.explained()
    }

    /// The forgets of records that were not seen to go.
    pub fn surplus(&self) -> u64 {
        self.traced - self.explained()
    }

    /// Sets up to `records` late forgets against its gap. Returns how many it took.
    pub fn explain(&mut self, records: u64) -> u64 {
        let taken = records.min(self.unexplained());
        self.traced += taken;
        taken
    }

    pub fn extend_trail(&mut self, later: &Self) {
        self.trail = join(self.trail, later.trail);
    }

    pub fn is_unobserved(&self, tolerance: u64) -> bool {
        self.fault(tolerance).is_some()
    }

    fn fault(&self, tolerance: u64) -> Option<Fault> {
        if self.unexplained() > tolerance {
            Some(Fault::Untraced)
        } else {
            self.is_steep.then_some(Fault::Unannounced)
        }
    }

    /// Brings the boundary that it revealed up to date.
    pub fn publish(&self, generation: u64, step: &Step<'_>, timeline: &mut Timeline) {
        let fault = self.fault(step.settings.forgetting.tolerance);
        let audit = Audit {
            observation: fault.map_or(Observation::Observed, |_| Observation::Unobserved),
            barrier: Barrier::Unproven,
            forgetting: Forgetting {
                record_delta: Some(report::delta(self.records, 0)),
                traced: self.traced,
                unexplained: self.unexplained(),
            },
            dropped_id_count: 0,
            forget_trail: self.trail,
            deletion: None,
        };
        report::audit(generation, audit, fault, step, timeline);
    }
}
