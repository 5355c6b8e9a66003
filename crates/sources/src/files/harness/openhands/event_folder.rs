//! OpenHands keeps each event of a conversation in a file of its own. Their folder reads as one.

use std::fs;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::vec;

use itertools::Itertools;

/// Lies beside the folder, and has the conversation's id and its usage.
pub(super) const STATE: &str = "base_state.json";
pub(super) const FOLDER: &str = "events";

/// The folder of events that `file` belongs with, if any.
pub fn holding(file: &Path) -> Option<PathBuf> {
    if file.ends_with(STATE) {
        return Some(file.with_file_name(FOLDER)).filter(|folder| folder.is_dir());
    }
    number_and_id(file)?;
    let folder = file.canonicalize().ok()?.parent()?.to_owned();
    folder.ends_with(FOLDER).then_some(folder)
}

/// The state, then each event in its order.
pub fn open(folder: &Path) -> io::Result<impl Read + use<>> {
    let state = Some(folder.with_file_name(STATE)).filter(|state| state.is_file());
    let files = state.into_iter().chain(event_files(folder)?).collect_vec();
    Ok(Joined { files: files.into_iter(), current: Cursor::default() })
}

pub(super) fn event_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let files: Vec<_> = fs::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?;
    let numbered = files.into_iter().filter_map(|file| Some((number_and_id(&file)?.0, file)));
    Ok(numbered.sorted().map(|(_, file)| file).collect())
}

/// From a name such as `event-00012-ID.json`.
pub(super) fn number_and_id(file: &Path) -> Option<(u64, &str)> {
    let name = file.file_name()?.to_str()?.strip_prefix("event-")?.strip_suffix(".json")?;
    let (number, id) = name.split_once('-')?;
    Some((number.parse().ok()?, id))
}

/// Files one after another, with a line break after each.
struct Joined {
    files: vec::IntoIter<PathBuf>,
    current: Cursor<Vec<u8>>,
}

impl Read for Joined {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64
            && let Some(file) = self.files.next()
        {
            self.current = Cursor::new(fs::read(file)?);
            self.current.get_mut().push(b'\n');
        }
        self.current.read(buffer)
    }
}
