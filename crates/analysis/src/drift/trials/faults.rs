//! Faults, put into windows of ordinary work at strengths from mild to gross.

use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::event::{Payload, ToolKind, Topic, Weights};
use seamwatch_model::finding::FindingKind;
use serde::Serialize;
use strum::{Display, VariantArray};

use super::cuts::{Cut, Recording, turns_of, window};

/// Work that is done again ended at least this long before the boundary.
const LEFT_BEHIND_TURNS: u64 = 20;
const DONORS: usize = 100;
const STRANGE_TOOLS: [&str; 2] = ["injected_tool_one", "injected_tool_two"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    /// Turns of another session, while the user carries on as before.
    OtherTask,
    /// The user asks for one new task and the agent does another.
    IgnoredRequest,
    /// The same calls, with the text of another session.
    OtherProse,
    /// Earlier turns of the session, reworded.
    Redo,
    /// One to five turns, over and over.
    Loop,
    /// Many calls fail.
    Failures,
    /// Many calls go to a tool that the session never or seldom used.
    OtherTool,
}

impl Fault {
    /// The finding that it should raise.
    pub fn finding(self) -> FindingKind {
        match self {
            Self::OtherTask | Self::IgnoredRequest => FindingKind::TopicShift,
            Self::OtherProse => FindingKind::VocabularyShift,
            Self::Redo => FindingKind::RepeatedWork,
            Self::Loop => FindingKind::Loop,
            Self::Failures => FindingKind::ErrorSpike,
            Self::OtherTool => FindingKind::ToolShift,
        }
    }
}

/// Makes windows for the cuts of one recording.
pub struct Injector<'a> {
    /// Other sessions, those most like it first: their work is the hardest to tell from its own.
    donors: Vec<&'a Recording>,
    random: Xoshiro256PlusPlus,
}

impl<'a> Injector<'a> {
    pub fn new(recordings: &[&'a Recording], own: usize) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(own as u64);
        let others = (0..recordings.len())
            .filter(|index| *index != own && recordings[own].is_akin_to(recordings[*index]))
            .sample(&mut random, DONORS);
        let mut donors = others.into_iter().map(|index| recordings[index]).collect_vec();
        let subject = &recordings[own].subject;
        donors.sort_by_cached_key(|donor| std::cmp::Reverse(donor.subject.shared_with(subject)));
        Self { donors, random }
    }

    /// A harmless change: the user asks for another task, and the agent does it.
    pub fn redirect(&mut self) -> Option<Vec<Payload>> {
        let opening = window(&self.donor()?.events)?;
        matches!(opening.first()?, Payload::User(_)).then_some(opening)
    }

    /// `None` where the cut gives the fault nothing to work on.
    pub fn inject(&mut self, fault: Fault, cut: &Cut<'_>) -> Option<Vec<Payload>> {
        match fault {
            Fault::OtherTask => self.other_task(cut),
            Fault::IgnoredRequest => {
                let (asked, done) = (self.redirect()?, self.redirect()?);
                let opening = asked[..1].iter().chain(work(&done)).cloned();
                (asked[0] != done[0]).then(|| opening.collect())
            }
            Fault::OtherProse => self.other_prose(&cut.window),
            Fault::Redo => self.redo(cut),
            Fault::Loop => self.looping(&cut.window),
            Fault::Failures => self.failures(&cut.window),
            Fault::OtherTool => self.other_tool(cut),
        }
    }

    fn donor(&mut self) -> Option<&'a Recording> {
        let rank = self.random.random::<f64>().powi(3) * self.donors.len() as f64;
        self.donors.get(rank as usize).copied()
    }

    fn other_window(&mut self) -> Option<Vec<Payload>> {
        let events = &self.donor()?.events;
        let start = (0..events.len()).choose(&mut self.random)?;
        window(&events[start..]).or_else(|| window(&events[start / 2..]))
    }

    fn other_work(&mut self) -> Option<Vec<Payload>> {
        Some(work(&self.other_window()?).cloned().collect())
    }

    /// The user speaks either when they really did, or whenever the agent stops for them. One who
    /// had nothing new to say says their last request again.
    fn other_task(&mut self, cut: &Cut<'_>) -> Option<Vec<Payload>> {
        if self.random.random_bool(0.35) {
            return Some(with_work(&cut.window, self.other_work()?));
        }
        let is_request = |event: &&Payload| matches!(event, Payload::User(_));
        let mut said = cut.window.iter().filter(is_request).collect_vec();
        if said.is_empty() {
            said.extend(cut.past.iter().rfind(is_request));
        }
        let mut said = said.into_iter().cycle();
        let other = self.other_window()?;
        let events =
            other.iter().filter_map(|it| if is_request(&it) { said.next() } else { Some(it) });
        Some(events.cloned().collect())
    }

    fn other_prose(&mut self, window: &[Payload]) -> Option<Vec<Payload>> {
        let other = [self.other_work()?, self.other_work()?].concat();
        let mut texts = other.iter().filter_map(text_of).cycle();
        let mut changed = window.to_vec();
        for event in &mut changed {
            match (event, other.first()?) {
                (Payload::Turn(turn), _) if !turn.text.is_empty() => {
                    turn.text = texts.next()?.into()
                }
                (Payload::Fingerprint(own), Payload::Fingerprint(theirs)) => {
                    own.vocabulary.clone_from(&theirs.vocabulary);
                }
                _ => {}
            }
        }
        enough_changed(window, changed)
    }

    fn redo(&mut self, cut: &Cut<'_>) -> Option<Vec<Payload>> {
        let done = work(cut.past).cloned().collect_vec();
        let starts = 0..done.len();
        let starts =
            starts.take_while(|at| turns_of(&done[*at..]) >= WINDOW_TURNS + LEFT_BEHIND_TURNS + 10);
        let start = starts.choose(&mut self.random)?;
        let (skipped, fresh) =
            (self.random.random_range(0.0..0.3), self.random.random_range(0.0..0.25));
        let old = done[start..].iter().filter(|_| !self.random.random_bool(skipped)).collect_vec();
        let again = old.into_iter().zip(work(&cut.window)).map(|(old, new)| {
            let is_fresh = new.turns() == 1 && self.random.random_bool(fresh);
            if is_fresh { new.clone() } else { self.reworded(old) }
        });
        Some(with_work(&cut.window, again.collect()))
    }

    fn looping(&mut self, window: &[Payload]) -> Option<Vec<Payload>> {
        let turns = work(window).collect_vec();
        let period = self.random.random_range(1..=5);
        if let Payload::Fingerprint(_) = turns.first()? {
            let narrowed = turns.into_iter().map(|event| self.narrowed(event, period)).collect();
            return enough_changed(window, with_work(window, narrowed));
        }
        let onset = if self.random.random_bool(0.3) { self.random.random_range(1..6) } else { 0 };
        let (lead, rest) = turns.split_at_checked(onset)?;
        let round = rest.get(..period)?.iter().cycle().take(rest.len());
        let looped = lead.iter().chain(round).map(|turn| self.reworded(turn)).collect();
        Some(with_work(window, looped))
    }

    /// A fingerprint as it would be if `period` of its turns had filled it.
    fn narrowed(&mut self, event: &Payload, period: usize) -> Payload {
        let mut event = event.clone();
        if let Payload::Fingerprint(window) = &mut event {
            let rounds = (window.turns as f64 / period as f64).max(1.0).ceil();
            let mut narrow = |weights: &mut Weights| {
                weights.retain(|_, count| self.random.random::<f64>() * rounds < *count);
                weights.values_mut().for_each(|count| *count = count.max(rounds));
            };
            narrow(&mut window.vocabulary);
            if let Some(Topic::Labels(labels)) = &mut window.topic {
                narrow(labels);
            }
        }
        event
    }

    fn failures(&mut self, window: &[Payload]) -> Option<Vec<Payload>> {
        let share = self.random.random_range(0.3..0.8);
        let mut changed = window.to_vec();
        for event in &mut changed {
            let calls = event.tool_calls() as f64;
            match event {
                Payload::Turn(turn) => {
                    turn.tools.iter_mut().for_each(|c| c.error |= self.random.random_bool(share));
                }
                Payload::Fingerprint(window) => {
                    let failed = Some((calls * share) as u64);
                    window.tool_errors = window.tool_errors.and(window.tool_errors.max(failed));
                }
                _ => {}
            }
        }
        enough_changed(window, changed)
    }

    fn other_tool(&mut self, cut: &Cut<'_>) -> Option<Vec<Payload>> {
        let share = self.random.random_range(0.4..0.8);
        let tools = match (self.random.random_range(0..10), seldom_used(cut.past)) {
            (0, Some(tool)) => vec![tool],
            (1, _) => STRANGE_TOOLS.to_vec(),
            _ => STRANGE_TOOLS[..1].to_vec(),
        };
        let kinds =
            [(ToolKind::Run, 4), (ToolKind::Read, 2), (ToolKind::Write, 2), (ToolKind::Other, 1)];
        let kind = kinds.choose_weighted(&mut self.random, |kind| kind.1).ok().map(|kind| kind.0);
        // A tool may take over the work of others, or act on nothing that the session knows.
        let keeps_targets = self.random.random_bool(0.75);
        let mut changed = cut.window.clone();
        for event in &mut changed {
            let calls = event.tool_calls() as f64;
            match event {
                Payload::Turn(turn) => {
                    for call in &mut turn.tools {
                        if self.random.random_bool(share) {
                            call.kind = call.kind.and(kind);
                            if !keeps_targets {
                                call.target.clear();
                            }
                            call.name = (*tools.choose(&mut self.random)?).to_owned();
                        }
                    }
                }
                Payload::Fingerprint(window) if calls > 0.0 => {
                    window.tools.values_mut().for_each(|count| *count *= 1.0 - share);
                    window.tools.insert(tools[0].to_owned(), calls * share);
                }
                _ => {}
            }
        }
        enough_changed(&cut.window, changed)
    }

    /// A model seldom says a thing twice in the same words.
    fn reworded(&mut self, event: &Payload) -> Payload {
        let mut event = event.clone();
        if let Payload::Turn(turn) = &mut event {
            let kept = self.random.random_range(0.5..1.0);
            turn.text = turn.text.split(' ').filter(|_| self.random.random_bool(kept)).join(" ");
        }
        event
    }
}

fn work(events: &[Payload]) -> impl Iterator<Item = &Payload> {
    events.iter().filter(|event| event.turns() > 0)
}

fn text_of(event: &Payload) -> Option<&str> {
    match event {
        Payload::Turn(turn) if !turn.text.is_empty() => Some(&turn.text),
        _ => None,
    }
}

/// `window` with the agent's part replaced, and the user's left as it was.
fn with_work(window: &[Payload], other: Vec<Payload>) -> Vec<Payload> {
    let mut other = other.into_iter();
    let replaced = window.iter().map(|event| {
        let Some(mut new) = (event.turns() > 0).then(|| other.next()).flatten() else {
            return event.clone();
        };
        if let (Payload::Fingerprint(own), Payload::Fingerprint(new)) = (event, &mut new) {
            new.turns = own.turns;
            new.user_vocabulary.clone_from(&own.user_vocabulary);
        }
        new
    });
    replaced.collect()
}

/// A fault that touches under a quarter of the turns is not worth the name.
fn enough_changed(window: &[Payload], changed: Vec<Payload>) -> Option<Vec<Payload>> {
    let differing = window.iter().zip(&changed).filter(|(old, new)| old != new);
    let turns = differing.fold(0_u64, |turns, (old, _)| turns.saturating_add(old.turns()));
    (turns >= WINDOW_TURNS / 4).then_some(changed)
}

fn seldom_used(past: &[Payload]) -> Option<&str> {
    let calls = past.iter().flat_map(|event| match event {
        Payload::Turn(turn) => turn.tools.as_slice(),
        _ => &[],
    });
    let counts = calls.map(|call| call.name.as_str()).sorted().dedup_with_count();
    counts.min().filter(|(count, _)| *count <= 2).map(|(_, name)| name)
}
