//! News of an alert, on its way to a receiver.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::Alert;
use crate::finding::Severity;
use crate::time::Timestamp;

/// An alert as it was when something happened to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub r#type: NoticeType,
    pub alert: Alert,
    /// The severity that the receiver last heard of, if that was another.
    pub former_severity: Option<Severity>,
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
)]
pub enum NoticeType {
    #[serde(rename = "alert.firing")]
    #[strum(serialize = "alert.firing")]
    Firing,
    #[serde(rename = "alert.updated")]
    #[strum(serialize = "alert.updated")]
    Updated,
    #[serde(rename = "alert.resolved")]
    #[strum(serialize = "alert.resolved")]
    Resolved,
}

/// One notice for one receiver: an entry of the outbox, and then of the delivery log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    pub id: i64,
    /// The `webhook-id`, the same on every attempt. Deliveries that went out together share it.
    pub message_id: String,
    pub receiver: String,
    /// The alert's id.
    pub alert: String,
    pub agent: String,
    pub session: Option<String>,
    pub r#type: NoticeType,
    pub state: DeliveryState,
    pub attempts: u64,
    /// Why the latest failed attempt failed.
    pub error: Option<String>,
    pub created_at: Timestamp,
    /// When it is tried next, while it is pending.
    pub due_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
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
pub enum DeliveryState {
    Pending,
    Delivered,
    /// Given up on, until it is replayed.
    Dead,
    /// Not to be sent: later news overtook it, its group's incident speaks for it, or it was discarded.
    Skipped,
}

/// What one request does at a receiver that keeps incidents.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IncidentEvent {
    pub action: IncidentAction,
    /// Names the incident.
    pub key: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum IncidentAction {
    Trigger,
    Acknowledge,
    Resolve,
}

/// The deliveries that a request is about. With neither field, it is about all.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DeliveryChoice {
    /// Only this delivery, and those that went out with it.
    pub id: Option<i64>,
    pub receiver: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Requeued {
    /// Those that are now due.
    pub queued: u64,
    /// Those that will not be sent: they were discarded, or later news of their alert was delivered.
    pub skipped: u64,
}
