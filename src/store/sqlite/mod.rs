//! The connections to a SQLite file.
//!
//! Most statements take less time than a trip to another thread and back, and in a transaction
//! every other writer would wait through each such trip. So only queries that may read much are
//! sent away, and the rest run on their caller's thread.

mod checkpoint;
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
use tokio::task::{block_in_place, spawn_blocking};
use tokio::time::timeout;

use super::{Open, PATIENCE, Result, StoreError};

/// How many queries may run at once, lookups aside.
const READERS: usize = 4;
/// How long a caller waits for its turn at a connection.
const QUEUE_PATIENCE: Duration = Duration::from_secs(30);
const CACHED_STATEMENTS: usize = 512;

const READER_SETTINGS: &str = "PRAGMA query_only = ON";
const WRITER_SETTINGS: &str = "
    PRAGMA foreign_keys = ON;
    -- Deleted text is overwritten, so that erasing a session really removes it.
    PRAGMA secure_delete = ON;
    PRAGMA cache_size = -16384;
    PRAGMA temp_store = MEMORY;
    -- Writes wait for this checkpoint, which lets the log start over. Most of it is done by then.
    PRAGMA wal_autocheckpoint = 10000;
    PRAGMA journal_size_limit = 67108864;";

#[derive(Debug)]
pub struct Sqlite {
    path: PathBuf,
    idle_readers: sync::Mutex<Vec<Connection>>,
    reading: Arc<Semaphore>,
    checkpointing: Arc<Semaphore>,
    /// SQLite takes one writer at a time. Queueing for this is fair, which waiting on the file's
    /// lock is not. It closes last, and so folds the write-ahead log into the file.
    writer: Arc<Mutex<Connection>>,
}

/// A turn at the connection that writes. Its end rolls back whatever was not committed.
pub struct Writer {
    connection: OwnedMutexGuard<Connection>,
    file: Arc<Sqlite>,
}

impl Sqlite {
    pub fn open(path: &Path, open: Open) -> Result<Self> {
        claim_file(path, open).map_err(|error| StoreError::Schema(error.to_string()))?;
        let mut writer = connect(path, WRITER_SETTINGS)?;
        schema::bring_up_to_date(&mut writer)?;
        Ok(Self {
            path: path.to_owned(),
            idle_readers: sync::Mutex::default(),
            reading: Semaphore::new(READERS).into(),
            checkpointing: Semaphore::new(1).into(),
            writer: Mutex::new(writer).into(),
        })
    }

    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (file, turn) =
            (Arc::clone(self), queued(Arc::clone(&self.reading).acquire_owned()).await?);
        let reading = spawn_blocking(move || {
            let _turn = turn;
            file.with_reader(read)
        });
        reading.await.map_err(|error| StoreError::Unavailable(error.to_string()))?
    }

    /// Reads on the caller's thread, and opens a connection if none is idle. On one of the
    /// runtime's own threads, that is only for a read of a few pages.
    pub fn with_reader<T>(
        &self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let idle = || self.idle_readers.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = idle().pop();
        let reader = reader.map_or_else(|| connect(&self.path, READER_SETTINGS), Ok)?;
        let found = read(&reader)?;
        idle().push(reader);
        Ok(found)
    }

    pub async fn writer(self: &Arc<Self>) -> Result<Writer> {
        let connection = queued(Arc::clone(&self.writer).lock_owned()).await?;
        Ok(Writer { connection, file: Arc::clone(self) })
    }
}

impl Writer {
    pub fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        Ok(block_in_place(|| work(&self.connection))?)
    }

    pub fn commit(self) -> Result<()> {
        self.run(|connection| connection.execute_batch("COMMIT"))?;
        checkpoint::start_if_due(&self);
        Ok(())
    }

    /// For a caller that has its thread to itself.
    pub fn connection(&self) -> &Connection {
        &self.connection
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // Some errors roll back by themselves.
        if !self.connection.is_autocommit()
            && let Err(error) = self.connection.execute_batch("ROLLBACK")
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
    // On macOS, a plain sync stops at the drive's cache.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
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
