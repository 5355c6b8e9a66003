//! `seamwatch alerts`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Subcommand;
use seamwatch_model::alert::{Acknowledge, Alert, AlertState, Resolution, Resolve};
use seamwatch_model::finding::Severity;
use seamwatch_model::query::Page;

use super::choices::one_of;
use super::connection::Connection;
use super::table::{Output, PageFlags, query, seconds};
use super::terminal::harmless;

const EXAMPLES: &str = "\
Examples:
  seamwatch alerts list --agent coder
  seamwatch alerts acknowledge al_3f2a91c07d5e48b6a1c09e72 --note 'rolling back'
  seamwatch alerts resolve al_3f2a91c07d5e48b6a1c09e72 --false-alarm";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Subcommand)]
enum Command {
    /// List open alerts, newest first
    List {
        /// Only this agent's
        #[arg(long)]
        agent: Option<String>,
        /// Only those of sessions of this name
        #[arg(long)]
        session: Option<String>,
        /// Only those in this state
        #[arg(long, value_parser = one_of::<AlertState>())]
        state: Option<AlertState>,
        /// Only those of this severity
        #[arg(long, value_parser = one_of::<Severity>())]
        severity: Option<Severity>,
        /// Include resolved alerts
        #[arg(long, conflicts_with = "state")]
        all: bool,
        #[command(flatten)]
        page: PageFlags,
    },
    /// Show an alert's findings and recommendation
    Show { id: String },
    /// Say that somebody is on it
    #[command(visible_alias = "ack")]
    Acknowledge {
        id: String,
        /// Kept with the alert, and sent to its receivers
        #[arg(long)]
        note: Option<String>,
    },
    /// Close an alert as handled, or as a false alarm
    Resolve {
        id: String,
        /// Nothing was wrong. This is counted in the metrics
        #[arg(long)]
        false_alarm: bool,
        /// Kept with the alert, and sent to its receivers
        #[arg(long)]
        note: Option<String>,
    },
}

pub fn run(Args { command, output, connection }: Args) -> anyhow::Result<ExitCode> {
    let client = connection.client()?;
    let alert: Alert = match command {
        Command::List { agent, session, state, severity, all, page } => {
            let filters = [
                ("agent", agent.as_deref()),
                ("session", session.as_deref()),
                ("state", state.map(Into::into)),
                ("severity", severity.map(Into::into)),
                ("open", (!all && state.is_none()).then_some("true")),
            ];
            let alerts: Page<Alert> = client.get(&["v1", "alerts"], &query(&filters, &page))?;
            output.list(&alerts, "alerts", ["ID", "STATE", "SEVERITY", "FIRED", "TITLE"], row)?;
            return Ok(ExitCode::SUCCESS);
        }
        Command::Show { id } => client.get(&["v1", "alerts", &id], &[])?,
        Command::Acknowledge { id, note } => {
            client.post(&["v1", "alerts", &id, "acknowledge"], &Acknowledge { note })?
        }
        Command::Resolve { id, false_alarm, note } => {
            let resolution = if false_alarm { Resolution::FalseAlarm } else { Resolution::Handled };
            client.post(&["v1", "alerts", &id, "resolve"], &Resolve { resolution, note })?
        }
    };
    output.one(&alert, describe)?;
    Ok(ExitCode::SUCCESS)
}

fn state(alert: &Alert) -> String {
    alert.resolution.map_or(alert.state.to_string(), |why| format!("resolved ({why})"))
}

fn row(alert: &Alert) -> [String; 5] {
    let Alert { id, severity, fired_at, title, .. } = alert;
    [id.clone(), state(alert), severity.to_string(), seconds(*fired_at), title.clone()]
}

fn describe(alert: &Alert) -> io::Result<()> {
    let mut lines = vec![
        ("State", state(alert)),
        ("Severity", alert.severity.to_string()),
        ("Fired", seconds(alert.fired_at)),
        ("Told", audience(alert)),
    ];
    for finding in &alert.findings {
        let label = match (finding.repaired, finding.superseded) {
            (true, _) => "Repaired",
            (_, true) => "Superseded",
            _ => "Finding",
        };
        lines.push((label, finding.message.clone()));
    }
    lines.extend(alert.advice().map(|advice| ("Advice", advice)));
    lines.extend(alert.note.clone().map(|note| ("Note", note)));
    lines.push(("Evidence", alert.url.clone()));

    let mut out = io::stdout().lock();
    writeln!(out, "{}", harmless(&alert.title))?;
    lines.iter().try_for_each(|(label, text)| writeln!(out, "  {label:<11} {}", harmless(text)))
}

/// Who heard of the alert, or why nobody did.
fn audience(alert: &Alert) -> String {
    match &alert.silenced_by {
        _ if !alert.notified.is_empty() => alert.notified.join(", "),
        _ if alert.quiet => "nobody: old or imported events raised it".to_owned(),
        Some(silence) => format!("nobody yet: the silence {silence} holds it"),
        None => "nobody".to_owned(),
    }
}
