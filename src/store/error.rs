//! What can go wrong in the store, sorted by what a caller can do about it.

use sqlx::error::DatabaseError;
use sqlx::sqlite::SqliteError;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// It is locked, full or out of reach, and may be back soon.
    #[error("the database is unavailable: {0}")]
    Unavailable(sqlx::Error),
    #[error("the database is damaged: {0}")]
    Damaged(String),
    /// A value from the request that the database cannot take.
    #[error("{0}")]
    BadInput(&'static str),
    #[error("{0}")]
    Schema(String),
    #[error("{0}")]
    Other(sqlx::Error),
}

impl StoreError {
    pub const UNKNOWN_CURSOR: Self =
        Self::BadInput("cursor is not the `next` of a page of this list");
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{
            ColumnDecode, Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed,
        };
        match &error {
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed => {
                Self::Unavailable(error)
            }
            ColumnDecode { .. } => Self::Damaged(error.to_string()),
            Database(cause) => match fault(cause.as_ref()) {
                Some(Fault::Passing) => Self::Unavailable(error),
                Some(Fault::Damage) => Self::Damaged(cause.message().to_owned()),
                Some(Fault::Nul) => Self::BadInput("text must not hold a NUL character"),
                None => Self::Other(error),
            },
            _ => Self::Other(error),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        // The parser's message can quote the record, so only its position is kept.
        Self::Damaged(format!("a record cannot be read past its column {}", error.column()))
    }
}

enum Fault {
    Passing,
    Damage,
    Nul,
}

fn fault(error: &dyn DatabaseError) -> Option<Fault> {
    let code = error.code()?;
    if error.try_downcast_ref::<SqliteError>().is_some() {
        // An extended result code holds the primary one in its low byte.
        return match code.parse::<u32>().ok()? & 0xff {
            // BUSY, LOCKED, NOMEM, READONLY, IOERR, FULL, CANTOPEN, PROTOCOL
            5 | 6 | 7 | 8 | 10 | 13 | 14 | 15 => Some(Fault::Passing),
            // CORRUPT, NOTADB
            11 | 26 => Some(Fault::Damage),
            _ => None,
        };
    }
    match (code.get(..2)?, code.as_ref()) {
        // Connection, transaction state, rollback, resources, lock, operator and system errors.
        ("08" | "25" | "40" | "53" | "55" | "57" | "58", _) => Some(Fault::Passing),
        (_, "XX001" | "XX002") => Some(Fault::Damage),
        (_, "22021") => Some(Fault::Nul),
        _ => None,
    }
}
