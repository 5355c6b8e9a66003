//! What ordinary work looks like, against which a boundary's scores are read.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use strum::Display;

use super::finding::FindingKind;

/// The name of the calibration that ships with the product.
pub const BUILT_IN: &str = "built-in";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Calibration {
    pub name: String,
    /// An input that has no model here is scored with the built-in one.
    pub models: BTreeMap<Input, Model>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
}

/// What a session gave to compare before a boundary. The same score means more with some than with
/// others, so each has a model of its own.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Input {
    Turns,
    TurnsWithoutText,
    TurnsWithoutTargets,
    Fingerprints,
    FingerprintsWithoutVocabulary,
    FingerprintsWithoutLabels,
    /// Too few turns, so that the agent's profile stands in for them.
    ShortHistory,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// For the look halfway through the window.
    pub early: Scorers,
    /// For the look at the whole window.
    pub full: Scorers,
    pub null: Null,
}

pub type Scorers = BTreeMap<FindingKind, Scorer>;

/// Turns a signal's features into the log-odds of its fault.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scorer {
    pub bias: f64,
    /// By the name of the feature. None is negative: more of a symptom never lowers the odds.
    pub weights: BTreeMap<String, f64>,
}

/// How the highest score of any signal at any look is spread over placebo boundaries.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Null {
    pub placebos: usize,
    /// Rising scores, each with the share of placebos that reach it.
    pub tail: Vec<(f64, f64)>,
}

/// An agent's habits over all its sessions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    /// Each tool's share of the calls.
    pub tools: BTreeMap<String, Habit>,
    /// The share of calls that fail, if the agent says.
    pub failures: Option<Habit>,
    /// The share of repeated turns that its most repetitive windows reach.
    pub repetition: f64,
    pub languages: BTreeSet<String>,
}

/// A share of an agent's calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Habit {
    pub usual: f64,
    /// What it reaches in the windows where it is highest.
    pub peak: f64,
}

/// The share of harmless boundaries that may be called `drifted`.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct FalseAlarmRate(f64);

impl FalseAlarmRate {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl Default for FalseAlarmRate {
    fn default() -> Self {
        Self(0.01)
    }
}

impl TryFrom<f64> for FalseAlarmRate {
    type Error = String;

    fn try_from(rate: f64) -> Result<Self, String> {
        if rate > 0.0 && rate <= 0.5 {
            Ok(Self(rate))
        } else {
            Err(format!("a false-alarm rate is above 0 and at most 0.5, not {rate}"))
        }
    }
}
