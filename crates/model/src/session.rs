//! What is known about a session as a whole.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::boundary::Boundary;
use super::event::SessionKey;
use super::finding::{Finding, Severity};
use super::recommendation::Recommendation;
use super::rent::Rent;
use super::time::Timestamp;
use super::tombstone::Tombstone;

/// How many of a session's latest boundaries are shown with it, and can still be amended.
pub const RECENT_BOUNDARIES: usize = 100;

/// A session without its boundaries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SessionOverview {
    #[serde(flatten)]
    pub key: SessionKey,
    pub parent_session: Option<String>,
    /// The agent's latest version.
    pub version: Option<String>,
    pub started_at: Option<Timestamp>,
    pub last_event_at: Option<Timestamp>,
    /// A `session_end` came, and no turn since.
    pub ended: bool,
    pub events: u64,
    pub turns: u64,
    pub tool_calls: u64,
    pub generation: u64,
    /// That of the worst finding that stands.
    pub severity: Option<Severity>,
    /// The findings that belong to no boundary.
    pub findings: Vec<Finding>,
    pub rent: Rent,
    /// The rent since the latest boundary.
    pub generation_rent: Rent,
    pub recommendation: Recommendation,
    /// Why the session's scoring is set aside, if it is. The other fields may then be out of date.
    pub scoring_error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Session {
    #[serde(flatten)]
    pub overview: SessionOverview,
    /// The latest 100, oldest first.
    pub boundaries: Vec<Boundary>,
    /// Present if earlier events of the session were removed, so that it is known only in part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pruned: Option<Tombstone>,
}
