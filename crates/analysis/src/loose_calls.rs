//! Gathers tool calls that were reported apart from their turn.
//!
//! A turn has been scored by the time such a call arrives, so the call goes with the next turn,
//! whose prompt holds its result. A turn may also list a call that is then reported with its
//! outcome. That is one call, and in a session that reports calls it waits for the report.

use std::mem;

use seamwatch_model::event::{Payload, ToolCall};
use seamwatch_model::log::Entry;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Calls between two turns beyond this many are counted, but not scored.
const CALLS_HELD: usize = 128;
const TARGET_BYTES: usize = 1 << 10;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LooseCalls {
    in_use: bool,
    /// The hashed names of the last turn's calls, if they were scored with it.
    scored: Vec<u64>,
    /// The last turn's calls, if they were held back, that have not been reported yet.
    awaited: Vec<ToolCall>,
    reported: Vec<ToolCall>,
}

impl LooseCalls {
    /// Takes a `tool_call` event, and says whether it is a call that the last turn did not list.
    pub fn report(&mut self, call: &ToolCall) -> bool {
        self.in_use = true;
        let name = xxh3_64(call.name.as_bytes());
        if let Some(at) = self.scored.iter().position(|&scored| scored == name) {
            self.scored.swap_remove(at);
            return false;
        }
        let listed = self.awaited.iter().position(|awaited| awaited.name == call.name);
        let listed = listed.map(|at| self.awaited.remove(at));
        let is_new = listed.is_none();
        if self.reported.len() < CALLS_HELD {
            let ToolCall { error, output_tokens, .. } = *call;
            let described = listed.filter(|listed| !listed.target.is_empty());
            let described = described.unwrap_or_else(|| clipped(call));
            self.reported.push(ToolCall { error, output_tokens, ..described });
        }
        is_new
    }

    /// If `entry` is a turn whose calls have to change, the turn as it is to be scored.
    pub fn gather(&mut self, entry: &Entry) -> Option<Entry> {
        let Payload::Turn(turn) = &entry.payload else { return None };
        let listed = turn.tools.iter().take(CALLS_HELD);
        self.scored.clear();
        if !self.in_use {
            self.scored.extend(listed.map(|call| xxh3_64(call.name.as_bytes())));
            return None;
        }
        let mut turn = turn.clone();
        turn.tools = mem::take(&mut self.reported);
        turn.tools.extend(mem::replace(&mut self.awaited, listed.map(clipped).collect()));
        Some(Entry { payload: Payload::Turn(turn), ..entry.clone() })
    }
}

fn clipped(call: &ToolCall) -> ToolCall {
    let target = call.target[..call.target.floor_char_boundary(TARGET_BYTES)].to_owned();
    ToolCall { name: call.name.clone(), target, contents: None, ..*call }
}

#[cfg(test)]
mod tests {
    use seamwatch_model::event::{Event, SessionKey, Turn};
    use seamwatch_model::log::Head;

    use super::*;

    fn call(name: &str, target: &str, error: bool) -> ToolCall {
        ToolCall { name: name.into(), target: target.into(), error, ..ToolCall::default() }
    }

    /// The calls that are scored with a turn that lists `tools`.
    fn turn(calls: &mut LooseCalls, tools: &[ToolCall]) -> Vec<ToolCall> {
        let turn = Payload::Turn(Turn { tools: tools.to_vec(), ..Turn::default() });
        let mut head = Head::EMPTY;
        let entry = head.admit(Event::new(SessionKey::new("a", "s"), turn), Default::default());
        match calls.gather(&entry).unwrap_or(entry).payload {
            Payload::Turn(turn) => turn.tools,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn turns_are_untouched_where_no_call_is_reported_apart() {
        let mut calls = LooseCalls::default();
        for listed in [[call("read", "a", false)], [call("edit", "a", true)]] {
            assert_eq!(turn(&mut calls, &listed), listed);
        }
    }

    #[test]
    fn a_reported_call_goes_with_the_next_turn() {
        let (mut calls, read) = (LooseCalls::default(), call("read", "a", true));
        turn(&mut calls, &[]);
        assert!(calls.report(&read) && calls.report(&read));
        assert_eq!(turn(&mut calls, &[]), [read.clone(), read]);
        assert_eq!(turn(&mut calls, &[]), []);
    }

    #[test]
    fn a_call_that_is_listed_and_reported_is_scored_once_with_its_outcome() {
        let mut calls = LooseCalls::default();
        assert_eq!(turn(&mut calls, &[call("read", "a", false)]).len(), 1);
        assert!(!calls.report(&call("read", "", false)));
        assert_eq!(turn(&mut calls, &[call("search", "b", false), call("run", "c", false)]), []);
        assert!(!calls.report(&call("run", "", true)));
        assert_eq!(turn(&mut calls, &[]), [call("run", "c", true), call("search", "b", false)]);
    }

    #[test]
    fn what_is_held_is_bounded() {
        let (mut calls, long) = (LooseCalls::default(), call("run", &"é".repeat(5_000), false));
        assert!((0..1_000).all(|_| calls.report(&long)));
        let scored = turn(&mut calls, &[]);
        assert_eq!((scored.len(), scored[0].target.len()), (CALLS_HELD, TARGET_BYTES));
    }
}
