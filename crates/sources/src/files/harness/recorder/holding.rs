//! Holds finished events back while a later record may still belong with them.

use std::collections::VecDeque;
use std::mem;

use seamwatch_model::event::{Event, Payload, Trigger};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Recorder;
use crate::files::identity::IdHash;

/// How many closed responses can still be given a line or a result.
pub const LATE_RESPONSES: usize = 8;
const EVENTS_HELD: usize = 64;

/// The latest responses that were closed, oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Closed(VecDeque<ClosedResponse>);

#[derive(Debug, Serialize, Deserialize)]
struct ClosedResponse {
    id: Option<String>,
    awaited: Vec<Option<IdHash>>,
}

impl Closed {
    pub(super) fn note(&mut self, response: &Event, awaited: Vec<Option<IdHash>>) {
        if self.0.len() == LATE_RESPONSES {
            self.0.pop_front();
        }
        self.0.push_back(ClosedResponse { id: response.id.clone(), awaited });
    }

    fn find(&self, id: &str) -> Option<usize> {
        self.0.iter().rposition(|closed| closed.id.as_deref() == Some(id))
    }
}

impl Recorder {
    /// Drains all but what follows the start of the latest `responses`. A compaction waits for
    /// what comes next too, so that its briefing is sent with it and no repaired loss alerts.
    pub fn drain_holding(&mut self, responses: usize, events: &mut Vec<Event>) {
        let is_turn = |(_, event): &(usize, &Event)| matches!(event.payload, Payload::Turn(_));
        let turns = self.ready.iter().enumerate().rev().filter(is_turn);
        let first_held = turns.take(responses).last().map(|(at, _)| at);
        let end = first_held.or(self.trailing_compaction()).unwrap_or(self.ready.len());
        let held = self.ready.split_off(end.max(self.ready.len().saturating_sub(EVENTS_HELD)));
        self.drain_into(events);
        self.ready = held;
    }

    fn trailing_compaction(&self) -> Option<usize> {
        let is_beside =
            |event: &Event| matches!(event.payload, Payload::Context(_) | Payload::Instructions(_));
        let at = self.ready.iter().rposition(|event| !is_beside(event))?;
        let Payload::Compaction(compaction) = &self.ready[at].payload else { return None };
        let may_be_briefed = compaction.known_trigger() != Some(Trigger::Microcompaction);
        (may_be_briefed && self.open.is_none()).then_some(at)
    }

    /// Whether the response `id` is one of the latest that were closed.
    pub fn has_closed(&self, id: &str) -> bool {
        self.closed.find(id).is_some()
    }

    /// Opens the response `id` again while `more` runs. False if it has been drained.
    pub fn reopen(&mut self, id: &str, more: impl FnOnce(&mut Self)) -> bool {
        let held = self.ready.iter().rposition(|event| event.id.as_deref() == Some(id));
        let Some((at, closed)) = held.zip(self.closed.find(id)) else { return false };
        let open = self.open.replace(self.ready.remove(at));
        mem::swap(&mut self.awaited, &mut self.closed.0[closed].awaited);
        more(self);
        mem::swap(&mut self.awaited, &mut self.closed.0[closed].awaited);
        self.ready.splice(at..at, mem::replace(&mut self.open, open));
        true
    }

    /// As [`Self::result`], for a call that may be of a response that is held.
    pub fn late_result(&mut self, id: Option<&str>, failed: bool, output: &Value) {
        let call = id.map(IdHash::of);
        let caller = self.closed.0.iter().rfind(|closed| closed.awaited.contains(&call));
        match caller.and_then(|closed| closed.id.clone()) {
            Some(response) if !self.awaited.contains(&call) => {
                self.reopen(&response, |recorder| recorder.result(id, failed, output));
            }
            _ => self.result(id, failed, output),
        }
    }

    /// Makes what the open response holds the start of the response `id`.
    pub fn carry_over(&mut self, id: &str, model: Option<&str>) {
        if let Some(turn) = self.response() {
            turn.model = model.map(str::to_owned);
            let turn = Payload::Turn(mem::take(turn));
            self.open = Some(self.event(id, turn));
        }
    }
}
