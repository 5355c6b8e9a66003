//! What the analysis tells the store, the alerts and the metrics.

#[cfg(test)]
mod tests;

use seamwatch_model::boundary::Boundary;
use seamwatch_model::concern::Concerns;
use seamwatch_model::finding::Finding;
use seamwatch_model::recommendation::Action;
use seamwatch_model::rent::Rent;
use seamwatch_model::session::SessionOverview;
use serde::{Deserialize, Serialize};

/// What some events did to a session's results.
#[derive(Debug, Clone)]
pub struct Update {
    /// Without its findings, which seldom change.
    pub overview: SessionOverview,
    pub changes: Vec<Change>,
    /// `None` if nothing changed that an alert shows.
    pub concerns: Option<Concerns>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    /// A replay voids the boundaries after this generation. Those that hold are opened again.
    BoundariesWithdrawn {
        after: u64,
    },
    BoundaryOpened {
        boundary: Box<Boundary>,
        /// The withdrawn boundary that had its id.
        replaces: Option<Box<Boundary>>,
    },
    /// Neither has its reports on pins, unless a reading of the memory store could still amend them.
    BoundaryAmended {
        before: Box<Boundary>,
        after: Box<Boundary>,
    },
    /// The findings that belong to no boundary are now these.
    SessionAmended(Vec<Finding>),
    FindingRaised(Finding),
    /// Its message or its evidence is another.
    FindingRestated(Finding),
    /// It was repaired or superseded, or it is gone.
    FindingEnded(Finding),
    RentPaid {
        before: Rent,
        after: Rent,
    },
    /// The recommendation has another action or checkpoint.
    AdviceChanged,
}

impl Change {
    pub(crate) fn opening(replaces: Option<Boundary>, boundary: &Boundary) -> Vec<Self> {
        let known = replaces.as_ref().map_or(&[][..], |withdrawn| &withdrawn.findings);
        let mut changes = finding_changes(known, &boundary.findings);
        changes.push(Self::BoundaryOpened {
            boundary: boundary.clone().into(),
            replaces: replaces.map(Box::new),
        });
        changes
    }

    pub(crate) fn amendment(mut before: Boundary, after: &Boundary) -> Vec<Self> {
        // Readers work this count out from the session's turns.
        before.behaviour.turns_after = after.behaviour.turns_after;
        if after.survival.pins.is_empty() {
            before.survival.pins = Default::default();
        }
        if before == *after {
            return Vec::new();
        }
        let mut changes = finding_changes(&before.findings, &after.findings);
        changes.push(Self::BoundaryAmended { before: before.into(), after: after.clone().into() });
        changes
    }

    pub(crate) fn bears_on_alerts(&self) -> bool {
        match self {
            Self::FindingRaised(finding)
            | Self::FindingRestated(finding)
            | Self::FindingEnded(finding) => finding.alerts(),
            Self::BoundariesWithdrawn { .. } | Self::AdviceChanged => true,
            Self::BoundaryOpened { .. }
            | Self::BoundaryAmended { .. }
            | Self::SessionAmended(_)
            | Self::RentPaid { .. } => false,
        }
    }
}

/// The parts of the latest overview whose change is news.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Told {
    rent: Rent,
    action: Action,
    checkpoint: Option<String>,
}

impl Told {
    pub fn of(overview: &SessionOverview) -> Self {
        Self {
            rent: overview.rent.clone(),
            action: overview.recommendation.action,
            checkpoint: overview.recommendation.checkpoint.clone(),
        }
    }

    pub fn changes_to(self, now: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        if self.action != now.action || self.checkpoint != now.checkpoint {
            changes.push(Change::AdviceChanged);
        }
        if self.rent != now.rent {
            changes.push(Change::RentPaid { before: self.rent, after: now.rent.clone() });
        }
        changes
    }
}

/// How the findings of one place changed.
pub(crate) fn finding_changes(before: &[Finding], after: &[Finding]) -> Vec<Change> {
    let mut unmatched = Vec::from_iter(before);
    let mut changes = Vec::new();
    for finding in after {
        let twin = unmatched.iter().position(|old| is_same(old, finding));
        match twin.map(|index| unmatched.remove(index)) {
            None => changes.push(Change::FindingRaised(finding.clone())),
            Some(old) if old == finding => {}
            Some(old) if old.stands() && !finding.stands() => {
                changes.push(Change::FindingEnded(finding.clone()));
            }
            Some(_) => changes.push(Change::FindingRestated(finding.clone())),
        }
    }
    let gone = unmatched.into_iter().filter(|old| old.stands());
    changes.extend(gone.cloned().map(Change::FindingEnded));
    changes
}

/// A late event can bring a finding forward, but one of a later time is another.
fn is_same(old: &Finding, new: &Finding) -> bool {
    old.kind == new.kind && old.pin == new.pin && new.timestamp <= old.timestamp
}
