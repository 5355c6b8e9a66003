//! How far each live transcript has been sent, kept on disk.
//!
//! A cursor is only a shortcut. Without one, a transcript is sent again from its start, and the
//! server counts what it has already as duplicates.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use seamwatch_sources::files::Reader;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use super::Client;
use super::seal::Seal;

/// How long a cursor lies unused before it is asked whether its transcript still exists.
const DISUSE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// `M` is whatever else must be saved along with the progress.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Cursor<M> {
    pub offset: u64,
    pub lines: u64,
    pub reader: Reader,
    pub memo: M,
}

/// The only part of a cursor's file that can be read without the transcript.
#[derive(Serialize, Deserialize)]
struct Heading {
    transcript: String,
    offset: u64,
}

/// The cursors of one command for one server.
pub struct Cursors {
    folder: PathBuf,
}

impl Cursors {
    pub fn open(state_folder: &Path, command: &str, client: &Client) -> io::Result<Self> {
        let folder = state_folder.join(format!("{command}-to-{}", hashed(&client.server())));
        // A transcript's path names its project.
        create_private(&folder)?;
        remove_unsealed(state_folder)?;
        Ok(Self { folder })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// When the transcript was last sent from.
    pub fn saved_at(&self, transcript: &Path) -> Option<SystemTime> {
        self.path_for(transcript).metadata().ok()?.modified().ok()
    }

    /// Takes the transcript's slot, waiting for any other process that has it.
    pub(super) fn claim(&self, transcript: &Path) -> io::Result<Slot> {
        let path = self.path_for(transcript);
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        let transcript = transcript.display().to_string();
        Ok(Slot { folder: self.folder.clone(), path, transcript, _lock: lock })
    }

    /// Removes the cursors that have outlived their transcripts.
    pub fn prune(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let age = path.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
            if path.extension().is_some_and(|extension| extension == "cursor")
                && matches!(age, Ok(Ok(age)) if age > DISUSE)
                && !read(&path).is_some_and(|(heading, _)| Path::new(&heading.transcript).exists())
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
    transcript: String,
    _lock: File,
}

impl Slot {
    /// `None` if there is no cursor, if the transcript was rewritten, or if a crash or another
    /// version left one that is unreadable.
    pub fn load<M: DeserializeOwned>(&self, transcript: &mut File) -> Option<Cursor<M>> {
        let (heading, mut sealed) = read(&self.path)?;
        let state = Seal::of(transcript, heading.offset).ok()?.open(&mut sealed)?;
        rmp_serde::from_slice(state).ok()
    }

    pub fn save<M: Serialize>(&self, cursor: &Cursor<M>, seal: &Seal) -> io::Result<()> {
        let heading = Heading { transcript: self.transcript.clone(), offset: cursor.offset };
        let state = rmp_serde::to_vec_named(cursor).map_err(io::Error::other)?;
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(&rmp_serde::to_vec_named(&heading).map_err(io::Error::other)?)?;
        file.write_all(&seal.close(state)?)?;
        file.persist(&self.path)?;
        Ok(())
    }
}

/// A cursor's heading, and its sealed state.
fn read(path: &Path) -> Option<(Heading, Vec<u8>)> {
    let bytes = fs::read(path).ok()?;
    let mut rest = bytes.as_slice();
    let heading = rmp_serde::from_read(&mut rest).ok()?;
    Some((heading, rest.to_vec()))
}

/// Earlier releases kept cursors in the clear, in folders such as `hook-HASH`.
fn remove_unsealed(state_folder: &Path) -> io::Result<()> {
    let is_hash = |text: &str| text.len() == 16 && u64::from_str_radix(text, 16).is_ok();
    for entry in fs::read_dir(state_folder)?.flatten() {
        let name = entry.file_name();
        if let Some(("hook" | "watch", server)) = name.to_string_lossy().split_once('-')
            && is_hash(server)
        {
            // Hooks run side by side, so another may be removing it.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}

/// Creates a folder that only its owner can enter.
pub(super) fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn hashed(name: &str) -> String {
    format!("{:016x}", xxh3_64(name.as_bytes()))
}
