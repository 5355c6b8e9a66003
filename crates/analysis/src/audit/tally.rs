//! Counts forgets so that each record counts once.

use std::collections::BTreeSet;

use seamwatch_model::event::Forget;
use seamwatch_model::forgetting::{Span, Trail};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::step::Step;

/// The most record ids that one window remembers. Those past it are taken to be distinct.
pub const RECORDS_HELD: usize = 250_000;

/// Stands in for an id, whose length has no useful bound.
pub fn digest(id: &str) -> u64 {
    xxh3_64(id.as_bytes())
}

/// One forget, as the audit needs it.
pub struct Trace {
    record: Option<u64>,
    count: u64,
    /// The compaction that it names.
    pub compaction: Option<u64>,
    commit: u64,
    trail: Trail,
}

impl Trace {
    pub fn new(forget: &Forget, step: &Step<'_>) -> Self {
        let span = Span::at(step.position);
        Self {
            record: forget.record.as_deref().map(digest),
            count: forget.count.filter(|_| forget.record.is_none()).unwrap_or(1),
            compaction: forget.compaction.as_deref().map(digest),
            commit: step.entry.commit,
            trail: Trail { all: span, unnamed: forget.compaction.is_none().then_some(span) },
        }
    }
}

/// The forgets of one window.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    records: BTreeSet<u64>,
    pub sum: Sum,
    /// The forgets of a record that had one already, since they were last reported.
    pub duplicates: u64,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sum {
    /// How many records have a forget.
    pub traced: u64,
    /// The latest commit that added to them.
    pub last_commit: u64,
    pub trail: Option<Trail>,
}

impl Tally {
    /// Returns how many records `trace` adds, or `None` for a duplicate.
    pub fn add(&mut self, trace: &Trace) -> Option<u64> {
        if trace.record.is_some_and(|record| !self.remember(record)) {
            self.duplicates += 1;
            return None;
        }
        let trail = Some(trace.trail);
        self.sum.add(Sum { traced: trace.count, last_commit: trace.commit, trail });
        Some(trace.count)
    }

    /// Takes in the forgets of `other`.
    pub fn absorb(&mut self, mut other: Self) {
        if other.records.len() > self.records.len() {
            std::mem::swap(&mut self.records, &mut other.records);
        }
        let shared = other.records.into_iter().filter(|record| !self.remember(*record)).count();
        let shared = shared as u64;
        self.sum.add(Sum { traced: other.sum.traced.saturating_sub(shared), ..other.sum });
        self.duplicates += other.duplicates + shared;
    }

    /// Keeps the record ids if they fit in `room`, which shrinks by them, and otherwise lets go.
    pub fn fit(&mut self, room: &mut usize) {
        match room.checked_sub(self.records.len()) {
            Some(rest) => *room = rest,
            None => self.records.clear(),
        }
    }

    /// Returns whether the record is new.
    fn remember(&mut self, record: u64) -> bool {
        if self.records.len() < RECORDS_HELD {
            self.records.insert(record)
        } else {
            !self.records.contains(&record)
        }
    }
}

impl Sum {
    fn add(&mut self, more: Self) {
        self.traced = self.traced.saturating_add(more.traced);
        self.last_commit = self.last_commit.max(more.last_commit);
        self.trail = join(self.trail, more.trail);
    }
}

/// The shortest trail that covers both.
pub fn join(one: Option<Trail>, other: Option<Trail>) -> Option<Trail> {
    one.into_iter().chain(other).reduce(|one, other| Trail {
        all: one.all.cover(other.all),
        unnamed: one.unnamed.into_iter().chain(other.unnamed).reduce(Span::cover),
    })
}
