//! One conversation of a Claude Code transcript: the main one, or a sub-agent's.

use std::collections::BTreeSet;

use seamwatch_model::event::{Compaction, Event};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::instructions::Loading;
use super::queue::PromptQueue;
use super::replies::replies;
use super::responses::Responses;
use super::text;
use crate::files::harness::fields::{count, list, paragraphs, string, texts, time};
use crate::files::harness::recorder::{Recorder, RewindPoint};
use crate::files::harness::{Detail, Harness, microcompaction, prompt_sent_at, session_word};
use crate::files::identity::IdHash;

/// The most records that are taken to lead up to one prompt.
const LEAD_IN: usize = 32;

#[derive(Debug, Serialize, Deserialize)]
pub struct Thread {
    pub recorder: Recorder,
    /// The `sessionId` of the latest record, which a resumed session changes.
    session_id: Option<String>,
    /// The latest message, and the notes that Claude Code has chained to it. A rewind may go back
    /// to any of them.
    lead_in: Vec<IdHash>,
    responses: Responses,
    loading: Loading,
    queue: PromptQueue,
}

impl Thread {
    pub fn main(session: &str, detail: Detail) -> Self {
        Self {
            recorder: Recorder::new(Harness::ClaudeCode, session, detail),
            session_id: None,
            lead_in: Vec::new(),
            responses: Responses::default(),
            loading: Loading::default(),
            queue: PromptQueue::default(),
        }
    }

    pub fn sub_agent(session: &str, parent: &str, detail: Detail) -> Self {
        let mut thread = Self::main(session, detail);
        thread.recorder.parent_session = Some(parent.to_owned());
        thread
    }

    /// Takes the records from now on as those of a fork's parent, or else as its own.
    pub fn inherit_from(&mut self, parent: Option<&str>) {
        self.recorder.close();
        self.recorder.inherited_from = parent.map(str::to_owned);
    }

    pub fn note_session(&mut self, record: &Value) {
        if let Some(session) = string(&record["sessionId"]) {
            self.session_id = Some(session.to_owned());
        }
    }

    pub fn belongs_to(&self, session: &str) -> bool {
        self.recorder.session() == session || self.session_id.as_deref() == Some(session)
    }

    pub fn ends_with(&self, record: &str) -> bool {
        self.lead_in.last() == Some(&IdHash::of(record))
    }

    pub fn read(&mut self, id: &str, record: &Value, seen: &mut BTreeSet<IdHash>) {
        self.note_session(record);
        if let Some(version) = string(&record["version"]) {
            self.recorder.version = Some(version.to_owned());
        }
        self.recorder.work_in(string(&record["cwd"]));
        self.recorder.tick(time(&record["timestamp"]));
        self.follow_parent(id, record);
        self.recorder.tail.begin(id);

        match (string(&record["type"]), string(&record["subtype"])) {
            (Some("assistant"), _) if record["isApiErrorMessage"] == true => {
                self.api_error(id, &record["message"]);
            }
            (Some("assistant"), _) => self.assistant(id, record, seen),
            (Some("user"), _) if record["isCompactSummary"] == true => self.summary(id, record),
            (Some("user"), _) => self.user(id, record),
            (_, Some("compact_boundary")) => self.boundary(id, &record["compactMetadata"]),
            (_, Some("microcompact_boundary")) => {
                let saved = count(&record["microcompactMetadata"]["tokensSaved"]);
                self.recorder.compacted(id, microcompaction(saved));
            }
            _ => self.attachment(id, &record["attachment"]),
        }

        let is_message =
            record["message"].is_object() || record["attachment"].get("prompt").is_some();
        if is_message || self.lead_in.len() == LEAD_IN {
            self.lead_in.clear();
        }
        self.lead_in.push(IdHash::of(id));
    }

    fn follow_parent(&mut self, id: &str, record: &Value) {
        let Some(parent) = string(&record["parentUuid"]) else { return self.lead_in.clear() };
        if !self.ends_with(parent) {
            self.lead_in = vec![IdHash::of(parent)];
        }
        // A result follows its call, however late it comes.
        let is_result = tool_results(record).next().is_some();
        if record["type"] == "user" && !is_result {
            self.recorder.branch(id, parent, &self.lead_in);
        }
    }

    fn attachment(&mut self, id: &str, attachment: &Value) {
        match string(&attachment["type"]) {
            Some("queued_command") => self.queued_command(id, attachment),
            Some("instructions") => self.loading.read(id, attachment, &mut self.recorder),
            Some("nested_memory") => self.loading.read_scoped(attachment, &mut self.recorder),
            Some("hook_additional_context") => {
                // One that was too long is recorded as the preview that the model was given.
                let content = &attachment["content"];
                let parts =
                    string(content).into_iter().chain(list(content).iter().filter_map(string));
                for (at, text) in parts.enumerate() {
                    self.recorder.add_context(&format!("{id}-{at}"), text);
                }
            }
            _ => {}
        }
    }

    pub fn queue_operation(&mut self, record: &Value) {
        if let Some(text) = self.queue.apply(record) {
            let mark = format!("{} {text}", record["timestamp"]);
            self.recorder.interject(&format!("queued-{:016x}", xxh3_64(mark.as_bytes())), text);
        }
    }

    /// Newer releases write a queued message again, just before or after it leaves the queue.
    fn queued_command(&mut self, id: &str, attachment: &Value) {
        let text = text::typed(&attachment["prompt"]);
        if !self.recorder.drop_interjection(&text) {
            self.queue.note_record(&text);
        }
        if attachment["isMeta"] != true {
            self.recorder.prompt(id, text, None);
        }
    }

    /// Claude Code writes the error that it gave up on as if the model had said it.
    fn api_error(&mut self, id: &str, message: &Value) {
        self.recorder.begin_response(id, None);
        self.recorder.fail(Some(&paragraphs(texts(&message["content"]))));
        self.recorder.close();
    }

    fn assistant(&mut self, id: &str, record: &Value, seen: &mut BTreeSet<IdHash>) {
        if record["message"]["model"] != "<synthetic>" {
            self.queue.note_response();
            self.loading.note_response(id, &mut self.recorder);
            self.responses.read(id, record, &mut self.recorder, seen);
        }
    }

    pub fn settle(&mut self, events: &mut Vec<Event>) {
        if self.recorder.is_complete() && !self.responses.has_remainder() {
            self.recorder.close();
        }
        self.recorder.drain_into(events);
    }

    fn user(&mut self, id: &str, record: &Value) {
        let content = &record["message"]["content"];
        for block in tool_results(record) {
            let failed = block["is_error"] == true;
            self.recorder.late_result(string(&block["tool_use_id"]), failed, &block["content"]);
        }
        self.recorder.interject(&format!("reply-{id}"), replies(record));
        if record["isMeta"] != true {
            let typed = text::typed(content);
            if !typed.is_empty() {
                self.queue.note_prompt();
                self.responses.note_break(&mut self.recorder);
            }
            self.recorder.prompt(id, typed, self.rewind_point(id, record));
        }
    }

    /// Nothing can take a sub-agent back.
    fn rewind_point(&self, id: &str, prompt: &Value) -> Option<RewindPoint> {
        if self.recorder.parent_session.is_some() {
            return None;
        }
        let session = session_word(self.recorder.session());
        let which = prompt_sent_at(time(&prompt["timestamp"]));
        Some(RewindPoint {
            reference: id.to_owned(),
            command: format!("claude --resume {session}, then /rewind to {which}"),
            parents: self.lead_in.clone(),
        })
    }

    fn boundary(&mut self, id: &str, metadata: &Value) {
        let segment = &metadata["preservedSegment"];
        let preserved = list(&metadata["preservedMessages"]["uuids"]);
        let first = preserved.first().and_then(string).or(string(&segment["headUuid"]));
        let last = preserved.last().and_then(string).or(string(&segment["tailUuid"]));
        let compaction = Compaction {
            trigger: string(&metadata["trigger"]).map(str::to_owned),
            pre_compaction_token_count: count(&metadata["preTokens"]),
            post_compaction_token_count: count(&metadata["postTokens"]),
            retained_text: first.and_then(|first| self.recorder.tail.text(first, last)),
            ..Compaction::default()
        };
        self.loading.note_boundary();
        self.responses.note_break(&mut self.recorder);
        self.recorder.begin_compaction(id, compaction);
    }

    fn summary(&mut self, id: &str, record: &Value) {
        // Early releases wrote a summary with no boundary before it.
        if self.recorder.compaction().is_none() {
            self.recorder.begin_compaction(id, Compaction::default());
        }
        let reloaded_text = self.loading.reloaded_text(&self.recorder);
        if let Some(compaction) = self.recorder.compaction() {
            compaction.reloaded_text = reloaded_text;
            let wrapped = paragraphs(texts(&record["message"]["content"]));
            compaction.summary_text = Some(text::summary(&wrapped).to_owned());
        }
        self.recorder.close();
    }
}

fn tool_results(record: &Value) -> impl Iterator<Item = &Value> {
    list(&record["message"]["content"]).iter().filter(|block| block["type"] == "tool_result")
}
