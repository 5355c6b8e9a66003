//! Answers that were paid for, kept for the next run. They quote histories, so only the user may
//! read them.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::cli::input::folder_from;
use crate::cli::terminal::warn;

#[derive(clap::Args)]
pub struct CacheFlags {
    /// Where summaries are kept for the next run [default: ~/.cache/seamwatch/replay]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// Neither read the cache nor write it
    #[arg(long)]
    no_cache: bool,
}

pub struct Cache {
    /// `None` when it is off.
    folder: Option<PathBuf>,
    warning: Once,
}

/// A hash of all that decides an answer.
pub struct Key(String);

impl Key {
    pub fn of(parts: &[&str]) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        Self(hex::encode(hash.finalize()))
    }
}

impl Cache {
    pub fn open(flags: CacheFlags) -> anyhow::Result<Self> {
        if flags.no_cache {
            return Ok(Self { folder: None, warning: Once::new() });
        }
        let usual = || Some(folder_from("XDG_CACHE_HOME", ".cache")?.join("seamwatch/replay"));
        let folder = flags.cache.or_else(usual).context("there is no home folder; add --cache")?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder).with_context(|| {
            format!("cannot make the cache {}; add --cache or --no-cache", folder.display())
        })?;
        Ok(Self { folder: Some(folder), warning: Once::new() })
    }

    /// An answer that cannot be read is not there.
    pub fn read<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        serde_json::from_slice(&fs::read(self.folder.as_ref()?.join(&key.0)).ok()?).ok()
    }

    /// Failing to keep an answer is no reason to lose it.
    pub fn write(&self, key: &Key, answer: &impl Serialize) {
        if let Some(folder) = &self.folder
            && let Err(cause) = write_whole(folder, key, answer)
        {
            self.warning.call_once(|| warn(format_args!("cannot write to the cache: {cause}")));
        }
    }
}

/// A temporary file is private from the start, and is renamed only once it is whole.
fn write_whole(folder: &Path, key: &Key, answer: &impl Serialize) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(answer)?)?;
    file.persist(folder.join(&key.0))?;
    Ok(())
}
