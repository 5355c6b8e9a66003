//! Pins that live in a record of the memory store, and last as long as it does.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::event::{Forget, MemoryReading};
use seamwatch_model::forgetting::Observation;
use seamwatch_model::judgement::Doubt;
use seamwatch_model::survival::{PinReport, PinStatus};
use serde::{Deserialize, Serialize};

use super::Pins;
use super::answer::Answer;
use crate::audit::Difference;
use crate::step::Step;
use crate::timeline::Timeline;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PinnedRecord {
    pub id: String,
    pub is_gone: bool,
}

impl PinnedRecord {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), is_gone: false }
    }

    /// How its pin comes through the boundary that has just opened.
    pub fn answer(&self, timeline: &Timeline) -> Answer {
        let hides_records = |Boundary { audit, .. }: &Boundary| {
            audit.observation == Observation::Unobserved && !audit.is_by_id()
        };
        if self.is_gone {
            Answer::unjudged(PinStatus::Lost)
        } else if timeline.latest().is_some_and(hides_records) {
            Answer::unknown(Doubt::Unobserved)
        } else {
            Answer::unjudged(PinStatus::Kept)
        }
    }
}

impl Pins {
    pub fn forget(&mut self, forget: &Forget, step: &Step<'_>, timeline: &mut Timeline) {
        let Some(id) = &forget.record else { return };
        for pin in &mut self.followed {
            if pin.record.as_ref().is_none_or(|record| record.id != *id) {
                continue;
            }
            pin.see_record(false, step, timeline);
            // A compaction that is still to come reports the loss, unless its summary has the pin.
            let latest = timeline.latest().and_then(|boundary| boundary.event_id.as_ref());
            if forget.compaction.as_ref().is_none_or(|named| Some(named) == latest) {
                pin.report_record(step, timeline);
            }
        }
    }

    pub fn read(
        &mut self,
        reading: &MemoryReading,
        difference: Option<&Difference>,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        let held = LazyCell::new(|| reading.ids.as_ref().map(FxHashSet::from_iter));
        for pin in &mut self.followed {
            let Some(record) = &pin.record else { continue };
            let is_held = match &*held {
                Some(ids) => Some(ids.contains(&record.id)),
                None => difference.and_then(|it| it.holds(&record.id, !record.is_gone)),
            };
            if let Some(is_held) = is_held {
                pin.see_record(is_held, step, timeline);
                amend_report(pin.report_unchanged(), step, timeline);
            }
            pin.report_record(step, timeline);
        }
    }
}

/// A compaction comes ahead of its deletion, so what it did to a pin shows only at the reading.
fn amend_report(report: PinReport, step: &Step<'_>, timeline: &mut Timeline) {
    if !timeline.has_open_reports() {
        return;
    }
    let is_read_now = |boundary: &&Boundary| {
        boundary.audit.deletion.is_some() && boundary.turn == step.turns_before
    };
    let Some(latest) = timeline.latest().filter(is_read_now) else { return };
    let is_outdated = |old: &PinReport| old.key == report.key && old.status != report.status;
    let Some(index) = latest.survival.pins.iter().position(is_outdated) else { return };
    if let Some(boundary) = timeline.amend(latest.generation) {
        Arc::make_mut(&mut boundary.survival.pins)[index] = report;
    }
}
