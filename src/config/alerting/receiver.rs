//! One place that alerts go to, and which alerts go there.

use std::collections::BTreeSet;
use std::time::Duration;

use seamwatch_model::alert::Alert;
use seamwatch_model::finding::{Finding, FindingKind, Severity};
use secrecy::ExposeSecret;
use serde::Deserialize;
use strum::Display;

use super::Secret;
use crate::config::WebUrl;

/// Signs the deliveries of the receiver that `--webhook` stands for, if it is set.
const SHORTHAND_SECRET: &str = "SEAMWATCH_WEBHOOK_SECRET";
const NAME_BYTES: usize = 64;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReceiverConfig {
    pub name: String,
    pub kind: ReceiverKind,
    pub url: Option<Secret>,
    /// A webhook's signing key.
    pub secret: Option<Secret>,
    /// The key of a PagerDuty integration.
    pub routing_key: Option<Secret>,
    /// Sent as a bearer token.
    pub token: Option<Secret>,
    /// Empty means all.
    #[serde(default)]
    agents: BTreeSet<String>,
    /// Empty means all.
    #[serde(default)]
    kinds: BTreeSet<FindingKind>,
    min_severity: Option<Severity>,
    group: Option<bool>,
    #[serde(default, with = "humantime_serde")]
    timeout: Option<Duration>,
    #[serde(default, with = "humantime_serde")]
    resend_every: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReceiverKind {
    Webhook,
    Slack,
    PagerDuty,
    Alertmanager,
}

impl ReceiverConfig {
    pub(super) fn shorthand(url: &WebUrl) -> Self {
        let is_signed = std::env::var_os(SHORTHAND_SECRET).is_some_and(|value| !value.is_empty());
        Self {
            name: "webhook".to_owned(),
            kind: ReceiverKind::Webhook,
            url: Some(Secret::Inline(url.as_str().into())),
            secret: is_signed.then(|| Secret::Variable { env: SHORTHAND_SECRET.to_owned() }),
            routing_key: None,
            token: None,
            agents: BTreeSet::new(),
            kinds: BTreeSet::new(),
            min_severity: None,
            group: None,
            timeout: None,
            resend_every: None,
        }
    }

    /// Whether the alert has a standing finding that is routed here.
    pub fn wants(&self, alert: &Alert) -> bool {
        let floor = self.min_severity.unwrap_or(match self.kind {
            ReceiverKind::PagerDuty => Severity::Critical,
            _ => Severity::Warning,
        });
        let is_routed = |finding: &Finding| {
            finding.severity >= floor
                && (self.kinds.is_empty() || self.kinds.contains(&finding.kind))
        };
        (self.agents.is_empty() || self.agents.contains(&alert.agent))
            && alert.standing().any(is_routed)
    }

    /// Alertmanager does its own grouping.
    pub fn groups(&self) -> bool {
        self.group.unwrap_or(self.kind != ReceiverKind::Alertmanager)
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(10))
    }

    /// How often Alertmanager is reminded of the alerts that are open.
    pub fn resend_every(&self) -> Duration {
        self.resend_every.unwrap_or(Duration::from_mins(1))
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        use ReceiverKind::{Alertmanager, PagerDuty, Webhook};

        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if !(1..=NAME_BYTES).contains(&self.name.len()) || !self.name.bytes().all(is_plain) {
            return Err(format!("a name is 1 to {NAME_BYTES} letters, digits, `-`, `_` or `.`"));
        }
        let kind = self.kind;
        match &self.url {
            Some(Secret::Inline(url)) => drop(url.expose_secret().parse::<WebUrl>()?),
            None if kind != PagerDuty => return Err(format!("the kind {kind} needs a `url`")),
            _ => {}
        }
        if kind == PagerDuty && self.routing_key.is_none() {
            return Err(format!("the kind {kind} needs a `routing_key`"));
        }
        let misplaced = [
            ("secret", self.secret.is_some() && kind != Webhook),
            ("routing_key", self.routing_key.is_some() && kind != PagerDuty),
            ("resend_every", self.resend_every.is_some() && kind != Alertmanager),
            ("group", self.group.is_some() && kind == Alertmanager),
        ];
        if let Some((key, _)) = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced) {
            return Err(format!("`{key}` is not for the kind {kind}"));
        }
        for (key, secret) in
            [("secret", &self.secret), ("routing_key", &self.routing_key), ("token", &self.token)]
        {
            if let Some(Secret::Inline(_)) = secret {
                return Err(format!(
                    r#"`{key}` must be {{ env = "NAME" }} or {{ file = "PATH" }}"#
                ));
            }
        }
        for (key, time) in [("timeout", self.timeout()), ("resend_every", self.resend_every())] {
            if time.is_zero() || time > Duration::from_hours(1) {
                return Err(format!("`{key}` must be more than zero and at most an hour"));
            }
        }
        Ok(())
    }
}
