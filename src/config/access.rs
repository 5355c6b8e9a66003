//! Who may reach the service.

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AccessConfig {
    /// Further domain names under which a service with no tokens answers.
    pub allowed_hosts: Vec<String>,
    /// Trust no connection for its account, as on a system that does not tell whose it is.
    pub owner_token: bool,
}
