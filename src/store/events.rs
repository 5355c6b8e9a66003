//! The log. Rows are only ever appended, or removed with their whole session.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use itertools::Itertools;
use seamwatch_model::event::{Event, Payload};
use seamwatch_model::log::{Admission, Entry, made_up_id, number_in};
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::sql::{Sql, batches, sql};
use super::values::Param;
use super::{Result, SessionId, Store, StoreError, Tx};

/// The fields of an event that have no column, in the documented wire format.
#[derive(Serialize, Deserialize)]
struct Body<S, P> {
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_session: Option<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inherited_from: Option<S>,
    #[serde(flatten)]
    payload: P,
}

/// An event's body, encoded ahead of time so that no transaction waits for it.
#[derive(Debug)]
pub struct StoredBody(Arc<str>);

impl StoredBody {
    /// `buffer` is only for working in, and saves each body from growing one of its own.
    pub fn of(event: &Event, buffer: &mut Vec<u8>) -> Result<Self> {
        let body = Body {
            version: event.version.as_deref(),
            parent_session: event.parent_session.as_deref(),
            project: event.project.as_deref(),
            title: event.title.as_deref(),
            inherited_from: event.inherited_from.as_deref(),
            payload: &event.payload,
        };
        buffer.clear();
        serde_json::to_writer(&mut *buffer, &body)?;
        Ok(Self(str::from_utf8(buffer).expect("JSON is UTF-8").into()))
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

pub struct NewEvent<'a> {
    pub session: SessionId,
    pub admission: &'a Admission,
    pub event: &'a Event,
    pub body: &'a StoredBody,
}

impl NewEvent<'_> {
    fn columns(&self) -> [Param; 11] {
        let Self { admission, event, .. } = self;
        let record = match &event.payload {
            Payload::Forget(forget) => forget.record.as_ref(),
            _ => None,
        };
        [
            self.session.into(),
            admission.number.into(),
            admission.commit.into(),
            event.id.as_ref().into(),
            admission.timestamp.into(),
            admission.timed.into(),
            admission.quiet.into(),
            <&str>::from(event.payload.event_type()).into(),
            record.into(),
            admission.receipt.as_ref().into(),
            (&self.body.0).into(),
        ]
    }
}

/// An entry's place in its session's order, and its size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub timestamp: Timestamp,
    pub number: u64,
    pub bytes: usize,
}

const PAGE_EVENTS: usize = 512;
const PAGE_BYTES: usize = 2 << 20;

/// Takes out the first slots, as many as can be held in memory together, and gives their numbers.
pub fn take_page(slots: &mut VecDeque<Slot>) -> Vec<u64> {
    let mut numbers = Vec::new();
    let mut bytes = 0;
    while numbers.len() < PAGE_EVENTS
        && bytes < PAGE_BYTES
        && let Some(slot) = slots.pop_front()
    {
        numbers.push(slot.number);
        bytes += slot.bytes;
    }
    numbers
}

/// Continues with `AND`.
fn select_slots(session: SessionId) -> Sql {
    sql("SELECT timestamp, number, octet_length(body) FROM events WHERE session_id = ?")
        .bind(session)
}

fn slot((time, number, bytes): (i64, i64, i32)) -> Slot {
    Slot {
        timestamp: Timestamp::from_micros(time),
        number: number.cast_unsigned(),
        bytes: bytes.cast_unsigned() as usize,
    }
}

/// What [`select_entries`] gives.
#[derive(sqlx::FromRow)]
pub(super) struct EntryRow {
    number: i64,
    commit_number: i64,
    event_id: Option<String>,
    timestamp: i64,
    timed: bool,
    quiet: bool,
    receipt: Option<String>,
    body: String,
}

impl EntryRow {
    pub fn decode(self) -> Result<Entry> {
        let body: Body<String, Payload> = serde_json::from_str(&self.body)
            .map_err(|_| StoreError::Damaged(format!("event {} cannot be read", self.number)))?;
        Ok(Entry {
            number: self.number.cast_unsigned(),
            commit: self.commit_number.cast_unsigned(),
            id: self.event_id,
            timestamp: Timestamp::from_micros(self.timestamp),
            timed: self.timed,
            quiet: self.quiet,
            receipt: self.receipt,
            version: body.version,
            parent_session: body.parent_session,
            project: body.project,
            title: body.title,
            inherited_from: body.inherited_from,
            payload: body.payload,
        })
    }
}

/// The start of a query for a session's entries, to be continued with `AND` or `ORDER BY`.
pub(super) fn select_entries(session: SessionId) -> Sql {
    sql("SELECT number, commit_number, event_id, timestamp, timed, quiet, receipt, body
         FROM events WHERE session_id = ?")
    .bind(session)
}

impl Store {
    /// A page of the entries numbered above `after`, in the order of arrival. Empty at the end.
    pub async fn entries_after(&self, session: SessionId, after: u64) -> Result<Vec<Entry>> {
        let query = select_slots(session).push(" AND number > ? ORDER BY number LIMIT ?");
        let rows = query.bind(after).bind(PAGE_EVENTS).all(self).await?;
        let Some(last) = take_page(&mut rows.into_iter().map(slot).collect()).pop() else {
            return Ok(Vec::new());
        };
        let query = select_entries(session).push(" AND number > ? AND number <= ? ORDER BY number");
        let rows = query.bind(after).bind(last).all(self).await?;
        rows.into_iter().map(EntryRow::decode).collect()
    }

    /// The entries with these numbers, in the session's order.
    pub async fn entries_numbered(
        &self,
        session: SessionId,
        numbers: &[u64],
    ) -> Result<Vec<Entry>> {
        let mut entries = Vec::with_capacity(numbers.len());
        for numbers in batches(numbers) {
            let query =
                select_entries(session).push(" AND number IN ").list(numbers.iter().copied());
            for row in query.all::<EntryRow>(self).await? {
                entries.push(row.decode()?);
            }
        }
        entries.sort_unstable_by_key(Entry::order);
        Ok(entries)
    }

    /// Where the entries numbered above `after` and up to `last` lie, in the session's order.
    pub async fn order_of(&self, session: SessionId, after: u64, last: u64) -> Result<Vec<Slot>> {
        let query = select_slots(session).push(" AND number > ? AND number <= ?");
        let rows = query.bind(after).bind(last).all(self).await?;
        Ok(rows.into_iter().map(slot).sorted_unstable().collect())
    }

    pub async fn slots_numbered(&self, session: SessionId, numbers: &[u64]) -> Result<Vec<Slot>> {
        let mut slots = Vec::with_capacity(numbers.len());
        for numbers in batches(numbers) {
            let query = select_slots(session).push(" AND number IN ").list(numbers.iter().copied());
            slots.extend(query.all(self).await?.into_iter().map(slot));
        }
        Ok(slots)
    }
}

impl Tx {
    /// Which of these ids each session holds already, with the receipt of any that has one.
    pub async fn known_ids(
        &mut self,
        ids: &[(SessionId, &str)],
    ) -> Result<HashMap<SessionId, HashMap<String, Option<String>>>> {
        let mut known: HashMap<_, HashMap<_, _>> = HashMap::new();
        for ids in batches(ids) {
            // CROSS JOIN tells SQLite to probe the index once for each id.
            let query = sql("SELECT session_id, event_id, receipt FROM (")
                .values(ids.iter().map(|&(session, id)| [session.into(), id.into()]))
                .push(") AS sent CROSS JOIN events WHERE session_id = sent.column1 AND event_id = sent.column2");
            for (session, id, receipt) in query.all(&mut *self).await? {
                known.entry(session).or_default().insert(id, receipt);
            }
        }
        // An export that comes back to its own store names the events that had no id.
        let places = ids.iter().filter_map(|&(session, id)| Some((session, number_in(id)?)));
        for places in batches(&Vec::from_iter(places)) {
            let query = sql("SELECT session_id, number, timestamp FROM (")
                .values(places.iter().map(|&(session, number)| [session.into(), number.into()]))
                .push(") AS sent CROSS JOIN events
                       WHERE session_id = sent.column1 AND number = sent.column2 AND event_id IS NULL");
            for (session, number, time) in query.all::<(SessionId, i64, i64)>(&mut *self).await? {
                let id = made_up_id(number.cast_unsigned(), Timestamp::from_micros(time));
                known.entry(session).or_default().insert(id, None);
            }
        }
        Ok(known)
    }

    pub async fn append(&mut self, events: &[NewEvent<'_>]) -> Result<()> {
        for events in batches(events) {
            // PostgreSQL would log a conflict as an error, though callers count on finding them.
            let insert = sql(self.plain_insert())
                .push(
                    " INTO events (session_id, number, commit_number, event_id, timestamp, timed,
                   quiet, kind, record, receipt, body)",
                )
                .values(events.iter().map(NewEvent::columns))
                .push(" ON CONFLICT (session_id, event_id) WHERE event_id IS NOT NULL DO NOTHING");
            if insert.execute(self).await? < events.len() as u64 {
                return Err(StoreError::IdTaken);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_ends_at_its_count_or_its_size() {
        let first_page = |count, bytes| {
            let slot = Slot { timestamp: Timestamp::default(), number: 1, bytes };
            take_page(&mut vec![slot; count].into()).len()
        };
        assert_eq!(first_page(PAGE_EVENTS + 6, 100), PAGE_EVENTS);
        assert_eq!(first_page(5, PAGE_BYTES / 3 + 1), 3);
    }
}
