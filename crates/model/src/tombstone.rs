//! The trace that a removed session leaves.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::event::SessionKey;
use super::time::Timestamp;

/// Holds counts alone, and none of the session's text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Tombstone {
    #[serde(flatten)]
    pub key: SessionKey,
    pub reason: Removal,
    pub removed_at: Timestamp,
    pub last_event_at: Timestamp,
    pub events: u64,
    /// How many boundaries the session had crossed.
    pub generation: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Removal {
    /// It was idle for longer than sessions are kept.
    Retention,
    /// Somebody asked for it.
    Erased,
    /// It was named after a trace, and its events went to the conversation that a later span named.
    Refiled,
}

impl fmt::Display for Tombstone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = match self.reason {
            Removal::Retention => "removed by retention",
            Removal::Erased => "erased on request",
            Removal::Refiled => "moved into its conversation",
        };
        write!(f, "the session was {how} at {} (events removed: {})", self.removed_at, self.events)
    }
}
