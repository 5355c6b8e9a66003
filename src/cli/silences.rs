//! `seamwatch silences`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgGroup, Subcommand};
use seamwatch_model::alert::{NewSilence, Silence, SilencePreview};
use seamwatch_model::finding::FindingKind;

use super::choices::one_of;
use super::connection::Connection;
use super::table::{Output, seconds};
use super::terminal::{harmless, tell};

const EXAMPLES: &str = "\
Examples:
  seamwatch silences add --agent coder --for 2h --note 'trying a new prompt'
  seamwatch silences add --kind tail_growth --for 7d --dry-run
  seamwatch silences list

Silenced alerts are still raised and listed. They go out when the silence ends, if they are still open.";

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
    /// Start a silence over the findings that match every filter given
    #[command(group = ArgGroup::new("filter").required(true).multiple(true))]
    Add {
        /// Only this agent's
        #[arg(long, group = "filter")]
        agent: Option<String>,
        /// Only those of sessions of this name
        #[arg(long, group = "filter")]
        session: Option<String>,
        /// Only those of this kind
        #[arg(long, group = "filter", value_parser = one_of::<FindingKind>())]
        kind: Option<FindingKind>,
        /// How long it lasts, such as 90m or 2d
        #[arg(long = "for", value_parser = humantime::parse_duration)]
        duration: Duration,
        /// Why, for whoever finds it later
        #[arg(long)]
        note: Option<String>,
        /// Only show what it would match
        #[arg(long)]
        dry_run: bool,
    },
    /// List the silences in force
    List,
    /// End a silence now
    End { id: String },
}

pub fn run(Args { command, output, connection }: Args) -> anyhow::Result<ExitCode> {
    let client = connection.client()?;
    let report = |silence: &Silence, verb: &str| {
        output.one(silence, |Silence { id, ends_at, .. }| {
            writeln!(io::stdout(), "{} {verb} at {}", harmless(id), seconds(*ends_at))
        })
    };
    match command {
        Command::Add { agent, session, kind, duration, note, dry_run } => {
            let scope = [
                ("agent", agent.as_deref()),
                ("session", session.as_deref()),
                ("kind", kind.map(Into::into)),
            ];
            let scope: Vec<_> =
                scope.iter().filter_map(|&(name, value)| Some((name, value?))).collect();
            let preview: SilencePreview = client.get(&["v1", "silences", "preview"], &scope)?;
            if dry_run {
                output.one(&preview, describe)?;
                return Ok(ExitCode::SUCCESS);
            }
            tell(preview.in_words());
            let request = NewSilence { agent, session, kind, duration, note };
            report(&client.post(&["v1", "silences"], &request)?, "ends")?;
        }
        Command::List => {
            let headings = ["ID", "AGENT", "SESSION", "KIND", "ENDS", "NOTE"];
            output.list(&client.get(&["v1", "silences"], &[])?, "silences", headings, row)?;
        }
        Command::End { id } => report(&client.delete(&["v1", "silences", &id])?, "ended")?,
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(preview: &SilencePreview) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{}", preview.in_words())?;
    preview.alerts.iter().try_for_each(|alert| writeln!(out, "  {}", harmless(&alert.title)))
}

fn row(silence: &Silence) -> [String; 6] {
    let or_any = |filter: Option<&str>| filter.unwrap_or("*").to_owned();
    [
        silence.id.clone(),
        or_any(silence.agent.as_deref()),
        or_any(silence.session.as_deref()),
        or_any(silence.kind.map(Into::into)),
        seconds(silence.ends_at),
        silence.note.clone().unwrap_or_default(),
    ]
}
