//! Whether what a memory store forgot can be accounted for.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::event::SessionKey;
use super::time::Timestamp;

/// The part of a boundary that the forgetting audit fills.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    pub observation: Observation,
    pub barrier: Barrier,
    pub forgetting: Forgetting,
    /// How many `dropped_ids` its compaction listed.
    #[serde(default)]
    pub dropped_id_count: u64,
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

/// The first and last of some events, by their places in the session's order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Span {
    pub first: u64,
    pub last: u64,
}

impl Span {
    pub fn at(position: u64) -> Self {
        Self { first: position, last: position }
    }

    pub fn contains(self, position: u64) -> bool {
        (self.first..=self.last).contains(&position)
    }

    /// The shortest span that covers both.
    pub fn cover(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

/// Something that a boundary let go of.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Dropped {
    /// One of the compaction's `dropped_ids`.
    Message { id: String },
    /// One forget: a record by its id, or a `count` of records with no id.
    Record { id: Option<String>, count: u64, reason: Option<String>, timestamp: Timestamp },
}

/// One occasion on which a record was forgotten.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Forgotten {
    #[serde(flatten)]
    pub key: SessionKey,
    pub record: String,
    pub reason: Option<String>,
    pub timestamp: Timestamp,
    /// The id of the compaction event that the forget names.
    pub compaction: Option<String>,
    /// The id of the boundary that it counts for. Null for routine expiry and for an orphan.
    pub boundary: Option<String>,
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
