//! Removing sessions, and the traces that they leave.

use seamwatch_model::event::SessionKey;
use seamwatch_model::query::{Listing, Page};
use seamwatch_model::time::Timestamp;
use seamwatch_model::tombstone::Tombstone;

use super::paging::Order;
use super::sql::{batches, sql};
use super::{Result, SessionId, Store, Tx};

fn decode(body: &str) -> Result<Tombstone> {
    Ok(serde_json::from_str(body)?)
}

fn named((id, agent, session): (SessionId, String, String)) -> (SessionId, SessionKey) {
    (id, SessionKey::new(agent, session))
}

impl Store {
    /// Some of the sessions to which no event has arrived since `time`. It passes over those with
    /// news of an alert still on its way.
    pub async fn sessions_idle_since(
        &self,
        time: Timestamp,
        limit: usize,
    ) -> Result<Vec<(SessionId, SessionKey)>> {
        let query =
            sql("SELECT id, agent, session FROM sessions WHERE received_at < ? AND NOT EXISTS (
                           SELECT 1 FROM alerts JOIN deliveries ON alert_id = alerts.id
                           WHERE session_id = sessions.id AND deliveries.state = 'pending'
                         ) ORDER BY id LIMIT ?");
        Ok(query.bind(time).bind(limit).all(self).await?.into_iter().map(named).collect())
    }

    /// A removed session that still has events to delete.
    pub async fn session_to_purge(&self) -> Result<Option<SessionId>> {
        let query = sql("SELECT session_id FROM tombstones WHERE NOT purged LIMIT 1");
        Ok(query.first(self).await?.map(|(id,)| id))
    }

    /// The erased sessions whose events are deleted, but may have left copies on disk.
    pub async fn sessions_to_wipe(&self) -> Result<Vec<(SessionId, SessionKey)>> {
        let query =
            sql("SELECT session_id, agent, session FROM tombstones WHERE NOT wiped AND purged");
        Ok(query.all(self).await?.into_iter().map(named).collect())
    }

    /// The latest removal of a session of this name.
    pub async fn tombstone(&self, key: &SessionKey) -> Result<Option<Tombstone>> {
        let query = sql("SELECT body FROM tombstones WHERE agent = ? AND session = ?
                         ORDER BY session_id DESC LIMIT 1");
        let row: Option<(String,)> = query.bind(&key.agent).bind(&key.session).first(self).await?;
        row.map(|(body,)| decode(&body)).transpose()
    }

    /// The sessions that were removed last come first.
    pub async fn list_tombstones(&self, listing: &Listing) -> Result<Page<Tombstone>> {
        type Row = (i64, i64, String);
        let query = sql("SELECT removed_at, session_id, body FROM tombstones WHERE TRUE");
        let order = Order::Descending(&["removed_at", "session_id"]);
        let sort_key = |row: &Row| (row.0, row.1);
        query.narrowed(listing).page(self, listing, order, sort_key, |row| decode(&row.2)).await
    }
}

impl Tx {
    /// Replaces a session, its results and its alerts with a tombstone. Its events are out of
    /// reach from now on, and are left for [`Self::purge`].
    pub async fn bury(&mut self, id: SessionId, tombstone: &Tombstone) -> Result<()> {
        sql("DELETE FROM sessions WHERE id = ?").bind(id).execute(self).await?;
        sql("INSERT INTO tombstones (session_id, agent, session, removed_at, purged, wiped, body)
             VALUES (?, ?, ?, ?, FALSE, TRUE, ?)")
        .bind(id)
        .bind(&tombstone.key.agent)
        .bind(&tombstone.key.session)
        .bind(tombstone.removed_at)
        .bind(serde_json::to_string(tombstone)?)
        .execute(self)
        .await
        .map(drop)
    }

    /// Notes that no copy of the text of any removed session of this name may stay on disk.
    pub async fn order_wipe(&mut self, key: &SessionKey) -> Result<()> {
        let update = sql("UPDATE tombstones SET wiped = FALSE WHERE agent = ? AND session = ?");
        update.bind(&key.agent).bind(&key.session).execute(self).await.map(drop)
    }

    pub async fn mark_wiped(&mut self, ids: &[SessionId]) -> Result<()> {
        for ids in batches(ids) {
            let update = sql("UPDATE tombstones SET wiped = TRUE WHERE session_id IN ");
            update.list(ids.iter().copied()).execute(self).await?;
        }
        Ok(())
    }

    /// Deletes up to `limit` events of a buried session.
    pub async fn purge(&mut self, id: SessionId, limit: u64) -> Result<()> {
        let delete = sql("DELETE FROM events WHERE session_id = ?
                          AND number < ? + (SELECT MIN(number) FROM events WHERE session_id = ?)");
        delete.bind(id).bind(limit).bind(id).execute(self).await?;
        let finish = sql("UPDATE tombstones SET purged = TRUE WHERE session_id = ?
                          AND NOT EXISTS (SELECT 1 FROM events WHERE session_id = ?)");
        finish.bind(id).bind(id).execute(self).await.map(drop)
    }
}
