//! The text of a session's latest records, from which a compaction's kept tail is taken.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::fields::paragraphs;
use crate::files::identity::IdHash;

/// Harnesses keep some 20,000 tokens, and most of those are tool output, which is not held here.
const BYTES: usize = 128 << 10;
const RECORDS: usize = 2_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tail {
    records: VecDeque<(IdHash, String)>,
    bytes: usize,
}

impl Tail {
    /// Starts a record, to which text is added until the next one starts.
    pub fn begin(&mut self, id: &str) {
        while (self.records.len() >= RECORDS || self.bytes > BYTES)
            && let Some((_, text)) = self.records.pop_front()
        {
            self.bytes -= text.len();
        }
        self.records.push_back((IdHash::of(id), String::new()));
    }

    pub fn add(&mut self, text: &str) {
        if let Some((_, record)) = self.records.back_mut() {
            record.push_str(text);
            record.push('\n');
            self.bytes += text.len() + 1;
        }
    }

    /// Drops the records after `id`, which are on a branch that the session has left.
    pub fn cut_after(&mut self, id: &str) {
        if let Some(at) = self.find(id) {
            self.records.truncate(at + 1);
            self.bytes = self.records.iter().map(|(_, text)| text.len()).sum();
        }
    }

    /// The text from the record `first` to the record `last`, or to the end. A `first` that is no
    /// longer held lies before all that is.
    pub fn text(&self, first: &str, last: Option<&str>) -> Option<String> {
        let start = self.find(first).unwrap_or(0);
        let end = last.map_or(Some(self.records.len()), |last| Some(self.find(last)? + 1))?;
        let kept = self.records.iter().take(end).skip(start);
        Some(paragraphs(kept.map(|(_, text)| text.as_str()))).filter(|text| !text.is_empty())
    }

    fn find(&self, id: &str) -> Option<usize> {
        let id = IdHash::of(id);
        self.records.iter().rposition(|(held, _)| *held == id)
    }
}
