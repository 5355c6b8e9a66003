//! The connections to a SQLite file.
//!
//! sqlx gives each connection a thread, so every statement is a trip there and back. In a
//! transaction, all other writers wait through each such trip.

pub mod checkpoint;
pub mod copy;
pub mod schema;

use std::fs::OpenOptions;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::{ConnectOptions, Connection, Executor, SqliteConnection, SqlitePool};
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard};
use tokio::time::timeout;

use self::checkpoint::Checkpointer;
use super::{Open, PATIENCE, Result};

const READERS: u32 = 4;
const LOOKUP_READERS: u32 = 2;
/// How long a caller waits for its turn at a connection.
const QUEUE_PATIENCE: Duration = Duration::from_secs(30);
const CACHED_STATEMENTS: usize = 256;
/// A connection's thread sleeps whenever this many of its rows are unread.
const BUFFERED_ROWS: usize = 1_024;

#[derive(Debug)]
pub struct Sqlite {
    pub path: PathBuf,
    pub readers: SqlitePool,
    /// For reads of a few pages, which must not queue behind long ones.
    pub lookups: SqlitePool,
    /// SQLite takes one writer at a time. Queueing for this is fair, which waiting on the file's
    /// lock is not. A pool of one would add a trip to the connection's thread to every turn.
    writer: Arc<Mutex<Option<SqliteConnection>>>,
    checkpointer: Checkpointer,
}

type Turn = OwnedMappedMutexGuard<Option<SqliteConnection>, SqliteConnection>;

/// A turn at the connection that writes. Its end rolls back whatever was not committed.
pub struct Writer {
    /// Taken only as the turn ends.
    turn: Option<Turn>,
    file: Arc<Sqlite>,
}

impl Sqlite {
    pub async fn open(path: &Path, open: Open, keep_copy: bool) -> Result<Self> {
        claim_file(path, open)?;
        let (writer, reading) = match open {
            Open::ReadOnly => (None, reading_options(path)),
            _ => (Some(migrated_writer(path, keep_copy).await?), options(path)),
        };
        let readers = read_pool(reading.clone(), READERS);
        let file = Self {
            path: path.to_owned(),
            checkpointer: Checkpointer::new(readers.clone()),
            readers,
            lookups: read_pool(reading, LOOKUP_READERS),
            writer: Mutex::new(writer).into(),
        };
        if open == Open::ReadOnly {
            schema::stored_version(&mut *file.readers.acquire().await?).await?;
        }
        Ok(file)
    }

    pub async fn writer(self: &Arc<Self>) -> Result<Writer> {
        let queued = timeout(QUEUE_PATIENCE, Arc::clone(&self.writer).lock_owned());
        let guard = queued.await.or(Err(sqlx::Error::PoolTimedOut))?;
        let turn = OwnedMutexGuard::try_map(guard, Option::as_mut);
        let turn = turn.or(Err(sqlx::Error::PoolClosed))?;
        Ok(Writer { turn: Some(turn), file: Arc::clone(self) })
    }

    /// The writer closes last, and so folds the write-ahead log into the file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.lookups.close().await;
        if let Some(writer) = self.writer.lock().await.take()
            && let Err(error) = writer.close().await
        {
            tracing::warn!(%error, "the database did not close cleanly");
        }
    }
}

impl Writer {
    pub fn connection(&mut self) -> &mut SqliteConnection {
        self.turn.as_mut().expect("the turn has not ended")
    }

    pub async fn commit(mut self) -> Result<()> {
        self.connection().execute("COMMIT").await?;
        self.turn = None;
        self.file.checkpointer.look_soon();
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let Some(mut turn) = self.turn.take() else { return };
        tokio::spawn(async move {
            // This fails if no transaction is open, as after an error that rolls back by itself.
            let _ = turn.execute("ROLLBACK").await;
        });
    }
}

async fn migrated_writer(path: &Path, keep_copy: bool) -> Result<SqliteConnection> {
    let mut writer = writer_options(path).connect().await?;
    if let Err(error) = schema::bring_up_to_date(&mut writer, keep_copy.then_some(path)).await {
        writer.close().await?;
        return Err(error);
    }
    Ok(writer)
}

fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(PATIENCE)
        .statement_cache_capacity(CACHED_STATEMENTS)
        .row_buffer_size(BUFFERED_ROWS)
        .disable_statement_logging()
        .pragma("synchronous", "FULL")
        // On macOS, a plain sync stops at the drive's cache.
        .pragma("fullfsync", "ON")
}

/// For a connection that must leave the files as they are. As it closes, one that may write would
/// fold a write-ahead log into the file, and one that may not would leave behind a log of its own.
fn reading_options(path: &Path) -> SqliteConnectOptions {
    let mut log = path.canonicalize().unwrap_or_else(|_| path.to_owned()).into_os_string();
    log.push("-wal");
    options(path).read_only(Path::new(&log).exists())
}

pub fn writer_options(path: &Path) -> SqliteConnectOptions {
    options(path)
        .foreign_keys(true)
        // Deleted text is overwritten, so that erasing a session really removes it.
        .pragma("secure_delete", "ON")
        // In KiB: room for the pages of the largest usual commit. The log's are not read again.
        .pragma("cache_size", "-4096")
        .pragma("temp_store", "MEMORY")
        // Writes wait for this checkpoint, which lets the log start over. Most is done by then.
        .pragma("wal_autocheckpoint", "4000")
        .pragma("journal_size_limit", "67108864")
}

fn read_pool(options: SqliteConnectOptions, connections: u32) -> SqlitePool {
    // Each write by another connection empties a reader's page cache, so a large one gains little.
    let options = options.pragma("query_only", "ON").pragma("cache_size", "-1024");
    SqlitePoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(QUEUE_PATIENCE)
        .test_before_acquire(false)
        .connect_lazy_with(options)
}

/// Creates the file for its owner alone. SQLite gives its side files the same mode.
pub fn claim_file(path: &Path, open: Open) -> Result<()> {
    // Closing any descriptor of a file drops the locks that this process holds on it.
    if path.is_file() {
        return Ok(());
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(open == Open::OrCreate).open(path)?;
    Ok(())
}
