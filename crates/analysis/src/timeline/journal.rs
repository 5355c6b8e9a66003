//! What the timeline was like when its changes were last taken.

use std::collections::BTreeMap;
use std::mem;

use itertools::Itertools;
use seamwatch_model::boundary::{Boundary, Reach};
use seamwatch_model::finding::Finding;

use super::{Place, Timeline};
use crate::change::{Change, finding_changes};

#[derive(Debug, Clone, Default)]
pub struct Journal {
    /// The boundaries that were held then. `None` while no other has opened.
    reach: Option<Reach>,
    /// Those of them that have been amended since, as they were.
    originals: BTreeMap<u64, Boundary>,
    /// The findings outside boundaries as they were, if they have been amended.
    outer: Option<Vec<Finding>>,
    /// The boundaries that have become final since.
    closed: Vec<Boundary>,
}

impl Journal {
    pub fn amending(&mut self, boundary: &Boundary) {
        if self.reach.as_ref().is_none_or(|reach| !reach.is_new(boundary.generation)) {
            self.originals.entry(boundary.generation).or_insert_with(|| boundary.clone());
        }
    }

    pub fn amending_outer(&mut self, findings: &[Finding]) {
        self.outer.get_or_insert_with(|| findings.to_vec());
    }

    pub fn close(&mut self, boundary: Boundary) {
        self.closed.push(boundary);
    }
}

impl Timeline {
    pub(super) fn note_opening(&mut self) {
        self.journal.reach = Some(self.reach());
    }

    /// The boundaries that can have changed since the changes were last taken.
    pub(crate) fn reach(&self) -> Reach {
        self.journal.reach.clone().unwrap_or_else(|| Reach {
            lingering: self.lingering.iter().map(|boundary| boundary.generation).collect(),
            first_recent: self.first_recent(),
            latest: self.generation(),
        })
    }

    /// The boundaries of [`Self::reach`], oldest first.
    pub(crate) fn held(&self) -> impl Iterator<Item = &Boundary> {
        let older = self.journal.closed.iter().chain(&self.lingering);
        older.sorted_by_key(|boundary| boundary.generation).chain(&self.recent)
    }

    /// What has changed since [`Self::restart_journal`].
    pub(crate) fn changes(&self) -> Vec<Change> {
        let mut changes = Vec::new();
        if let Some(before) = &self.journal.outer {
            changes.extend(finding_changes(before, &self.outer));
            changes.push(Change::SessionAmended(self.outer.clone()));
        }
        let reach = self.reach();
        for boundary in self.held() {
            if reach.is_new(boundary.generation) {
                changes.extend(Change::opening(None, boundary));
            } else if let Some(before) = self.journal.originals.get(&boundary.generation) {
                changes.extend(Change::amendment(before.clone(), boundary));
            }
        }
        changes
    }

    /// What turns results that were stored from other events or settings into these.
    pub(crate) fn changes_from(&self, outer: &[Finding], boundaries: Vec<Boundary>) -> Vec<Change> {
        let reach = self.reach();
        let mut stored: BTreeMap<_, _> =
            boundaries.into_iter().map(|boundary| (boundary.id.clone(), boundary)).collect();

        let mut changes = vec![Change::BoundariesWithdrawn { after: reach.latest }];
        changes.extend(finding_changes(outer, &self.outer));
        changes.push(Change::SessionAmended(self.outer.clone()));
        for boundary in self.held() {
            let before = stored.remove(&boundary.id);
            if reach.is_new(boundary.generation) {
                changes.extend(Change::opening(before, boundary));
            } else if let Some(before) = before {
                changes.extend(Change::amendment(before, boundary));
            }
        }
        changes
    }

    /// Lets go of what will not change again: final boundaries, and reports on pins.
    pub(crate) fn restart_journal(&mut self) {
        let reach = self.reach();
        let first_recent = self.first_recent();
        let aged = self.held().take_while(|boundary| boundary.generation < first_recent);
        let drifted = aged.filter(|boundary| {
            boundary.generation >= reach.first_recent
                && boundary.findings.iter().any(|found| found.kind.is_drift() && found.alerts())
        });
        if let Some(turn) = drifted.last().map(|boundary| boundary.turn) {
            self.last_final_drift = Some(turn);
        }

        for boundary in mem::take(&mut self.journal).closed {
            self.live.remove(&Place::Boundary(boundary.generation));
        }
        let newest_first = self.lingering.iter_mut().chain(&mut self.recent).rev();
        let with_reports = newest_first.take_while(|boundary| boundary.generation >= reach.latest);
        for boundary in with_reports.skip(self.has_open_reports.into()) {
            boundary.survival.pins = Default::default();
        }
    }
}
