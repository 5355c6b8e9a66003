//! OpenCode's exports: a heading, then messages. In version 1 each is `{info, parts}`.

mod call;
mod flat;

use std::collections::BTreeMap;

use seamwatch_model::event::{Compaction, Event, Trigger, Usage};
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{list, output_tokens, paragraphs, string, time, tokens};
use super::recorder::{Recorder, RewindPoint};
use super::{
    Detail, Harness, UNNAMED_PARENT, microcompaction, prompt_sent_at, session_word, trigger_name,
    unnamed_session,
};

/// The start of what stands for a title until the model has written one.
const UNTITLED: &str = "New session - ";

#[derive(Debug, Serialize, Deserialize)]
pub struct OpenCode {
    recorder: Recorder,
    /// The tokens of tool output pruned at each time. Pruning leaves no record of its own: it
    /// marks the old outputs, so it is met before its turn.
    pruned: BTreeMap<Timestamp, u64>,
}

impl OpenCode {
    pub fn recognises(record: &Value) -> bool {
        record["info"].is_object() && (record["messages"].is_array() || record["parts"].is_array())
    }

    pub fn new(first: &Value, detail: Detail) -> Self {
        let info = &first["info"];
        let session = string(&info["sessionID"]).or(string(&info["id"]));
        let session = session.map_or_else(|| unnamed_session(first), str::to_owned);
        let recorder = Recorder::new(Harness::OpenCode, &session, detail);
        Self { recorder, pruned: BTreeMap::new() }
    }

    pub fn read(&mut self, record: &Value, events: &mut Vec<Event>) {
        if let Some(messages) = record["messages"].as_array() {
            self.finish(events);
            *self = Self::new(record, self.recorder.detail);
            self.heading(&record["info"]);
            messages.iter().for_each(|message| self.message(message));
        } else {
            self.message(record);
        }
        self.recorder.drain_into(events);
    }

    fn heading(&mut self, info: &Value) {
        self.recorder.parent_session = string(&info["parentID"]).map(str::to_owned);
        self.recorder.version = string(&info["version"]).map(str::to_owned);
        self.recorder.work_in(string(&info.get("location").unwrap_or(info)["directory"]));
        let title = string(&info["title"]);
        self.recorder.title.set(title.filter(|title| !title.starts_with(UNTITLED)));

        // Version 1 shows a fork only by its title.
        let unnamed = title.filter(|title| title.contains("(fork #")).map(|_| UNNAMED_PARENT);
        if let Some(parent) = string(&info["fork"]["sessionID"]).or(unnamed) {
            self.recorder.inherit_until(parent, time(&info["time"]["created"]));
        }
    }

    fn message(&mut self, message: &Value) {
        if message["type"].is_string() {
            return self.flat_message(message);
        }
        let (info, parts) = (&message["info"], list(&message["parts"]));
        let Some(id) = string(&info["id"]) else { return };
        let created = time(&info["time"]["created"]);
        if self.recorder.compaction().is_none() {
            self.prune_until(created.unwrap_or(Timestamp::MIN));
        }
        self.recorder.tick(created);
        self.recorder.tail.begin(id);
        match string(&info["role"]) {
            Some("user") => self.user(id, created, parts),
            Some("assistant") if info["summary"] == true => self.summary(info, parts),
            Some("assistant") => self.assistant(id, info, parts),
            _ => {}
        }
    }

    fn user(&mut self, id: &str, created: Option<Timestamp>, parts: &[Value]) {
        if let Some(part) = parts.iter().find(|part| part["type"] == "compaction") {
            let trigger = if part["auto"] == true { Trigger::Auto } else { Trigger::Manual };
            let first_kept = string(&part["tail_start_id"]);
            let compaction = Compaction {
                trigger: trigger_name(trigger),
                retained_text: first_kept.and_then(|first| self.recorder.tail.text(first, None)),
                ..Compaction::default()
            };
            return self.recorder.begin_compaction(id, compaction);
        }
        self.prompt(id, created, text_of(parts));
    }

    fn prompt(&mut self, id: &str, created: Option<Timestamp>, text: String) {
        let (session, which) = (session_word(self.recorder.session()), prompt_sent_at(created));
        let command = format!("opencode --session {session}, then /undo back through {which}");
        let point = RewindPoint { reference: id.to_owned(), command, parents: Vec::new() };
        self.recorder.prompt(id, text, Some(point));
    }

    fn summary(&mut self, info: &Value, parts: &[Value]) {
        // Early releases wrote a summary with no message to ask for it.
        if let (None, Some(id)) = (self.recorder.compaction(), string(&info["id"])) {
            self.recorder.begin_compaction(id, Compaction::default());
        }
        match self.recorder.compaction() {
            Some(compaction) if info["error"].is_null() => {
                compaction.summary_text = Some(text_of(parts));
                self.recorder.close();
            }
            // OpenCode keeps the context when the request for a summary fails or is aborted.
            _ => self.recorder.abandon(),
        }
    }

    fn assistant(&mut self, id: &str, info: &Value, parts: &[Value]) {
        self.recorder.begin_response(id, string(&info["modelID"]));
        self.recorder.say(&text_of(parts));
        for (number, part) in parts.iter().filter(|part| part["type"] == "tool").enumerate() {
            let state = &part["state"];
            let output = &state[if state["error"].is_string() { "error" } else { "output" }];
            self.call(&format!("{id}-{number}"), &part["tool"], state, output);
            if let Some(pruned_at) = time(&state["time"]["compacted"]) {
                *self.pruned.entry(pruned_at).or_default() += output_tokens(output);
            }
        }
        self.end_response(info);
    }

    fn end_response(&mut self, info: &Value) {
        let error = &info["error"];
        let was_aborted = error["name"] == "MessageAbortedError" || error["type"] == "aborted";
        if error.is_object() && !was_aborted {
            self.recorder.fail(string(&error.get("data").unwrap_or(error)["message"]));
        }
        let usage = &info["tokens"];
        self.recorder.bill(Usage {
            input_tokens: tokens(&usage["input"]),
            cache_read_tokens: tokens(&usage["cache"]["read"]),
            cache_write_tokens: tokens(&usage["cache"]["write"]),
            output_tokens: tokens(&usage["output"]) + tokens(&usage["reasoning"]),
            ..Usage::default()
        });
        self.recorder.close();
    }

    /// Makes one microcompaction of all that was pruned up to `now`.
    fn prune_until(&mut self, now: Timestamp) {
        let due: Vec<_> = self.pruned.extract_if(..=now, |_, _| true).collect();
        if let Some(&(began, _)) = due.first() {
            let saved = due.iter().map(|(_, tokens)| tokens).sum();
            self.recorder.tick(Some(began));
            self.recorder.compacted(&format!("pruned-{began}"), microcompaction(Some(saved)));
        }
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        self.prune_until(Timestamp::MAX);
        self.recorder.finish(events);
    }
}

/// Synthetic parts are attached files and the harness's own prompts.
fn text_of(parts: &[Value]) -> String {
    let is_spoken = |part: &&Value| {
        part["type"] == "text" && part["synthetic"] != true && part["ignored"] != true
    };
    paragraphs(parts.iter().filter(is_spoken).filter_map(|part| string(&part["text"])))
}
