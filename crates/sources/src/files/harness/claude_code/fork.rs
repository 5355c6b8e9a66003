//! Finds where a fork came from.
//!
//! Its file opens with a copy of its parent's records from the last compaction on, under its own
//! session id. Only some of them show whose they were.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::is_main;
use super::text::named_transcript;
use crate::files::SESSION_ID;
use crate::files::harness::beside::records;
use crate::files::harness::fields::{string, texts};
use crate::files::identity::IdHash;

pub struct Fork {
    pub parent: String,
    /// Absent if it is not found, and then the copy is all that is known.
    pub parent_file: Option<PathBuf>,
    /// How many records, of the parent's file or else of the fork's, are the fork's history.
    pub history: usize,
    /// The records of the copy.
    pub copied: Vec<IdHash>,
}

impl Fork {
    pub fn of(path: &Path) -> Option<Self> {
        let is_own_response = |record: &Value| {
            record["type"] == "assistant"
                && record["message"]["model"] != "<synthetic>"
                && source(record).is_none()
        };
        let opening = conversation(path).take_while(|(_, record)| !is_own_response(record));
        let marked = opening.filter_map(|(count, record)| Some((count, source(&record)?)));
        let (marked_records, parent) = marked.last()?;

        let parent_file = file_beside(path, &parent);
        let mut originals = BTreeMap::new();
        for (count, record) in parent_file.iter().flat_map(|file| conversation(file)) {
            originals.entry(string(&record["uuid"]).map(IdHash::of)).or_insert(count);
        }
        let (mut copied, mut history) = (Vec::new(), None);
        for (count, record) in conversation(path) {
            let id = string(&record["uuid"]).map(IdHash::of);
            let original = string(&record["forkedFrom"]["messageUuid"]).map(IdHash::of).or(id);
            let place = originals.get(&original).copied();
            if place.is_none() && count > marked_records {
                break;
            }
            copied.extend(id);
            history = history.max(place);
        }
        let parent_file = parent_file.filter(|_| history.is_some());
        Some(Self { parent, parent_file, history: history.unwrap_or(marked_records), copied })
    }
}

/// The records of the main conversation, each with how many of any kind the file has up to it.
fn conversation(path: &Path) -> impl Iterator<Item = (usize, Value)> + use<> {
    (1..).zip(records(path)).filter(|(_, record)| is_main(record) && record["uuid"].is_string())
}

/// The other session in which a record was written, if it says so.
fn source(record: &Value) -> Option<String> {
    let summary =
        texts(&record["message"]["content"]).filter(|_| record["isCompactSummary"] == true);
    let named = string(&record["forkedFrom"]["sessionId"])
        .or(string(&record["requestSessionId"]))
        .or_else(|| summary.filter_map(named_transcript).last())?;
    let session = SESSION_ID.find_iter(named).last()?.as_str();
    (record["sessionId"] != session).then(|| session.to_owned())
}

/// In the fork's own project, or in any other.
fn file_beside(path: &Path, session: &str) -> Option<PathBuf> {
    let name = format!("{session}.jsonl");
    let projects = path.ancestors().nth(2).filter(|folder| folder.ends_with("projects"));
    let others = projects.and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
    let elsewhere = others.flatten().map(|project| project.path().join(&name));
    [path.with_file_name(&name)].into_iter().chain(elsewhere).find(|file| file.is_file())
}
