//! One session on its way from the inbox, through a lane, to the store.

use std::time::Duration;

use super::cache::Active;
use super::commit::Scored;
use super::inbox::{Job, Reservation};
use crate::service::{Result, Service, ServiceError};
use crate::store::SessionRow;

const RETRY_SET_ASIDE_AFTER: Duration = Duration::from_mins(5);

/// A job, and its session as the job found it.
pub struct Task {
    pub job: Job,
    pub row: SessionRow,
    pub reservation: Reservation,
}

/// A task whose analysis has ended.
pub struct Analysed {
    pub task: Task,
    pub active: Active,
    /// `None` if the state was only being read.
    pub scored: Option<Scored>,
}

impl Task {
    pub fn put_back(self) {
        self.reservation.put_back(self.job);
    }

    /// Takes a session out of the way of the others, unless its error is one that they all share.
    pub async fn fail(self, service: &Service, error: ServiceError) {
        if error.is_passing() {
            service.scorer.note_failure(error);
            return self.put_back();
        }
        // It was removed meanwhile.
        if matches!(error, ServiceError::NotFound(_)) {
            return;
        }
        let row = &self.row;
        tracing::error!(session = ?row.key, %error, "a session's scoring failed, so it is set aside");
        if let Err(error) = set_aside(service, row, &error).await {
            service.scorer.note_failure(error);
        }
    }
}

async fn set_aside(service: &Service, row: &SessionRow, error: &ServiceError) -> Result<()> {
    let mut tx = service.store.begin().await?;
    let locked = tx.lock_sessions(&[row.id]).await?;
    if locked.first().is_some_and(|now| now.cursor == row.cursor && now.is_due()) {
        let retry_at = service.clock.now() + RETRY_SET_ASIDE_AFTER;
        tx.set_aside(row.id, &error.to_string(), retry_at).await?;
        if row.cursor.scored == 0 {
            tx.put_overview(row.id, &service.empty_overview(row)).await?;
        }
    }
    Ok(tx.commit().await?)
}
