//! `seamwatch recover`: writes what the advice calls for, and prints the command that starts it.

mod find;
mod handover;
mod private;
mod recorded;
mod resume;
mod seen;
mod server;
mod start;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use seamwatch_model::recommendation::Action;
use seamwatch_model::session::SessionOverview;

use self::find::Sought;
use self::handover::Handover;
use self::recorded::Recorded;
use self::start::Start;
use super::connection::{Connection, StateFlag};
use super::local::ConfigFlag;
use super::terminal::tell;

const EXAMPLES: &str = "\
For Claude Code, Codex and pi it writes a new session that resumes from just before a compaction:
the one where the damage began, or else the latest. Otherwise, or if the session keeps compacting
without progress, it writes a handover for a fresh one. The original is never changed.

Examples:
  seamwatch recover 0b9f6c1e                One of your own sessions, by the start of its id
  seamwatch recover run.jsonl --boundary 2  A transcript, from before its second boundary
  seamwatch recover support/ticket-81       A session on a server";

const CANNOT_RESUME: &str = "Going back takes the whole transcript of a Claude Code, Codex or pi \
    conversation, and this session has none.";
const ONLY_A_HANDOVER: &str = "cannot go back to a boundary; leave it out to get a handover";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A session's id, a transcript, or AGENT/SESSION
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: String,
    /// A file or folder that has the session [default: your own transcripts]
    #[arg(long = "in", value_name = "PATH")]
    within: Vec<PathBuf>,
    /// Resume from before this boundary, as `analyze` numbers them
    #[arg(long, value_name = "N")]
    boundary: Option<u64>,
    /// Write a handover for a fresh session, whatever the advice
    #[arg(long, conflicts_with = "boundary")]
    handover: bool,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    state: StateFlag,
    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let sought = Sought::new(&args.session, &args.within)?;
    let start = match Recorded::read(&sought, &args.config.load()?, &args.connection)? {
        Some(recorded) => from_files(&recorded, &args)?,
        None => from_server(&sought, &args)?,
    };
    let (purpose, command) = match start {
        Start::Agent(command) => ("To start it, run:", command),
        Start::Reader(command) => {
            ("Give it to the agent as its first message. To print it, run:", command)
        }
    };
    tell(purpose);
    writeln!(io::stdout(), "{command}")?;
    Ok(ExitCode::SUCCESS)
}

fn from_files(recorded: &Recorded, args: &Args) -> anyhow::Result<Start> {
    introduce(&recorded.overview);
    let directory = recorded.directory();
    let point = if args.handover { None } else { recorded.point(args.boundary)? };
    let resumed = point.as_ref().map(|it| resume::write(recorded, it, directory.as_deref()));
    let resumed = resumed.transpose()?.flatten();
    if point.is_some() && resumed.is_none() {
        tell(CANNOT_RESUME);
    }
    let start = match resumed {
        Some(start) => start,
        None if args.boundary.is_some() => anyhow::bail!("{ONLY_A_HANDOVER}"),
        None => Handover::of(recorded).write(&args.state.folder()?)?,
    };
    Ok(start.within(directory.as_deref()))
}

fn from_server(sought: &Sought, args: &Args) -> anyhow::Result<Start> {
    let name = &args.session;
    anyhow::ensure!(args.within.is_empty(), "found no session {name} there");
    anyhow::ensure!(
        sought.is_qualified(),
        "found no file {name}, and no such session among your transcripts; \
         for one on a server, write AGENT/SESSION"
    );
    anyhow::ensure!(
        args.boundary.is_none(),
        "found no transcript of {name}, and so {ONLY_A_HANDOVER}"
    );
    let handover = server::handover(name, &args.connection).with_context(|| {
        format!("{name} is no file and none of your transcripts, so the server was asked")
    })?;
    introduce(&handover.overview);
    if handover.overview.recommendation.action == Action::Rollback && !args.handover {
        tell(CANNOT_RESUME);
    }
    handover.write(&args.state.folder()?)
}

fn introduce(overview: &SessionOverview) {
    let title = overview.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
    tell(format_args!("{}{title}", overview.key));
    let advice = &overview.recommendation;
    if advice.action != Action::None {
        tell(format_args!("The advice is {}. {}", advice.action, advice.reason));
    }
}
