//! Commands that look after the store. Each opens the database itself.

mod backup;
mod check;
mod erase;
mod export;
mod migrate;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Copy a SQLite store to a file, even while it is being served
    Backup(backup::Args),
    /// Write stored events in the form that `import` reads
    Export(export::Args),
    /// Verify the store, and that its results match its log
    Check(check::Args),
    /// Remove one session and wipe its text
    Erase(erase::Args),
    /// Move a SQLite store to PostgreSQL, whole
    Migrate(migrate::Args),
}

pub fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Backup(args) => backup::run(args),
        Command::Export(args) => export::run(args),
        Command::Check(args) => check::run(args),
        Command::Erase(args) => erase::run(args),
        Command::Migrate(args) => migrate::run(args),
    }?;
    Ok(ExitCode::SUCCESS)
}
