//! Telling our own files from others, and bringing their schema up to date.
//!
//! A file's version is in its header. sqlx's migrator keeps a table instead, which it writes before
//! it knows whose file this is, and it takes no lock on SQLite.

use std::path::Path;

use sqlx::migrate::Migrator;
use sqlx::{AssertSqlSafe, Connection, Executor, SqliteConnection};

use super::copy;
use crate::store::{Result, StoreError};

static MIGRATIONS: Migrator = sqlx::migrate!("migrations/sqlite");

/// Marks a file as ours, in its header. `user_version` there is its latest migration.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"seam");

pub fn versions() -> impl Iterator<Item = i64> {
    MIGRATIONS.iter().map(|migration| migration.version)
}

pub fn is_latest(version: i64) -> bool {
    versions().all(|known| known <= version)
}

/// If there is anything to migrate, the file `to_copy` is first kept as it is.
pub async fn bring_up_to_date(
    connection: &mut SqliteConnection,
    to_copy: Option<&Path>,
) -> Result<()> {
    // This looks before anything is written, so that a file we cannot use is left as it was.
    let found = version(connection).await?;
    use_write_ahead_log(connection).await?;
    if is_latest(found) {
        return Ok(());
    }
    // One transaction around all migrations makes processes that start together take turns.
    let mut tx = connection.begin_with("BEGIN IMMEDIATE").await?;
    let applied = version(&mut tx).await?;
    if let Some(path) = to_copy.filter(|_| applied > 0 && !is_latest(applied)) {
        copy::keep_before_upgrade(path, applied).await.map_err(StoreError::no_upgrade_copy)?;
    }
    for migration in MIGRATIONS.iter().filter(|migration| migration.version > applied) {
        tx.execute(migration.sql.clone()).await?;
        tx.execute(AssertSqlSafe(format!("PRAGMA user_version = {}", migration.version))).await?;
    }
    tx.execute(AssertSqlSafe(format!("PRAGMA application_id = {APPLICATION_ID}"))).await?;
    Ok(tx.commit().await?)
}

/// Of two processes that switch a new file at the same moment, SQLite refuses one at once.
async fn use_write_ahead_log(connection: &mut SqliteConnection) -> sqlx::Result<()> {
    const SWITCH: &str = "PRAGMA journal_mode = WAL";
    if connection.execute(SWITCH).await.is_err() {
        // This does wait for the other.
        connection.execute("BEGIN IMMEDIATE; ROLLBACK").await?;
        connection.execute(SWITCH).await?;
    }
    Ok(())
}

/// As [`version`], for a file that must not be empty.
pub async fn stored_version(connection: &mut SqliteConnection) -> Result<i64> {
    Some(version(connection).await?).filter(|&version| version > 0).ok_or_else(StoreError::no_store)
}

/// The file's latest migration, which is 0 if the file is empty.
pub async fn version(connection: &mut SqliteConnection) -> Result<i64> {
    let query = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match sqlx::query_as(query).fetch_one(connection).await? {
        (APPLICATION_ID, version, _) if MIGRATIONS.version_exists(version) => Ok(version),
        (APPLICATION_ID, version, _) => Err(StoreError::newer_schema(version)),
        (0, 0, false) => Ok(0),
        _ => Err(StoreError::Schema("it belongs to another program".to_owned())),
    }
}
