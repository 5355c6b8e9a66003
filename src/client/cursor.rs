//! How far each live transcript has been sent, kept on disk.
//!
//! A cursor is only a shortcut. Without one, a transcript is sent again from its start, and the
//! server counts what it has already as duplicates.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use seamwatch_sources::files::Reader;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use super::Client;

/// How long a cursor lies unused before it is asked whether its transcript still exists.
const DISUSE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// `M` is whatever else must be saved along with the progress.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Cursor<M> {
    pub transcript: String,
    pub offset: u64,
    pub lines: u64,
    /// A hash of the bytes just before `offset`, which shows whether the file was rewritten.
    pub seal: u64,
    pub reader: Reader,
    pub memo: M,
}

/// The cursors of one command for one server.
pub struct Cursors {
    folder: PathBuf,
}

impl Cursors {
    pub fn open(state_folder: &Path, command: &str, client: &Client) -> io::Result<Self> {
        let folder = state_folder.join(format!("{command}-{}", hashed(&client.server())));
        let mut builder = DirBuilder::new();
        // A cursor holds the latest words of its session.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        Ok(Self { folder })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn has(&self, transcript: &Path) -> bool {
        self.path_for(transcript).exists()
    }

    /// Takes the transcript's slot, waiting for any other process that has it.
    pub(super) fn claim(&self, transcript: &Path) -> io::Result<Slot> {
        let path = self.path_for(transcript);
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        Ok(Slot { folder: self.folder.clone(), path, _lock: lock })
    }

    /// Removes the cursors that have outlived their transcripts.
    pub fn prune(&self) -> io::Result<()> {
        #[derive(Deserialize)]
        struct Heading {
            transcript: PathBuf,
        }
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let age = path.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
            if path.extension().is_some_and(|extension| extension == "cursor")
                && matches!(age, Ok(Ok(age)) if age > DISUSE)
                && !load::<Heading>(&path).is_some_and(|heading| heading.transcript.exists())
            {
                fs::remove_file(&path)?;
                fs::remove_file(path.with_extension("lock"))?;
            }
        }
        Ok(())
    }

    fn path_for(&self, transcript: &Path) -> PathBuf {
        self.folder.join(hashed(&transcript.to_string_lossy())).with_extension("cursor")
    }
}

/// The place of one cursor, held against other processes.
pub(super) struct Slot {
    folder: PathBuf,
    path: PathBuf,
    _lock: File,
}

impl Slot {
    /// `None` if there is no cursor, or if a crash or another version left one that is unreadable.
    pub fn load<M: DeserializeOwned>(&self) -> Option<Cursor<M>> {
        load(&self.path)
    }

    pub fn save<M: Serialize>(&self, cursor: &Cursor<M>) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(&rmp_serde::to_vec_named(cursor).map_err(io::Error::other)?)?;
        file.persist(&self.path)?;
        Ok(())
    }
}

fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    rmp_serde::from_slice(&fs::read(path).ok()?).ok()
}

fn hashed(name: &str) -> String {
    format!("{:016x}", xxh3_64(name.as_bytes()))
}
