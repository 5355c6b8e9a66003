//! Sends events in requests of a size that any server and any proxy takes.

use std::collections::HashSet;
use std::ops::AddAssign;
use std::thread;
use std::time::Duration;

use seamwatch_model::event::{Event, Pin, SessionKey};
use seamwatch_model::limits::PATTERNS;
use seamwatch_model::survival::StandingPin;
use serde::Deserialize;

use super::{Client, ClientError};

/// Just under the size that nginx allows by default. A larger event goes by itself.
const REQUEST_BYTES: usize = 1_000_000;
/// Every one of them may be a pin with a pattern.
const REQUEST_EVENTS: usize = PATTERNS;

const RETRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// What became of the events that were acknowledged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub struct Tally {
    pub accepted: u64,
    pub duplicates: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.accepted = self.accepted.saturating_add(more.accepted);
        self.duplicates = self.duplicates.saturating_add(more.duplicates);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    /// Alerts notify. A failure is returned at once, for the caller's next round to make good.
    Live,
    /// Alerts notify nobody, each request waits for its scores, and failures are retried.
    History,
}

pub struct Sender<'a> {
    client: &'a Client,
    delivery: Delivery,
    lines: Vec<u8>,
    events: usize,
    /// A server that has never answered is more likely at another address than restarting.
    has_answered: bool,
    tally: Tally,
    /// Each fork that has been given a parent's pins, with that parent.
    forks: HashSet<(SessionKey, String)>,
}

impl<'a> Sender<'a> {
    pub fn new(client: &'a Client, delivery: Delivery) -> Self {
        Self {
            client,
            delivery,
            lines: Vec::new(),
            events: 0,
            has_answered: false,
            tally: Tally::default(),
            forks: HashSet::new(),
        }
    }

    /// Queues an event. Only one with an id is safe to retry.
    pub fn push(&mut self, event: &Event) -> Result<(), ClientError> {
        if let Some(parent) = &event.inherited_from
            && self.forks.insert((event.key.clone(), parent.clone()))
        {
            for pin in self.pins_of(&event.key.agent, parent)? {
                self.push(&event.inherited_pin(pin))?;
            }
        }
        let line = serde_json::to_vec(event).expect("an event has only string keys");
        if self.events == REQUEST_EVENTS || self.lines.len() + line.len() >= REQUEST_BYTES {
            self.flush()?;
        }
        self.lines.extend(line);
        self.lines.push(b'\n');
        self.events += 1;
        Ok(())
    }

    /// The pins that were sent to a session, which its transcript does not show.
    fn pins_of(&mut self, agent: &str, session: &str) -> Result<Vec<Pin>, ClientError> {
        #[derive(Deserialize)]
        struct List {
            items: Vec<StandingPin>,
        }
        self.flush()?;
        let list: List = match self.client.get(&["v1", "sessions", agent, session, "pins"], &[]) {
            // The server has never had the session, or has removed it.
            Err(error) if matches!(error.status().map(u16::from), Some(404 | 410)) => {
                return Ok(Vec::new());
            }
            list => list?,
        };
        let mut sent = list.items;
        sent.retain(|pin| !pin.suggested && !pin.configured);
        sent.sort_by(|one, other| one.key.cmp(&other.key));
        let pin = |StandingPin { key, text, rationale, forbid, .. }| Pin {
            key,
            text: Some(text).filter(|text| !text.is_empty()),
            rationale,
            forbid,
            ..Pin::default()
        };
        Ok(sent.into_iter().map(pin).collect())
    }

    /// Sends what is queued. The queue is empty afterwards, whatever the result.
    pub fn flush(&mut self) -> Result<(), ClientError> {
        let lines = std::mem::take(&mut self.lines);
        if std::mem::take(&mut self.events) > 0 {
            let tally = match self.delivery {
                Delivery::Live => self.client.post_events(lines, &[])?,
                Delivery::History => self.persist(&lines)?,
            };
            self.tally += tally;
        }
        Ok(())
    }

    fn persist(&mut self, lines: &[u8]) -> Result<Tally, ClientError> {
        let mut pauses = (0..RETRIES).map(|retry| FIRST_PAUSE * (1 << retry));
        loop {
            let query = [("notify", "false"), ("wait", "true")];
            let result = self.client.post_events(lines.to_vec(), &query);
            self.has_answered |= !matches!(result, Err(ClientError::Unreachable { .. }));
            match (result, pauses.next()) {
                (Err(error), Some(pause)) if error.is_transient() && self.has_answered => {
                    thread::sleep(
                        error.retry_after().unwrap_or_default().clamp(pause, LONGEST_PAUSE),
                    );
                }
                (result, _) => return result,
            }
        }
    }

    pub fn tally(&self) -> Tally {
        self.tally
    }
}
