//! Alerts and their receivers.

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlertsConfig {}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReceiverConfig {}

pub(super) fn validate(_config: &super::Config) -> Result<(), String> {
    Ok(())
}
