//! The connections to a SQLite file.
//!
//! A statement runs on its caller's thread, which leaves the runtime's other tasks to another
//! meanwhile. Most take less time than a trip to a thread of their own and back, and during each
//! such trip a transaction would keep every other writer waiting.

mod file;
mod schema;

use std::fs::OpenOptions;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{self, Arc, PoisonError};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use tokio::sync::{Mutex, OwnedMutexGuard, Semaphore};
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::{Open, PATIENCE, Result, StoreError};

const READERS: usize = 4;
/// How long a caller waits for its turn at a connection.
const QUEUE_PATIENCE: Duration = Duration::from_secs(30);
const CACHED_STATEMENTS: usize = 512;

const READER_SETTINGS: &str = "PRAGMA query_only = ON";
const WRITER_SETTINGS: &str = "
    PRAGMA synchronous = FULL;
    -- On macOS, a plain sync stops at the drive's cache.
    PRAGMA fullfsync = ON;
    PRAGMA foreign_keys = ON;
    -- Deleted text is overwritten, so that erasing a session really removes it.
    PRAGMA secure_delete = ON;
    PRAGMA cache_size = -16384;
    PRAGMA temp_store = MEMORY;
    -- A checkpoint costs two syncs and copies each page once, so rare ones are cheaper.
    PRAGMA wal_autocheckpoint = 10000;
    PRAGMA journal_size_limit = 67108864;";

#[derive(Debug)]
pub struct Sqlite {
    path: PathBuf,
    idle_readers: sync::Mutex<Vec<Connection>>,
    reading: Semaphore,
    /// SQLite takes one writer at a time. Queueing for this is fair, which waiting on the file's
    /// lock is not. It closes last, and so folds the write-ahead log into the file.
    writer: Arc<Mutex<Connection>>,
}

/// A turn at the connection that writes. Its end rolls back whatever was not committed.
pub struct Writer(OwnedMutexGuard<Connection>);

impl Sqlite {
    pub fn open(path: &Path, open: Open) -> Result<Self> {
        claim_file(path, open).map_err(|error| StoreError::Schema(error.to_string()))?;
        let mut writer = connect(path, WRITER_SETTINGS)?;
        schema::bring_up_to_date(&mut writer)?;
        Ok(Self {
            path: path.to_owned(),
            idle_readers: sync::Mutex::default(),
            reading: Semaphore::new(READERS),
            writer: Mutex::new(writer).into(),
        })
    }

    pub async fn read<T>(
        &self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let _turn = queued(self.reading.acquire()).await?;
        let idle = || self.idle_readers.lock().unwrap_or_else(PoisonError::into_inner);
        block_in_place(|| {
            let reader = idle().pop();
            let reader = reader.map_or_else(|| connect(&self.path, READER_SETTINGS), Ok)?;
            let found = read(&reader)?;
            idle().push(reader);
            Ok(found)
        })
    }

    pub async fn writer(&self) -> Result<Writer> {
        queued(Arc::clone(&self.writer).lock_owned()).await.map(Writer)
    }
}

impl Writer {
    pub fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        Ok(block_in_place(|| work(&self.0))?)
    }

    /// For a caller that has its thread to itself.
    pub fn connection(&self) -> &Connection {
        &self.0
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // Some errors roll back by themselves.
        if !self.0.is_autocommit()
            && let Err(error) = self.0.execute_batch("ROLLBACK")
        {
            tracing::error!(%error, "a transaction could not be rolled back");
        }
    }
}

async fn queued<T>(turn: impl Future<Output = T>) -> Result<T> {
    let busy = |_| StoreError::Unavailable("no connection came free in time".to_owned());
    timeout(QUEUE_PATIENCE, turn).await.map_err(busy)
}

fn connect(path: &Path, settings: &str) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // Otherwise a query whose plan could depend on its values is planned afresh on every run.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.execute_batch(settings)?;
    Ok(connection)
}

/// Creates the file for its owner alone. SQLite gives its side files the same mode.
fn claim_file(path: &Path, open: Open) -> io::Result<()> {
    // Closing any descriptor of a file drops the locks that this process holds on it.
    if path.is_file() {
        return Ok(());
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(open == Open::OrCreate).open(path).map(drop)
}
