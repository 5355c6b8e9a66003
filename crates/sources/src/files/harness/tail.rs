//! The text of a session's latest records, from which a compaction's kept tail is taken.
//!
//! A session can leave a branch and come back to it, so each record names the one before it.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::fields::paragraphs;
use crate::files::identity::IdHash;

/// Harnesses keep some 20,000 tokens, and most of those are tool output, which is not held here.
const BYTES: usize = 128 << 10;
const RECORDS: usize = 2_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tail {
    records: VecDeque<Record>,
    bytes: usize,
    /// The record that the next one follows.
    head: Option<IdHash>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Record {
    id: IdHash,
    parent: Option<IdHash>,
    text: String,
    /// The earlier record whose text this one's stands in for.
    replaces: Option<IdHash>,
}

impl Tail {
    /// Starts a record, to which text is added until the next one starts.
    pub fn begin(&mut self, id: &str) {
        while (self.records.len() >= RECORDS || self.bytes > BYTES)
            && let Some(oldest) = self.records.pop_front()
        {
            self.bytes -= oldest.text.len();
        }
        let id = IdHash::of(id);
        let parent = self.head.replace(id);
        self.records.push_back(Record { id, parent, text: String::new(), replaces: None });
    }

    pub fn add(&mut self, text: &str) {
        if let Some(record) = self.records.back_mut() {
            record.text.push_str(text);
            record.text.push('\n');
            self.bytes += text.len() + 1;
        }
    }

    /// From the latest record on, `target` reads `text`.
    pub fn replace(&mut self, target: &str, text: &str) {
        self.add(text);
        if let Some(record) = self.records.back_mut() {
            record.replaces = Some(IdHash::of(target));
        }
    }

    /// The next record follows `id`, which may be on another branch or no longer held.
    pub fn cut_after(&mut self, id: &str) {
        self.head = Some(IdHash::of(id));
    }

    /// Lets go of the records that are `gone` and those with no text, to make room for older ones.
    pub fn forget(&mut self, gone: impl Fn(IdHash) -> bool) {
        let stays = |it: &&Record| Some(it.id) == self.head || !(it.text.is_empty() || gone(it.id));
        let mut kept: Vec<_> = self.branch(self.head).filter(stays).cloned().collect();
        kept.reverse();
        let mut parent = None;
        for record in &mut kept {
            record.parent = parent.replace(record.id);
        }
        self.bytes = kept.iter().map(|record| record.text.len()).sum();
        self.records = kept.into();
    }

    /// The text from the record `first` to the record `last`, or to the end. A `first` that is no
    /// longer held lies before all that is.
    pub fn text(&self, first: &str, last: Option<&str>) -> Option<String> {
        let first = IdHash::of(first);
        let mut replacements = HashMap::new();
        let mut texts = Vec::new();
        for record in self.branch(last.map(IdHash::of).or(self.head)) {
            match record.replaces {
                Some(target) => _ = replacements.entry(target).or_insert(&record.text),
                None => texts.push(replacements.remove(&record.id).unwrap_or(&record.text)),
            }
            if record.id == first {
                break;
            }
        }
        let text = paragraphs(texts.into_iter().rev().map(String::as_str));
        Some(text).filter(|text| !text.is_empty())
    }

    /// The text of all that is held of the session's branch.
    pub fn whole(&self) -> Option<String> {
        self.text("", None)
    }

    /// `last` and the records that lead to it, newest first.
    fn branch(&self, last: Option<IdHash>) -> impl Iterator<Item = &Record> {
        let mut wanted = last;
        self.records.iter().rev().filter(move |record| {
            let is_wanted = wanted == Some(record.id);
            if is_wanted {
                wanted = record.parent;
            }
            is_wanted
        })
    }
}
