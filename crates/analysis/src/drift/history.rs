//! The recent past of a session, in bounded space.

use std::collections::{BTreeMap, VecDeque};

use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::event::Payload;
use serde::{Deserialize, Serialize};

use super::pending::UserTerms;
use super::sample::{Request, Sample};
use super::terms::Term;

/// How far before a boundary the comparison reaches.
pub const HISTORY_TURNS: u64 = 160;
/// Long fingerprints are kept beyond that, since habits show only over several of them.
const FEWEST_SAMPLES: usize = 9;
/// Quotes are kept for a window and for as many turns before it.
const QUOTED_TURNS: u64 = 2 * WINDOW_TURNS;
const TOOLS_KEPT: usize = 512;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct History {
    samples: VecDeque<Sample>,
    /// What the user has said since the latest turn.
    unanswered: Option<Box<Request>>,
    /// How many turns came before the first call of each tool. It outlasts the samples.
    first_calls: BTreeMap<String, u64>,
    /// Of the requests that are older than the samples.
    older_requests: UserTerms,
}

impl History {
    /// Takes the event at `position` in the session's order.
    pub fn record(&mut self, payload: &Payload, position: u64) {
        let sample = match payload {
            Payload::User(message) => {
                let request = Request::read(&message.text, self.unanswered.take());
                self.unanswered = Some(Box::new(request));
                return;
            }
            Payload::Turn(turn) => Sample::of_turn(turn, self.unanswered.take()),
            Payload::Fingerprint(window) if window.turns > 0 => {
                Sample::of_fingerprint(window, self.unanswered.take())
            }
            _ => return,
        };
        self.push(Sample { start: self.turns(), position, ..sample });
    }

    fn push(&mut self, sample: Sample) {
        for call in &sample.calls {
            if self.first_calls.len() < TOOLS_KEPT && !self.first_calls.contains_key(&call.tool) {
                self.first_calls.insert(call.tool.clone(), sample.start);
            }
        }
        let age = |old: &Sample| sample.start.saturating_sub(old.end());
        let quoted = self.samples.partition_point(|old| age(old) >= QUOTED_TURNS);
        let aged = self.samples.range_mut(..quoted).rev();
        let aged = aged.take(sample.turns.min(QUOTED_TURNS) as usize + 1);
        aged.filter(|old| !old.unread).for_each(Sample::forget_quotes);

        let most = HISTORY_TURNS + WINDOW_TURNS;
        while self.samples.len() >= FEWEST_SAMPLES
            && (self.samples.len() as u64 >= most || age(&self.samples[0]) >= most)
        {
            if let Some(request) = self.samples.pop_front().and_then(|old| old.request) {
                self.older_requests.add(&request.terms);
            }
        }
        self.samples.push_back(sample);
    }

    /// Readies the samples for a comparison. Most turns lie too far from any boundary to be in one,
    /// and are never read.
    pub fn read_up(&mut self) {
        let latest = self.samples.back().map_or(0, |sample| sample.start);
        for sample in self.samples.iter_mut().filter(|sample| sample.unread) {
            sample.read();
            if latest.saturating_sub(sample.end()) >= QUOTED_TURNS {
                sample.forget_quotes();
            }
        }
    }

    /// The agent went back to the checkpoint at `position`: what it did since is no longer done.
    pub fn undo_after(&mut self, position: u64) {
        for sample in self.samples.iter_mut().filter(|sample| sample.position > position) {
            sample.undone = true;
        }
    }

    pub fn turns(&self) -> u64 {
        self.samples.back().map_or(0, Sample::end)
    }

    /// The samples on each side of a boundary that came after `turn` turns.
    pub fn split(&self, turn: u64) -> (Vec<&Sample>, Vec<&Sample>) {
        debug_assert!(!self.samples.iter().any(|sample| sample.unread), "`read_up` comes first");
        self.samples.iter().partition(|sample| sample.start < turn)
    }

    /// Whether the user has used `term` at any time in the session.
    pub fn user_said(&self, term: Term) -> bool {
        self.older_requests.contains(term)
            || self.samples.iter().any(|sample| sample.asks(term))
            || self.unanswered.as_ref().is_some_and(|request| request.terms.contains(term))
    }

    pub fn had_called(&self, tool: &str, turn: u64) -> bool {
        self.first_calls.get(tool).is_some_and(|first| *first < turn)
    }
}
