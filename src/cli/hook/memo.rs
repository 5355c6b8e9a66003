//! What the hook remembers of a session between calls: whether it is owed a briefing.

use seamwatch_model::event::{AddedContext, Event, Payload, SessionKey, Trigger};
use seamwatch_model::survival::BriefedPins;
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::briefing::{is_briefing, is_partial};

/// How many briefings may follow a compaction's own, when one cannot hold everything.
const LATE_BRIEFINGS: u8 = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Memo {
    latest: Option<Landmark>,
    /// What was put back after a compaction that the transcript does not show yet.
    ahead: Option<String>,
    debt: Debt,
    late_briefings: u8,
}

#[derive(Serialize, Deserialize)]
struct Landmark {
    key: SessionKey,
    id: Option<String>,
    timestamp: Option<Timestamp>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Debt {
    #[default]
    Settled,
    /// Nothing has followed the latest compaction.
    Fresh,
    /// The agent has gone on without a briefing, or with a part of one.
    Overdue,
    /// The user has gone back to before the briefing, which the server may still count on.
    Undone,
}

impl Memo {
    pub fn session(&self) -> Option<&SessionKey> {
        self.latest.as_ref().map(|latest| &latest.key)
    }

    pub fn is_owed_a_briefing(&self) -> bool {
        self.debt != Debt::Settled && self.late_briefings < LATE_BRIEFINGS
    }

    pub fn pins_owed(&self) -> BriefedPins {
        if self.debt == Debt::Undone { BriefedPins::All } else { BriefedPins::Doubtful }
    }

    pub fn is_at_unbriefed_boundary(&self) -> bool {
        self.debt == Debt::Fresh
    }

    pub fn briefed_ahead(&mut self, briefing: Option<String>) {
        self.ahead = briefing;
    }

    /// Returns the event which tells the server, ahead of the transcript, what is back in context.
    pub fn briefed(&mut self, briefing: Option<String>) -> Option<Event> {
        self.late_briefings = self.late_briefings.saturating_add(1);
        self.debt = Debt::Settled;
        let context = Payload::Context(AddedContext { text: briefing? });
        self.note(&context);
        self.event_here(&format!("briefing {}", self.late_briefings), context)
    }

    /// Follows the events of the agent whose transcript this is. Some releases leave added context
    /// out of it, and then the briefing is put in after its compaction.
    pub fn amend(&mut self, events: &mut Vec<Event>, is_sub_agent: bool) {
        let is_own = |event: &Event| is_sub_agent || event.parent_session.is_none();
        let last_briefing = events.iter().rposition(|event| {
            is_own(event) && matches!(&event.payload, Payload::Context(it) if is_briefing(&it.text))
        });
        for (at, event) in std::mem::take(events).into_iter().enumerate() {
            let mut unrecorded = None;
            if is_own(&event) {
                let Event { key, id, timestamp, .. } = &event;
                self.latest =
                    Some(Landmark { key: key.clone(), id: id.clone(), timestamp: *timestamp });
                self.note(&event.payload);
                unrecorded = self.ahead.take_if(|_| is_cut(&event.payload));
            }
            events.push(event);
            if unrecorded.is_some() && last_briefing < Some(at) {
                events.extend(self.briefed(unrecorded));
            }
        }
    }

    fn note(&mut self, payload: &Payload) {
        match payload {
            _ if is_cut(payload) => {
                self.debt = Debt::Fresh;
                self.late_briefings = 0;
            }
            Payload::Context(added) if is_briefing(&added.text) => {
                self.debt = if is_partial(&added.text) { Debt::Overdue } else { Debt::Settled };
            }
            Payload::Turn(_) if self.debt == Debt::Fresh => self.debt = Debt::Overdue,
            // Codex records the briefing for `/compact` with the next prompt, and a revert starts a
            // file that has neither.
            Payload::Checkpoint(it) if it.restored && self.debt == Debt::Fresh => {
                self.debt = Debt::Undone;
            }
            _ => {}
        }
    }

    /// An event at the time of the transcript's latest, with an id that a retry gives again.
    pub fn event_here(&self, name: &str, payload: Payload) -> Option<Event> {
        let Landmark { key, id, timestamp } = self.latest.as_ref()?;
        let hash = xxh3_64(format!("{name} {}", id.as_deref()?).as_bytes());
        let id = Some(format!("hook-{hash:016x}"));
        Some(Event { id, timestamp: *timestamp, ..Event::new(key.clone(), payload) })
    }
}

fn is_cut(payload: &Payload) -> bool {
    matches!(payload, Payload::Compaction(it) if it.known_trigger() != Some(Trigger::Microcompaction))
}
