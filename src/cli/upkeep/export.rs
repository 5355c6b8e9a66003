//! `seamwatch export`.

use std::io::{self, BufWriter, Write};

use anyhow::ensure;
use seamwatch_model::limits::FUTURE;
use seamwatch_model::text::counted;

use crate::cli::local::{Selection, StoreFlags, removed_meanwhile};
use crate::cli::terminal::warn;
use crate::store::{LogEnd, Open};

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
    let (mut undated, mut incomplete) = (0, 0);
    args.store.with_service(Open::ReadOnly, async |service| {
        let write_session = async |log: &LogEnd| {
            // In the order of arrival, since that breaks ties between equal timestamps.
            let (mut reached, mut written) = (0, 0);
            while reached < log.head.events {
                let entries = service.store.entries_after(log.id, reached).await?;
                let Some(last) = entries.last() else { break };
                reached = last.number;
                let latest = service.clock.now() + FUTURE;
                for entry in entries {
                    written += 1;
                    let mut event = entry.into_event(log.key.clone());
                    // It would be refused. With no time it takes that of its import, and stays last.
                    if event.timestamp.take_if(|time| *time > latest).is_some() {
                        event.timestamp_defaulted = false;
                        undated += 1;
                    }
                    serde_json::to_writer(&mut out, &event).map_err(io::Error::from)?;
                    out.write_all(b"\n")?;
                }
            }
            // What is left of a damaged store is worth having, so the other sessions still follow.
            if written < reached.max(log.head.events) && !removed_meanwhile(service, log).await? {
                incomplete += 1;
                warn(format_args!("events are missing from {:?}", log.key.to_string()));
            }
            Ok(())
        };
        args.selection.for_each(service, write_session).await
    })?;
    if undated > 0 {
        let events = counted(undated, "event");
        warn(format_args!("left out the time of {events}, which is over a day ahead of the clock"));
    }
    out.flush()?;
    ensure!(incomplete == 0, "the store has lost events of {}", counted(incomplete, "session"));
    Ok(())
}
