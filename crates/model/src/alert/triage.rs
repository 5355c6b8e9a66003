//! What a person asks to be done to alerts.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use utoipa::ToSchema;

use super::{Alert, Resolution};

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
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Triage {
    Acknowledge,
    /// As `handled`.
    Resolve,
    FalseAlarm,
    /// Only adds the note.
    Note,
    /// Takes back the latest of the first three.
    Undo,
}

/// A request to acknowledge an alert, or to undo what was last done to it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TriageOne {
    pub note: Option<String>,
    /// The `revision` that the caller saw. If the alert has got worse since, the answer is 409.
    pub revision: Option<u64>,
}

/// A request to resolve an alert.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resolve {
    /// `handled`, the default, or `false_alarm`.
    pub resolution: Resolution,
    pub note: Option<String>,
    /// The `revision` that the caller saw. If the alert has got worse since, the answer is 409.
    pub revision: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNote {
    pub note: String,
}

/// A request to do the same to up to 1,000 alerts.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TriageMany {
    pub action: Triage,
    pub alerts: Vec<Seen>,
    pub note: Option<String>,
}

/// An alert as the caller knows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    pub id: String,
    /// Without it, the action applies however the alert has changed.
    pub revision: Option<u64>,
}

impl Seen {
    pub fn of(alert: &Alert) -> Self {
        Self { id: alert.id.clone(), revision: Some(alert.revision) }
    }
}

/// What came of a [`TriageMany`]. An alert that was already as asked is in neither list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Triaged {
    /// With their revisions now, so that the list can be sent back to be undone.
    pub changed: Vec<Seen>,
    pub refused: Vec<Refusal>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Refusal {
    pub id: String,
    pub error: String,
}
