//! `seamwatch backup`.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use tempfile::{TempDir, TempPath};

use crate::cli::local::StoreFlags;
use crate::cli::signals::{ignore_hangup, stop_requested};
use crate::config::Database;
use crate::store;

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
    let database = args.store.config()?.database();
    let target = path::absolute(&args.file)?;
    tokio::runtime::Runtime::new()?
        .block_on(back_up(&database, &target))
        .with_context(|| format!("cannot back up {database} to {name}"))?;
    Ok(writeln!(io::stdout(), "Backed up to {name}")?)
}

/// The name appears only once the copy is whole.
async fn back_up(database: &Database, target: &Path) -> anyhow::Result<()> {
    ignore_hangup()?;
    let stopped = stop_requested()?;
    let folder = work_folder(target)?;
    let copy = folder.path().join("copy");
    tokio::select! {
        copied = store::back_up(database, &copy) => copied?,
        () = stopped => bail!("it was interrupted"),
    }
    Ok(TempPath::try_from_path(copy)?.persist_noclobber(target)?)
}

/// It goes when it is dropped. One that a `kill -9` leaves is in plain sight, until the next try.
fn work_folder(target: &Path) -> io::Result<TempDir> {
    let parent = target.parent().unwrap_or(target);
    let mut prefix = OsString::from(target.file_name().unwrap_or_default());
    prefix.push(".partial-");
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_encoded_bytes())
            && entry.path().join("copy").is_file()
        {
            fs::remove_dir_all(entry.path())?;
        }
    }
    TempDir::with_prefix_in(prefix, parent)
}
