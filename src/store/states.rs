//! Saved analysis states. They are caches: any of them can be thrown away.

use seamwatch_model::log::Head;
use seamwatch_model::time::Timestamp;

use super::sql::sql;
use super::{Result, SessionId, Store, Tx};

const STRETCH_EVENTS: u64 = 1_000;

#[derive(Debug)]
pub struct SavedState {
    /// The part of the log that it covers.
    pub head: Head,
    /// The events in that part that it does not cover, since they come later in time.
    pub passed_over: Vec<u64>,
    pub version: i64,
    pub body: Vec<u8>,
}

impl Store {
    /// The latest state of this version that was made before the event `number` arrived.
    pub async fn state_before(
        &self,
        session: SessionId,
        number: u64,
        version: i64,
    ) -> Result<Option<SavedState>> {
        let query = sql("SELECT number, newest, passed_over, body FROM states
                         WHERE session_id = ? AND number < ? AND version = ?
                         ORDER BY number DESC LIMIT 1");
        let row = query.bind(session).bind(number).bind(version).first(self).await?;
        Ok(row.and_then(|(number, newest, passed_over, body): (i64, i64, String, _)| {
            let newest = Timestamp::from_micros(newest);
            let head = Head { events: number.cast_unsigned(), newest };
            let passed_over = serde_json::from_str(&passed_over).ok()?;
            Some(SavedState { head, passed_over, version, body })
        }))
    }
}

impl Tx {
    /// Also keeps the first state of each of the last two stretches of the log that have one, for
    /// events that are late by only a little.
    pub async fn put_state(&mut self, session: SessionId, state: &SavedState) -> Result<()> {
        sql("DELETE FROM states WHERE session_id = ? AND number NOT IN (
                 SELECT MIN(number) FROM states WHERE session_id = ? AND version = ? AND number < ?
                 GROUP BY number / ? ORDER BY 1 DESC LIMIT 2)")
        .bind(session)
        .bind(session)
        .bind(state.version)
        .bind(state.head.events)
        .bind(STRETCH_EVENTS)
        .execute(self)
        .await?;
        sql("INSERT INTO states (session_id, number, newest, passed_over, version, body)
             VALUES (?, ?, ?, ?, ?, ?)")
        .bind(session)
        .bind(state.head.events)
        .bind(state.head.newest)
        .bind(serde_json::to_string(&state.passed_over)?)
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
