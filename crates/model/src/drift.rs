//! Whether behaviour changed across a boundary.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

/// The turns after a boundary that its verdict is taken on.
pub const WINDOW_TURNS: u64 = 20;

/// The part of a boundary that drift detection fills.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Behaviour {
    pub verdict: Verdict,
    /// The share of placebo boundaries that change this much. Null if no test was taken.
    pub p_value: Option<f64>,
    /// The turns seen since the boundary, up to 20.
    pub turns_after: u64,
    pub scores: Scores,
    /// The name of the calibration that it was scored with.
    pub calibration: String,
    /// What the two sides looked like. Null until a test is taken.
    pub comparison: Option<Comparison>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    #[default]
    Pending,
    Stable,
    Drifted,
    InsufficientData,
    /// It was `drifted`, and a person found nothing wrong.
    FalseAlarm,
}

/// How far each signal moved, from 0 to 1, or null for lack of data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Scores {
    pub tools: Option<f64>,
    pub vocabulary: Option<f64>,
    pub topic: Option<f64>,
}

/// The two sides of a boundary, in terms that a person can check.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    /// The most used tools of either side.
    pub tools: Vec<ToolShare>,
    /// Terms that mark the window after the boundary and were rare before it.
    pub terms_gained: Vec<String>,
    /// Terms that marked the work before the boundary and are gone.
    pub terms_lost: Vec<String>,
    /// The p-value at or below which the verdict is `drifted`.
    pub false_alarm_rate: f64,
}

/// A tool's share of the calls on each side, from 0 to 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolShare {
    pub name: String,
    pub before: f64,
    pub after: f64,
}
