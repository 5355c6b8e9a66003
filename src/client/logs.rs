//! Tells one file of events from another, for events that have neither an id nor a time.
//!
//! Such an event is new if its file is, and a copy if its file was sent before, under any name or
//! shorter. A file is known by its first event. So that two may start alike, the hashes of their
//! first few events are kept on disk.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{self, Path, PathBuf};

use seamwatch_sources::files::{OPENING_EVENTS, opening, unpack};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::cursor::create_private;

pub struct Logs {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Log {
    number: u64,
    /// The hash of the path at which it was first seen.
    place: u64,
    opening: Vec<u64>,
}

impl Logs {
    pub fn new(state_folder: &Path) -> Self {
        Self { folder: state_folder.join("logs") }
    }

    /// The number of the file at `path`, if it needs one.
    pub fn identify(&self, path: &Path) -> io::Result<Option<u64>> {
        // A pipe cannot be read twice. Trouble with the file is reported when it is read.
        match path.is_file().then(|| File::open(path)) {
            Some(Ok(file)) => self.identify_by(file, path),
            _ => Ok(None),
        }
    }

    /// The same, from the file's first bytes.
    pub fn identify_by(&self, start: impl Read, path: &Path) -> io::Result<Option<u64>> {
        let Some(opening) = unpack(start).ok().and_then(opening) else { return Ok(None) };
        let place = xxh3_64(path::absolute(path)?.as_os_str().as_encoded_bytes());

        create_private(&self.folder)?;
        let list = self.folder.join(format!("{:016x}", opening[0]));
        let mut list =
            File::options().read(true).write(true).create(true).truncate(false).open(list)?;
        list.lock()?;
        let mut saved = Vec::new();
        list.read_to_end(&mut saved)?;
        let mut alike = rmp_serde::from_slice(&saved).unwrap_or_default();
        let number = enter(&mut alike, place, opening);
        let updated = rmp_serde::to_vec(&alike).map_err(io::Error::other)?;
        if updated != saved {
            list.rewind()?;
            list.write_all(&updated)?;
        }
        Ok(Some(number))
    }
}

/// Finds a file among those that have the same first event, or adds it, and gives its number.
fn enter(alike: &mut Vec<Log>, place: u64, opening: Vec<u64>) -> u64 {
    if let Some(log) = alike.iter_mut().find(|log| log.is(place, &opening)) {
        if opening.len() >= log.opening.len() {
            log.opening = opening;
        }
        return log.number;
    }
    let bytes = Vec::from_iter(opening.iter().flat_map(|hash| hash.to_be_bytes()));
    let number = if alike.is_empty() { opening[0] } else { xxh3_64(&bytes) };
    alike.push(Log { number, place, opening });
    number
}

impl Log {
    /// Whether a file is this one, longer or shorter, or with lines mended that were refused.
    fn is(&self, place: u64, opening: &[u64]) -> bool {
        // Mended lines push the last events of a full opening out of sight.
        let mut now = opening.iter();
        let mut known = self.opening.iter().take(OPENING_EVENTS / 2);
        let has_only_more = known.all(|hash| now.any(|other| other == hash));
        opening.starts_with(&self.opening)
            || self.opening.starts_with(opening)
            || place == self.place && has_only_more
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_keeps_its_number_as_it_grows_moves_or_is_mended() {
        let mut alike = Vec::new();
        let mut number = |place, opening: &[u64]| enter(&mut alike, place, opening.to_vec());
        let sightings: [(_, &[_]); 4] =
            [(1, &[7, 2]), (1, &[7, 2, 4]), (2, &[7]), (1, &[7, 2, 3, 4])];
        assert_eq!(sightings.map(|(place, opening)| number(place, opening)), [7; 4]);

        let (rotated, other) = (number(1, &[7, 5, 3, 4]), number(3, &[7, 2, 9, 3, 4]));
        assert!(rotated != 7 && other != 7 && rotated != other);
        assert_eq!(number(4, &[7, 5, 3, 4, 6]), rotated);
    }
}
