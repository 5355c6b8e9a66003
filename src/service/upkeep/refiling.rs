//! Moves the events that were filed under a trace's id to their conversation.

use std::collections::HashMap;

use itertools::Itertools;
use seamwatch_model::event::SessionKey;
use seamwatch_model::tombstone::Removal;
use seamwatch_sources::events::Batch;

use crate::service::ingest::IngestOptions;
use crate::service::{Result, Service};
use crate::store::SessionRow;

impl Service {
    /// Moves each session that exists to its destination. Events keep their ids, so a move that was
    /// cut short can be made again.
    pub async fn refile(
        &self,
        destinations: &HashMap<SessionKey, SessionKey>,
        options: IngestOptions,
    ) -> Result<()> {
        for row in self.store.sessions_named(&destinations.keys().collect_vec()).await? {
            let copied = self.copy(&row, &destinations[&row.key], options).await?;
            let mut tx = self.store.begin().await?;
            // An event that has come meanwhile must not go with the rest.
            let mut locked = tx.lock_sessions(&[row.id]).await?;
            locked.retain(|row| row.head.events == copied);
            self.bury(&mut tx, locked, Removal::Refiled).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Returns how many events there were.
    async fn copy(&self, row: &SessionRow, to: &SessionKey, options: IngestOptions) -> Result<u64> {
        let mut copied = 0;
        loop {
            let entries = self.store.entries_after(row.id, copied).await?;
            let Some(last) = entries.last() else { return Ok(copied) };
            copied = last.number;
            let events = entries.into_iter().map(|entry| entry.into_event(to.clone())).collect();
            self.ingest(Batch { events, warnings: Vec::new() }, options).await?;
        }
    }
}
