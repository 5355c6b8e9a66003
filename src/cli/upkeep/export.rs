//! `seamwatch export`.

use std::io::{self, BufWriter, Write};

use anyhow::ensure;

use crate::cli::local::{Selection, StoreFlags};
use crate::store::{Open, SessionRow};

const EXAMPLES: &str = "\
Examples:
  seamwatch export > events.jsonl
  seamwatch export --agent coder --session s1 | seamwatch analyze -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    store: StoreFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    args.store.with_service(Open::Existing, async |service| {
        let write_session = async |row: SessionRow| {
            // In the order of arrival, since that breaks ties between equal timestamps.
            let mut written = 0;
            while written < row.head.events {
                let entries = service.store.entries_after(row.id, written).await?;
                ensure!(!entries.is_empty(), "events are missing from {:?}", row.key.to_string());
                for entry in entries {
                    written = entry.number;
                    let event = entry.into_event(row.key.clone());
                    serde_json::to_writer(&mut out, &event).map_err(io::Error::from)?;
                    out.write_all(b"\n")?;
                }
            }
            Ok(())
        };
        args.selection.for_each(service, write_session).await
    })?;
    Ok(out.flush()?)
}
