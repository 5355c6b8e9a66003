//! Sends events in requests of a size that any server and any proxy takes.

use std::ops::AddAssign;
use std::thread;
use std::time::Duration;

use seamwatch_model::event::Event;
use seamwatch_model::limits::PATTERNS;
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
}

impl<'a> Sender<'a> {
    pub fn new(client: &'a Client, delivery: Delivery) -> Self {
        let tally = Tally::default();
        Self { client, delivery, lines: Vec::new(), events: 0, has_answered: false, tally }
    }

    /// Queues an event. Only one with an id is safe to retry.
    pub fn push(&mut self, event: &Event) -> Result<(), ClientError> {
        let line = serde_json::to_vec(event).expect("an event has only string keys");
        if self.events == REQUEST_EVENTS || self.lines.len() + line.len() >= REQUEST_BYTES {
            self.flush()?;
        }
        self.lines.extend(line);
        self.lines.push(b'\n');
        self.events += 1;
        Ok(())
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
