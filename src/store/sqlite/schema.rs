//! Telling our own files from others, and bringing their schema up to date.

use rusqlite::{Connection, TransactionBehavior};
use sqlx::migrate::Migrator;

use crate::store::{Result, StoreError};

static MIGRATIONS: Migrator = sqlx::migrate!("migrations/sqlite");

/// Marks a file as ours, in its header. `user_version` there is its latest migration.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"seam");

pub fn bring_up_to_date(connection: &mut Connection) -> Result<()> {
    // This looks before anything is written, so that a file we cannot use is left as it was.
    let found = version(connection)?;
    use_write_ahead_log(connection)?;
    if MIGRATIONS.iter().all(|migration| migration.version <= found) {
        return Ok(());
    }
    // One transaction around all migrations makes processes that start together take turns.
    let tx = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let applied = version(&tx)?;
    for migration in MIGRATIONS.iter().filter(|migration| migration.version > applied) {
        tx.execute_batch(migration.sql.as_str())?;
        tx.pragma_update(None, "user_version", migration.version)?;
    }
    tx.pragma_update(None, "application_id", APPLICATION_ID)?;
    Ok(tx.commit()?)
}

/// Of two processes that switch a new file at the same moment, SQLite refuses one at once.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    let switch = || connection.execute_batch("PRAGMA journal_mode = WAL");
    switch().or_else(|_| {
        // This does wait for the other.
        connection.execute_batch("BEGIN IMMEDIATE; ROLLBACK")?;
        switch()
    })
}

/// The file's latest migration, which is 0 if the file is empty.
fn version(connection: &Connection) -> Result<i64> {
    let query = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| row.try_into())? {
        (APPLICATION_ID, version, _) if MIGRATIONS.version_exists(version) => Ok(version),
        (APPLICATION_ID, version, _) => Err(StoreError::newer_schema(version)),
        (0, 0, false) => Ok(0),
        _ => Err(StoreError::Schema("it belongs to another program".to_owned())),
    }
}
