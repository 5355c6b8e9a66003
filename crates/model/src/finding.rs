//! One thing that went wrong, with its evidence.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::time::Timestamp;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    /// The damage has been undone.
    pub repaired: bool,
    /// Later behaviour makes it moot, though nothing shows that it was repaired.
    pub superseded: bool,
    /// A person found nothing wrong.
    #[serde(default)]
    pub false_alarm: bool,
    /// How often the same rule has been broken again since.
    #[serde(default)]
    pub repeats: u64,
    pub message: String,
    /// An object whose fields depend on the kind.
    #[schema(value_type = Object)]
    pub evidence: Value,
    /// The key of the pin that it is about, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pin: Option<String>,
    /// The time of the event that raised it.
    pub timestamp: Timestamp,
    /// That event's place in the session's order, from 1.
    pub position: u64,
}

impl Finding {
    /// It calls for something to be done.
    pub fn stands(&self) -> bool {
        self.lasts() && !self.false_alarm
    }

    /// Neither repaired nor superseded. A false alarm that lasts must not be raised anew.
    pub fn lasts(&self) -> bool {
        !self.repaired && !self.superseded
    }

    pub fn damage(&self) -> Damage {
        Damage { kind: self.kind, pin: self.pin.clone() }
    }

    /// Severe enough for an alert.
    pub fn alerts(&self) -> bool {
        self.severity >= Severity::Warning
    }
}

/// What a finding is about. Its wording, counts and even its time can change in a replay.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct Damage {
    pub kind: FindingKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pin: Option<String>,
}

#[derive(
    Debug,
    Clone,
    Copy,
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
pub enum Severity {
    Info,
    Warning,
    Critical,
}

#[derive(
    Debug,
    Clone,
    Copy,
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
pub enum FindingKind {
    ToolShift,
    VocabularyShift,
    TopicShift,
    RepeatedWork,
    Loop,
    ErrorSpike,
    LanguageSwitch,
    FactLost,
    FactChanged,
    RationaleLost,
    RuleBroken,
    /// A pin with a `forbid` came when the session had as many as it can follow.
    PinRefused,
    ActionRepeated,
    HabitDropped,
    UserCorrected,
    Relearnt,
    ModelChanged,
    SummaryFailed,
    Thrash,
    RequestLost,
    SummaryInvented,
    Stalled,
    UnobservedForgetting,
    /// Records that were announced as forgotten did not leave the store.
    RecordsStayed,
    DuplicateForget,
    EventsDropped,
    UnannouncedDrop,
    CacheCollapse,
    TailGrowth,
    /// About an agent as a whole: its newest version does clearly worse than the one before.
    VersionRegression,
}

impl FindingKind {
    /// Whether it is one of the findings that make a verdict `drifted`.
    pub fn is_drift(self) -> bool {
        matches!(
            self,
            Self::ToolShift
                | Self::VocabularyShift
                | Self::TopicShift
                | Self::RepeatedWork
                | Self::Loop
                | Self::ErrorSpike
                | Self::LanguageSwitch
        )
    }

    pub fn default_severity(self) -> Severity {
        match self {
            Self::Loop
            | Self::RuleBroken
            | Self::SummaryFailed
            | Self::Thrash
            | Self::UnobservedForgetting => Severity::Critical,
            Self::Relearnt | Self::DuplicateForget | Self::UnannouncedDrop => Severity::Info,
            _ => Severity::Warning,
        }
    }

    /// What happened, in a few words that can open a title.
    pub fn headline(self) -> &'static str {
        match self {
            Self::ToolShift => "Tool use changed",
            Self::VocabularyShift => "Wording changed",
            Self::TopicShift => "Topic changed",
            Self::RepeatedWork => "Work done again",
            Self::Loop => "Stuck in a loop",
            Self::ErrorSpike => "Tool calls failing",
            Self::LanguageSwitch => "Language changed",
            Self::FactLost => "Pinned fact lost",
            Self::FactChanged => "Pinned fact changed",
            Self::RationaleLost => "Reason for a pin lost",
            Self::RuleBroken => "Rule broken",
            Self::PinRefused => "Rule not checked",
            Self::ActionRepeated => "Action done twice",
            Self::HabitDropped => "Usual step left out",
            Self::UserCorrected => "User had to say it again",
            Self::Relearnt => "Found again what it had known",
            Self::ModelChanged => "Model or version changed",
            Self::SummaryFailed => "Summary failed",
            Self::Thrash => "Compacting without progress",
            Self::RequestLost => "Request lost",
            Self::SummaryInvented => "Summary makes something up",
            Self::Stalled => "Stalled after compaction",
            Self::UnobservedForgetting => "Records vanished without a trace",
            Self::RecordsStayed => "Announced deletion not carried out",
            Self::EventsDropped => "Events were dropped",
            Self::DuplicateForget => "Record forgotten twice",
            Self::UnannouncedDrop => "Context shrank unannounced",
            Self::CacheCollapse => "Prompt cache collapsed",
            Self::TailGrowth => "Uncached tail growing",
            Self::VersionRegression => "New version does worse",
        }
    }
}
