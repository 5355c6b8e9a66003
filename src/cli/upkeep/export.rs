//! `seamwatch export`.

use std::io::{self, BufWriter, Write};

use crate::cli::local::{Selection, StoreFlags};
use crate::store::{Open, SessionRow};

const EXAMPLES: &str = "\
Examples:
  seamwatch export > events.jsonl
  seamwatch export --agent coder --session s1 | seamwatch analyze -";

const PAGE: usize = 1_000;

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
            for after in (0..row.head.events).step_by(PAGE) {
                for entry in service.store.entries_after(row.id, after, PAGE).await? {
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
