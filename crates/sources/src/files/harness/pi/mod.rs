//! pi's sessions: a header, then a record a line. From version 2 the records form a tree.

mod tree;

use seamwatch_model::event::{Compaction, Event, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::tree::Tree;
use super::fields::{count, list, paragraphs, string, texts, time, tokens};
use super::recorder::{Recorder, RewindPoint};
use super::{Detail, Harness, prompt_sent_at, session_word, unnamed_session};
use crate::files::SESSION_ID;
use crate::files::identity::Occurrences;

/// The trigger of a compaction that is in force again, after a return to its branch.
const RETURN: &str = "branch";

#[derive(Debug, Serialize, Deserialize)]
pub struct Pi {
    recorder: Recorder,
    occurrences: Occurrences,
    tree: Tree,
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
            tree: Tree::default(),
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
            (Some("session"), _) => self.header(record),
            (Some("compaction"), _) => self.compaction(&id, record),
            (Some("context_edit"), _) => self.edit(record),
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

    /// A fork's header gives the path of its parent's file.
    fn header(&mut self, header: &Value) {
        if let Some(path) = string(&header["parentSession"]) {
            let parent = SESSION_ID.find_iter(path).last().map_or(path, |id| id.as_str());
            self.recorder.inherit_until(parent, time(&header["timestamp"]));
        }
    }

    /// Follows the record to its place in the tree, and returns the name that others know it by.
    /// Version 1 has no ids, and refers to a record by its index.
    fn link(&mut self, id: &str, record: &Value) -> String {
        if let Some(parent) = record.get("parentId") {
            self.follow(id, string(parent));
        }
        let index = || self.tree.len().to_string();
        let place = string(&record["id"]).map_or_else(index, str::to_owned);
        self.tree.add(&place, record["message"]["role"] == "user");
        self.recorder.tail.begin(&place);
        place
    }

    fn follow(&mut self, id: &str, parent: Option<&str>) {
        let Some(moved) = self.tree.move_to(parent) else { return };
        self.recorder.tail.cut_after(parent.unwrap_or_default());
        if let Some(prompt) = moved.undoes {
            self.recorder.rewind(id, prompt);
        }
        if let Some(cut) = moved.redoes {
            let first_kept = cut.first_kept.as_deref();
            let compaction = Compaction {
                summary_text: cut.summary.clone(),
                retained_text: first_kept.and_then(|first| self.recorder.tail.text(first, None)),
                trigger: Some(RETURN.to_owned()),
                ..Compaction::default()
            };
            self.recorder.compacted(&format!("return-{id}"), compaction);
        }
    }

    fn rewind_point(&self, reference: String, prompt: &Value) -> RewindPoint {
        let session = session_word(self.recorder.session());
        let which = prompt_sent_at(time(&prompt["timestamp"]));
        let command = format!("pi --session {session}, then /tree to {which}");
        RewindPoint { reference, command, parents: Vec::new() }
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
        self.tree.cut(compaction.summary_text.clone(), first_kept.map(str::to_owned));
        self.recorder.compacted(id, compaction);
    }

    /// With no replacement, the message is taken out of the context.
    fn edit(&mut self, record: &Value) {
        let replacement = &record["replacement"];
        let content = replacement.get("content").unwrap_or(replacement);
        if let Some(target) = string(&record["targetId"]) {
            self.recorder.tail.replace(target, &paragraphs(texts(content)));
        }
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        self.recorder.finish(events);
    }
}
