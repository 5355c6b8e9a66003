//! Holding back notifications for a time.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Alert;
use crate::finding::FindingKind;
use crate::time::Timestamp;

/// Covers the findings that match all of `agent`, `session` and `kind`. Null matches any.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Silence {
    pub id: String,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub kind: Option<FindingKind>,
    pub note: Option<String>,
    pub created_at: Timestamp,
    pub ends_at: Timestamp,
}

impl Silence {
    pub fn covers(&self, alert: &Alert, kind: FindingKind) -> bool {
        self.agent.as_ref().is_none_or(|agent| *agent == alert.agent)
            && (self.session.is_none() || self.session == alert.session)
            && self.kind.is_none_or(|own| own == kind)
    }
}

/// A request for a silence that starts now. It names at least one of `agent`, `session` and `kind`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSilence {
    pub agent: Option<String>,
    pub session: Option<String>,
    pub kind: Option<FindingKind>,
    /// Such as `90m` or `2d`, and at most a year.
    #[serde(with = "humantime_serde")]
    #[schema(value_type = String, example = "2h")]
    pub duration: Duration,
    pub note: Option<String>,
}
