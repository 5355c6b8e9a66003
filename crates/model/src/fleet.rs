//! Agents as a whole: their totals, and how their versions compare.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::drift::Verdict;
use super::finding::Severity;
use super::forgetting::{Audit, Barrier, Observation};
use super::recommendation::Action;
use super::text::grouped;
use super::time::Timestamp;

/// What is stored of one agent. A count of zero is left out of its map.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct AgentTotals {
    pub agent: String,
    pub sessions: u64,
    /// The sessions that have sent `session_end`, and no turn since.
    pub ended_sessions: u64,
    pub events: u64,
    /// When its latest event arrived.
    pub last_received_at: Timestamp,
    pub boundaries: u64,
    /// Its boundaries by verdict.
    pub verdicts: BTreeMap<Verdict, u64>,
    /// Its boundaries that have record counts, by how well those are accounted for.
    pub forgetting: BTreeMap<Accounting, u64>,
    /// Its sessions by the action recommended, `none` aside.
    pub recommendations: BTreeMap<Action, u64>,
    /// Its alerts that are firing or acknowledged.
    pub open_alerts: BTreeMap<Severity, u64>,
}

/// A boundary's observation and barrier as one state.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Accounting {
    /// The counts match, and the forgets were committed before the records went. Only a reading's
    /// ids show that they were the same records.
    Proven,
    /// The counts match, but nothing shows which came first.
    OrderUnproven,
    Unobserved,
}

impl Accounting {
    /// `None` for a boundary with no record counts.
    pub fn of(audit: &Audit) -> Option<Self> {
        match (audit.observation, audit.barrier) {
            (Observation::NotApplicable, _) => None,
            (Observation::Unobserved, _) => Some(Self::Unobserved),
            (Observation::Observed, Barrier::Proven) => Some(Self::Proven),
            (Observation::Observed, Barrier::Unproven) => Some(Self::OrderUnproven),
        }
    }
}

/// The fewest sessions on each side of a comparison.
pub const FEWEST_SESSIONS: u64 = 5;

/// An agent's latest versions, each set against the one before.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Versions {
    pub agent: String,
    pub cost_unit: CostUnit,
    /// Newest first, by their first boundary. A version that has crossed none is not listed.
    pub versions: Vec<Version>,
}

impl Versions {
    /// The newest version that has a baseline, and that baseline.
    pub fn latest_pair(&self) -> Option<(&Version, &Version)> {
        let newest = self.versions.iter().find(|version| version.baseline.is_some())?;
        let is_baseline = |older: &&Version| newest.baseline.as_ref() == Some(&older.version);
        Some((newest, self.versions.iter().find(is_baseline)?))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CostUnit {
    /// In the currency of the configured prices.
    Money,
    /// Uncached input tokens, since some model in use has no price.
    Tokens,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Version {
    pub version: String,
    pub first_boundary_at: Timestamp,
    pub last_boundary_at: Timestamp,
    pub boundaries: u64,
    /// The sessions behind the measures: those of its latest 1,000 boundaries.
    pub sessions: u64,
    /// The version that it is compared with: the latest earlier one with enough sessions. Null if
    /// there is none, or if this one has too few.
    pub baseline: Option<String>,
    /// Some measure is clearly `worse` than the baseline's.
    pub regressed: bool,
    /// One for each measure, always in the same order.
    pub measures: Vec<Measurement>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Measurement {
    pub measure: Measure,
    /// Null if no session has a value. Beside `baseline`, it covers the same generations as that.
    pub estimate: Option<Estimate>,
    /// The baseline's estimate for sessions of the same age. Null with `insufficient_data`.
    pub baseline: Option<Estimate>,
    pub trend: Trend,
    /// The mean less the baseline's. Null with `insufficient_data`.
    pub difference: Option<f64>,
    /// A p-value for the difference that allows for being looked at again and again.
    pub p_value: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The share of judged boundaries that drifted.
    DriftRate,
    /// The share of details that summaries kept.
    DetailKept,
    /// In characters.
    SummaryLength,
    /// The tail rent of a turn, in `cost_unit`.
    CostPerTurn,
}

impl Measure {
    pub fn title(self) -> &'static str {
        match self {
            Self::DriftRate => "Drift rate",
            Self::DetailKept => "Detail kept",
            Self::SummaryLength => "Summary length",
            Self::CostPerTurn => "Cost a turn",
        }
    }

    /// A value of this measure, for a person.
    pub fn show(self, value: f64, unit: CostUnit) -> String {
        let whole = grouped(value.round() as u64);
        match (self, unit) {
            (Self::DriftRate | Self::DetailKept, _) => format!("{:.0}%", value * 100.0),
            (Self::SummaryLength, _) => format!("{whole} characters"),
            (Self::CostPerTurn, CostUnit::Tokens) => format!("{whole} tokens"),
            (Self::CostPerTurn, CostUnit::Money) => format!("{value:.5}"),
        }
    }
}

/// A mean over sessions, each of which counts once, with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Estimate {
    pub sessions: u64,
    pub mean: f64,
    /// Null if one session is too few to bound it.
    pub interval: Option<Interval>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// How a measure moved from the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Trend {
    Worse,
    Better,
    /// Clearly moved, in a measure that has no better side.
    Changed,
    /// The difference is small, or could be chance.
    Unclear,
    /// There is no baseline, or one side has too few sessions with a value.
    InsufficientData,
}

/// What a version is measured on, at one of its boundaries.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct BoundaryMeasures {
    /// Equal for the boundaries of one session.
    pub session: i64,
    pub generation: u64,
    pub verdict: Verdict,
    pub detail_kept: Option<f64>,
    pub summary_length: Option<f64>,
    /// The rent of the generation that ended there, unless it is mostly an estimate.
    pub turns: Option<f64>,
    pub cost_tokens: Option<f64>,
    pub cost: Option<f64>,
}

/// The boundaries that one version of an agent has crossed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionSpan {
    pub version: String,
    pub first: Timestamp,
    pub last: Timestamp,
    pub boundaries: u64,
    pub pending: u64,
    pub drifted: u64,
}

/// The work that scoring has yet to do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ScoringBacklog {
    pub events: u64,
    /// Since when the session that has waited longest has done so.
    pub oldest: Option<Timestamp>,
    /// Sessions whose scoring failed. They have no part in the other fields.
    pub set_aside: u64,
}
