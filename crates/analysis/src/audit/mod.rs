//! Reconciles record counts with the forgets that were committed, and infers the boundaries that
//! nobody announced.

mod claim;
mod claims;
mod interval;
mod report;
mod shrink;
mod tally;
#[cfg(test)]
mod tests;

use seamwatch_model::event::{Compaction, Forget, MemoryReading, Payload};
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Settings;
use serde::{Deserialize, Serialize};

use self::claims::Claims;
use self::interval::{Fall, Interval};
use self::shrink::PromptWatch;
use self::tally::Trace;
use super::step::Step;
use super::timeline::{Place, Timeline};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Auditor {
    claims: Claims,
    /// What has happened since the latest memory reading.
    interval: Option<Interval>,
    /// The boundary that the latest reading revealed, which late forgets can still explain.
    inferred: Option<(u64, Fall)>,
    prompt: PromptWatch,
}

impl Auditor {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        match &step.entry.payload {
            Payload::Forget(forget) => self.forget(forget, step, timeline),
            Payload::Compaction(compaction) => self.compact(compaction, step, timeline),
            Payload::Memory(reading) => self.read(reading, step, timeline),
            Payload::Turn(turn) => {
                self.move_on(step, timeline);
                self.prompt.observe(turn, step, timeline);
            }
            Payload::Fingerprint(_) => self.move_on(step, timeline),
            Payload::Checkpoint(checkpoint) if checkpoint.restored => self.prompt.reset(),
            _ => {}
        }
    }

    /// Whether `entry` shows that a boundary was crossed which nobody announced.
    pub fn reveals_boundary(&self, entry: &Entry, settings: &Settings) -> bool {
        match (&entry.payload, &self.interval) {
            (Payload::Turn(turn), _) => self.prompt.shrinkage(turn).is_some(),
            (Payload::Memory(reading), Some(interval)) => {
                let tolerance = settings.forgetting.tolerance;
                interval.fall(reading, self.claims.credit(), tolerance).is_unobserved(tolerance)
            }
            _ => false,
        }
    }

    fn forget(&mut self, forget: &Forget, step: &Step<'_>, timeline: &mut Timeline) {
        let trace = Trace::new(forget, step);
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
    }

    fn read(&mut self, reading: &MemoryReading, step: &Step<'_>, timeline: &mut Timeline) {
        if let Some(claim) = reading.receipt.as_deref().and_then(|it| self.claims.redeem(it)) {
            claim.publish(step, timeline);
        }
        self.move_on(step, timeline);
        let earlier = self.inferred.take();
        let Some(interval) = self.interval.replace(Interval::after(reading)) else {
            return self.claims.take_first_reading(reading.records);
        };
        let fall = interval.fall(reading, self.claims.credit(), step.settings.forgetting.tolerance);
        let duplicates = interval.duplicates + self.claims.take_reading(&fall);
        // Forgets that this fall has no use for came too late for the one before.
        if let Some((generation, mut earlier)) = earlier
            && earlier.explain(fall.surplus()) > 0
        {
            earlier.extend_trail(&fall);
            earlier.publish(generation, step, timeline);
        }
        if let Some(generation) = step.opens {
            fall.publish(generation, step, timeline);
            self.inferred = Some((generation, fall));
        }
        let place = step.opens.map_or(Place::Session, Place::Boundary);
        report::duplicates(place, duplicates, step, timeline);
    }

    /// A turn or a reading parts the forgets before it from any compaction after it.
    fn move_on(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let duplicates = self.claims.part(step, timeline);
        if let Some(interval) = &mut self.interval {
            interval.duplicates += duplicates;
        }
    }
}
