//! `seamwatch serve`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::builder::BoolishValueParser;
use tokio::net::TcpListener;

use super::judge::JudgeFlags;
use super::local::{StoreFlags, WebhookFlag, with_service};
use super::signals::stop_requested;
use super::{demo, logging, owner_token};
use crate::config::{Address, Config, Database, LogFormat, WebUrl};
use crate::http::{self, Accounts};
use crate::service::{Admitted, Service, Workers};
use crate::store::Open;

const EXAMPLES: &str = "\
Examples:
  seamwatch serve --demo
  seamwatch serve --database agents.db --webhook http://127.0.0.1:9000/alerts
  seamwatch serve --config /etc/seamwatch/seamwatch.toml

A flag overrides its variable, which overrides the config file.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The address to listen on [default: 127.0.0.1:7327]
    #[arg(long, env = "SEAMWATCH_LISTEN", value_name = "HOST:PORT")]
    listen: Option<Address>,
    #[command(flatten)]
    store: StoreFlags,
    #[command(flatten)]
    webhook: WebhookFlag,

    #[command(flatten)]
    judge: JudgeFlags,
    /// Where people reach this service, for the links in alerts
    #[arg(long, env = "SEAMWATCH_PUBLIC_URL", value_name = "URL")]
    public_url: Option<WebUrl>,
    /// Play some invented sessions into a throwaway database
    #[arg(long, env = "SEAMWATCH_DEMO", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true)]
    demo: Option<bool>,
    /// While no token exists, answer every account and every host
    #[arg(long, env = "SEAMWATCH_ALLOW_UNAUTHENTICATED", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true)]
    allow_unauthenticated: Option<bool>,
    /// While no token exists, make one for the owner and keep it in a file, as a container needs
    #[arg(long, env = "SEAMWATCH_USE_OWNER_TOKEN", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true)]
    use_owner_token: Option<bool>,
    /// How logs are written to standard error [default: text]
    #[arg(long, env = "SEAMWATCH_LOG_FORMAT", value_name = "FORMAT")]
    log_format: Option<LogFormat>,
}

impl Args {
    fn config(self) -> anyhow::Result<Config> {
        let mut file = self.store.config()?;
        file.access.owner_token = self.use_owner_token.unwrap_or(file.access.owner_token);
        let config = Config {
            listen: self.listen.or(file.listen),
            webhook: self.webhook.url()?.or(file.webhook),
            public_url: self.public_url.or(file.public_url),
            demo: self.demo.unwrap_or(file.demo),
            allow_unauthenticated: self.allow_unauthenticated.unwrap_or(file.allow_unauthenticated),
            log_format: self.log_format.unwrap_or(file.log_format),
            ..file
        };
        self.judge.over(config)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut config = args.config()?;
    logging::start(config.log_format);

    // The port comes first, so that a start which fails leaves no database behind.
    let address = config.listen();
    let listener = std::net::TcpListener::bind(address)
        .with_context(|| format!("cannot listen on {address}"))?;
    listener.set_nonblocking(true)?;
    config.listen = Some(Address(listener.local_addr()?));

    let throwaway =
        config.demo.then(|| tempfile::TempDir::with_prefix("seamwatch-demo-")).transpose()?;
    if let Some(folder) = &throwaway {
        let temporary = Database::Sqlite(folder.path().join("demo.db"));
        if let Some(database) = config.database.replace(temporary) {
            tracing::warn!(%database, "the demo leaves this database alone, and keeps nothing");
        }
        demo::configure(&mut config);
    }
    with_service(config, Open::OrCreate, async |service| {
        serve(service, TcpListener::from_std(listener)?).await
    })?;
    Ok(ExitCode::SUCCESS)
}

async fn serve(service: &Service, listener: TcpListener) -> anyhow::Result<()> {
    let stop_requested = stop_requested().context("cannot listen for signals")?;
    service.check_calibrations().await?;
    service.check_exposure().await?;
    service.check_receivers()?;
    let accounts = owner_by_account(service)?;
    for copy in service.store.upgrade_copies().await? {
        tracing::info!(%copy, "the database as it was before an upgrade; remove it when you are sure");
    }
    let mut workers = Workers::start(service);
    let config = &service.config;
    if config.demo {
        demo::play(service).await?;
        let _ = writeln!(io::stdout(), "The demo is ready. Open {}/", config.base_url());
    }
    tracing::info!(address = %config.listen(), database = %config.database(), "listening");

    tokio::select! {
        () = http::serve(listener, http::router(service), accounts, stop_requested) => {}
        error = workers.failure() => return Err(error).context("a background task died"),
    }
    workers.stop().await;
    tracing::info!("stopped");
    Ok(())
}

/// How the server will know its owner while no token is stored: by account, or else by a file.
fn owner_by_account(service: &Service) -> anyhow::Result<Option<Accounts>> {
    if service.admitted() != Admitted::OwnAccount {
        return Ok(None);
    }
    if !service.config.access.owner_token
        && let Ok(accounts) = Accounts::for_listener(service.config.listen())
    {
        return Ok(Some(accounts));
    }
    let (secret, file) = owner_token::read_or_create()?;
    service.admit_owner_token(&secret);
    tracing::info!(file = %file.display(), "a browser or curl needs the token in this file");
    Ok(None)
}
