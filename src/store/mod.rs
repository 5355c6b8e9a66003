//! All the SQL, in one body of code for SQLite and PostgreSQL.
//!
//! Reads are methods of [`Store`]. Writes are methods of [`Tx`], so that a caller decides what
//! commits together.

mod backend;
mod boundaries;
mod calibrations;
mod error;
mod events;
mod file;
mod overviews;
mod paging;
mod postgres;
mod results;
mod search;
mod sessions;
mod settings;
mod sql;
mod sqlite;
mod states;
#[cfg(test)]
mod testing;
mod tombstones;
mod transfer;
mod upgrade;
mod values;

pub mod alerts;
pub mod excerpts;
pub mod fleet;
pub mod forgets;
pub mod judgements;
pub mod tokens;

use std::time::Duration;

pub use backend::{Store, Tx};
pub use boundaries::BoundaryFilter;
pub use error::{Result, StoreError};
pub use events::{NewEvent, Slot, StoredBody, take_page};
pub use file::back_up;
pub use overviews::SessionFilter;
pub use paging::Ranking;
pub use results::ResultRows;
pub use sessions::{Cursor, CursorMove, LogEnd, SessionId, SessionRow};
pub use states::SavedState;
pub use transfer::transfer;
pub use upgrade::Wipe;

/// How long a statement waits for a lock or a connection before the database counts as unavailable.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Open {
    /// Makes the SQLite file if there is none, and brings the schema up to date.
    OrCreate,
    /// Brings the schema up to date.
    Existing,
    /// Changes nothing, so the schema may be that of an earlier release.
    ReadOnly,
}
