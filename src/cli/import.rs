//! `seamwatch import`: sends files to a server as history.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use seamwatch_model::text::{counted, grouped};

use super::connection::{Connection, StateFlag};
use super::input::{Input, sources};
use crate::client::{Delivery, Sender, Tally};

const EXAMPLES: &str = "\
Alerts that imported events raise are stored, and notify nobody. Importing a file again adds only
what is new in it.

Examples:
  seamwatch import ~/.claude/projects
  seamwatch import runs/*.jsonl.gz --server https://seamwatch.example.com";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Event files or transcripts (plain, gzip or zstd), folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    state: StateFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let sources = sources(&args.files)?;
    let client = args.connection.client()?;
    let mut sender = Sender::new(&client, Delivery::History);
    let mut input = Input::new(&sources);
    input.logs = args.state.logs().ok();
    for source in &sources {
        match input.read(source, |event| sender.push(&event)).and_then(|()| sender.flush()) {
            Err(error) if error.is_about_the_events() => input.fail(source, error),
            result => result.with_context(|| format!("the import stopped at {}", source.name()))?,
        }
    }
    let outcome = input.finish();
    let Tally { accepted, duplicates } = sender.tally();
    let (accepted, duplicates) = (counted(accepted, "new event"), grouped(duplicates));
    writeln!(
        io::stdout(),
        "Imported {accepted} to {}; it had {duplicates} already.",
        client.server()
    )?;
    Ok(outcome.into())
}
