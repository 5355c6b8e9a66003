//! Cuts recorded sessions into cases: a history, a boundary and the window after it.

use std::collections::BTreeMap;

use itertools::Itertools;
use seamwatch_model::calibration::{Calibration, Input, Model, Profile};
use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::event::Payload;
use seamwatch_model::log::Entry;

use crate::drift::bag::Bag;
use crate::drift::comparison::shares;
use crate::drift::history::{HISTORY_TURNS, History};
use crate::drift::null::NO_EVIDENCE;
use crate::drift::odds::{self, Look};
use crate::drift::sides::Split;
use crate::loose_calls::LooseCalls;

/// The fewest turns between placebo boundaries. Closer ones would say the same thing twice.
const SHORTEST_STRIDE: u64 = 10;
/// A long history is cut more thinly, to about this many placebos.
const MOST_PLACEBOS: u64 = 4000;
const SUBJECT_TERMS: usize = 300;

/// One session's turns, fingerprints, user messages and compactions, in order.
#[derive(Debug, Clone)]
pub struct Recording {
    pub(super) events: Vec<Payload>,
    /// The team that it comes from, where there are several.
    pub(super) group: usize,
    /// What the session is mostly about.
    pub(super) subject: Bag,
    /// Each tool's share of its calls.
    pub(super) tools: BTreeMap<String, f64>,
}

impl Recording {
    pub fn new(entries: &[Entry]) -> Self {
        let mut loose_calls = LooseCalls::default();
        let events = entries.iter().map(|entry| {
            if let Payload::ToolCall(call) = &entry.payload {
                loose_calls.report(call);
            }
            loose_calls.gather(entry).map_or_else(|| entry.payload.clone(), |turn| turn.payload)
        });
        let tells = |event: &Payload| {
            event.turns() > 0 || matches!(event, Payload::User(_) | Payload::Compaction(_))
        };
        let events = events.filter(tells).collect_vec();
        let history = replay(&events);
        let samples = history.split(0).1;
        let bags = samples.iter().flat_map(|sample| [&sample.prose, &sample.targets]);
        let tools = shares(&samples).into_iter().map(|(tool, share)| (tool.to_owned(), share));
        let subject = Bag::sum(bags).capped(SUBJECT_TERMS);
        Self { subject, tools: tools.collect(), events, group: 0 }
    }

    pub fn in_group(self, group: usize) -> Self {
        Self { group, ..self }
    }

    /// Whether `other` could be a session of the same agent, to judge by the tools that it calls.
    pub(super) fn is_akin_to(&self, other: &Self) -> bool {
        let strange = other.tools.iter().filter(|(tool, _)| !self.tools.contains_key(*tool));
        strange.map(|(_, share)| share).sum::<f64>() < 0.5
    }

    pub fn turns(&self) -> u64 {
        turns_of(&self.events)
    }

    /// Each compaction, and a placebo boundary every `stride` turns, that a whole window follows.
    pub(super) fn cuts(&self, stride: u64) -> impl Iterator<Item = Cut<'_>> {
        let mut since = 0_u64;
        // An agent that compacts every few turns has no window that is free of compactions.
        let is_compaction = |event: &Payload| matches!(event, Payload::Compaction(_));
        let compactions = self.events.iter().filter(|event| is_compaction(event)).count() as u64;
        let compacts_often = self.turns() < compactions * 2 * WINDOW_TURNS;
        self.events.iter().enumerate().filter_map(move |(index, event)| {
            let is_real = is_compaction(event);
            since = since.saturating_add(event.turns());
            if !is_real && (since < stride || event.turns() == 0) {
                return None;
            }
            if !(is_real && compacts_often) {
                since = 0;
            }
            let (past, rest) = self.events.split_at(index + 1);
            let window = window(rest)?;
            let is_clear = compacts_often || !rest[..window.len()].iter().any(is_compaction);
            is_clear.then(|| Cut { is_real, past: latest(past, HISTORY_TURNS), window })
        })
    }
}

pub fn stride_for(recordings: &[&Recording]) -> u64 {
    let turns = recordings.iter().fold(0_u64, |sum, one| sum.saturating_add(one.turns()));
    SHORTEST_STRIDE.max(turns / MOST_PLACEBOS)
}

pub fn placebos<'a>(recordings: &[&'a Recording]) -> impl Iterator<Item = Cut<'a>> {
    let stride = stride_for(recordings);
    recordings.iter().flat_map(move |recording| recording.cuts(stride)).filter(|cut| !cut.is_real)
}

pub struct Cut<'a> {
    /// Something really was compacted here.
    pub is_real: bool,
    pub past: &'a [Payload],
    pub window: Vec<Payload>,
}

/// The first window's worth of `events`. Compactions in it are passed over, since an agent that
/// compacts every few turns has no window without one.
pub fn window(events: &[Payload]) -> Option<Vec<Payload>> {
    let mut turns = 0_u64;
    let last = events.iter().position(|event| {
        turns = turns.saturating_add(event.turns());
        turns >= WINDOW_TURNS
    })?;
    let kept = events[..=last].iter().filter(|event| !matches!(event, Payload::Compaction(_)));
    Some(kept.cloned().collect())
}

/// The end of `events` that holds about `turns` turns.
fn latest(events: &[Payload], turns: u64) -> &[Payload] {
    let mut seen = 0_u64;
    let start = events.iter().rposition(|event| {
        seen = seen.saturating_add(event.turns());
        seen >= turns
    });
    &events[start.unwrap_or(0)..]
}

pub fn turns_of(events: &[Payload]) -> u64 {
    events.iter().fold(0, |turns, event| turns.saturating_add(event.turns()))
}

pub fn replay(events: &[Payload]) -> History {
    let mut history = History::default();
    events.iter().for_each(|event| history.record(event, 0));
    history.read_up();
    history
}

/// Plays `window` after `past`, and shows `see` each look that the detector would take.
pub fn each_look(
    past: &History,
    window: &[Payload],
    profile: Option<&Profile>,
    mut see: impl FnMut(Look, &Split<'_>),
) {
    let (mut history, turn) = (past.clone(), past.turns());
    for event in window {
        let seen = history.turns() - turn;
        history.record(event, 0);
        history.read_up();
        if let Some(look) = Look::due(seen, history.turns() - turn)
            && let Some(split) = Split::at(&history, turn, profile).filter(Split::has_data)
        {
            see(look, &split);
        }
    }
}

/// The highest score that a case reaches, and the model that gave it.
pub fn score<'a>(
    past: &History,
    window: &[Payload],
    calibration: Option<&'a Calibration>,
) -> Option<(Input, &'a Model, f64)> {
    let mut highest = None;
    let profile = calibration.and_then(|own| own.profile.as_ref());
    each_look(past, window, profile, |look, split| {
        if let Some((_, model)) = odds::model_for(calibration, split.input()) {
            let score = odds::strongest(&odds::of_signals(split, &split.sides(), model, look));
            let so_far = highest.map_or(NO_EVIDENCE, |(_, _, score)| score);
            highest = Some((split.input(), model, score.max(so_far)));
        }
    });
    highest
}
