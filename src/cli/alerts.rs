//! `seamwatch alerts`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{bail, ensure};
use clap::Subcommand;
use itertools::Itertools;
use seamwatch_model::alert::{
    Alert, AlertCount, AlertState, Delivery, Reception, Seen, Triage, TriageMany, Triaged,
};
use seamwatch_model::finding::{Finding, Severity};
use seamwatch_model::query::Page;
use seamwatch_model::text::counted;

use super::choices::one_of;
use super::connection::Connection;
use super::table::{Output, PageFlags, query, seconds};
use super::terminal::{harmless, tell};
use crate::client::Client;

const EXAMPLES: &str = "\
Examples:
  seamwatch alerts list --agent coder
  seamwatch alerts acknowledge al_3f2a91c07d5e48b6a1c09e72 --note 'rolling back'
  seamwatch alerts resolve al_3f2a91c07d5e48b6a1c09e72 --false-alarm
  seamwatch alerts undo al_3f2a91c07d5e48b6a1c09e72";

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
    /// Count alerts by agent, state and severity
    Count {
        /// Only this agent's
        #[arg(long)]
        agent: Option<String>,
    },
    /// Show an alert's findings and recommendation
    Show { id: String },
    /// Say that somebody is on it
    #[command(visible_alias = "ack")]
    Acknowledge(Chosen),
    /// Close alerts as handled, or as false alarms
    Resolve {
        #[command(flatten)]
        chosen: Chosen,
        /// Nothing was wrong. This withdraws the advice, and is counted in the metrics
        #[arg(long)]
        false_alarm: bool,
    },
    /// Take back the latest acknowledgement, resolution or false alarm
    Undo(Chosen),
    /// Add a note, and change nothing else
    Note { id: String, text: String },
}

#[derive(clap::Args)]
struct Chosen {
    /// Up to 1,000 alerts
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Kept with the alert, and sent to its receivers
    #[arg(long)]
    note: Option<String>,
    /// Refuse if the alert has got worse since it had this revision, which `show` gives
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
}

pub fn run(Args { command, output, connection }: Args) -> anyhow::Result<ExitCode> {
    let client = connection.client()?;
    match command {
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
        }
        Command::Count { agent } => {
            let filter = Vec::from_iter(agent.as_deref().map(|agent| ("agent", agent)));
            let counts = client.get(&["v1", "alerts", "counts"], &filter)?;
            output.list(&counts, "alerts", ["AGENT", "STATE", "SEVERITY", "ALERTS"], count_row)?;
        }
        Command::Show { id } => show(&client, &output, &id)?,
        Command::Acknowledge(chosen) => triage(&client, &output, Triage::Acknowledge, chosen)?,
        Command::Resolve { chosen, false_alarm } => {
            let action = if false_alarm { Triage::FalseAlarm } else { Triage::Resolve };
            triage(&client, &output, action, chosen)?;
        }
        Command::Undo(chosen) => triage(&client, &output, Triage::Undo, chosen)?,
        Command::Note { id, text } => {
            let chosen = Chosen { ids: vec![id], note: Some(text), revision: None };
            triage(&client, &output, Triage::Note, chosen)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn triage(client: &Client, output: &Output, action: Triage, chosen: Chosen) -> anyhow::Result<()> {
    let Chosen { ids, note, revision } = chosen;
    ensure!(revision.is_none() || ids.len() == 1, "--revision is for one alert");
    let alerts = ids.iter().map(|id| Seen { id: id.clone(), revision }).collect();
    let triaged: Triaged =
        client.post(&["v1", "alerts", "triage"], &TriageMany { action, alerts, note })?;
    if let [id] = &ids[..] {
        return match triaged.refused.first() {
            Some(refusal) => bail!("{}", refusal.error),
            None => show(client, output, id),
        };
    }
    output.one(&triaged, |Triaged { changed, .. }| {
        writeln!(io::stdout(), "Changed {}.", counted(changed.len() as u64, "alert"))
    })?;
    for refusal in &triaged.refused {
        tell(format!("{}: {}", refusal.id, refusal.error));
    }
    ensure!(triaged.refused.is_empty(), "{} of {} were refused", triaged.refused.len(), ids.len());
    Ok(())
}

fn show(client: &Client, output: &Output, id: &str) -> anyhow::Result<()> {
    let alert: Alert = client.get(&["v1", "alerts", id], &[])?;
    let deliveries: Page<Delivery> = client.get(&["v1", "deliveries"], &[("alert", id)])?;
    Ok(output.one(&alert, |alert| describe(alert, &deliveries.items))?)
}

fn count_row(AlertCount { agent, state, severity, count }: &AlertCount) -> [String; 4] {
    [agent.clone(), state.to_string(), severity.to_string(), count.to_string()]
}

fn state(alert: &Alert) -> String {
    alert.resolution.map_or(alert.state.to_string(), |why| format!("resolved ({why})"))
}

fn row(alert: &Alert) -> [String; 5] {
    let Alert { id, severity, fired_at, title, .. } = alert;
    [id.clone(), state(alert), severity.to_string(), seconds(*fired_at), title.clone()]
}

fn describe(alert: &Alert, deliveries: &[Delivery]) -> io::Result<()> {
    let mut lines = vec![
        ("State", state(alert)),
        ("Severity", alert.severity.to_string()),
        ("Fired", seconds(alert.fired_at)),
        ("Revision", alert.revision.to_string()),
        ("Receivers", audience(alert, deliveries)),
    ];
    for finding in &alert.findings {
        let label = match finding {
            Finding { false_alarm: true, .. } => "False alarm",
            Finding { repaired: true, .. } => "Repaired",
            Finding { superseded: true, .. } => "Superseded",
            _ => "Finding",
        };
        lines.push((label, finding.message.clone()));
    }
    lines.extend(alert.advice().map(|advice| ("Advice", advice)));
    lines.extend(
        alert
            .notes
            .iter()
            .map(|note| ("Note", format!("{}  {}", seconds(note.written_at), note.text))),
    );
    lines.push(("Evidence", alert.url.clone()));

    let mut out = io::stdout().lock();
    writeln!(out, "{}", harmless(&alert.title))?;
    lines.iter().try_for_each(|(label, text)| writeln!(out, "  {label:<11} {}", harmless(text)))
}

/// Who heard of the alert, or why nobody did.
fn audience(alert: &Alert, deliveries: &[Delivery]) -> String {
    let told =
        |name: &String| format!("{} {name}.", Reception::of(alert, name, deliveries).phrase());
    match &alert.silenced_by {
        _ if !alert.notified.is_empty() => alert.notified.iter().map(told).join(" "),
        _ if alert.quiet => "nobody: old or imported events raised it".to_owned(),
        Some(silence) => format!("nobody yet: the silence {silence} holds it"),
        None => "nobody".to_owned(),
    }
}
