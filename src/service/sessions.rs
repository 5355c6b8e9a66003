//! Reading one session.

use std::time::Duration;

use seamwatch_analysis::Analyzer;
use seamwatch_model::event::SessionKey;
use seamwatch_model::log::Entry;
use seamwatch_model::session::{Session, SessionOverview};
use tokio::time::Instant;

use super::{Result, Service, ServiceError};
use crate::store::{LogEnd, SessionRow, StoreError};

/// How long a read waits for events that are stored but not yet scored, and for pins that are
/// pending. It is short of the Python client's time-out.
const READ_PATIENCE: Duration = Duration::from_secs(4);

impl Service {
    /// A session that was removed is never passed off as one that was never there.
    pub async fn session_row(&self, key: &SessionKey) -> Result<SessionRow> {
        if let Some(row) = self.store.session_row(key).await? {
            return Ok(row);
        }
        Err(match self.store.tombstone(key).await? {
            Some(tombstone) => ServiceError::Gone(tombstone.to_string()),
            None => ServiceError::NotFound("session"),
        })
    }

    /// The session's results, which cover what was acknowledged unless scoring is far behind.
    pub async fn session(&self, key: &SessionKey) -> Result<Session> {
        let row = self.session_row(key).await?;
        if (row.is_due() || row.awaits_answers) && row.failure.is_none() {
            // Results that lag are still worth showing.
            let target = [(row.id, row.head.events)].into();
            self.scorer.settle(target, Instant::now() + READ_PATIENCE).await;
        }
        let overview = self.overview(&row).await?;
        let boundaries = self.store.recent_boundaries(row.id, overview.generation).await?;
        let pruned = if row.was_removed { self.store.tombstone(key).await? } else { None };
        Ok(Session { overview, boundaries, pruned })
    }

    pub async fn overview(&self, row: &SessionRow) -> Result<SessionOverview> {
        Ok(self.store.overview(row.id).await?.unwrap_or_else(|| self.empty_overview(row)))
    }

    /// The overview of a session of which nothing is scored.
    pub(super) fn empty_overview(&self, row: &SessionRow) -> SessionOverview {
        let settings = self.config.settings_for(&row.key.agent);
        let empty = Analyzer::new(row.key.clone()).overview(&settings);
        SessionOverview { started_at: Some(row.head.newest), ..empty }
    }

    /// The session's whole log, in the session's order.
    pub async fn history(&self, log: &LogEnd) -> Result<Vec<Entry>> {
        let numbers = Vec::from_iter(1..=log.head.events);
        let entries = self.store.entries_numbered(log.id, &numbers).await?;
        if entries.len() < numbers.len() {
            let cause = format!("events are missing from {:?}", log.key.to_string());
            return Err(StoreError::Damaged(cause).into());
        }
        Ok(entries)
    }
}
