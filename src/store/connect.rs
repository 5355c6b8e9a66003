//! Opening a database, and bringing its schema up to date.

use std::fs::OpenOptions;
use std::io;
use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, SqliteConnection};

use super::sql::{Pools, sql};
use super::{Result, Store, StoreError};
use crate::config::Database;

/// Other programs use sqlx's own name for this table, and may share a PostgreSQL schema with us.
pub(super) const MIGRATIONS_TABLE: &str = "seamwatch_migrations";

static SQLITE: LazyLock<Migrator> = LazyLock::new(|| ours(sqlx::migrate!("migrations/sqlite")));
static POSTGRES: LazyLock<Migrator> = LazyLock::new(|| ours(sqlx::migrate!("migrations/postgres")));

fn ours(mut migrator: Migrator) -> Migrator {
    migrator.dangerous_set_table_name(MIGRATIONS_TABLE);
    migrator
}

/// How long a statement waits for a lock or a connection before the database counts as unavailable.
const PATIENCE: Duration = Duration::from_secs(5);

/// What to do when there is no SQLite file yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Open {
    OrCreate,
    Existing,
}

impl Store {
    pub async fn open(database: &Database, open: Open) -> Result<Self> {
        match database {
            Database::Sqlite(path) => sqlite(path, open).await,
            Database::Postgres(url) => postgres(url.expose()).await,
        }
        .map(Self)
    }

    /// Whether the database answers.
    pub async fn ping(&self) -> Result<()> {
        sql("SELECT id FROM sessions LIMIT 1").first::<(i64,)>(self).await.map(drop)
    }

    /// Closing the last SQLite connection folds the write-ahead log into the file.
    pub async fn close(&self) {
        match &self.0 {
            Pools::Sqlite { readers, writer } => {
                readers.close().await;
                writer.close().await;
            }
            Pools::Postgres(pool) => pool.close().await,
        }
    }
}

async fn sqlite(path: &Path, open: Open) -> Result<Pools> {
    claim_file(path, open).map_err(|error| StoreError::Schema(error.to_string()))?;
    let plain = SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(PATIENCE)
        .disable_statement_logging();
    refuse_strangers(&mut plain.connect().await?).await?;

    let writing = plain
        .clone()
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        // On macOS, a plain sync stops at the drive's cache.
        .pragma("fullfsync", "ON")
        .statement_cache_capacity(512)
        // Deleted text is overwritten, so that erasing a session really removes it.
        .pragma("secure_delete", "ON")
        .pragma("cache_size", "-16384")
        .pragma("temp_store", "MEMORY")
        // A checkpoint costs two syncs and copies each page once, so rare ones are cheaper.
        .pragma("wal_autocheckpoint", "10000")
        .pragma("journal_size_limit", "67108864");
    let pool = || SqlitePoolOptions::new().test_before_acquire(false).acquire_timeout(PATIENCE * 6);
    let writer = pool().max_connections(1).connect_with(writing).await?;

    // One transaction around all migrations makes processes that start together take turns.
    let mut tx = writer.begin_with("BEGIN IMMEDIATE").await?;
    SQLITE.run_direct(None, &mut *tx, false).await.map_err(migration_error)?;
    tx.commit().await?;

    let readers = pool().max_connections(4).connect_lazy_with(plain.pragma("query_only", "ON"));
    Ok(Pools::Sqlite { readers, writer })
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

/// Looks before anything is written, so that a file we cannot use is left as it was.
async fn refuse_strangers(connection: &mut SqliteConnection) -> Result<()> {
    let tables: Vec<String> =
        sqlx::query_scalar("SELECT name FROM sqlite_schema WHERE type = 'table'")
            .fetch_all(&mut *connection)
            .await?;
    if tables.is_empty() {
        return Ok(());
    }
    if !tables.iter().any(|table| table == MIGRATIONS_TABLE) {
        return Err(StoreError::Schema("it belongs to another program".to_owned()));
    }
    let newest: Option<i64> = sqlx::query_scalar("SELECT MAX(version) FROM seamwatch_migrations")
        .fetch_one(connection)
        .await?;
    match newest {
        Some(version) if !SQLITE.version_exists(version) => {
            Err(migration_error(MigrateError::VersionMissing(version)))
        }
        _ => Ok(()),
    }
}

async fn postgres(url: &str) -> Result<Pools> {
    let options =
        PgConnectOptions::from_str(url)?.statement_cache_capacity(256).disable_statement_logging();
    // A pool would retry until its timeout and then hide the cause.
    let mut connection = PgConnection::connect_with(&options).await?;
    POSTGRES.run_direct(None, &mut connection, false).await.map_err(migration_error)?;
    connection.close().await?;

    let pool = PgPoolOptions::new().max_connections(16).acquire_timeout(PATIENCE).after_connect(
        |connection, _| {
            Box::pin(async move {
                // A replica that freezes or loses its network must not keep its row locks, and
                // nobody else's lock may hold a request for ever.
                let limits =
                    "SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '5s'";
                connection.execute(limits).await.map(drop)
            })
        },
    );
    Ok(Pools::Postgres(pool.connect_lazy_with(options)))
}

fn migration_error(error: MigrateError) -> StoreError {
    match error {
        MigrateError::VersionMissing(version) => StoreError::Schema(format!(
            "it was written by a newer seamwatch (schema version {version}); upgrade to open it"
        )),
        MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => error.into(),
        other => StoreError::Schema(other.to_string()),
    }
}
