//! The only two ways in which events leave the log: retention, and erasure on request.

use std::time::Duration;

use seamwatch_model::event::SessionKey;
use seamwatch_model::time::Timestamp;
use seamwatch_model::tombstone::{Removal, Tombstone};

use crate::service::{Result, Service, ServiceError, Workers, alerts};
use crate::store::{SessionId, SessionRow, Tx, Wipe};

const LOOK_EVERY: Duration = Duration::from_secs(60);
/// Each step is a commit of its own, so ingest never waits long behind one.
const SESSIONS_A_STEP: usize = 20;
const EVENTS_A_STEP: u64 = 2_000;

pub fn start(workers: &mut Workers) {
    let idle = workers.service().config.retention.idle;
    let period = idle.map_or(LOOK_EVERY, |idle| idle.min(LOOK_EVERY));
    workers.every(period, "retention", |service| async move { service.prune().await });
    // Only once, since each try rewrites the whole file and holds up every write.
    workers.spawn(|service, stop| async move {
        if let Some(Err(error)) = stop.run_until_cancelled(service.finish_erasures()).await {
            tracing::warn!(%error, "an erasure is unfinished; erase that session again");
        }
    });
}

impl Service {
    /// Removes the sessions that have been idle too long, and finishes any removal that was cut short.
    pub(in crate::service) async fn prune(&self) -> Result<()> {
        self.purge().await?;
        let Some(idle) = self.config.retention.idle else { return Ok(()) };
        let cutoff = self.clock.earliest() - idle;
        loop {
            let idle = self.store.sessions_idle_since(cutoff, SESSIONS_A_STEP).await?;
            if idle.is_empty() {
                return Ok(());
            }
            self.bury_idle(idle, cutoff).await?;
            self.purge().await?;
        }
    }

    /// Removes a session with its results and alerts, and wipes its text from the disk.
    ///
    /// Erasing it again finishes the work, if the first attempt failed part of the way.
    pub async fn erase(&self, key: &SessionKey) -> Result<Tombstone> {
        let row = self.store.session_row(key).await?;
        let mut tx = self.store.begin().await?;
        if let Some(row) = row {
            let rows = tx.lock_sessions(&[row.id]).await?;
            self.bury(&mut tx, rows, Removal::Erased).await?;
        }
        // Retention may have come first, and it wipes nothing.
        tx.order_wipe(key).await?;
        tx.commit().await?;
        let tombstone =
            self.store.tombstone(key).await?.ok_or(ServiceError::NotFound("session"))?;
        self.finish_erasures().await?;
        tracing::info!(session = ?key, "erased a session");
        Ok(tombstone)
    }

    async fn finish_erasures(&self) -> Result<()> {
        self.purge().await?;
        let (erased, keys): (Vec<_>, Vec<_>) =
            self.store.sessions_to_wipe().await?.into_iter().unzip();
        if erased.is_empty() {
            return Ok(());
        }
        self.store.wipe_deleted().await?;
        self.store.remove_from_upgrade_copies(&keys, Wipe::Yes).await?;
        let mut tx = self.store.begin().await?;
        tx.mark_wiped(&erased).await?;
        Ok(tx.commit().await?)
    }

    async fn bury_idle(&self, idle: Vec<(SessionId, SessionKey)>, cutoff: Timestamp) -> Result<()> {
        let (ids, keys): (Vec<_>, Vec<_>) = idle.into_iter().unzip();
        // The copy comes first, since only a session that the store still holds is chosen again
        // after a crash. One that cannot be written must not stop retention in the store itself.
        if let Err(error) = self.store.remove_from_upgrade_copies(&keys, Wipe::No).await {
            tracing::warn!(%error, "the copy from before an upgrade still holds idle sessions");
        }
        let mut tx = self.store.begin().await?;
        let mut rows = tx.lock_sessions(&ids).await?;
        // An event may have arrived since they were chosen.
        rows.retain(|row| row.received_at < cutoff);
        let sessions = rows.len();
        self.bury(&mut tx, rows, Removal::Retention).await?;
        tx.commit().await?;
        tracing::info!(sessions, "removed idle sessions");
        Ok(())
    }

    /// Closes the alerts of locked sessions at their receivers, and leaves a tombstone for each.
    pub(super) async fn bury(
        &self,
        tx: &mut Tx,
        rows: Vec<SessionRow>,
        reason: Removal,
    ) -> Result<()> {
        let ids = Vec::from_iter(rows.iter().map(|row| row.id));
        alerts::close_for_removal(self, tx, &ids).await?;
        for row in rows {
            let overview = tx.overview(row.id).await?;
            let tombstone = Tombstone {
                key: row.key,
                reason,
                removed_at: self.clock.now(),
                last_event_at: row.head.newest,
                events: row.head.events,
                generation: overview.map_or(0, |overview| overview.generation),
            };
            tx.bury(row.id, &tombstone).await?;
        }
        Ok(())
    }

    async fn purge(&self) -> Result<()> {
        while let Some(session) = self.store.session_to_purge().await? {
            let mut tx = self.store.begin().await?;
            tx.purge(session, EVENTS_A_STEP).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
