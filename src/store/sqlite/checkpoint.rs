//! Copying the write-ahead log into the file.

use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use rusqlite::Connection;
use tokio::task::spawn_blocking;

use super::Writer;
use crate::store::{Result, StoreError};

/// A checkpoint costs two syncs, so it waits for this many pages.
const DUE_PAGES: i64 = 3_000;
const RETRIES: usize = 300;
const RETRY_EVERY: Duration = Duration::from_millis(100);

/// Whether it was held up, the pages in the log, and how many of those are in the file.
type Report = (bool, i64, i64);

fn run(connection: &Connection, pragma: &str) -> rusqlite::Result<Report> {
    connection.query_row(pragma, [], |row| row.try_into())
}

/// Copies in the background while writes go on. If that fails, the writer's own checkpoint does
/// the work.
pub fn start_if_due(writer: &Writer) {
    if let Ok(turn) = Arc::clone(&writer.file.checkpointing).try_acquire_owned()
        && let Ok((_, logged, copied)) = run(&writer.connection, "PRAGMA wal_checkpoint(NOOP)")
        && logged - copied >= DUE_PAGES
    {
        let file = Arc::clone(&writer.file);
        spawn_blocking(move || {
            let _turn = turn;
            file.with_reader(|reader| run(reader, "PRAGMA wal_checkpoint(PASSIVE)"))
        });
    }
}

/// Copies all of the log, and cuts it to nothing.
pub fn empty_the_log(writer: &Writer) -> Result<()> {
    let is_held_up = writer.run(|connection| {
        for _ in 0..RETRIES {
            match run(connection, "PRAGMA wal_checkpoint(TRUNCATE)")? {
                // Another checkpoint is under way, and SQLite does not wait for those.
                (true, -1, -1) => sleep(RETRY_EVERY),
                (is_held_up, ..) => return Ok(is_held_up),
            }
        }
        Ok(true)
    })?;
    if is_held_up {
        let cause = "a long read keeps the write-ahead log from being emptied";
        return Err(StoreError::Unavailable(cause.to_owned()));
    }
    Ok(())
}
