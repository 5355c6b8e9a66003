//! What `/metrics` reports.

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MetricsConfig {
    /// How many agents get an `agent` label of their own. The rest share one.
    pub max_agents: usize,
}

impl Default for MetricsConfig {
    fn default() -> Self {
        Self { max_agents: 100 }
    }
}
