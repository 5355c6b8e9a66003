//! What survived a summary.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

/// The part of a boundary that says what its summary kept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Survival {
    /// Suggested pins come last.
    pub pins: Vec<PinReport>,
    /// The share of the original turns' numbers, paths and identifiers that is still in context.
    /// Null under an opaque summary, or with no details to keep.
    pub detail_kept: Option<f64>,
    /// The summary's length in characters. Null if it is opaque.
    pub summary_length: Option<u64>,
}

/// How one pin came through one boundary.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PinReport {
    pub key: String,
    pub text: String,
    pub suggested: bool,
    pub status: PinStatus,
    /// The status of its rationale. Null if it has none.
    pub rationale: Option<PinStatus>,
    /// The sentence that decided `status`, exactly as the summary or the retained text has it.
    pub sentence: Option<String>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PinStatus {
    Kept,
    Changed,
    Lost,
    /// The summary is opaque.
    Unknown,
}

/// A pin in force, and how it stands now. One set since the latest boundary is `kept`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StandingPin {
    pub key: String,
    pub text: String,
    pub rationale: Option<String>,
    pub forbid: Option<String>,
    pub suggested: bool,
    pub status: PinStatus,
    pub rationale_status: Option<PinStatus>,
}
