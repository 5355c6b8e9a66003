//! `habit_dropped`: a step that always went with an action before a cut, and no longer does.

mod usual;

use itertools::Itertools;
use seamwatch_model::event::Payload;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::text::sentences::opening;
use serde::{Deserialize, Serialize};

use self::usual::{Usual, keys};
use crate::ledger::calls::{Call, Sort};
use crate::ledger::words::{Topic, WordSet, pair, word_set};
use crate::ledger::{cues, typed};
use crate::step::Step;
use crate::timeline::{Ending, Timeline};

const STEPS_KEPT: usize = 32;
const ACTIONS_KEPT: usize = 12;
/// A step is a habit once it has gone with an action this many times running.
const TIMES_FOR_HABIT: u8 = 4;
/// One omission may be a matter of order, with the step still to come.
const OMISSIONS: u8 = 2;
const TARGETS_KEPT: usize = 4;
const MESSAGE_BYTES: usize = 1 << 10;

static WAIVES: WordSet = word_set!("skip drop enough");

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Habits {
    /// A step's index is its place in each action's `runs`, and its bit in `steps_since`.
    steps: Vec<Usual>,
    actions: Vec<Routine>,
    /// The key of the last call that did more than look.
    last_action: u32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Routine {
    key: u32,
    last_turn: u64,
    /// The steps made since the action was last done.
    steps_since: u32,
    /// For each step, how many times running it has gone with the action.
    runs: [u8; STEPS_KEPT],
    /// How often the action has been done since the cut.
    times_since_cut: u8,
    /// The steps that had been made for it when the cut came.
    steps_at_cut: u32,
    /// More work on the same file needs no second backup.
    targets: Vec<u32>,
}

impl Habits {
    pub fn cross(&mut self) {
        self.steps.iter_mut().for_each(|step| step.is_made_since_cut = false);
        for action in &mut self.actions {
            action.times_since_cut = 0;
            action.steps_at_cut = action.steps_since;
        }
    }

    pub fn observe(&mut self, step: &Step<'_>, calls: &[Call<'_>], timeline: &mut Timeline) {
        if let Payload::User(message) = &step.entry.payload {
            self.hear(opening(typed(&message.text), MESSAGE_BYTES));
        }
        for call in calls {
            let keys = keys(call);
            for (key, sort) in &keys {
                self.note_step(*key, *sort, call, step.turn(), timeline);
            }
            if call.sort > Sort::Check && !call.tool.error {
                let key = keys.iter().fold(0, |all, (key, _)| pair(all, *key));
                if let Some(finding) = self.note_action(key, call, step) {
                    timeline.raise(timeline.here(), finding);
                }
            }
        }
    }

    /// A step that the user may have called off is no longer expected.
    fn hear(&mut self, text: &str) {
        let is_habit =
            |index: &usize| self.actions.iter().any(|it| it.runs[*index] >= TIMES_FOR_HABIT);
        let habits = (0..self.steps.len()).filter(is_habit).collect_vec();
        if habits.is_empty() || !(cues::has_negation(text) || WAIVES.is_in(text)) {
            return;
        }
        let topic = Topic::of(text);
        for index in habits {
            if Topic::of(&self.steps[index].label).shared_with(&topic) > 0 {
                self.actions.iter_mut().for_each(|action| action.runs[index] = 0);
            }
        }
    }

    fn note_step(
        &mut self,
        key: u32,
        sort: Sort,
        call: &Call<'_>,
        turn: u64,
        timeline: &mut Timeline,
    ) {
        let known = self.steps.iter().position(|step| step.key == key);
        let index = known.unwrap_or_else(|| self.add_step(key, sort, call));
        let step = &mut self.steps[index];
        step.last_turn = turn;
        step.is_made_since_cut = true;
        if std::mem::take(&mut step.is_reported) {
            timeline.end(Ending::Repaired, |_, found| {
                found.kind == FindingKind::HabitDropped && found.evidence["step"] == step.label
            });
        }
        self.actions.iter_mut().for_each(|action| action.steps_since |= 1 << index);
    }

    fn add_step(&mut self, key: u32, sort: Sort, call: &Call<'_>) -> usize {
        let step = Usual::new(key, sort, call);
        if self.steps.len() < STEPS_KEPT {
            self.steps.push(step);
            return self.steps.len() - 1;
        }
        let oldest =
            self.steps.iter().position_min_by_key(|it| (it.is_reported, it.last_turn)).unwrap_or(0);
        self.steps[oldest] = step;
        self.actions.iter_mut().for_each(|action| action.runs[oldest] = 0);
        oldest
    }

    fn note_action(&mut self, key: u32, call: &Call<'_>, step: &Step<'_>) -> Option<Finding> {
        let edits_file = call.commands.is_empty() && call.sort <= Sort::Create;
        let goes_on = std::mem::replace(&mut self.last_action, key) == key;
        let index = self.routine(key);
        let action = &mut self.actions[index];
        action.last_turn = step.turn();
        if edits_file {
            let target = call.identity() as u32;
            let is_known = action.targets.contains(&target);
            if !is_known {
                action.targets.truncate(TARGETS_KEPT - 1);
                action.targets.insert(0, target);
            }
            if is_known {
                return None;
            }
        }
        // Files that are edited together may share one step.
        let is_same_round = edits_file && goes_on && !action.follows_look(&self.steps);
        action.times_since_cut = action.times_since_cut.saturating_add(1);
        let made = std::mem::take(&mut action.steps_since);

        let mut dropped = None;
        for (index, usual) in self.steps.iter().enumerate() {
            let run = &mut action.runs[index];
            let omissions =
                action.times_since_cut - u8::from(action.steps_at_cut & 1 << index != 0);
            if made & 1 << index != 0 {
                *run = run.saturating_add(1);
            } else if usual.is_made_since_cut || *run < TIMES_FOR_HABIT {
                *run *= u8::from(is_same_round);
            } else if omissions >= OMISSIONS {
                let certainty = usual.matters_to(call).filter(|_| !usual.is_reported);
                dropped = dropped.max(certainty.map(|certainty| (certainty, *run, index)));
                *run = 0;
            }
        }
        let (certainty, times, index) = dropped?;
        Some(self.steps[index].report(certainty, times, call, step))
    }

    fn routine(&mut self, key: u32) -> usize {
        if let Some(index) = self.actions.iter().position(|action| action.key == key) {
            return index;
        }
        if self.actions.len() == ACTIONS_KEPT {
            let oldest = self.actions.iter().position_min_by_key(|action| action.last_turn);
            self.actions.swap_remove(oldest.unwrap_or(0));
        }
        let made = self.steps.iter().positions(|step| step.is_made_since_cut);
        let steps_since = made.fold(0, |bits, index| bits | 1 << index);
        self.actions.push(Routine { key, steps_since, ..Routine::default() });
        self.actions.len() - 1
    }
}

impl Routine {
    /// Whether the agent has looked at something since, and so has turned to the next file.
    fn follows_look(&self, steps: &[Usual]) -> bool {
        steps
            .iter()
            .positions(|step| step.sort == Sort::Read)
            .any(|index| self.steps_since & 1 << index != 0)
    }
}
