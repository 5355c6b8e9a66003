//! `seamwatch receivers`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::ensure;
use clap::Subcommand;
use futures_util::future::join_all;
use seamwatch_model::alert::{Delivery, DeliveryChoice, DeliveryState, ReceiverStatus, Requeued};

use super::choices::one_of;
use super::connection::Connection;
use super::local::{ConfigFlag, WebhookFlag};
use super::table::{Output, PageFlags, query, seconds};
use super::terminal::harmless;
use crate::config::Config;
use crate::service::Clock;
use crate::service::alerts::try_receiver;

const EXAMPLES: &str = "\
Examples:
  seamwatch receivers test --config seamwatch.toml
  seamwatch receivers list
  seamwatch receivers deliveries --state dead
  seamwatch receivers replay --receiver ops";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Send receivers a test alert and then its resolution, with no server. It may page somebody
    Test {
        /// The receivers to test [default: all]
        names: Vec<String>,
        #[command(flatten)]
        config: ConfigFlag,
        #[command(flatten)]
        webhook: WebhookFlag,
    },
    /// List the server's receivers, with what each has not accepted
    List {
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        connection: Connection,
    },
    /// List deliveries, newest first
    Deliveries {
        /// Only those in this state
        #[arg(long, value_parser = one_of::<DeliveryState>())]
        state: Option<DeliveryState>,
        /// Only this receiver's
        #[arg(long, value_name = "NAME")]
        receiver: Option<String>,
        /// Only this alert's
        #[arg(long, value_name = "ID")]
        alert: Option<String>,
        #[command(flatten)]
        page: PageFlags,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        connection: Connection,
    },
    /// Send dead deliveries again
    Replay(Chosen),
    /// Retry failed deliveries now, and end a pause that the receiver asked for
    Retry(Chosen),
    /// Give dead deliveries up for good
    Discard(Chosen),
}

#[derive(clap::Args)]
struct Chosen {
    /// Only this delivery [default: all]
    id: Option<i64>,
    /// Only this receiver's
    #[arg(long, value_name = "NAME")]
    receiver: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

impl Chosen {
    fn post(self, route: &str, report: impl FnOnce(&Requeued) -> String) -> anyhow::Result<()> {
        let which = DeliveryChoice { id: self.id, receiver: self.receiver };
        let requeued = self.connection.client()?.post(&["v1", "deliveries", route], &which)?;
        Ok(self.output.one(&requeued, |requeued| writeln!(io::stdout(), "{}", report(requeued)))?)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Test { names, config, webhook } => {
            let file = config.load()?;
            test(&Config { webhook: webhook.url()?.or(file.webhook), ..file }, &names)?;
        }
        Command::Deliveries { state, receiver, alert, page, output, connection } => {
            let filters = [
                ("state", state.map(Into::into)),
                ("receiver", receiver.as_deref()),
                ("alert", alert.as_deref()),
            ];
            let found = connection.client()?.get(&["v1", "deliveries"], &query(&filters, &page))?;
            let headings = ["ID", "RECEIVER", "ALERT", "TYPE", "QUEUED", "STATE", "TRIES", "ERROR"];
            output.list(&found, "deliveries", headings, row)?;
        }
        Command::List { output, connection } => {
            let found = connection.client()?.get(&["v1", "receivers"], &[])?;
            let headings = ["NAME", "KIND", "PENDING", "FAILING", "DEAD", "PAUSED UNTIL"];
            output.list(&found, "receivers", headings, status_row)?;
        }
        Command::Replay(chosen) => chosen.post("replay", |Requeued { queued, skipped }| {
            format!("Queued again: {queued}. Overtaken by later news: {skipped}.")
        })?,
        Command::Retry(chosen) => chosen.post("retry", |it| format!("Due now: {}.", it.queued))?,
        Command::Discard(chosen) => {
            chosen.post("discard", |it| format!("Discarded: {}.", it.skipped))?
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn test(config: &Config, names: &[String]) -> anyhow::Result<()> {
    let mut receivers = config.all_receivers();
    ensure!(!receivers.is_empty(), "there is no receiver to test; give --config or --webhook");
    for name in names {
        ensure!(receivers.iter().any(|it| it.name == *name), "no receiver is named {name:?}");
    }
    receivers.retain(|receiver| names.is_empty() || names.contains(&receiver.name));

    let trials = receivers.iter().map(|receiver| try_receiver(config, receiver, &Clock::System));
    let results = tokio::runtime::Runtime::new()?.block_on(join_all(trials));
    for (receiver, result) in receivers.iter().zip(&results) {
        let outcome = result.as_ref().map_or_else(harmless, |()| "ok".to_owned());
        writeln!(io::stdout(), "{} ({}): {outcome}", receiver.name, receiver.kind)?;
    }
    let failed = results.iter().filter(|result| result.is_err()).count();
    ensure!(failed == 0, "{failed} of {} receivers failed", results.len());
    Ok(())
}

fn status_row(receiver: &ReceiverStatus) -> [String; 6] {
    [
        receiver.name.clone(),
        receiver.kind.clone().unwrap_or_else(|| "not in the config".to_owned()),
        receiver.pending.to_string(),
        receiver.failing.to_string(),
        receiver.dead.to_string(),
        receiver.paused_until.map(seconds).unwrap_or_default(),
    ]
}

fn row(delivery: &Delivery) -> [String; 8] {
    [
        delivery.id.to_string(),
        delivery.receiver.clone(),
        delivery.alert.clone(),
        delivery.r#type.to_string(),
        seconds(delivery.created_at),
        delivery.state.to_string(),
        delivery.attempts.to_string(),
        delivery.error.clone().unwrap_or_default(),
    ]
}
