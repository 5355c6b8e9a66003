//! What can go wrong in the store, sorted by what a caller can do about it.

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// It is locked, full or out of reach, and may be back soon.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    #[error("the database is damaged: {0}")]
    Damaged(String),
    /// A value from the request that the database cannot take.
    #[error("{0}")]
    BadInput(&'static str),
    #[error("{0}")]
    Schema(String),
    #[error("{0}")]
    Other(String),
}

impl StoreError {
    pub const UNKNOWN_CURSOR: Self =
        Self::BadInput("cursor is not the `next` of a page of this list");

    pub(super) fn newer_schema(version: i64) -> Self {
        Self::Schema(format!(
            "it was written by a newer seamwatch (schema version {version}); upgrade to open it"
        ))
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::{Error, ErrorCode};
        let cause = error.to_string();
        match error {
            Error::SqliteFailure(error, _) | Error::SqlInputError { error, .. } => match error.code
            {
                ErrorCode::DatabaseBusy
                | ErrorCode::DatabaseLocked
                | ErrorCode::OutOfMemory
                | ErrorCode::ReadOnly
                | ErrorCode::SystemIoFailure
                | ErrorCode::DiskFull
                | ErrorCode::CannotOpen
                | ErrorCode::FileLockingProtocolFailed => Self::Unavailable(cause),
                ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => Self::Damaged(cause),
                _ => Self::Other(cause),
            },
            Error::FromSqlConversionFailure(..)
            | Error::IntegralValueOutOfRange(..)
            | Error::InvalidColumnType(..)
            | Error::Utf8Error(..) => Self::Damaged(cause),
            _ => Self::Other(cause),
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{ColumnDecode, Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        // Connection, transaction state, rollback, resources, lock, operator and system errors.
        const PASSING_CLASSES: [&str; 7] = ["08", "25", "40", "53", "55", "57", "58"];
        let cause = error.to_string();
        match error {
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed => Self::Unavailable(cause),
            ColumnDecode { .. } => Self::Damaged(cause),
            Database(error) => match error.code().as_deref().unwrap_or_default() {
                "XX001" | "XX002" => Self::Damaged(error.message().to_owned()),
                "22021" => Self::BadInput("text must not hold a NUL character"),
                code if PASSING_CLASSES.iter().any(|class| code.starts_with(class)) => {
                    Self::Unavailable(cause)
                }
                _ => Self::Other(cause),
            },
            _ => Self::Other(cause),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        // The parser's message can quote the record, so only its position is kept.
        Self::Damaged(format!("a record cannot be read past its column {}", error.column()))
    }
}
