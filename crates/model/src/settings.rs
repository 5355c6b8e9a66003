//! Everything besides its events that a session's results depend on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::calibration::{Calibration, FalseAlarmRate};
use super::event::Pin;
use super::finding::{FindingKind, Severity};
use super::forgetting::AuditSettings;
use super::recommendation::TextBudget;
use super::rent::Prices;

/// The settings for one agent. A session keeps those it began with until it is rescored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub false_alarm_rate: FalseAlarmRate,
    /// `None` is the built-in calibration.
    pub calibration: Option<Calibration>,
    /// Overrides of the default severities.
    pub severity: BTreeMap<FindingKind, Severity>,
    pub forgetting: AuditSettings,
    /// Pins that every session of the agent starts with.
    pub pins: Vec<Pin>,
    pub prices: Prices,
    pub text_budget: TextBudget,
    pub prose: Prose,
    /// Pins that the rules cannot settle are `unknown`, and no model is asked.
    pub judge_off: bool,
    /// Earlier events of the session were removed, so what its log lacks may still have happened.
    pub history_removed: bool,
}

impl Settings {
    pub fn severity_of(&self, kind: FindingKind) -> Severity {
        self.severity.get(&kind).copied().unwrap_or(kind.default_severity())
    }
}

/// What becomes of the text in events.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prose {
    /// Stored as sent, with credentials masked.
    #[default]
    Keep,
    /// Stored as hashed terms: nothing can be quoted, and pins read `unknown`.
    Hash,
}
