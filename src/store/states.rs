//! Saved analysis states. They are caches: any of them can be thrown away.

use super::sql::sql;
use super::{Result, SessionId, Store, Tx};
use crate::model::log::Head;
use crate::model::time::Timestamp;

const STRETCH_EVENTS: u64 = 1_000;

#[derive(Debug)]
pub struct SavedState {
    /// The part of the log that it covers.
    pub head: Head,
    pub version: i64,
    pub body: Vec<u8>,
}

impl Store {
    /// The latest state of this version that covers fewer than `events` events.
    pub async fn state_before(
        &self,
        session: SessionId,
        events: u64,
        version: i64,
    ) -> Result<Option<SavedState>> {
        let query = sql("SELECT number, newest, body FROM states
                         WHERE session_id = ? AND number < ? AND version = ?
                         ORDER BY number DESC LIMIT 1");
        let row = query.bind(session).bind(events).bind(version).first(self).await?;
        Ok(row.map(|(number, newest, body): (i64, i64, _)| SavedState {
            head: Head { events: number.cast_unsigned(), newest: Timestamp::from_micros(newest) },
            version,
            body,
        }))
    }
}

impl Tx {
    /// Also keeps the first state of each of the last two stretches of the log that have one, for
    /// events that are late by only a little.
    pub async fn put_state(&mut self, session: SessionId, state: &SavedState) -> Result<()> {
        sql("DELETE FROM states WHERE session_id = ? AND number NOT IN (
                 SELECT MIN(number) FROM states
                 WHERE session_id = ? AND version = ? AND number < ?
                 GROUP BY number / ? ORDER BY 1 DESC LIMIT 2)")
        .bind(session)
        .bind(session)
        .bind(state.version)
        .bind(state.head.events)
        .bind(STRETCH_EVENTS)
        .execute(self)
        .await?;
        sql("INSERT INTO states (session_id, number, newest, version, body) VALUES (?, ?, ?, ?, ?)")
            .bind(session)
            .bind(state.head.events)
            .bind(state.head.newest)
            .bind(state.version)
            .bind(state.body.clone())
            .execute(self)
            .await
            .map(drop)
    }

    pub async fn drop_states(&mut self, session: SessionId) -> Result<()> {
        sql("DELETE FROM states WHERE session_id = ?").bind(session).execute(self).await.map(drop)
    }
}
