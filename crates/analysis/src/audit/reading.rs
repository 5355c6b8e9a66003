//! What one memory reading shows, by its counts, its receipt and its ids.

use seamwatch_model::event::MemoryReading;
use seamwatch_model::forgetting::Deletion;
use seamwatch_model::settings::Settings;

use super::claim::Claim;
use super::difference::Difference;
use super::interval::{Fall, Interval};
use super::{Auditor, report};
use crate::step::Step;
use crate::timeline::{Place, Timeline};

pub struct Assessment {
    /// The generation of the compaction whose receipt it quotes.
    quoted: Option<u64>,
    /// What counts show of that compaction's deletion, unless ids show it all.
    counted: Option<Deletion>,
    difference: Option<Difference>,
    /// The generation of the compaction that answers for the difference.
    owner: Option<u64>,
    /// `None` for a session's first reading.
    fall: Option<Fall>,
}

impl Assessment {
    pub fn reveals_boundary(&self, tolerance: u64) -> bool {
        self.unowned_fault(tolerance).is_some()
            || self.fall.as_ref().is_some_and(|fall| fall.is_unobserved(tolerance))
    }

    fn unowned_fault(&self, tolerance: u64) -> Option<&Difference> {
        self.difference.as_ref().filter(|it| self.owner.is_none() && it.is_fault(tolerance))
    }
}

impl Auditor {
    pub(super) fn assess(&self, reading: &MemoryReading, settings: &Settings) -> Assessment {
        let tolerance = settings.forgetting.tolerance;
        let claim = reading.receipt.as_deref().and_then(|token| self.claims.awaiting(token));
        let quoted = claim.map(|claim| claim.generation);
        let owner = self.roll.owner(quoted);
        let difference = (reading.identifies_records())
            .then(|| self.roll.compare(reading, &self.claims.overdue()))
            .flatten()
            .filter(Difference::shows_anything);

        // What ids show to have gone is reported by name, so the counts must not report it too.
        let named = difference.as_ref().map_or(0, |it| it.vanished() + it.late.len() as u64);
        let mut credit = self.claims.credit().saturating_add(named);
        let is_shown_by_id = owner == quoted && difference.as_ref().is_some_and(|it| it.is_whole);
        let mut counted = None;
        if let Some(claim) = claim.filter(|claim| claim.deletion.is_none() && !is_shown_by_id) {
            let fallen = self.interval.as_ref().map(|interval| interval.fallen(reading));
            counted = claim.count_deletion(reading, fallen, tolerance);
            let stayed = counted.as_ref().map_or(0, |deletion: &Deletion| deletion.stayed.count);
            credit = credit.saturating_sub(stayed.min(claim.credit()));
        }
        let fall = self.interval.as_ref().map(|interval| interval.fall(reading, credit, tolerance));
        Assessment { quoted, counted, difference, owner, fall }
    }

    pub(super) fn read(
        &mut self,
        reading: &MemoryReading,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) -> Option<Difference> {
        let assessment = self.assess(reading, step.settings);
        self.show_deletions(&assessment, step, timeline);
        self.move_on(step, timeline);
        self.take_fall(reading, &assessment, step, timeline);
        self.close_claims(reading, &assessment, step, timeline);
        if let Some(generation) = step.opens {
            self.infer(generation, &assessment, step, timeline);
        }
        self.roll.take_reading(reading);
        if let Some(ended) = self.interval.replace(Interval::after(reading)) {
            let place = step.opens.map_or(Place::Session, Place::Boundary);
            report::duplicates(place, ended.duplicates, step, timeline);
        }
        assessment.difference
    }

    fn show_deletions(
        &mut self,
        assessment: &Assessment,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        for claim in self.claims.iter_mut() {
            let is_quoted = assessment.quoted == Some(claim.generation);
            let is_owner = assessment.owner == Some(claim.generation);
            let counted = assessment.counted.as_ref().filter(|_| is_quoted);
            let difference = assessment.difference.as_ref().filter(|_| is_owner);
            if let Some(deletion) = difference.map(|it| it.deletion(counted)).or(counted.cloned()) {
                claim.deletion = Some(deletion);
            }
            if is_quoted {
                claim.redeem();
            }
            if is_quoted || difference.is_some() {
                claim.publish(step, timeline);
            }
        }
    }

    /// Uses up the forgets and the credit that explain the fall.
    fn take_fall(
        &mut self,
        reading: &MemoryReading,
        assessment: &Assessment,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        let earlier = self.inferred.take();
        let (Some(fall), Some(interval)) = (&assessment.fall, &mut self.interval) else {
            return self.claims.take_first_reading(reading.records);
        };
        interval.duplicates += self.claims.take_reading(fall, assessment.quoted);
        // Forgets that this fall has no use for came too late for the one before.
        if let Some((generation, mut earlier)) = earlier
            && earlier.explain(fall.surplus()) > 0
        {
            earlier.extend_trail(fall);
            earlier.publish(generation, step, timeline);
        }
    }

    /// A deletion is over once its receipt is quoted, or ids have shown what became of it.
    fn close_claims(
        &mut self,
        reading: &MemoryReading,
        assessment: &Assessment,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        let difference = assessment.difference.as_ref();
        for claim in self.claims.iter_mut() {
            claim.note_added(reading.added);
            claim.is_closed |= difference.is_some() || assessment.quoted == Some(claim.generation);
            if difference.is_some_and(|difference| claim.release(&difference.late)) {
                claim.publish(step, timeline);
            }
        }
    }

    /// Fills the boundary that the reading revealed.
    fn infer(
        &mut self,
        generation: u64,
        assessment: &Assessment,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        if let Some(difference) = assessment.unowned_fault(step.settings.forgetting.tolerance) {
            let mut deletion = difference.deletion(None);
            let unseen = assessment.fall.as_ref().map_or(0, Fall::unexplained);
            deletion.vanished.count = deletion.vanished.count.saturating_add(unseen);
            self.claims.push(Claim::inferred(generation, deletion), step, timeline);
        } else if let Some(fall) = &assessment.fall {
            fall.publish(generation, step, timeline);
            self.inferred = Some((generation, fall.clone()));
        }
    }
}
