//! Holding back notifications for a time.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Alert;
use crate::finding::FindingKind;
use crate::text::counted;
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

/// What a silence would cover. One that is absent or blank matches anything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SilenceScope {
    pub agent: Option<String>,
    pub session: Option<String>,
    #[param(inline)]
    pub kind: Option<FindingKind>,
}

/// What a silence would match if it started now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SilencePreview {
    /// As it would be stored, without stray spaces.
    pub scope: SilenceScope,
    /// How many stored sessions have the agent and the name.
    pub sessions: u64,
    /// The open alerts of which it would cover every standing finding.
    pub held: u64,
    /// Those of which it would cover only some, which therefore still notify.
    pub partly_covered: u64,
    /// False if there are more than the newest 1,000 open alerts that were looked at.
    pub is_complete: bool,
    /// The newest ten that would be held.
    pub alerts: Vec<Alert>,
}

impl SilencePreview {
    /// Whether its names are unknown, which is most often a slip.
    pub fn matches_no_session(&self) -> bool {
        self.sessions == 0 && (self.scope.agent.is_some() || self.scope.session.is_some())
    }

    pub fn in_words(&self) -> String {
        if self.matches_no_session() {
            return "It matches no known session. Check the names: they must be exact.".to_owned();
        }
        let at_least = if self.is_complete { "" } else { "at least " };
        let mut words = format!(
            "It matches {} and holds {at_least}{}.",
            counted(self.sessions, "session"),
            counted(self.held, "open alert"),
        );
        if self.partly_covered > 0 {
            let others = counted(self.partly_covered, "other alert");
            words += &format!(" Findings that it does not cover keep {others} notifying.");
        }
        words
    }
}
