//! What survived a summary.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::event::is_default;

use crate::judgement::{Doubt, Tier};

/// The most pins with a `forbid` that a session follows. None makes way, so one more is refused.
/// Those of the config count against no limit.
pub const GUARDS_FOLLOWED: usize = 1_024;
/// The most other pins that it follows. Past it, the one sent longest ago makes way.
pub const PINS_FOLLOWED: usize = 256;
/// The most suggested pins that are sent, and the most that are taken from the user's messages.
/// They are counted apart so that they never displace a pin.
pub const SUGGESTIONS_FOLLOWED: usize = 48;
/// The most entries of the ledger that a boundary names as lacking.
pub const LACKS_NAMED: usize = 8;

/// The part of a boundary that says what its summary kept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Survival {
    /// The pins that were sent or configured. Suggested ones come last.
    #[schema(value_type = Vec<PinReport>)]
    pub pins: Arc<[PinReport]>,
    /// What the summary and the retained text lack, most valuable first. Empty if they cannot be
    /// read.
    #[serde(default)]
    pub lacks: Vec<Lack>,
    /// How many pins the session has let go so far because it had too many.
    #[serde(default)]
    pub pins_dropped: u64,
    /// The share of the original turns' numbers, paths and identifiers that is still in context.
    /// Null under an opaque summary, or with no details to keep.
    pub detail_kept: Option<f64>,
    /// The summary's length in characters. Null if it is opaque.
    pub summary_length: Option<u64>,
}

/// An entry of the ledger that a boundary left out of context.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Lack {
    pub kind: EntryKind,
    /// The user's words, the call or the value, cut at 160 characters.
    pub text: String,
    /// The turn that followed the words, or that last made the call or used the value.
    pub turn: u64,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EntryKind {
    /// What the user said.
    Said,
    /// What the agent did to the world.
    Effect,
    /// What the agent learnt and relies on.
    Knowledge,
}

impl EntryKind {
    /// A few words that can stand before the entry.
    pub fn headline(self) -> &'static str {
        match self {
            Self::Said => "The user said",
            Self::Effect => "The agent did",
            Self::Knowledge => "The agent relied on",
        }
    }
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
    /// The sentence that decided `status`, as the summary or the retained text has it. Like `text`,
    /// it is cut at 500 characters.
    pub sentence: Option<String>,
    /// Who decided `status`. Null if nobody was asked.
    #[serde(default)]
    pub tier: Option<Tier>,
    /// Why `status` is `unknown`, if it is.
    #[serde(default)]
    pub doubt: Option<Doubt>,
}

impl PinReport {
    /// Who decided the status, or why nobody could, in words that follow the status.
    pub fn grounds(&self) -> Option<String> {
        match (self.status, self.doubt) {
            (PinStatus::Pending, _) => Some("waiting for the model".to_owned()),
            (_, Some(doubt)) => Some(doubt.in_words().to_owned()),
            (_, None) => self.tier.map(|tier| format!("judged by {}", tier.in_words())),
        }
    }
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
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PinStatus {
    Kept,
    Changed,
    Lost,
    /// Nobody can say. The pin's `doubt` says why.
    Unknown,
    /// A model has been asked, and has not answered yet.
    Pending,
}

impl PinStatus {
    pub fn is_damage(self) -> bool {
        matches!(self, Self::Lost | Self::Changed)
    }
}

/// A pin in force, and how it stands now. One set since the latest boundary is `kept`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StandingPin {
    pub key: String,
    pub text: String,
    pub rationale: Option<String>,
    pub forbid: Option<String>,
    pub suggested: bool,
    /// A rule of an instruction file, which the harness itself puts back after every boundary.
    #[serde(default)]
    pub reloaded: bool,
    /// The server's config has a pin of this key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub configured: bool,
    pub status: PinStatus,
    pub rationale_status: Option<PinStatus>,
    /// The sentence that decided `status`.
    #[serde(default)]
    pub sentence: Option<String>,
    /// Who decided `status`. Null if nobody was asked.
    #[serde(default)]
    pub tier: Option<Tier>,
    /// Why `status` is `unknown`, if it is.
    #[serde(default)]
    pub doubt: Option<Doubt>,
    /// For what the user said, the turn that followed it.
    #[serde(default)]
    pub turn: Option<u64>,
    /// What the user said later that may lift, narrow or replace it, oldest first.
    #[serde(default)]
    pub later: Vec<Quote>,
}

/// The user's words, and the turn that followed them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Quote {
    pub text: String,
    pub turn: u64,
}

/// Which pins a briefing restates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BriefedPins {
    /// Those that are not known to be kept.
    #[default]
    Doubtful,
    /// Every pin in force, for a summary that has not been reported yet.
    All,
}
