//! Whether news is reaching a receiver.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Alert, Delivery, DeliveryState};
use crate::time::Timestamp;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReceiverStatus {
    pub name: String,
    /// Null if it has left the config, and only its deliveries remain.
    pub kind: Option<String>,
    pub pending: u64,
    /// Those of the pending deliveries that have failed at least once.
    pub failing: u64,
    pub dead: u64,
    /// When the oldest pending delivery was queued.
    pub oldest_pending: Option<Timestamp>,
    /// It asked with `Retry-After` to be sent nothing until then.
    pub paused_until: Option<Timestamp>,
}

/// What has become of the latest news of one alert for one receiver.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reception {
    Missed,
    /// It got earlier news, and missed the latest.
    Outdated,
    Failing,
    Queued,
    Delivered,
}

impl Reception {
    /// `deliveries` are newest first, and may be of other alerts too. The log is trimmed, so one
    /// that is missing from it was delivered.
    pub fn of(alert: &Alert, receiver: &str, deliveries: &[Delivery]) -> Self {
        let own = deliveries.iter().filter(|it| it.alert == alert.id && it.receiver == receiver);
        let mut needed = own.filter(|it| it.state != DeliveryState::Skipped || it.error.is_some());
        let Some(latest) = needed.next() else { return Self::Delivered };
        match latest.state {
            DeliveryState::Delivered => Self::Delivered,
            DeliveryState::Pending if latest.error.is_some() => Self::Failing,
            DeliveryState::Pending => Self::Queued,
            _ if needed.any(|it| it.state == DeliveryState::Delivered) => Self::Outdated,
            _ => Self::Missed,
        }
    }

    /// Words to go before the receiver's name.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Missed => "Did not reach",
            Self::Outdated => "Latest news did not reach",
            Self::Failing => "Still trying to reach",
            Self::Queued => "Queued for",
            Self::Delivered => "Sent to",
        }
    }
}
