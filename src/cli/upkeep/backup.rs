//! `seamwatch backup`.

use std::io::{self, Write};
use std::path::{self, PathBuf};

use anyhow::{Context, ensure};
use tempfile::NamedTempFile;

use crate::cli::local::StoreFlags;
use crate::store::Open;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  seamwatch backup monday.db\n\nTo restore, serve the copy.")]
pub struct Args {
    /// The file to write, which must not exist
    file: PathBuf,
    #[command(flatten)]
    store: StoreFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let name = args.file.display();
    ensure!(!args.file.exists(), "{name} exists, and a backup overwrites nothing");
    // The name appears only once the copy is whole. A temporary file is private to its owner.
    let target = path::absolute(&args.file)?;
    let partial = NamedTempFile::new_in(target.parent().unwrap_or(&target))
        .with_context(|| format!("cannot write {name}"))?;
    args.store.with_service(Open::Existing, async |service| {
        Ok(service.store.back_up(partial.path()).await?)
    })?;
    partial.as_file().sync_all()?;
    partial.persist_noclobber(&target).with_context(|| format!("cannot write {name}"))?;
    Ok(writeln!(io::stdout(), "Backed up to {name}")?)
}
