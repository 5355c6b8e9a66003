//! Whether what a memory store forgot can be accounted for.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::log::Entry;
use super::time::Timestamp;

/// The part of a boundary that the forgetting audit fills.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    pub observation: Observation,
    pub barrier: Barrier,
    pub forgetting: Forgetting,
    /// Where its forgets lie in the session's log. Absent if it has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forget_trail: Option<Trail>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Observation {
    Observed,
    Unobserved,
    /// The boundary has no record counts.
    #[default]
    NotApplicable,
}

/// Whether the forgets were committed before the records were deleted.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Barrier {
    Proven,
    #[default]
    Unproven,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Forgetting {
    /// How many records went: negative if the store grew. Null without record counts.
    pub record_delta: Option<i64>,
    /// How many have a committed forget.
    pub traced: u64,
    /// How many have none.
    pub unexplained: u64,
}

/// The stretch of a session's log that holds a boundary's forgets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Trail {
    pub all: Span,
    /// The part in which a forget belongs to the boundary without naming it.
    pub unnamed: Option<Span>,
}

/// A stretch of a session's log, with both its ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Span {
    pub first: Spot,
    pub last: Spot,
}

impl Span {
    pub fn at(spot: Spot) -> Self {
        Self { first: spot, last: spot }
    }

    pub fn contains(self, spot: Spot) -> bool {
        (self.first..=self.last).contains(&spot)
    }

    /// The shortest span that covers both.
    pub fn cover(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

/// An event's place in its session's order. Unlike a position, no late event shifts it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Spot {
    pub timestamp: Timestamp,
    /// The event's place in the order of arrival.
    pub number: u64,
}

impl From<&Entry> for Spot {
    fn from(entry: &Entry) -> Self {
        Self { timestamp: entry.timestamp, number: entry.number }
    }
}

/// How strict the audit is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditSettings {
    /// How many records may go without a forget before a window is `unobserved`.
    pub tolerance: u64,
    /// Makes a boundary with an unproven barrier `unobserved`.
    pub strict_barrier: bool,
}
