//! `seamwatch erase`.

use std::io::{self, Write};

use seamwatch_model::event::SessionKey;

use crate::cli::local::StoreFlags;
use crate::store::Open;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  seamwatch erase --agent support-bot --session ticket-4711")]
pub struct Args {
    /// The session's agent
    #[arg(long)]
    agent: String,
    /// The session to erase. There is no undoing it
    #[arg(long)]
    session: String,
    #[command(flatten)]
    store: StoreFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let key = SessionKey::new(args.agent, args.session);
    let tombstone =
        args.store.with_service(Open::Existing, async |service| Ok(service.erase(&key).await?))?;
    Ok(writeln!(io::stdout(), "{:?}: {tombstone}", key.to_string())?)
}
