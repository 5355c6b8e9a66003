//! Which compaction owns which forgets.

use std::collections::{BTreeSet, VecDeque};
use std::mem;

use seamwatch_model::event::Compaction;
use seamwatch_model::session::RECENT_BOUNDARIES;
use serde::{Deserialize, Serialize};

use super::claim::Claim;
use super::interval::{Fall, Interval};
use super::tally::{RECORDS_HELD, Sum, Tally, Trace};
use crate::step::Step;
use crate::timeline::Timeline;

/// How many compactions can be named before they arrive.
const ORPHANS_HELD: usize = 100;
/// The record ids kept for earlier compactions that are fully traced, where a duplicate is only
/// a curiosity.
const SETTLED_RECORDS_HELD: usize = 10_000;
/// How many forgets pass between checks of the memory that record ids take.
const TRIM_EVERY: u64 = 4_096;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Claims {
    /// The latest compactions, oldest first.
    latest: VecDeque<Claim>,
    /// The forgets that name a compaction which has not come, by the digest of its id.
    orphans: VecDeque<(u64, Waiting)>,
    /// The unnamed forgets that a compaction would be next to if it came now.
    loose: Waiting,
    /// Set while `loose` holds forgets next to the latest compaction that it has no need of. They
    /// count as its own unless the next one needs them; this is its sum without them.
    before_loose: Option<Sum>,
    entered: u64,
}

/// Forgets that no compaction owns yet.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Waiting {
    tally: Tally,
    /// How many count towards the fall at the next reading.
    pending: u64,
    /// How many have explained a fall already.
    spent: u64,
    /// How many repeat a record within the present interval.
    duplicates: u64,
}

impl Waiting {
    fn add(&mut self, trace: &Trace, interval: Option<&mut Interval>) {
        let is_new = self.tally.add(trace).is_some();
        let Some(interval) = interval else { return };
        match is_new.then(|| interval.add_unowned(trace)).flatten() {
            Some(added) => self.pending = self.pending.saturating_add(added),
            None => self.duplicates += 1,
        }
    }
}

impl Claims {
    /// Returns the compaction that owns `trace`, if any, and how many records it gained.
    pub fn enter(
        &mut self,
        trace: &Trace,
        interval: Option<&mut Interval>,
    ) -> Option<(&mut Claim, u64)> {
        self.entered += 1;
        if self.entered.is_multiple_of(TRIM_EVERY) {
            self.trim();
        }
        let owner = match trace.compaction {
            Some(id) => self.latest.iter().rposition(|claim| claim.id == Some(id)),
            None => self.neighbour(),
        };
        let Some(owner) = owner else {
            self.waiting_for(trace.compaction).add(trace, interval);
            return None;
        };
        let is_latest = owner + 1 == self.latest.len();
        let claim = &mut self.latest[owner];
        if trace.compaction.is_none() && claim.unexplained() == 0 {
            self.before_loose.get_or_insert(claim.tally.sum);
            self.loose.tally.add(trace);
        } else if is_latest && self.before_loose.take().is_some() {
            // The compaction's own trace is still going on, so the forgets before were part of it.
            self.loose = Waiting::default();
        }
        if let Some(interval) = interval {
            interval.add_owned(trace);
        }
        let gained = claim.tally.add(trace).unwrap_or(0);
        Some((claim, gained))
    }

    /// Of the compactions with no turn or reading since, the latest with a gap, else the latest.
    fn neighbour(&self) -> Option<usize> {
        let near = || self.latest.iter().enumerate().rev().take_while(|(_, claim)| !claim.is_due);
        let needy = near().find(|(_, claim)| claim.unexplained() > 0);
        needy.or_else(|| near().next()).map(|(index, _)| index)
    }

    fn waiting_for(&mut self, compaction: Option<u64>) -> &mut Waiting {
        let Some(id) = compaction else { return &mut self.loose };
        let index = self.orphans.iter().rposition(|(named, _)| *named == id).unwrap_or_else(|| {
            if self.orphans.len() == ORPHANS_HELD {
                self.orphans.pop_front();
            }
            self.orphans.push_back((id, Waiting::default()));
            self.orphans.len() - 1
        });
        &mut self.orphans[index].1
    }

    /// Gives a compaction its forgets. Returns how many of them were counting towards the next
    /// reading, where its credit now takes their place.
    pub fn announce(
        &mut self,
        compaction: &Compaction,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) -> u64 {
        let mut claim = Claim::new(timeline.generation(), compaction, step.entry);
        let named = self.orphans.iter().position(|(id, _)| Some(*id) == claim.id);
        let (_, named) = named.and_then(|index| self.orphans.remove(index)).unwrap_or_default();
        claim.tally.absorb(named.tally);

        let mut loose = mem::take(&mut self.loose);
        if let (Some(sum), Some(previous)) = (self.before_loose.take(), self.latest.back_mut()) {
            if claim.unexplained() > 0 {
                previous.tally.sum = sum;
                previous.publish(step, timeline);
            } else {
                loose = Waiting::default();
            }
        }
        if claim.unexplained() == 0 {
            self.before_loose = Some(claim.tally.sum);
            self.loose.tally = loose.tally.clone();
        }
        claim.tally.absorb(loose.tally);
        claim.spend(named.spent);
        self.push(claim, step, timeline);
        named.pending.saturating_add(loose.pending)
    }

    pub fn push(&mut self, mut claim: Claim, step: &Step<'_>, timeline: &mut Timeline) {
        claim.publish(step, timeline);
        if self.latest.len() == RECENT_BOUNDARIES {
            self.latest.pop_front();
        }
        self.latest.push_back(claim);
        self.trim();
    }

    /// Ends the stretch in which unnamed forgets are next to a compaction. Returns the duplicates
    /// among those that no compaction took.
    pub fn part(&mut self, step: &Step<'_>, timeline: &mut Timeline) -> u64 {
        for claim in self.latest.iter_mut().rev().take_while(|claim| !claim.is_due) {
            claim.is_due = true;
            claim.publish(step, timeline);
        }
        self.before_loose = None;
        mem::take(&mut self.loose).duplicates
    }

    /// The compaction whose receipt is `token`.
    pub fn awaiting(&self, token: &str) -> Option<&Claim> {
        self.latest.iter().rfind(|claim| claim.awaits(token))
    }

    pub fn get_mut(&mut self, generation: u64) -> Option<&mut Claim> {
        self.latest.iter_mut().rfind(|claim| claim.generation == generation)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        self.latest.iter_mut()
    }

    /// The latest compaction, if it concerns the store and not only the context.
    pub fn latest_of_store(&self) -> Option<&Claim> {
        self.latest.back().filter(|claim| claim.has_counts() || claim.tally.sum.traced > 0)
    }

    /// The records that are known by name to have been announced and to have stayed.
    pub fn overdue(&self) -> BTreeSet<&str> {
        let deletions = self.latest.iter().filter_map(|claim| claim.deletion.as_ref());
        deletions.flat_map(|deletion| &deletion.stayed.ids).map(String::as_str).collect()
    }

    /// How large a fall the compactions can still explain.
    pub fn credit(&self) -> u64 {
        self.latest.iter().map(Claim::credit).fold(0, u64::saturating_add)
    }

    pub fn take_first_reading(&mut self, records: u64) {
        self.latest.iter_mut().for_each(|claim| claim.take_first_reading(records));
    }

    /// Uses up what explained `fall`, first that of the compaction whose receipt the reading
    /// `quoted`. Returns the duplicates among the orphans.
    pub fn take_reading(&mut self, fall: &Fall, quoted: Option<u64>) -> u64 {
        let quoted = quoted.and_then(|generation| self.get_mut(generation));
        let rest = quoted.map_or(fall.credited, |claim| claim.spend(fall.credited));
        self.latest.iter_mut().fold(rest, |rest, claim| claim.spend(rest));
        let mut explained = fall.explained();
        let mut duplicates = 0;
        for (_, waiting) in &mut self.orphans {
            let spent = mem::take(&mut waiting.pending).min(explained);
            explained -= spent;
            waiting.spent = waiting.spent.saturating_add(spent);
            duplicates += mem::take(&mut waiting.duplicates);
        }
        duplicates
    }

    /// Bounds the record ids held, letting go of the oldest first.
    fn trim(&mut self) {
        let (mut room, mut settled_room) = (RECORDS_HELD, SETTLED_RECORDS_HELD);
        for (age, claim) in self.latest.iter_mut().rev().enumerate() {
            let is_settled = age > 0 && claim.unexplained() == 0;
            claim.tally.fit(if is_settled { &mut settled_room } else { &mut room });
        }
        let mut room = RECORDS_HELD;
        self.orphans.iter_mut().rev().for_each(|(_, waiting)| waiting.tally.fit(&mut room));
    }
}
