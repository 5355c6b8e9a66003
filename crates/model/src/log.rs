//! An event once it has its place in a session's log.

use serde::{Deserialize, Serialize};

use super::event::{Event, Payload, SessionKey};
use super::time::Timestamp;

const MADE_UP_ID: &str = "seamwatch:";

/// The id that an event with none is exported under. The time keeps it from being taken for the
/// event with that number in another store.
pub fn made_up_id(number: u64, timestamp: Timestamp) -> String {
    format!("{MADE_UP_ID}{number}:{}", timestamp.micros())
}

/// The number in a [`made_up_id`].
pub fn number_in(id: &str) -> Option<u64> {
    id.strip_prefix(MADE_UP_ID)?.split_once(':')?.0.parse().ok()
}

/// An event as the log holds it.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// Its place in the order of arrival within its session, from 1.
    pub number: u64,
    /// The number of the first event of its request: equal for events committed together.
    pub commit: u64,
    pub id: Option<String>,
    pub timestamp: Timestamp,
    /// Whether the sender gave the timestamp. Rules about pauses ignore one that it did not.
    pub timed: bool,
    /// An alert that this event raises notifies nobody.
    pub quiet: bool,
    /// The token that acknowledged a compaction with an id.
    pub receipt: Option<String>,
    pub version: Option<String>,
    pub parent_session: Option<String>,
    pub project: Option<String>,
    pub title: Option<String>,
    pub inherited_from: Option<String>,
    pub payload: Payload,
}

impl Entry {
    /// A session's order: by timestamp, then by arrival.
    pub fn order(&self) -> (Timestamp, u64) {
        (self.timestamp, self.number)
    }

    /// What tells it from the session's other events: its id, or else its number. An export and
    /// an import leave it as it was.
    pub fn identity(&self) -> String {
        let given = self.id.clone().filter(|id| *id != made_up_id(self.number, self.timestamp));
        given.unwrap_or_else(|| format!("{MADE_UP_ID}{}", self.number))
    }

    /// An event that gives the same results as this entry when it is sent to another store.
    pub fn into_event(self, key: SessionKey) -> Event {
        Event {
            key,
            id: self.id.or_else(|| Some(made_up_id(self.number, self.timestamp))),
            timestamp: Some(self.timestamp),
            timestamp_defaulted: !self.timed,
            version: self.version,
            parent_session: self.parent_session,
            project: self.project,
            title: self.title,
            inherited_from: self.inherited_from,
            payload: self.payload,
        }
    }
}

/// The end of a session's log, from which the next event takes its number and default time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// How many events the log holds.
    pub events: u64,
    pub newest: Timestamp,
}

impl Head {
    pub const EMPTY: Self = Self { events: 0, newest: Timestamp::MIN };

    /// Gives `event` the next place, in a commit of its own and with no receipt.
    pub fn place(&mut self, event: &Event, arrival: Timestamp) -> Admission {
        let timestamp = event.timestamp.unwrap_or(arrival.max(self.newest));
        self.events += 1;
        self.newest = self.newest.max(timestamp);
        Admission {
            number: self.events,
            commit: self.events,
            timestamp,
            timed: event.timestamp.is_some() && !event.timestamp_defaulted,
            quiet: false,
            receipt: None,
        }
    }

    pub fn admit(&mut self, event: Event, arrival: Timestamp) -> Entry {
        self.place(&event, arrival).of(event)
    }
}

/// The fields of an [`Entry`] that the log adds to an event.
#[derive(Debug)]
pub struct Admission {
    pub number: u64,
    pub commit: u64,
    pub timestamp: Timestamp,
    pub timed: bool,
    pub quiet: bool,
    pub receipt: Option<String>,
}

impl Admission {
    pub fn of(self, event: Event) -> Entry {
        Entry {
            number: self.number,
            commit: self.commit,
            id: event.id,
            timestamp: self.timestamp,
            timed: self.timed,
            quiet: self.quiet,
            receipt: self.receipt,
            version: event.version,
            parent_session: event.parent_session,
            project: event.project,
            title: event.title,
            inherited_from: event.inherited_from,
            payload: event.payload,
        }
    }
}
