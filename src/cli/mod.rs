//! Commands and wiring. Each command has a module with its `Args` and its `run`.

mod alerts;
mod analyze;
mod backtest;
mod calibrate;
mod choices;
mod connection;
mod demo;
mod hook;
mod import;
mod input;
mod judge;
mod local;
mod logging;
mod owner_token;
mod receivers;
mod recover;
mod replay;
mod rescore;
mod serve;
mod signals;
mod silences;
mod table;
mod terminal;
mod tokens;
mod upkeep;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::notify;

/// Watches long-running AI agents at the seams where their context is compacted.
#[derive(Parser)]
#[command(name = "seamwatch", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  seamwatch serve --demo     Look around some invented sessions
  seamwatch analyze          See which of your coding agent's compactions hurt
  seamwatch serve            Take events on 127.0.0.1:7327";

#[derive(Subcommand)]
enum Command {
    /// Run the service
    Serve(serve::Args),
    /// Report on event files or transcripts, with no server
    Analyze(analyze::Args),
    /// Try a summariser on recorded histories, with no server
    Replay(Box<replay::Args>),
    /// Write a new session from before a compaction, or a handover, and print how to start it
    Recover(recover::Args),
    /// Send event files or transcripts to a server
    Import(import::Args),
    /// Follow live transcripts, and send them to a server as they grow
    Watch(watch::Args),
    /// Run as a hook of an agent's harness
    Hook(hook::Args),
    /// List, acknowledge and resolve alerts
    Alerts(alerts::Args),
    /// Hold back notifications for a time
    Silences(silences::Args),
    /// Test receivers, and replay deliveries that failed
    Receivers(receivers::Args),
    /// Fit a calibration to an agent's own history
    Calibrate(calibrate::Args),
    /// See what each false-alarm rate would have done on an agent's history
    Backtest(backtest::Args),
    /// Rebuild stored results from the log under today's settings, and notify nobody
    Rescore(rescore::Args),
    /// Create, list and revoke access tokens
    Tokens(tokens::Args),
    #[command(flatten)]
    Upkeep(upkeep::Command),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  seamwatch completions bash > ~/.local/share/bash-completion/completions/seamwatch"
    )]
    Completions { shell: clap_complete::Shell },
}

/// Runs the `seamwatch` command line on the arguments of this process.
pub fn run() -> ExitCode {
    let cli = match parse() {
        Ok(cli) => cli,
        Err(usage) => return refuse(&usage),
    };
    notify::install_tls();
    match dispatch(cli.command) {
        Ok(code) => code,
        // The reader has seen enough, as with `| head`.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::complain(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn parse() -> Result<Cli, clap::Error> {
    Cli::from_arg_matches(&without_empty_variables(Cli::command()).try_get_matches()?)
}

/// Compose files and CI jobs set a variable to nothing when they have no value for it. An empty
/// database stays an error, since the default would put the log where nobody expects it.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |name| std::env::var_os(name).is_some_and(|value| value.is_empty());
    let command = command.mut_args(|flag| match flag.get_env() {
        Some(name) if name != "SEAMWATCH_DATABASE" && is_empty(name.to_owned()) => flag.env(None),
        _ => flag,
    });
    command.mut_subcommands(without_empty_variables)
}

fn dispatch(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(args) => serve::run(args),
        Command::Analyze(args) => analyze::run(args),
        Command::Replay(args) => replay::run(*args),
        Command::Recover(args) => recover::run(args),
        Command::Import(args) => import::run(args),
        Command::Watch(args) => watch::run(args),
        Command::Hook(args) => hook::run(args),
        Command::Alerts(args) => alerts::run(args),
        Command::Silences(args) => silences::run(args),
        Command::Receivers(args) => receivers::run(args),
        Command::Calibrate(args) => calibrate::run(args),
        Command::Backtest(args) => backtest::run(args),
        Command::Rescore(args) => rescore::run(args),
        Command::Tokens(args) => tokens::run(args),
        Command::Upkeep(command) => upkeep::run(command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "seamwatch", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// Prints help or a usage error.
fn refuse(usage: &clap::Error) -> ExitCode {
    let _ = usage.print();
    // Claude Code blocks the user's prompt when a hook exits with 2.
    let is_hook = std::env::args_os().nth(1).is_some_and(|command| command == "hook");
    match usage.use_stderr() {
        false => ExitCode::SUCCESS,
        true if is_hook => ExitCode::FAILURE,
        true => ExitCode::from(2),
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_line_is_consistent() {
        Cli::command().debug_assert();
    }
}
