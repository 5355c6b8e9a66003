//! What can go wrong in the store, sorted by what a caller can do about it.

use std::io;

use sqlx::error::DatabaseError;
use sqlx::sqlite::SqliteError;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// It is locked or out of reach, and may be back soon.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    #[error("the disk is full")]
    Full,
    #[error("the database is damaged: {0}")]
    Damaged(String),
    /// A value from the request that the database cannot take.
    #[error("{0}")]
    BadInput(&'static str),
    #[error("the session already has an event with that id")]
    IdTaken,
    #[error("{0}")]
    Schema(String),
    #[error("{0}")]
    Other(String),
}

impl StoreError {
    pub const UNKNOWN_CURSOR: Self =
        Self::BadInput("cursor is not the `next` of a page of this list");

    /// Whether the same work may succeed later with nothing changed.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Full)
    }

    pub(super) fn no_store() -> Self {
        Self::Schema("it holds no seamwatch store".to_owned())
    }

    pub(super) fn no_upgrade_copy(cause: Self) -> Self {
        Self::Schema(format!(
            "it is not upgraded, since no copy of it can be kept: {cause}; \
             if you have a backup, set `skip_upgrade_copy = true` in the config"
        ))
    }

    pub(super) fn newer_schema(version: i64) -> Self {
        Self::Schema(format!(
            "it was written by a newer seamwatch (schema version {version}); upgrade to open it"
        ))
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{
            ColumnDecode, Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed,
        };
        let cause = error.to_string();
        match error {
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed => {
                Self::Unavailable(cause)
            }
            ColumnDecode { .. } => Self::Damaged(cause),
            Database(error) => match error.try_downcast_ref() {
                Some(error) => from_sqlite(error),
                None => from_postgres(&*error, cause),
            },
            _ => Self::Other(cause),
        }
    }
}

/// The codes are those of <https://www.sqlite.org/rescode.html>.
fn from_sqlite(error: &SqliteError) -> StoreError {
    // Busy, locked, out of memory, read-only, I/O error, cannot open, and locking protocol.
    const PASSING: [u32; 7] = [5, 6, 7, 8, 10, 14, 15];
    const FULL: u32 = 13;
    // Corrupt, and not a database.
    const DAMAGE: [u32; 2] = [11, 26];
    let cause = error.message().to_owned();
    let extended_code = error.code().and_then(|code| code.parse::<u32>().ok());
    match extended_code.unwrap_or_default() & 0xff {
        FULL => StoreError::Full,
        code if PASSING.contains(&code) => StoreError::Unavailable(cause),
        code if DAMAGE.contains(&code) => StoreError::Damaged(cause),
        _ => StoreError::Other(cause),
    }
}

fn from_postgres(error: &dyn DatabaseError, cause: String) -> StoreError {
    // Connection, transaction state, rollback, resources, lock, operator and system errors.
    const PASSING_CLASSES: [&str; 7] = ["08", "25", "40", "53", "55", "57", "58"];
    match error.code().as_deref().unwrap_or_default() {
        "XX001" | "XX002" => StoreError::Damaged(error.message().to_owned()),
        "53100" => StoreError::Full,
        "22021" => StoreError::BadInput("text must not hold a NUL character"),
        code if PASSING_CLASSES.iter().any(|class| code.starts_with(class)) => {
            StoreError::Unavailable(cause)
        }
        _ => StoreError::Other(cause),
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull => Self::Full,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        // The parser's message can quote the record, so only its position is kept.
        Self::Damaged(format!("a record cannot be read past its column {}", error.column()))
    }
}
