//! The check of a draft summary, before it replaces the history.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::event::Compaction;
use crate::finding::FindingKind;
use crate::survival::PinStatus;

const USUAL_DEADLINE: Duration = Duration::from_secs(3);
const LONGEST_DEADLINE: Duration = Duration::from_secs(60);

/// A summary that has not been used yet.
#[derive(Debug, Clone, Deserialize, ToSchema)]
pub struct CheckRequest {
    pub summary_text: String,
    /// What would stay in context beside it.
    pub retained_text: Option<String>,
    /// How long the answer may take. It is 3,000 unless set, and at most 60,000.
    pub deadline_ms: Option<u64>,
}

impl CheckRequest {
    pub fn deadline(&self) -> Duration {
        self.deadline_ms.map_or(USUAL_DEADLINE, Duration::from_millis).min(LONGEST_DEADLINE)
    }

    pub fn into_draft(self) -> Compaction {
        Compaction {
            summary_text: Some(self.summary_text),
            retained_text: self.retained_text,
            ..Compaction::default()
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct Check {
    pub outcome: CheckOutcome,
    /// The draft exactly as it was sent. With `repair`, what was missing follows it.
    pub summary_text: String,
    /// What the draft does not surely keep. With `pass`, only what cannot be put back.
    pub missing: Vec<Missing>,
    /// Why the draft is rejected. Empty unless it is.
    pub faults: Vec<DraftFault>,
    /// To add to the summariser's prompt for another try. Empty with `pass`.
    pub feedback: String,
    /// The deadline came before the check was done, so the answer rests on what was known by then.
    pub timed_out: bool,
    /// What else kept the check from being whole.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckOutcome {
    #[default]
    Pass,
    /// Something was missing, and has been put back.
    Repair,
    /// The draft has failed, or says what is false.
    Reject,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Missing {
    pub kind: ItemKind,
    /// Its key, if it is a pin.
    pub key: Option<String>,
    pub text: String,
    /// `lost`, `changed` or `unknown`.
    pub status: PinStatus,
    pub why: String,
    /// Whether the reply's `summary_text` has it again.
    pub restored: bool,
}

/// The kinds of thing that a summary is to keep, the weightiest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    /// A pin that was sent or configured.
    Pin,
    /// The reason for such a pin.
    Rationale,
    /// The request that the agent is working on.
    Request,
    /// What the user said.
    Said,
    /// A suggested pin that was sent, such as a rule of an instruction file.
    SuggestedPin,
    /// What the agent did to the world.
    Effect,
    /// What the agent learnt and relies on.
    Knowledge,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct DraftFault {
    /// `summary_failed`, `summary_invented` or `fact_changed`.
    pub kind: FindingKind,
    /// Which check found it, as in a finding's evidence.
    pub sign: String,
    pub message: String,
}
