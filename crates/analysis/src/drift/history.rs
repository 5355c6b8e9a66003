//! The recent past of a session, in bounded space.

use std::collections::{BTreeMap, VecDeque};

use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::event::Payload;
use serde::{Deserialize, Serialize};

use super::moment::{Moment, Request};

/// How far before a boundary the comparison reaches.
pub const HISTORY_TURNS: u64 = 160;
/// Long fingerprints are kept beyond that, since habits show only over several of them.
const FEWEST_MOMENTS: usize = 9;
/// Wording is kept for a window and for as many turns before it.
const QUOTED_TURNS: u64 = 2 * WINDOW_TURNS;
const TOOLS_KEPT: usize = 512;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct History {
    moments: VecDeque<Moment>,
    /// What the user has said since the latest turn.
    unanswered: Option<Box<Request>>,
    /// How many turns came before the first call of each tool. It outlasts the moments.
    first_calls: BTreeMap<String, u64>,
}

impl History {
    /// Takes the event at `position` in the session's order.
    pub fn record(&mut self, payload: &Payload, position: u64) {
        let moment = match payload {
            Payload::User(message) => {
                let request = Request::read(&message.text, self.unanswered.take());
                self.unanswered = Some(Box::new(request));
                return;
            }
            Payload::Turn(turn) => Moment::of_turn(turn, self.unanswered.take()),
            Payload::Fingerprint(window) if window.turns > 0 => {
                Moment::of_fingerprint(window, self.unanswered.take())
            }
            _ => return,
        };
        self.push(Moment { start: self.turns(), position, ..moment });
    }

    fn push(&mut self, moment: Moment) {
        for call in &moment.calls {
            if self.first_calls.len() < TOOLS_KEPT && !self.first_calls.contains_key(&call.tool) {
                self.first_calls.insert(call.tool.clone(), moment.start);
            }
        }
        let age = |old: &Moment| moment.start.saturating_sub(old.end());
        let quoted = self.moments.partition_point(|old| age(old) >= QUOTED_TURNS);
        let aged = self.moments.range_mut(..quoted).rev();
        let aged = aged.take(moment.turns.min(QUOTED_TURNS) as usize + 1);
        aged.filter(|old| !old.unread).for_each(Moment::forget_wording);

        let most = HISTORY_TURNS + WINDOW_TURNS;
        while self.moments.len() >= FEWEST_MOMENTS
            && (self.moments.len() as u64 >= most || age(&self.moments[0]) >= most)
        {
            self.moments.pop_front();
        }
        self.moments.push_back(moment);
    }

    /// Readies the moments for a comparison. Most turns lie too far from any boundary to be in one,
    /// and are never read.
    pub fn read_up(&mut self) {
        let latest = self.moments.back().map_or(0, |moment| moment.start);
        for moment in self.moments.iter_mut().filter(|moment| moment.unread) {
            moment.read();
            if latest.saturating_sub(moment.end()) >= QUOTED_TURNS {
                moment.forget_wording();
            }
        }
    }

    /// The agent went back to the checkpoint at `position`: what it did since is no longer done.
    pub fn undo_after(&mut self, position: u64) {
        for moment in self.moments.iter_mut().filter(|moment| moment.position > position) {
            moment.undone = true;
        }
    }

    pub fn wording_bytes(&self) -> usize {
        self.moments.iter().map(Moment::wording_bytes).sum()
    }

    pub fn turns(&self) -> u64 {
        self.moments.back().map_or(0, Moment::end)
    }

    /// The moments on each side of a boundary that came after `turn` turns.
    pub fn split(&self, turn: u64) -> (Vec<&Moment>, Vec<&Moment>) {
        debug_assert!(!self.moments.iter().any(|moment| moment.unread), "`read_up` comes first");
        self.moments.iter().partition(|moment| moment.start < turn)
    }

    pub fn had_called(&self, tool: &str, turn: u64) -> bool {
        self.first_calls.get(tool).is_some_and(|first| *first < turn)
    }
}
