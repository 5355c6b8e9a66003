//! Ids for things that have none, which come out the same each time a file is read.

use std::collections::BTreeMap;

use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Counts how often each content has been seen.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Occurrences(BTreeMap<u64, u32>);

impl Occurrences {
    /// A hash of `content`, and the number of this occurrence of it.
    pub fn next_id(&mut self, content: &[u8]) -> String {
        let hash = xxh3_64(content);
        let count = self.0.entry(hash).or_default();
        *count = count.saturating_add(1);
        format!("{hash:016x}-{count}")
    }

    /// For a record that is known by its time and its kind, which outlast any redaction of it.
    pub fn next_id_at(&mut self, time: Option<Timestamp>, kind: &str) -> String {
        self.next_id(format!("{} {kind}", time.unwrap_or_default().micros()).as_bytes())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Stands for a record's id where very many are remembered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct IdHash(u64);

impl IdHash {
    pub fn of(id: &str) -> Self {
        Self(xxh3_64(id.as_bytes()))
    }
}
