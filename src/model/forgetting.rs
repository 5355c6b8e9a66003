//! Whether what a memory store forgot can be accounted for.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

/// The part of a boundary that the forgetting audit fills.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    pub observation: Observation,
    pub barrier: Barrier,
    pub forgetting: Forgetting,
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
    /// How many records went. Null without record counts.
    pub record_delta: Option<i64>,
    /// How many have a committed forget.
    pub traced: u64,
    pub unexplained: u64,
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
