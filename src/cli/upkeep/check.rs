//! `seamwatch check`.

use std::io::{self, Write};

use anyhow::ensure;

use crate::cli::local::{Selection, StoreFlags};
use crate::store::{Open, SessionRow};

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
    args.store.with_service(Open::Existing, async |service| {
        for damage in service.store.damage().await? {
            problems += 1;
            writeln!(out, "the file is damaged: {damage}")?;
        }
        let check_session = async |row: SessionRow| {
            sessions += 1;
            events += row.head.events;
            let name = row.key.to_string();
            if let Some(problem) = service.check(row).await? {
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
