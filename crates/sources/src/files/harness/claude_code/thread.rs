//! One conversation of a Claude Code transcript: the main one, or a sub-agent's.

use std::collections::BTreeSet;

use seamwatch_model::event::{Compaction, Event, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::queue::PromptQueue;
use super::replies::replies;
use super::text;
use crate::files::harness::fields::{count, list, paragraphs, string, texts, time, tokens};
use crate::files::harness::recorder::{Recorder, RewindPoint};
use crate::files::harness::{Detail, Harness, microcompaction, prompt_sent_at, session_word};
use crate::files::identity::IdHash;

#[derive(Debug, Serialize, Deserialize)]
pub struct Thread {
    pub recorder: Recorder,
    /// The `sessionId` of the latest record, which a resumed session changes.
    session_id: Option<String>,
    latest_record: Option<IdHash>,
    /// The `message.id` that the lines of the open response share.
    message_id: Option<String>,
    /// A pause let the first part of that response go, with its usage.
    is_billed: bool,
    #[serde(default)]
    queue: PromptQueue,
}

impl Thread {
    pub fn main(session: &str, detail: Detail) -> Self {
        Self {
            recorder: Recorder::new(Harness::ClaudeCode, session, detail),
            session_id: None,
            latest_record: None,
            message_id: None,
            is_billed: false,
            queue: PromptQueue::default(),
        }
    }

    pub fn sub_agent(session: &str, parent: &str, detail: Detail) -> Self {
        let mut thread = Self::main(session, detail);
        thread.recorder.parent_session = Some(parent.to_owned());
        thread
    }

    /// An agent's id is short, and unique only within its parent.
    pub fn sub_agent_session(parent: &str, agent: &str) -> String {
        format!("{parent}.agent-{agent}")
    }

    pub fn belongs_to(&self, session: &str) -> bool {
        self.recorder.session() == session || self.session_id.as_deref() == Some(session)
    }

    pub fn ends_with(&self, record: &str) -> bool {
        self.latest_record == Some(IdHash::of(record))
    }

    pub fn read(&mut self, id: &str, record: &Value, seen: &mut BTreeSet<IdHash>) {
        if let Some(session) = string(&record["sessionId"]) {
            self.session_id = Some(session.to_owned());
        }
        if let Some(version) = string(&record["version"]) {
            self.recorder.version = Some(version.to_owned());
        }
        self.recorder.work_in(string(&record["cwd"]));
        self.recorder.tick(time(&record["timestamp"]));
        if let Some(parent) = string(&record["parentUuid"]).filter(|_| record["type"] == "user") {
            self.recorder.branch(id, parent);
        }
        self.recorder.tail.begin(id);
        self.latest_record = Some(IdHash::of(id));

        let attachment = &record["attachment"];
        match (string(&record["type"]), string(&record["subtype"])) {
            (Some("assistant"), _) if record["isApiErrorMessage"] == true => {
                self.api_error(id, &record["message"]);
            }
            (Some("assistant"), _) => self.assistant(id, &record["message"], seen),
            (Some("user"), _) if record["isCompactSummary"] == true => self.summary(id, record),
            (Some("user"), _) => self.user(id, record),
            (_, Some("compact_boundary")) => self.boundary(id, &record["compactMetadata"]),
            (_, Some("microcompact_boundary")) => {
                let saved = count(&record["microcompactMetadata"]["tokensSaved"]);
                self.recorder.compacted(id, microcompaction(saved));
            }
            _ if attachment["type"] == "queued_command" => self.queued_command(id, attachment),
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

    fn assistant(&mut self, id: &str, message: &Value, seen: &mut BTreeSet<IdHash>) {
        let model = string(&message["model"]);
        if model == Some("<synthetic>") {
            return;
        }
        self.queue.note_response();
        let message_id = string(&message["id"]);
        let goes_on = message_id.is_some() && message_id == self.message_id.as_deref();
        self.is_billed &= goes_on;
        if !goes_on || self.recorder.response().is_none() {
            // A sub-agent's response has one message id in its own file and in its parent's. Some
            // gateways use one id again and again, though.
            let unused = message_id.filter(|id| seen.insert(IdHash::of(id)));
            self.recorder.begin_response(unused.unwrap_or(id), model);
            self.message_id = message_id.map(str::to_owned);
        }
        let content = &message["content"];
        texts(content).for_each(|text| self.recorder.say(text));
        for block in list(content).iter().filter(|block| block["type"] == "tool_use") {
            let name = string(&block["name"]).unwrap_or("");
            self.recorder.call(string(&block["id"]), name, &block["input"]);
        }
        if !self.is_billed {
            self.recorder.bill(usage(&message["usage"]));
        }
    }

    pub fn settle(&mut self, events: &mut Vec<Event>) {
        let had_usage = self.recorder.response().is_some_and(|turn| turn.usage.is_some());
        self.recorder.settle(events);
        self.is_billed |= had_usage && self.recorder.response().is_none();
    }

    fn user(&mut self, id: &str, record: &Value) {
        let content = &record["message"]["content"];
        for block in list(content).iter().filter(|block| block["type"] == "tool_result") {
            let failed = block["is_error"] == true;
            self.recorder.result(string(&block["tool_use_id"]), failed, &block["content"]);
        }
        self.recorder.interject(&format!("reply-{id}"), replies(record));
        if record["isMeta"] != true {
            let typed = text::typed(content);
            if !typed.is_empty() {
                self.queue.note_prompt();
            }
            self.is_billed &= typed.is_empty();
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
            parent: string(&prompt["parentUuid"]).map(IdHash::of),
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
        self.recorder.begin_compaction(id, compaction);
    }

    fn summary(&mut self, id: &str, record: &Value) {
        // Early releases wrote a summary with no boundary before it.
        if self.recorder.compaction().is_none() {
            self.recorder.begin_compaction(id, Compaction::default());
        }
        if let Some(compaction) = self.recorder.compaction() {
            let wrapped = paragraphs(texts(&record["message"]["content"]));
            compaction.summary_text = Some(text::summary(&wrapped).to_owned());
        }
        self.recorder.close();
    }
}

fn usage(usage: &Value) -> Usage {
    // Where the API made several model calls for one response, its totals add their prompts up.
    let calls = list(&usage["iterations"]).iter();
    let last = calls.rev().find(|call| call["type"] == "message").unwrap_or(usage);
    Usage {
        input_tokens: tokens(&last["input_tokens"]),
        cache_read_tokens: tokens(&last["cache_read_input_tokens"]),
        cache_write_tokens: tokens(&last["cache_creation_input_tokens"]),
        cache_write_1h_tokens: tokens(&last["cache_creation"]["ephemeral_1h_input_tokens"]),
        output_tokens: tokens(&usage["output_tokens"]),
    }
}
