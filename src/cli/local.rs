//! For commands that read the config file, or open the database themselves.

use std::path::PathBuf;

use anyhow::Context;

use super::terminal::warn;
use crate::config::{Config, JudgeChoice, WebUrl};
use crate::service::{Clock, Service};
use crate::store::{LogEnd, Open, Store};

#[derive(clap::Args)]
pub struct ConfigFlag {
    /// A TOML config file
    #[arg(long, env = "SEAMWATCH_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub fn load(&self) -> anyhow::Result<Config> {
        let config = self.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        config.validate()?;
        Ok(config)
    }
}

#[derive(clap::Args)]
pub struct WebhookFlag {
    /// A URL that receives every alert, as the receiver named webhook
    // Parsed later, since clap would repeat a bad value with any secret in it.
    #[arg(long, env = "SEAMWATCH_WEBHOOK", value_name = "URL", hide_env_values = true)]
    webhook: Option<String>,
}

impl WebhookFlag {
    pub fn url(&self) -> anyhow::Result<Option<WebUrl>> {
        let url = self.webhook.as_deref().map(str::parse).transpose();
        url.map_err(anyhow::Error::msg).context("--webhook")
    }
}

#[derive(clap::Args)]
pub struct StoreFlags {
    /// A SQLite file or a postgres:// URL [default: seamwatch.db]
    // Parsed later, since clap would repeat a bad value with its password.
    #[arg(long, env = "SEAMWATCH_DATABASE", value_name = "FILE|URL", hide_env_values = true)]
    database: Option<String>,
    #[command(flatten)]
    config: ConfigFlag,
}

impl StoreFlags {
    /// The config file, with the database that the flag names.
    pub fn config(&self) -> anyhow::Result<Config> {
        let mut config = self.config.load()?;
        if let Some(database) = &self.database {
            config.database =
                Some(database.parse().map_err(anyhow::Error::msg).context("--database")?);
        }
        Ok(config)
    }

    /// Runs `work` on a service that has no workers and listens nowhere. It asks no judge, and so
    /// needs no judge's key.
    pub fn with_service<T>(
        &self,
        open: Open,
        work: impl AsyncFnOnce(&Service) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        with_service(Config { judge: Some(JudgeChoice::Off), ..self.config()? }, open, work)
    }
}

pub fn with_service<T>(
    config: Config,
    open: Open,
    work: impl AsyncFnOnce(&Service) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let store = Store::open(&config, open).await;
        let store =
            store.with_context(|| format!("cannot open the database {}", config.database()))?;
        let service = Service::new(config, store, Clock::System)?;
        let result = work(&service).await;
        service.store.close().await;
        result
    })
}

/// Which stored sessions a command is about.
#[derive(clap::Args)]
pub struct Selection {
    /// Only this agent's sessions
    #[arg(long)]
    pub agent: Option<String>,
    /// Only sessions of this name
    #[arg(long)]
    pub session: Option<String>,
}

impl Selection {
    /// Visits the sessions, oldest first. A name that matches none is an error. A session that
    /// retention or an erase removes meanwhile is not.
    pub async fn for_each(
        &self,
        service: &Service,
        mut visit: impl AsyncFnMut(&LogEnd) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (agent, session) = (self.agent.as_deref(), self.session.as_deref());
        let mut last = None;
        loop {
            let logs = service.store.logs_after(last, agent, session).await?;
            if logs.is_empty() {
                anyhow::ensure!(
                    last.is_some() || agent.or(session).is_none(),
                    "no stored session matches"
                );
                return Ok(());
            }
            for log in logs {
                last = Some(log.id);
                if let Err(error) = visit(&log).await
                    && !removed_meanwhile(service, &log).await?
                {
                    return Err(error);
                }
            }
        }
    }
}

/// Whether the session has gone since it was listed, and if so, tells the user. What seemed wrong
/// with it is then no fault.
pub async fn removed_meanwhile(service: &Service, log: &LogEnd) -> anyhow::Result<bool> {
    let LogEnd { id, key, .. } = log;
    let namesakes = service.store.logs_after(None, Some(&key.agent), Some(&key.session)).await?;
    let is_removed = namesakes.iter().all(|namesake| namesake.id != *id);
    if is_removed {
        warn(format_args!("{:?} was removed while it was being read", key.to_string()));
    }
    Ok(is_removed)
}
