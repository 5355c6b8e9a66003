//! The earlier files that a rollout goes on from.
//!
//! After a fork or a revert, Codex starts a file whose header names another and a place in it. That
//! one may do the same in its turn.

use std::collections::HashMap;
use std::path::{self, Path, PathBuf};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::files::SESSION_ID;
use crate::files::harness::beside::records;
use crate::files::harness::fields::{count, string};

const HOME_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// The year, the month and the day.
const DATE_FOLDERS: usize = 3;

#[derive(Debug, thiserror::Error)]
#[error("the rollout {0}, which this one goes on from, was not found; what it held is not known")]
pub struct MissingHistory(String);

/// A place in a rollout.
pub struct Base {
    /// The last id in its file's name.
    rollout: String,
    /// The ordinal of the first record that is left out.
    end: u64,
}

impl Base {
    pub fn of(header: &Value, path: &Path) -> Option<Self> {
        let base = &header["history_base"];
        if let Some(rollout) = string(&base["thread_id"]) {
            let end = count(&base["end_ordinal_exclusive"])?;
            return Some(Self { rollout: rollout.to_owned(), end });
        }
        // A revert that keeps nothing shows only in the file's name.
        let session = string(&header["id"])?;
        names_a_revert(path, session).then(|| Self { rollout: session.to_owned(), end: 0 })
    }

    /// The segments that lead up to here, oldest first, as far back as the files beside `path` go.
    pub fn segments(self, path: &Path) -> (Vec<Segment>, Result<(), MissingHistory>) {
        // Each is taken out as it is used, so a chain that loops ends.
        let mut rollouts = rollouts_beside(path);
        let mut segments = Vec::new();
        let mut next = Some(self);
        while let Some(Self { rollout, end }) = next {
            let file = rollouts.remove(&rollout);
            let Some(segment) = file.and_then(|path| Segment::open(path, end)) else {
                return (segments, Err(MissingHistory(rollout)));
            };
            next = Self::of(&segment.header, &segment.path);
            segments.insert(0, segment);
        }
        (segments, Ok(()))
    }
}

/// The file that a revert starts has an id of its own after the session's.
pub fn names_a_revert(path: &Path, session: &str) -> bool {
    name(path).contains(&format!("{session}_"))
}

/// The start of a rollout.
pub struct Segment {
    path: PathBuf,
    pub header: Value,
    end: u64,
}

impl Segment {
    fn open(path: PathBuf, end: u64) -> Option<Self> {
        let mut first = records(&path).next().filter(|first| first["type"] == "session_meta")?;
        let header = first.get_mut("payload")?.take();
        Some(Self { path, header, end })
    }

    pub fn kept(&self) -> impl Iterator<Item = Value> {
        self.numbered().take_while(|(ordinal, _)| *ordinal < self.end).map(|(_, record)| record)
    }

    pub fn left_out(&self) -> impl Iterator<Item = Value> {
        self.numbered().skip_while(|(ordinal, _)| *ordinal < self.end).map(|(_, record)| record)
    }

    fn numbered(&self) -> impl Iterator<Item = (u64, Value)> {
        let first = count(&self.header["history_base"]["end_ordinal_exclusive"]).unwrap_or(0);
        let counted = (first..).zip(records(&self.path));
        counted.map(|(counted, record)| (count(&record["ordinal"]).unwrap_or(counted), record))
    }
}

/// By their ids: those in the same folder, under any other date, and in Codex's other folder.
fn rollouts_beside(path: &Path) -> HashMap<String, PathBuf> {
    let path = path::absolute(path).unwrap_or_default();
    let is_date = |folder: &&Path| name(folder).parse::<u16>().is_ok();
    let dates = path.ancestors().skip(1).take(DATE_FOLDERS).take_while(is_date).count();
    let root = path.ancestors().nth(dates + 1).unwrap_or(&path);
    let walks = if HOME_FOLDERS.contains(&name(root)) {
        let walk = |folder| WalkDir::new(root.with_file_name(folder)).max_depth(DATE_FOLDERS + 1);
        Vec::from(HOME_FOLDERS.map(walk))
    } else {
        vec![WalkDir::new(root).max_depth(dates + 1)]
    };
    let files = walks.into_iter().flatten().flatten().map(DirEntry::into_path);
    let named = files.filter(|file| name(file).contains(".jsonl") && file.is_file());
    let with_id = |file: PathBuf| {
        let id = SESSION_ID.find_iter(name(&file)).last()?.as_str().to_owned();
        Some((id, file))
    };
    named.filter_map(with_id).collect()
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
