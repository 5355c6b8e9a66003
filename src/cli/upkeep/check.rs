//! `seamwatch check`.

use std::io::{self, Write};

use anyhow::ensure;

use crate::cli::local::{Selection, StoreFlags, removed_meanwhile};
use crate::cli::terminal::tell;
use crate::store::{LogEnd, Open};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  seamwatch check --database monday.db\n\nIt exits with 1 if it finds a problem."
)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    store: StoreFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut out = io::stdout();
    let (mut sessions, mut events, mut problems) = (0, 0, 0);
    args.store.with_service(Open::ReadOnly, async |service| {
        for damage in service.store.damage().await? {
            problems += 1;
            writeln!(out, "the file is damaged: {damage}")?;
        }
        let is_migrated = service.store.is_migrated().await?;
        if !is_migrated {
            tell("An earlier release wrote this store, so its logs are checked and its results are not.");
        }
        let check_session = async |log: &LogEnd| {
            sessions += 1;
            events += log.head.events;
            let name = log.key.to_string();
            let problem = if !is_migrated {
                service.check_log(log).await?
            } else if let Some(row) = service.store.session_rows(&[log.id]).await?.pop() {
                service.check(row).await?
            } else {
                None
            };
            if let Some(problem) = problem
                && !removed_meanwhile(service, log).await?
            {
                problems += 1;
                writeln!(out, "{name:?}: {problem}")?;
            }
            Ok(())
        };
        args.selection.for_each(service, check_session).await
    })?;
    writeln!(out, "Sessions: {sessions}. Events: {events}. Problems: {problems}.")?;
    ensure!(problems == 0, "the store has problems");
    Ok(())
}
