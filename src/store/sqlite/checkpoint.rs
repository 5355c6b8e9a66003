//! Copying the write-ahead log into the file.

use std::sync::Arc;
use std::time::Duration;

use sqlx::{FromRow, SqliteConnection, SqlitePool, query_as};
use tokio::sync::Semaphore;
use tokio::time::sleep;

use crate::store::{Result, StoreError};

/// A checkpoint costs two syncs, so it waits for this many pages.
const DUE_PAGES: i64 = 1_500;
/// The commits of this long share one look at the log.
const LOOK_AFTER: Duration = Duration::from_millis(50);
const RETRIES: usize = 300;
const RETRY_EVERY: Duration = Duration::from_millis(100);

/// What `PRAGMA wal_checkpoint` answers.
#[derive(FromRow)]
struct LogPages {
    #[sqlx(rename = "busy")]
    is_held_up: bool,
    /// -1 if another checkpoint is under way.
    #[sqlx(rename = "log")]
    written: i64,
    #[sqlx(rename = "checkpointed")]
    copied: i64,
}

/// Copies in the background while writes go on. If that fails, the writer's own checkpoint does
/// the work.
#[derive(Debug)]
pub struct Checkpointer {
    readers: SqlitePool,
    running: Arc<Semaphore>,
}

impl Checkpointer {
    pub fn new(readers: SqlitePool) -> Self {
        Self { readers, running: Semaphore::new(1).into() }
    }

    pub fn look_soon(&self) {
        let Ok(running) = Arc::clone(&self.running).try_acquire_owned() else { return };
        let readers = self.readers.clone();
        tokio::spawn(async move {
            sleep(LOOK_AFTER).await;
            let _ = copy_if_due(&readers).await;
            drop(running);
        });
    }
}

async fn copy_if_due(readers: &SqlitePool) -> sqlx::Result<()> {
    let pages: LogPages = query_as("PRAGMA wal_checkpoint(NOOP)").fetch_one(readers).await?;
    if pages.written - pages.copied >= DUE_PAGES {
        sqlx::query("PRAGMA wal_checkpoint(PASSIVE)").execute(readers).await?;
    }
    Ok(())
}

/// Copies all of the log, and cuts it to nothing.
pub async fn empty_the_log(writer: &mut SqliteConnection) -> Result<()> {
    for _ in 0..RETRIES {
        match query_as("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&mut *writer).await? {
            LogPages { is_held_up: false, .. } => return Ok(()),
            // SQLite waits for readers, but not for another checkpoint.
            LogPages { written: -1, .. } => sleep(RETRY_EVERY).await,
            LogPages { .. } => break,
        }
    }
    let cause = "a long read keeps the write-ahead log from being emptied";
    Err(StoreError::Unavailable(cause.to_owned()))
}
