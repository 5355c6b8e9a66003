//! Which records a store held at its latest reading of ids, and which it has announced since.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use seamwatch_model::event::{Forget, MemoryReading};
use seamwatch_model::forgetting::Span;
use seamwatch_model::limits::TEXT_BYTES;
use serde::{Deserialize, Serialize};

use super::difference::Difference;
use super::sketch::Sketch;

/// The room for announced ids while no reading has shown that they will be needed.
const SPARE_BYTES: usize = 64 << 10;

type Ids<'a> = BTreeSet<&'a str>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Roll {
    /// Whether any reading has identified records.
    is_in_use: bool,
    held: Option<Held>,
    /// The ids of the forgets, each ended by a NUL, which no id holds.
    announced: String,
    /// Some have been let go for lack of room. If a sketch is held, they were taken out of it.
    has_overflowed: bool,
    /// How many records have a forget with no id.
    unnamed: u64,
    added: u64,
    forgets: Option<Span>,
    /// The generations of the store's compactions.
    compactions: Option<RangeInclusive<u64>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Held {
    /// Shared, since scoring keeps copies of a state.
    Ids(Arc<BTreeSet<String>>),
    Sketch(Sketch),
}

impl Roll {
    pub fn announce(&mut self, forget: &Forget, position: u64) {
        let span = Span::at(position);
        self.forgets = Some(self.forgets.map_or(span, |earlier| earlier.cover(span)));
        let Some(record) = &forget.record else {
            self.unnamed = self.unnamed.saturating_add(forget.count.unwrap_or(1));
            return;
        };
        if self.has_overflowed && !matches!(self.held, Some(Held::Sketch(_))) {
            return;
        }
        self.announced.extend([record.as_str(), "\0"]);
        if self.announced.len() > if self.is_in_use { TEXT_BYTES } else { SPARE_BYTES } {
            if let Some(Held::Sketch(sketch)) = &mut self.held {
                sketch.remove(listed(&self.announced));
            }
            self.announced = String::new();
            self.has_overflowed = true;
        }
    }

    pub fn compact(&mut self, generation: u64) {
        let first = self.compactions.as_ref().map_or(generation, |earlier| *earlier.start());
        self.compactions = Some(first..=generation);
    }

    /// The compaction whose deletion a reading's ids show: the `quoted` one, or else the latest.
    pub fn owner(&self, quoted: Option<u64>) -> Option<u64> {
        let compactions = self.compactions.as_ref()?;
        Some(quoted.filter(|it| compactions.contains(it)).unwrap_or(*compactions.end()))
    }

    pub fn take_reading(&mut self, reading: &MemoryReading) {
        if reading.identifies_records() {
            let ids = reading.ids.as_ref().map(|ids| Arc::new(ids.iter().cloned().collect()));
            let sketch = || reading.digest.as_deref().and_then(Sketch::parse).map(Held::Sketch);
            let held = ids.map(Held::Ids).or_else(sketch);
            *self = Self { is_in_use: true, held, ..Self::default() };
        } else if self.is_in_use {
            self.added = self.added.saturating_add(reading.added);
        } else {
            *self = Self::default();
        }
    }

    /// What `reading` shows by id, if anything. `overdue` were announced earlier and stayed.
    pub fn compare(&self, reading: &MemoryReading, overdue: &Ids<'_>) -> Option<Difference> {
        let announced = listed(&self.announced);
        let ids = reading.ids.as_deref().map(borrowed);
        let mut difference = match (&self.held, &ids, &reading.lost_ids) {
            _ if self.has_overflowed => self.by_sketch(reading, &announced)?,
            (Some(Held::Ids(before)), Some(ids), _) => {
                self.by_ids(Some(&borrowed(before.iter())), ids, reading, &announced)
            }
            (_, _, Some(lost)) => by_loss(&borrowed(lost), &announced),
            (None, Some(ids), _) => self.by_ids(None, ids, reading, &announced),
            _ => self.by_sketch(reading, &announced)?,
        };
        difference.forgets = self.forgets;
        difference.settle(&announced, overdue, self.unnamed);
        Some(difference)
    }

    fn by_ids(
        &self,
        before: Option<&Ids<'_>>,
        now: &Ids<'_>,
        reading: &MemoryReading,
        announced: &Ids<'_>,
    ) -> Difference {
        let missing = before.into_iter().flat_map(|before| before.difference(now));
        let new = before.map_or(0, |before| now.difference(before).count());
        Difference {
            unannounced: owned(missing.filter(|id| !announced.contains(*id))),
            stayed: self.unless_added(owned(announced.intersection(now)), new, reading),
            is_whole: before.is_some(),
            ..Difference::default()
        }
    }

    fn by_sketch(&self, reading: &MemoryReading, announced: &Ids<'_>) -> Option<Difference> {
        let sent = reading.digest.as_deref().and_then(Sketch::parse);
        let mut expected = match self.held.as_ref()? {
            Held::Sketch(sketch) => sketch.clone(),
            Held::Ids(_) if self.has_overflowed => return None,
            Held::Ids(ids) => sent.as_ref()?.alike(ids.iter().map(String::as_str)),
        };
        let now = sent.or_else(|| Some(expected.alike(borrowed(reading.ids.as_ref()?))))?;
        expected.remove(announced.iter().copied());
        let remainder = expected.minus(&now)?;

        // Once ids have been let go, a record that stayed looks like one that was added.
        let none_added = self.added == 0 && reading.added == 0;
        let has_stayed =
            |id: &String| announced.contains(id.as_str()) || (self.has_overflowed && none_added);
        let (stayed, new): (BTreeSet<_>, _) =
            remainder.only_second.into_iter().partition(has_stayed);
        Some(Difference {
            unannounced: remainder.only_first,
            unread: remainder.unread.unwrap_or(0),
            stayed: self.unless_added(stayed, new.len(), reading),
            is_whole: remainder.unread.is_none() && (none_added || !self.has_overflowed),
            ..Difference::default()
        })
    }

    /// A record that came and went between two readings, or went and came back, looks as if it
    /// had stayed. That is ruled out unless more were added than the `new` ones that are seen.
    fn unless_added(
        &self,
        stayed: BTreeSet<String>,
        new: usize,
        reading: &MemoryReading,
    ) -> BTreeSet<String> {
        let unseen = self.added.saturating_add(reading.added).saturating_sub(new as u64);
        if unseen >= stayed.len() as u64 { BTreeSet::new() } else { stayed }
    }
}

fn by_loss(lost: &Ids<'_>, announced: &Ids<'_>) -> Difference {
    Difference {
        unannounced: owned(lost.difference(announced)),
        stayed: owned(announced.difference(lost)),
        is_whole: true,
        ..Difference::default()
    }
}

fn listed(announced: &str) -> Ids<'_> {
    announced.split_terminator('\0').collect()
}

fn borrowed<'a>(ids: impl IntoIterator<Item = &'a String>) -> Ids<'a> {
    ids.into_iter().map(String::as_str).collect()
}

fn owned<'a>(ids: impl Iterator<Item = &'a &'a str>) -> BTreeSet<String> {
    ids.map(|id| (*id).to_owned()).collect()
}
