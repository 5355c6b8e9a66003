//! Writes the audit's results, and the findings that follow from them, into the timeline.

use itertools::Itertools;
use seamwatch_model::finding::FindingKind::{
    self, DuplicateForget, RecordsStayed, UnobservedForgetting,
};
use seamwatch_model::forgetting::{Audit, Deletion, Records};
use seamwatch_model::text::{counted, grouped, quote, shortened};
use serde::Serialize;
use serde_json::{Value, json};

use crate::step::Step;
use crate::timeline::{Place, Timeline};

/// How many records a finding names in its message, and in its evidence.
const IDS_IN_MESSAGE: usize = 5;
const IDS_IN_EVIDENCE: usize = 50;
const ID_CHARS: usize = 80;

/// A finding's message and evidence.
type Description = (String, Value);

/// Why the records that went are not accounted for.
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

/// Sets a boundary's audit. Each of its findings is raised with its fault, follows the counts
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
    let unobserved = describe_fault(fault, &audit);
    let stayed = audit.deletion.as_ref().map(|it| (it.stayed.count > 0, describe_stayed(it)));
    boundary.audit = audit;
    follow(UnobservedForgetting, generation, fault.is_some(), unobserved, step, timeline);
    if let Some((holds, description)) = stayed {
        follow(RecordsStayed, generation, holds, description, step, timeline);
    }
}

fn follow(
    kind: FindingKind,
    generation: u64,
    holds: bool,
    (message, evidence): Description,
    step: &Step<'_>,
    timeline: &mut Timeline,
) {
    let place = Place::Boundary(generation);
    let Some(findings) = timeline.amend_findings(place) else { return };
    let latest = findings.iter_mut().rfind(|found| found.kind == kind);
    match latest {
        // A false alarm can still be repaired, so that undoing the mark reopens nothing.
        Some(found) if found.stands() || (found.lasts() && !holds) => {
            found.message = message;
            found.evidence = evidence;
            found.repaired = !holds;
        }
        // Going back to a checkpoint ended it, and it is no news.
        Some(found) if found.evidence["cause"] == evidence["cause"] => {}
        _ if holds => timeline.raise(place, step.finding(kind, message, evidence)),
        _ => {}
    }
}

fn describe_fault(fault: Option<Fault>, audit: &Audit) -> Description {
    let counts = &audit.forgetting;
    let mut evidence = json!({
        "cause": fault,
        "record_delta": counts.record_delta,
        "traced": counts.traced,
        "unexplained": counts.unexplained,
    });
    let went = counted(counts.record_delta.unwrap_or(0).unsigned_abs(), "record");
    let vanished = audit.deletion.as_ref().map(|it| &it.vanished).filter(|it| it.count > 0);
    let message = match (fault, vanished) {
        (Some(Fault::Untraced), Some(vanished)) => {
            evidence["records"] = first_ids(vanished);
            let least = if audit.is_by_id() { "" } else { "At least " };
            let went = counted(counts.unexplained, "record");
            format!("{least}{went} left the store with no forget{}.", naming(vanished))
        }
        (Some(Fault::Untraced), None) => {
            format!("{went} left the store, {} with no forget.", grouped(counts.unexplained))
        }
        (Some(Fault::Unannounced), _) => {
            format!("{went} left the store, over a quarter of it, with no compaction event.")
        }
        (Some(Fault::Unproven), _) => {
            format!("{went} left the store with no proof that the forgets were committed first.")
        }
        (None, _) => format!("{went} left the store, and the missing evidence came late."),
    };
    (message, evidence)
}

fn describe_stayed(deletion: &Deletion) -> Description {
    let stayed = &deletion.stayed;
    let records = counted(stayed.count, "record");
    let message = if stayed.count == 0 {
        "The records that were announced as forgotten left the store late.".to_owned()
    } else if !stayed.ids.is_empty() {
        format!("{records} announced as forgotten did not leave the store{}.", naming(stayed))
    } else if deletion.gone == 0 {
        format!("The deletion of {records} was announced, and the store did not shrink.")
    } else {
        format!(
            "The store shrank by {}, {records} short of what was announced. Counts alone cannot \
             say which stayed, or whether as many were added unreported.",
            grouped(deletion.gone)
        )
    };
    let evidence = json!({
        "cause": (stayed.count > 0).then_some(deletion.basis),
        "gone": deletion.gone,
        "stayed": stayed.count,
        "records": first_ids(stayed),
    });
    (message, evidence)
}

fn first_ids(records: &Records) -> Value {
    records.ids.iter().take(IDS_IN_EVIDENCE).cloned().collect()
}

/// The end of a sentence that names the first of `records`. Empty if none has a name.
fn naming(records: &Records) -> String {
    let named = records.ids.iter().take(IDS_IN_MESSAGE);
    let more = records.count.saturating_sub(named.len() as u64);
    let list = named.map(|id| quote(&shortened(id, ID_CHARS))).join(", ");
    match more {
        _ if list.is_empty() => list,
        0 => format!(": {list}"),
        _ => format!(": {list} and {} more", grouped(more)),
    }
}

/// Adds `count` to the one finding about duplicates that a place has.
pub fn duplicates(place: Place, count: u64, step: &Step<'_>, timeline: &mut Timeline) {
    let describe =
        |total| format!("{} repeated a record, which counts once.", counted(total, "forget"));
    if count > 0 {
        add_up(DuplicateForget, place, count, describe, step, timeline);
    }
}

/// Adds `count` to the total in the one standing finding of a kind that a place has.
pub fn add_up(
    kind: FindingKind,
    place: Place,
    count: u64,
    message: impl Fn(u64) -> String,
    step: &Step<'_>,
    timeline: &mut Timeline,
) {
    let field = if kind == DuplicateForget { "duplicates" } else { "events" };
    let Some(findings) = timeline.amend_findings(place) else { return };
    if let Some(found) = findings.iter_mut().find(|it| it.kind == kind && it.stands()) {
        let total = found.evidence[field].as_u64().unwrap_or(0).saturating_add(count);
        found.message = message(total);
        found.evidence[field] = json!(total);
    } else {
        timeline.raise(place, step.finding(kind, message(count), json!({ field: count })));
    }
}
