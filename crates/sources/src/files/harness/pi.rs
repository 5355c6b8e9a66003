//! pi's sessions: a header, then a record a line. From version 2 the records form a tree.

use seamwatch_model::event::{Compaction, Event, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{count, list, paragraphs, string, texts, time, tokens};
use super::recorder::{Recorder, RewindPoint};
use super::{Detail, Harness, prompt_sent_at, session_word, unnamed_session};
use crate::files::identity::{IdHash, Occurrences};

#[derive(Debug, Serialize, Deserialize)]
pub struct Pi {
    recorder: Recorder,
    occurrences: Occurrences,
    /// How many records have been read. Version 1 has no ids, and refers to a record by its index.
    records: u64,
    latest_record: Option<String>,
}

impl Pi {
    pub fn recognises(record: &Value) -> bool {
        match string(&record["type"]) {
            Some("session") => record["id"].is_string(),
            Some("message") => record["message"]["role"].is_string(),
            Some("compaction") => record["tokensBefore"].is_number(),
            _ => false,
        }
    }

    pub fn new(session: Option<String>, first: &Value, detail: Detail) -> Self {
        let session = session.unwrap_or_else(|| unnamed_session(first));
        Self {
            recorder: Recorder::new(Harness::Pi, &session, detail),
            occurrences: Occurrences::default(),
            records: 0,
            latest_record: None,
        }
    }

    pub fn read(&mut self, record: &Value, events: &mut Vec<Event>) {
        if let Some(session) = string(&record["id"]).filter(|_| record["type"] == "session") {
            self.finish(events);
            *self = Self::new(Some(session.to_owned()), record, self.recorder.detail);
        }
        // pi adds ids to an old file when it opens it, so the ids of events cannot rest on them.
        let message = &record["message"];
        let (when, kind, role) = (time(&record["timestamp"]), &record["type"], &message["role"]);
        let id = self.occurrences.next_id_at(when, &format!("{kind} {role}"));
        self.recorder.work_in(string(&record["cwd"]));
        self.recorder.tick(when);
        let place = self.link(&id, record);

        match (string(kind), string(role)) {
            (Some("compaction"), _) => self.compaction(&id, record),
            (Some("session_info"), _) => self.recorder.title.set(string(&record["name"])),
            (_, Some("user")) => {
                let text = paragraphs(texts(&message["content"]));
                self.recorder.prompt(&id, text, Some(self.rewind_point(place, record)));
            }
            (_, Some("assistant")) => self.assistant(&id, message),
            (_, Some("toolResult")) => {
                let failed = message["isError"] == true;
                self.recorder.result(string(&message["toolCallId"]), failed, &message["content"]);
            }
            _ => {}
        }
        if !self.recorder.awaits_results() {
            self.recorder.close();
        }
        self.recorder.drain_into(events);
    }

    /// Follows the record to its place in the tree, and returns the name that others know it by.
    fn link(&mut self, id: &str, record: &Value) -> String {
        if let Some(parent) = string(&record["parentId"])
            && self.latest_record.as_deref() != Some(parent)
        {
            self.recorder.tail.cut_after(parent);
            self.recorder.branch(id, parent);
        }
        let place = string(&record["id"]).map_or_else(|| self.records.to_string(), str::to_owned);
        self.records += 1;
        self.recorder.tail.begin(&place);
        self.latest_record.insert(place).clone()
    }

    fn rewind_point(&self, reference: String, prompt: &Value) -> RewindPoint {
        let session = session_word(self.recorder.session());
        let which = prompt_sent_at(time(&prompt["timestamp"]));
        RewindPoint {
            reference,
            command: format!("pi --session {session}, then /tree to {which}"),
            parent: string(&prompt["parentId"]).map(IdHash::of),
        }
    }

    fn assistant(&mut self, id: &str, message: &Value) {
        self.recorder.begin_response(id, string(&message["model"]));
        let content = &message["content"];
        texts(content).for_each(|text| self.recorder.say(text));
        for block in list(content).iter().filter(|block| block["type"] == "toolCall") {
            let name = string(&block["name"]).unwrap_or("");
            self.recorder.call(string(&block["id"]), name, &block["arguments"]);
        }
        if message["stopReason"] == "error" {
            self.recorder.fail(string(&message["errorMessage"]));
        }
        let usage = &message["usage"];
        self.recorder.bill(Usage {
            input_tokens: tokens(&usage["input"]),
            cache_read_tokens: tokens(&usage["cacheRead"]),
            cache_write_tokens: tokens(&usage["cacheWrite"]),
            cache_write_1h_tokens: tokens(&usage["cacheWrite1h"]),
            output_tokens: tokens(&usage["output"]),
        });
    }

    fn compaction(&mut self, id: &str, record: &Value) {
        let index = count(&record["firstKeptEntryIndex"]).map(|index| index.to_string());
        let first_kept = string(&record["firstKeptEntryId"]).or(index.as_deref());
        let compaction = Compaction {
            summary_text: record["summary"].as_str().map(str::to_owned),
            retained_text: first_kept.and_then(|first| self.recorder.tail.text(first, None)),
            pre_compaction_token_count: count(&record["tokensBefore"]),
            ..Compaction::default()
        };
        self.recorder.compacted(id, compaction);
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        self.recorder.finish(events);
    }
}
