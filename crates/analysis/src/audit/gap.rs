//! Marks the stretches of a session whose events never arrived.

use seamwatch_model::event::Gap;
use seamwatch_model::finding::FindingKind::EventsDropped;
use seamwatch_model::forgetting::Observation;
use seamwatch_model::text::counted;

use super::report;
use crate::step::Step;
use crate::timeline::Timeline;

/// A gap may hide a compaction, so it is a boundary. An overloaded sender reports many in a row,
/// and those share one.
pub fn is_boundary(timeline: &Timeline) -> bool {
    let mut findings = timeline.latest().into_iter().flat_map(|boundary| &boundary.findings);
    !findings.any(|found| found.kind == EventsDropped && found.stands())
}

pub fn observe(gap: &Gap, step: &Step<'_>, timeline: &mut Timeline) {
    if let Some(boundary) = timeline.amend(timeline.generation()) {
        boundary.audit.observation = Observation::Unobserved;
    }
    let describe = |total| {
        let events = counted(total, "event");
        format!("The sender dropped {events}, so what the agent did here is unobserved.")
    };
    report::add_up(EventsDropped, timeline.here(), gap.events, describe, step, timeline);
}
