//! The config file, and the flags and variables that override it.

pub mod access;
mod address;
mod agents;
pub mod alerting;
mod database;
mod file;
mod judge;
mod metrics;
mod retention;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use seamwatch_model::calibration::FalseAlarmRate;
use seamwatch_model::finding::{FindingKind, Severity};
use seamwatch_model::forgetting::AuditSettings;
use seamwatch_model::recommendation::TextBudget;
use seamwatch_model::rent::Prices;
use seamwatch_model::settings::Prose;
use serde::Deserialize;
use url::Url;

pub use self::address::{Address, WebUrl, is_loopback};
pub use self::database::Database;
pub use self::file::ConfigError;
pub use self::judge::JudgeChoice;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub listen: Option<Address>,
    pub database: Option<Database>,
    pub skip_upgrade_copy: bool,
    pub webhook: Option<WebUrl>,
    pub public_url: Option<WebUrl>,
    pub demo: bool,
    pub allow_unauthenticated: bool,
    pub log_format: LogFormat,

    pub judge: Option<JudgeChoice>,
    pub judge_folder: Option<PathBuf>,
    pub judge_model: Option<String>,
    pub judge_key: Option<alerting::Secret>,

    pub false_alarm_rate: FalseAlarmRate,
    pub severity: BTreeMap<FindingKind, Severity>,
    pub forgetting: AuditSettings,
    pub prices: Prices,
    pub text_budget: TextBudget,
    pub prose: Prose,
    pub agents: BTreeMap<String, agents::AgentConfig>,

    pub alerts: alerting::AlertsConfig,
    pub receivers: Vec<alerting::ReceiverConfig>,
    pub access: access::AccessConfig,
    pub metrics: metrics::MetricsConfig,
    pub retention: retention::RetentionConfig,
    pub scoring: ScoringConfig,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScoringConfig {
    /// Memory for all that scoring holds. What does not fit is read or rebuilt when needed.
    pub cache_mib: usize,
}

impl Default for ScoringConfig {
    fn default() -> Self {
        Self { cache_mib: 48 }
    }
}

impl Config {
    pub fn listen(&self) -> SocketAddr {
        self.listen.map_or((Ipv4Addr::LOCALHOST, 7327).into(), |address| address.0)
    }

    pub fn database(&self) -> Database {
        self.database.clone().unwrap_or_else(|| Database::Sqlite("seamwatch.db".into()))
    }

    /// Where people reach the pages, with no slash at the end.
    pub fn base_url(&self) -> String {
        match &self.public_url {
            Some(url) => Url::as_str(url).trim_end_matches('/').to_owned(),
            None if self.listen().ip().is_unspecified() => {
                format!("http://localhost:{}", self.listen().port())
            }
            None => format!("http://{}", self.listen()),
        }
    }

    /// The path of `public_url`, with no slash at the end.
    pub fn path_prefix(&self) -> &str {
        self.public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'))
    }

    /// Checks what no single key shows. Run it once flags have been applied.
    pub fn validate(&self) -> Result<(), ConfigError> {
        agents::validate(self)
            .and_then(|()| alerting::validate(self))
            .and_then(|()| judge::validate(self))
            .and_then(|()| retention::validate(&self.retention))
            .map_err(ConfigError)
    }
}
