//! The log. Rows are only ever appended, or removed with their whole session.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sqlx::FromRow;

use super::sql::{Param, Sql, batches, sql};
use super::{Result, SessionId, Store, StoreError, Tx};
use crate::model::event::{Event, Payload};
use crate::model::log::Entry;
use crate::model::time::Timestamp;

/// The fields of an event that have no column, in the documented wire format.
#[derive(Serialize, Deserialize)]
struct Body<S, P> {
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_session: Option<S>,
    #[serde(flatten)]
    payload: P,
}

/// An event's body, encoded ahead of time so that no transaction waits for it.
#[derive(Debug)]
pub struct StoredBody(String);

impl StoredBody {
    pub fn of(event: &Event) -> Result<Self> {
        Ok(Self(serde_json::to_string(&Body {
            version: event.version.as_deref(),
            parent_session: event.parent_session.as_deref(),
            payload: &event.payload,
        })?))
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

pub struct NewEvent<'a> {
    pub session: SessionId,
    pub entry: &'a Entry,
    pub body: &'a StoredBody,
}

impl NewEvent<'_> {
    fn columns(&self) -> [Param; 11] {
        let entry = self.entry;
        let record = match &entry.payload {
            Payload::Forget(forget) => forget.record.as_ref(),
            _ => None,
        };
        [
            self.session.into(),
            entry.number.into(),
            entry.commit.into(),
            entry.id.as_ref().into(),
            entry.timestamp.into(),
            entry.timed.into(),
            entry.quiet.into(),
            <&str>::from(entry.payload.event_type()).into(),
            record.into(),
            entry.receipt.as_ref().into(),
            (&self.body.0).into(),
        ]
    }
}

/// What [`select_entries`] gives.
#[derive(FromRow)]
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
    /// Up to `limit` entries numbered above `after`, in the order of arrival.
    pub async fn entries_after(
        &self,
        session: SessionId,
        after: u64,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        let query = select_entries(session).push(" AND number > ? ORDER BY number LIMIT ?");
        let rows = query.bind(after).bind(limit).all(self).await?;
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

    /// The timestamp and number of each entry above `after` and up to `last`, in the session's order.
    pub async fn order_of(
        &self,
        session: SessionId,
        after: u64,
        last: u64,
    ) -> Result<Vec<(Timestamp, u64)>> {
        let query = sql("SELECT timestamp, number FROM events
                         WHERE session_id = ? AND number > ? AND number <= ?");
        let rows: Vec<(i64, i64)> = query.bind(session).bind(after).bind(last).all(self).await?;
        let mut order: Vec<_> = rows
            .into_iter()
            .map(|(time, number)| (Timestamp::from_micros(time), number.cast_unsigned()))
            .collect();
        order.sort_unstable();
        Ok(order)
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
        Ok(known)
    }

    pub async fn append(&mut self, events: &[NewEvent<'_>]) -> Result<()> {
        for events in batches(events) {
            sql(
                "INSERT INTO events (session_id, number, commit_number, event_id, timestamp, timed,
                 quiet, kind, record, receipt, body)",
            )
            .values(events.iter().map(NewEvent::columns))
            .execute(self)
            .await?;
        }
        Ok(())
    }
}
