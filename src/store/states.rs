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
    /// events that are late by only a little. If this state holds an event from the future, every
    /// event is late until then, so the latest state with no such event is kept too.
    pub async fn put_state(
        &mut self,
        session: SessionId,
        state: &SavedState,
        now: Timestamp,
    ) -> Result<()> {
        sql("WITH earlier AS (
                 SELECT number, newest FROM states
                 WHERE session_id = ? AND version = ? AND number < ?)
             DELETE FROM states WHERE session_id = ? AND number NOT IN (
                 SELECT MIN(number) FROM earlier GROUP BY number / ? ORDER BY 1 DESC LIMIT 2
             ) AND number NOT IN (
                 SELECT number FROM earlier WHERE ? AND newest <= ? ORDER BY 1 DESC LIMIT 1)")
        .bind(session)
        .bind(state.version)
        .bind(state.head.events)
        .bind(session)
        .bind(STRETCH_EVENTS)
        .bind(state.head.newest > now)
        .bind(now)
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use seamwatch_model::event::SessionKey;

    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn the_last_state_before_an_event_from_the_future_is_kept() {
        let ((store, _folder), now) = (Store::temporary().await, Timestamp::default());
        let mut tx = store.begin().await.unwrap();
        let session = tx.lock_or_create(&[&SessionKey::new("a", "s")]).await.unwrap()[0].id;
        for thousands in 1..=9 {
            let newest = if thousands <= 3 { now } else { now + Duration::from_hours(5) };
            let head = Head { events: thousands * 1_000, newest };
            tx.put_state(session, &SavedState { head, version: 1, body: vec![] }, now)
                .await
                .unwrap();
        }
        let kept = sql("SELECT number FROM states ORDER BY 1").all::<(i64,)>(&mut tx).await;
        assert_eq!(kept.unwrap(), [(3_000,), (7_000,), (8_000,), (9_000,)]);
    }
}
