//! `seamwatch hook`: runs inside an agent's harness, which it must never block or break.

mod answer;
mod briefing;
mod call;
mod harness;
mod install;
mod memo;
mod settings;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::bail;

use self::harness::HookedHarness;
use self::settings::Handler;
use super::connection::{Connection, StateFlag};
use super::terminal::{tell, warn};

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  seamwatch hook install

To see a hook's problems, run it by hand:
  echo '{"hook_event_name": "Stop", "session_id": "ID", "transcript_path": "PATH"}' |
    seamwatch hook claude-code"#)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add the hook to the settings of Claude Code and Codex, and check the server
    Install {
        /// [default: those on this machine]
        #[arg(value_name = "HARNESS")]
        harnesses: Vec<HookedHarness>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Take the hook out of their settings again
    Uninstall {
        /// [default: all]
        #[arg(value_name = "HARNESS")]
        harnesses: Vec<HookedHarness>,
    },
    /// Send a Claude Code session on, and brief the agent after each compaction
    ClaudeCode(HookArgs),
    /// Send a Codex session on, and brief the agent after each compaction
    Codex(HookArgs),
}

#[derive(clap::Args)]
struct HookArgs {
    /// Print what `hook install` would add to the settings, and do nothing else
    #[arg(long)]
    print_settings: bool,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
struct Flags {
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
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Install { harnesses, flags } => install::install(harnesses, &flags),
        Command::Uninstall { harnesses } => Ok(install::uninstall(&harnesses)),
        Command::ClaudeCode(args) => hook(HookedHarness::ClaudeCode, args),
        Command::Codex(args) => hook(HookedHarness::Codex, args),
    }
}

fn hook(harness: HookedHarness, args: HookArgs) -> anyhow::Result<ExitCode> {
    let HookArgs { print_settings, flags } = args;
    if print_settings {
        write!(io::stdout(), "{}", Handler::new(harness, &flags)?.settings())?;
        let file = harness.usual_settings_file();
        tell(format_args!("Merge this into ~/{file}, or into a project's {file}."));
        return Ok(ExitCode::SUCCESS);
    }
    // Its progress is saved as it goes, so the next call carries on from where this one gave up.
    match within(flags.timeout(), move || answer::answer(harness, &flags)) {
        Ok(Some(reply)) => writeln!(io::stdout(), "{reply}")?,
        Ok(None) => {}
        Err(error) => warn(format_args!("seamwatch: {error:#}")),
    }
    Ok(ExitCode::SUCCESS)
}

/// Whatever `work` waits on (its input, a lock, the network), the process leaves without it.
fn within<T: Send + 'static>(
    timeout: Duration,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let (done, result) = mpsc::channel();
    thread::spawn(move || done.send(work()));
    match result.recv_timeout(timeout) {
        Ok(result) => result,
        Err(RecvTimeoutError::Timeout) => bail!("gave up after {timeout:?}"),
        Err(RecvTimeoutError::Disconnected) => bail!("the work stopped unexpectedly"),
    }
}
