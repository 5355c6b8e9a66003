//! `seamwatch migrate`.

use std::io::{self, Write};

use anyhow::{Context, ensure};

use crate::cli::local::StoreFlags;
use crate::config::Database;
use crate::store;

const EXAMPLES: &str = "\
Example:
  seamwatch migrate --database seamwatch.db --to postgres://seamwatch@db.example.com/seamwatch

Stop the server first. The SQLite file is left as it is.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An empty PostgreSQL database
    #[arg(long, value_name = "URL")]
    to: String,
    #[command(flatten)]
    store: StoreFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let target: Database = args.to.parse().map_err(anyhow::Error::msg).context("--to")?;
    ensure!(matches!(target, Database::Postgres(_)), "--to takes a postgres:// URL");
    let source = args.store.config()?.database();
    let report = |table: &str, rows| {
        let _ = writeln!(io::stderr(), "{rows:>12} {table}");
    };
    tokio::runtime::Runtime::new()?
        .block_on(store::transfer(&source, &target, report))
        .with_context(|| format!("cannot move {source} to {target}"))?;
    Ok(writeln!(io::stdout(), "Moved to {target}")?)
}
