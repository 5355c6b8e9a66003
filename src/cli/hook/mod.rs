//! `seamwatch hook`: runs inside an agent's harness, which it must never block or break.

mod claude_code;
mod instructions;
mod memo;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, path, thread};

use itertools::Itertools;
use seamwatch_model::text::shell_word;

use super::connection::{Connection, StateFlag};
use super::terminal::{tell, warn};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    harness: HookedHarness,
}

#[derive(clap::Subcommand)]
enum HookedHarness {
    /// Send a Claude Code session on, and brief the agent after each compaction
    #[command(after_help = "Example:\n  seamwatch hook claude-code --print-settings")]
    ClaudeCode(Flags),
}

#[derive(clap::Args)]
struct Flags {
    /// Print what to add to Claude Code's settings.json, and do nothing else
    #[arg(long)]
    print_settings: bool,
    /// The longest that the agent may be kept waiting [default: 3s]
    #[arg(long, value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    state: StateFlag,
}

impl Flags {
    fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(3))
    }

    /// The shell command that runs the hook with these flags. A token is left to its variable,
    /// since settings get shared.
    fn command(&self) -> io::Result<String> {
        let mut words = vec![env::current_exe()?.display().to_string()];
        words.extend(["hook", "claude-code"].map(str::to_owned));
        let state_dir = self.state.state_dir.as_ref().map(path::absolute).transpose()?;
        let flags = [
            ("--server", self.connection.chosen_server().map(str::to_owned)),
            ("--state-dir", state_dir.map(|folder| folder.display().to_string())),
            ("--timeout", self.timeout.map(|it| humantime::format_duration(it).to_string())),
        ];
        for (flag, value) in flags {
            words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        Ok(words.iter().map(|word| shell_word(word)).join(" "))
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let HookedHarness::ClaudeCode(flags) = args.harness;
    if flags.print_settings {
        writeln!(io::stdout(), "{:#}", claude_code::settings(&flags.command()?, flags.timeout()))?;
        tell("Merge this into ~/.claude/settings.json, or into a project's .claude/settings.json.");
        return Ok(ExitCode::SUCCESS);
    }

    // Whatever the work waits on (its input, a lock, the network), the process leaves without it.
    // Its progress is saved as it goes, so the next call carries on from there.
    let (timeout, (done, result)) = (flags.timeout(), mpsc::channel());
    thread::spawn(move || done.send(claude_code::answer(&flags)));
    match result.recv_timeout(timeout) {
        Ok(Ok(Some(reply))) => writeln!(io::stdout(), "{reply}")?,
        Ok(Ok(None)) | Err(RecvTimeoutError::Disconnected) => {}
        Ok(Err(error)) => warn(format_args!("seamwatch: {error:#}")),
        Err(RecvTimeoutError::Timeout) => {
            warn(format_args!("seamwatch: gave up after {timeout:?}"))
        }
    }
    Ok(ExitCode::SUCCESS)
}
