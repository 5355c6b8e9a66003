//! All the SQL, in one body of code for SQLite and PostgreSQL.
//!
//! Reads are methods of [`Store`]. Writes are methods of [`Tx`], so that a caller decides what
//! commits together.

mod boundaries;
mod calibrations;
mod connect;
mod error;
mod events;
mod file;
mod paging;
mod sessions;
mod settings;
mod sql;
mod states;
mod summaries;
#[cfg(test)]
mod testing;
mod tombstones;
mod transfer;

pub mod alerts;
pub mod excerpts;
pub mod fleet;
pub mod forgets;
pub mod tokens;

pub use boundaries::BoundaryFilter;
pub use connect::Open;
pub use error::{Result, StoreError};
pub use events::{NewEvent, Slot, StoredBody, pages};
pub use sessions::{Cursor, SessionId, SessionRow};
pub use sql::{Store, Tx};
pub use states::SavedState;
pub use summaries::SessionFilter;
