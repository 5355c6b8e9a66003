//! Reconciles a store's records with the forgets that were committed, and infers the boundaries that
//! nobody announced.

mod claim;
mod claims;
mod difference;
mod gap;
mod interval;
mod reading;
mod report;
mod roll;
mod shrink;
mod sketch;
mod tally;
#[cfg(test)]
mod tests;

use seamwatch_model::event::{Compaction, Forget, Payload};
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Settings;
use serde::{Deserialize, Serialize};

use self::claims::Claims;
pub use self::difference::Difference;
use self::interval::{Fall, Interval};
use self::roll::Roll;
use self::shrink::PromptWatch;
use self::tally::Trace;
use super::step::Step;
use super::timeline::Timeline;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Auditor {
    claims: Claims,
    /// What has happened since the latest memory reading.
    interval: Option<Interval>,
    /// The boundary that the latest reading revealed, which late forgets can still explain.
    inferred: Option<(u64, Fall)>,
    roll: Roll,
    prompt: PromptWatch,
}

impl Auditor {
    /// Returns what the ids of a reading showed.
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) -> Option<Difference> {
        match &step.entry.payload {
            Payload::Forget(forget) => self.forget(forget, step, timeline),
            Payload::Compaction(compaction) => self.compact(compaction, step, timeline),
            Payload::Memory(reading) => return self.read(reading, step, timeline),
            Payload::Turn(turn) => {
                self.move_on(step, timeline);
                self.prompt.observe(turn, step, timeline);
            }
            Payload::Fingerprint(_) => self.move_on(step, timeline),
            Payload::Checkpoint(checkpoint) if checkpoint.restored => self.prompt.reset(),
            Payload::Gap(gap) => {
                self.prompt.reset();
                gap::observe(gap, step, timeline);
            }
            _ => {}
        }
        None
    }

    /// Whether `entry` shows that a boundary was crossed which nobody announced.
    pub fn reveals_boundary(
        &self,
        entry: &Entry,
        settings: &Settings,
        timeline: &Timeline,
    ) -> bool {
        match &entry.payload {
            Payload::Turn(turn) => self.prompt.shrinkage(turn).is_some(),
            Payload::Memory(reading) => {
                self.assess(reading, settings).reveals_boundary(settings.forgetting.tolerance)
            }
            Payload::Gap(_) => gap::is_boundary(timeline),
            _ => false,
        }
    }

    fn forget(&mut self, forget: &Forget, step: &Step<'_>, timeline: &mut Timeline) {
        let trace = Trace::new(forget, step);
        if let Some(record) = &forget.record
            && let Some(claim) = self.claims.iter_mut().find(|claim| claim.lacks_forget_of(record))
        {
            claim.excuse(record, &trace);
            return claim.publish(step, timeline);
        }
        self.roll.announce(forget, step.position);
        let Some((claim, counted)) = self.claims.enter(&trace, self.interval.as_mut()) else {
            return;
        };
        // A compaction without counts leaves its gap to the reading that follows it.
        if let Some((generation, fall)) = &mut self.inferred
            && *generation == claim.generation + 1
            && !claim.has_counts()
        {
            claim.spend(fall.explain(counted));
            fall.publish(*generation, step, timeline);
        }
        claim.publish(step, timeline);
    }

    fn compact(&mut self, compaction: &Compaction, step: &Step<'_>, timeline: &mut Timeline) {
        self.prompt.reset();
        let adopted = self.claims.announce(compaction, step, timeline);
        if let Some(interval) = &mut self.interval {
            interval.compact(adopted);
        }
        if let Some(claim) = self.claims.latest_of_store() {
            self.roll.compact(claim.generation);
        }
    }

    /// A turn or a reading parts the forgets before it from any compaction after it.
    fn move_on(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let duplicates = self.claims.part(step, timeline);
        if let Some(interval) = &mut self.interval {
            interval.duplicates += duplicates;
        }
    }
}
