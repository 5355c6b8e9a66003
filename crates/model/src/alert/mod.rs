//! Alerts: the history of what on-call was told.

mod delivery;
mod receiver;
mod silence;
mod triage;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

pub use self::delivery::{
    Delivery, DeliveryChoice, DeliveryState, IncidentAction, IncidentEvent, Notice, NoticeType,
    Requeued,
};
pub use self::receiver::{ReceiverStatus, Reception};
pub use self::silence::{NewSilence, Silence, SilencePreview, SilenceScope};
pub use self::triage::{NewNote, Refusal, Resolve, Seen, Triage, TriageMany, TriageOne, Triaged};
use super::finding::{Finding, FindingKind, Severity};
use super::recommendation::{Action, Recommendation};
use super::time::Timestamp;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Alert {
    pub id: String,
    pub state: AlertState,
    /// Why it is resolved, if it is.
    pub resolution: Option<Resolution>,
    /// Why it was resolved before it was marked as a false alarm.
    #[serde(default)]
    pub former_resolution: Option<Resolution>,
    /// Rises when it gets worse or something is undone. An action that quotes an older one is refused.
    #[serde(default)]
    pub revision: u64,
    /// The revision at which it last called for attention anew.
    #[serde(default)]
    pub escalation: u64,
    /// That of the worst finding that stands, or that stood last.
    pub severity: Severity,
    /// The kind of that finding.
    pub kind: FindingKind,
    pub agent: String,
    /// Null for an alert about the agent as a whole.
    pub session: Option<String>,
    /// The id of the boundary that it is about, if any.
    pub boundary: Option<String>,
    /// That boundary's generation.
    pub generation: Option<u64>,
    /// The agent's version when it fired.
    pub version: Option<String>,
    pub title: String,
    pub findings: Vec<Finding>,
    /// The session's recommendation when the alert last changed.
    pub recommendation: Recommendation,
    /// The page with the evidence.
    pub url: String,
    /// When it last began to fire.
    pub fired_at: Timestamp,
    pub updated_at: Timestamp,
    pub acknowledged_at: Option<Timestamp>,
    pub resolved_at: Option<Timestamp>,
    /// The text of the latest of `notes`.
    pub note: Option<String>,
    /// What people wrote, oldest first.
    #[serde(default)]
    pub notes: Vec<Note>,
    /// Old or imported events raised it, so nobody is told.
    pub quiet: bool,
    /// The id of the silence that is holding back news of it.
    pub silenced_by: Option<String>,
    /// The receivers that it was sent to, or queued for, since it fired.
    pub notified: Vec<String>,
}

impl Alert {
    pub fn is_open(&self) -> bool {
        self.state != AlertState::Resolved
    }

    /// Whether it is as a person left it, so that [`Triage::Undo`] has something to take back.
    pub fn is_triaged(&self) -> bool {
        self.state == AlertState::Acknowledged
            || self.resolution.is_some_and(|why| Resolution::BY_HAND.contains(&why))
    }

    /// The findings that call for something to be done.
    pub fn standing(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.stands())
    }

    /// What to do and why, in a line, while there is anything to do.
    pub fn advice(&self) -> Option<String> {
        let Recommendation { action, checkpoint, prompt, command, reason, .. } =
            &self.recommendation;
        // The reason names the prompt, which says more than a checkpoint's id.
        let target = checkpoint.iter().filter(|_| prompt.is_none()).map(|to| format!(" to {to}"));
        let how = command.iter().map(|command| format!(" To recover, run: {command}"));
        let (target, how): (String, String) = (target.collect(), how.collect());
        let is_due = self.is_open() && *action != Action::None;
        is_due.then(|| format!("{action}{target}. {reason}{how}"))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Note {
    pub text: String,
    pub written_at: Timestamp,
}

/// How many alerts are alike in these three things.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AlertCount {
    pub agent: String,
    pub state: AlertState,
    pub severity: Severity,
    pub count: u64,
}

/// The earliest of the most severe findings that stand.
pub fn worst_standing(findings: &[Finding]) -> Option<&Finding> {
    findings.iter().filter(|finding| finding.stands()).min_by_key(|it| Reverse(it.severity))
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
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
pub enum AlertState {
    Firing,
    Acknowledged,
    Resolved,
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
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Resolution {
    /// The damage was undone.
    Repaired,
    /// Later behaviour made it moot.
    Superseded,
    /// Late events or a rescore took its findings away.
    Vanished,
    /// Its session ended or went quiet.
    Expired,
    /// Its session was erased, or removed by retention.
    Removed,
    /// A person dealt with it.
    #[default]
    Handled,
    /// A person found nothing wrong.
    FalseAlarm,
}

impl Resolution {
    /// The reasons that a person can give. The others are for the evidence to show.
    pub const BY_HAND: [Self; 2] = [Self::Handled, Self::FalseAlarm];
}
