//! Alerts and their receivers.

mod receiver;
mod secret;

use std::time::Duration;

use itertools::Itertools;
use serde::Deserialize;

pub use self::receiver::{ReceiverConfig, ReceiverKind};
pub use self::secret::Secret;
use super::Config;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlertsConfig {
    /// How long a session may send nothing before its alerts expire.
    #[serde(with = "humantime_serde")]
    pub expire_after: Duration,
    /// How many like notices within `group_window` go out one by one.
    pub group_after: u64,
    /// The shortest wait for a group to gather.
    #[serde(with = "humantime_serde")]
    pub group_wait: Duration,
    /// How far back a storm is looked for, and the longest wait for a group.
    #[serde(with = "humantime_serde")]
    pub group_window: Duration,
    /// The wait after each failed attempt. The failure after the last makes a delivery dead.
    pub retry_delays: Vec<humantime_serde::Serde<Duration>>,
    /// How many finished deliveries of each state are kept.
    pub log_size: usize,
}

impl Default for AlertsConfig {
    fn default() -> Self {
        let soon = [1, 2, 4, 8, 15, 30].map(Duration::from_secs);
        let later = [1, 2, 5, 10, 15, 30].map(Duration::from_mins);
        let hourly = [Duration::from_hours(1); 23];
        Self {
            expire_after: Duration::from_hours(24),
            group_after: 10,
            group_wait: Duration::from_secs(5),
            group_window: Duration::from_mins(5),
            retry_delays: soon.into_iter().chain(later).chain(hourly).map(Into::into).collect(),
            log_size: 10_000,
        }
    }
}

impl Config {
    /// The receivers in the file, and the one that `webhook` stands for.
    pub fn all_receivers(&self) -> Vec<ReceiverConfig> {
        let shorthand = self.webhook.as_ref().map(ReceiverConfig::shorthand);
        shorthand.into_iter().chain(self.receivers.iter().cloned()).collect()
    }
}

/// Secrets are not read here, since most commands have no use for them.
pub(super) fn validate(config: &Config) -> Result<(), String> {
    let alerts = &config.alerts;
    if alerts.expire_after.is_zero() {
        return Err("`alerts.expire_after` must be more than zero".to_owned());
    }
    if alerts.group_wait > alerts.group_window {
        return Err("`alerts.group_wait` must not exceed `alerts.group_window`".to_owned());
    }
    let receivers = config.all_receivers();
    if let Some(name) = receivers.iter().map(|receiver| &receiver.name).duplicates().next() {
        return Err(format!("two receivers are named {name:?}"));
    }
    receivers.iter().try_for_each(|receiver| {
        receiver.validate().map_err(|cause| format!("receiver {:?}: {cause}", receiver.name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        Config::parse(text).and_then(|config| config.validate()).unwrap_err().to_string()
    }

    #[test]
    fn a_bad_receiver_is_named_with_its_fault_and_without_its_secrets() {
        let cases = [
            (r#"kind = "slack""#, "needs a `url`"),
            (r#"kind = "pagerduty""#, "needs a `routing_key`"),
            (r#"kind = "slack", url = "hooks/hunter2""#, "must start with http"),
            (r#"kind = "slack", url = { variable = "hunter2" }"#, "{ env = "),
            (r#"kind = "pagerduty", routing_key = "hunter2""#, "`routing_key` must be { env"),
            (r#"kind = "slack", url.env = "U", secret.env = "S""#, "`secret` is not for"),
            (r#"kind = "slack", url.env = "U", timeout = "0s""#, "`timeout` must be"),
        ];
        for (fields, expected) in cases {
            let error = refusal(&format!(r#"receivers = [{{ name = "ops", {fields} }}]"#));
            assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn the_webhook_shorthand_takes_the_name_webhook() {
        let text = r#"webhook = "http://127.0.0.1:1/"
                      receivers = [{ name = "webhook", kind = "slack", url.env = "U" }]"#;
        assert_eq!(refusal(text), r#"two receivers are named "webhook""#);
    }
}
