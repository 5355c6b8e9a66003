//! Writes the audit's results, and the findings that follow from them, into the timeline.

use seamwatch_model::finding::FindingKind::{DuplicateForget, UnobservedForgetting};
use seamwatch_model::forgetting::{Audit, Forgetting, Observation};
use seamwatch_model::text::{counted, grouped};
use serde::Serialize;
use serde_json::json;

use crate::step::Step;
use crate::timeline::{Place, Timeline};

/// Why a window is unobserved.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// Records went that have no forget.
    Untraced,
    /// A large part of the store went with no compaction event.
    Unannounced,
    /// The settings ask for proof of the barrier, and there is none.
    Unproven,
}

pub fn delta(before: u64, after: u64) -> i64 {
    let limit = if before > after { i64::MAX } else { i64::MIN };
    before.checked_signed_diff(after).unwrap_or(limit)
}

/// Sets a boundary's audit. Its finding is raised when it turns unobserved, follows the counts
/// while it stands, and is repaired when the fault is gone.
pub fn audit(
    generation: u64,
    audit: Audit,
    fault: Option<Fault>,
    step: &Step<'_>,
    timeline: &mut Timeline,
) {
    if timeline.get(generation).is_none_or(|boundary| boundary.audit == audit) {
        return;
    }
    let Some(boundary) = timeline.amend(generation) else { return };
    let was_unobserved = boundary.audit.observation == Observation::Unobserved;
    boundary.audit = audit;
    let counts = &boundary.audit.forgetting;
    let describe = || {
        let evidence = json!({
            "cause": fault,
            "record_delta": counts.record_delta,
            "traced": counts.traced,
            "unexplained": counts.unexplained,
        });
        (message(fault, counts), evidence)
    };
    let mut findings = boundary.findings.iter_mut();
    if let Some(found) = findings.find(|it| it.kind == UnobservedForgetting && it.lasts()) {
        (found.message, found.evidence) = describe();
        found.repaired = fault.is_none();
    } else if fault.is_some() && !was_unobserved {
        let (message, evidence) = describe();
        let finding = step.finding(UnobservedForgetting, message, evidence);
        timeline.raise(Place::Boundary(generation), finding);
    }
}

fn message(fault: Option<Fault>, counts: &Forgetting) -> String {
    let went = counted(counts.record_delta.unwrap_or(0).unsigned_abs(), "record");
    match fault {
        Some(Fault::Untraced) => {
            format!("{went} left the store, {} with no forget.", grouped(counts.unexplained))
        }
        Some(Fault::Unannounced) => {
            format!("{went} left the store, over a quarter of it, with no compaction event.")
        }
        Some(Fault::Unproven) => {
            format!("{went} left the store with no proof that the forgets were committed first.")
        }
        None => format!("{went} left the store, and the missing evidence came late."),
    }
}

/// Adds `count` to the one finding about duplicates that a place has.
pub fn duplicates(place: Place, count: u64, step: &Step<'_>, timeline: &mut Timeline) {
    if count == 0 {
        return;
    }
    let describe = |total: u64| {
        let forgets = counted(total, "forget");
        (format!("{forgets} repeated a record, which counts once."), json!({ "duplicates": total }))
    };
    let Some(findings) = timeline.amend_findings(place) else { return };
    if let Some(found) = findings.iter_mut().find(|it| it.kind == DuplicateForget && it.stands()) {
        let earlier = found.evidence["duplicates"].as_u64().unwrap_or(0);
        (found.message, found.evidence) = describe(earlier + count);
    } else {
        let (message, evidence) = describe(count);
        timeline.raise(place, step.finding(DuplicateForget, message, evidence));
    }
}
