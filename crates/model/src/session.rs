//! What is known about a session as a whole.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::boundary::Boundary;
use super::drift::Verdict;
use super::event::{SessionKey, is_default};
use super::finding::{Finding, Severity};
use super::recommendation::Recommendation;
use super::rent::Rent;
use super::time::Timestamp;
use super::tombstone::Tombstone;

/// How many of a session's latest boundaries are shown with it, and can still be amended.
pub const RECENT_BOUNDARIES: usize = 100;

/// After a silence this long, nobody is waiting for a session's next turn.
const LONG_SILENCE: Duration = Duration::from_hours(12);

/// A session without its boundaries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SessionOverview {
    #[serde(flatten)]
    pub key: SessionKey,
    pub parent_session: Option<String>,
    /// The latest that an event gave.
    #[serde(default)]
    pub project: Option<String>,
    /// The latest that an event gave, or else the first thing of substance that the user said. It is
    /// one line, cut at 80 characters. Null if no prose is kept.
    #[serde(default)]
    pub title: Option<String>,
    /// For a fork, the session whose history it starts with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<String>,
    /// The turns of that history. `turns` leaves them out, but the numbers of turns go on from them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherited_turns: u64,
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

impl SessionOverview {
    /// Readies one of its boundaries for a person to read at `now`. The analysis has no clock, so
    /// it leaves a verdict pending however long the session has been silent.
    pub fn present(&self, boundary: &mut Boundary, now: Timestamp) {
        let is_silent = self.last_event_at.is_some_and(|last| now.since(last) >= LONG_SILENCE);
        if is_silent && boundary.behaviour.verdict == Verdict::Pending {
            boundary.behaviour.verdict = Verdict::InsufficientData;
            boundary.behaviour.p_value = None;
        }
    }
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
