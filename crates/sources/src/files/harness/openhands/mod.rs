//! A conversation of the OpenHands SDK: its state, then its events, each of which has a `kind`.

pub mod event_folder;
mod parent;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use seamwatch_model::event::{Compaction, Event, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::parent::Parent;
use super::fields::{arguments, list, number, paragraphs, string, texts, time, usage_within};
use super::recorder::Recorder;
use super::{Detail, Harness, unnamed_session};
use crate::files::identity::IdHash;

/// What stands for the reason of a user who gave none.
const NO_REASON: &str = "User rejected the action";

#[derive(Debug, Serialize, Deserialize)]
pub struct OpenHands {
    recorder: Recorder,
    /// Only the state has these, by the id of the response.
    bills: BTreeMap<String, Bill>,
    /// The `llm_response_id` that the actions of the open response share.
    response_id: Option<String>,
    parent: Option<Parent>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Bill {
    model: Option<String>,
    usage: Usage,
}

impl OpenHands {
    pub fn recognises(record: &Value) -> bool {
        let kind = string(&record["kind"]).unwrap_or("");
        let is_event = kind.ends_with("Event") || kind.starts_with("Condensation");
        is_event && record["source"].is_string() || is_state(record)
    }

    pub fn new(session: Option<String>, first: &Value, detail: Detail) -> Self {
        let session = session.unwrap_or_else(|| unnamed_session(first));
        let recorder = Recorder::new(Harness::OpenHands, &session, detail);
        Self { recorder, bills: BTreeMap::new(), response_id: None, parent: None }
    }

    pub fn find_parent(&mut self, record: &Value, folder: &Path) {
        if is_state(record) {
            self.parent = Parent::of(record, folder);
        }
    }

    pub fn read(&mut self, record: &Value, events: &mut Vec<Event>) {
        let Some(id) = string(&record["id"]) else { return };
        if is_state(record) {
            self.finish(events);
            let new = Self::new(Some(id.to_owned()), record, self.recorder.detail);
            *self = Self { bills: bills(record), parent: self.parent.take(), ..new };
            return self.recorder.work_in(string(&record["workspace"]["working_dir"]));
        }
        self.recorder.inherited_from = self.parent.as_ref().and_then(|parent| parent.owning(id));
        self.recorder.tick(time(&record["timestamp"]));
        if let Some(parent) = string(&record["parent_id"]) {
            self.recorder.tail.cut_after(parent);
        }
        self.recorder.tail.begin(id);
        match string(&record["kind"]) {
            Some("MessageEvent") => self.message(id, record),
            Some("ActionEvent") => self.action(id, record),
            Some("ObservationEvent") => self.observation(record),
            Some("AgentErrorEvent") => self.result(record, true, &record["error"]),
            Some("UserRejectObservation") => self.refusal(id, record),
            Some("ConversationErrorEvent") => self.failure(id, record),
            Some("Condensation") => self.condensation(id, record),
            _ => {}
        }
        self.recorder.drain_into(events);
    }

    fn message(&mut self, id: &str, record: &Value) {
        let text = paragraphs(texts(&record["llm_message"]["content"]));
        match string(&record["source"]) {
            Some("user") if self.recorder.awaits_results() => self.recorder.interject(id, text),
            Some("user") => self.recorder.prompt(id, text, None),
            Some("agent") => {
                self.respond(id, record);
                self.recorder.say(&text);
            }
            _ => {}
        }
    }

    fn action(&mut self, id: &str, record: &Value) {
        self.respond(id, record);
        texts(&record["thought"]).for_each(|text| self.recorder.say(text));
        let name = string(&record["tool_name"]).unwrap_or("");
        let input = arguments(&record["tool_call"]["arguments"]);
        // The agent's last word comes as a call.
        match string(&input["message"]).filter(|_| name == "finish") {
            Some(message) => self.recorder.say(message),
            None => self.recorder.call(string(&record["tool_call_id"]), name, &input),
        }
    }

    /// Opens a response, unless `record` is a further part of the open one.
    fn respond(&mut self, id: &str, record: &Value) {
        let response_id = string(&record["llm_response_id"]);
        let is_same = response_id.is_some() && response_id == self.response_id.as_deref();
        if is_same && self.recorder.awaits_results() {
            return;
        }
        self.response_id = response_id.map(str::to_owned);
        let bill = response_id.and_then(|response| self.bills.remove(response));
        self.recorder.begin_response(id, bill.as_ref().and_then(|bill| bill.model.as_deref()));
        self.recorder.bill(bill.map(|bill| bill.usage).unwrap_or_default());
    }

    fn observation(&mut self, record: &Value) {
        let observation = &record["observation"];
        // A command that is still running has the code -1.
        let has_failed = number(&observation["exit_code"]).is_some_and(|exit| exit > 0.0);
        self.result(record, has_failed || observation["is_error"] == true, &observation["content"]);
    }

    fn refusal(&mut self, id: &str, record: &Value) {
        let reason = &record["rejection_reason"];
        self.result(record, true, reason);
        if record["rejection_source"] != "hook" {
            let typed = string(reason).filter(|reason| reason.trim_end_matches('.') != NO_REASON);
            self.recorder.interject(id, paragraphs(typed));
        }
    }

    fn result(&mut self, record: &Value, failed: bool, output: &Value) {
        self.recorder.result(string(&record["tool_call_id"]), failed, output);
    }

    fn failure(&mut self, id: &str, record: &Value) {
        self.recorder.begin_response(id, None);
        self.recorder.fail(string(&record["detail"]));
        self.recorder.close();
    }

    /// It names the events that it drops, and all others stay. With no summary it is opaque.
    fn condensation(&mut self, id: &str, record: &Value) {
        let forgotten = list(&record["forgotten_event_ids"]).iter().filter_map(string);
        let forgotten: BTreeSet<_> = forgotten.map(IdHash::of).collect();
        self.recorder.tail.forget(|id| forgotten.contains(&id));
        let compaction = Compaction {
            summary_text: record["summary"].as_str().map(str::to_owned),
            retained_text: self.recorder.tail.whole(),
            dropped_message_count: Some(forgotten.len() as u64),
            ..Compaction::default()
        };
        self.recorder.compacted(id, compaction);
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        self.recorder.finish(events);
    }
}

fn is_state(record: &Value) -> bool {
    record["stats"]["usage_to_metrics"].is_object() && record["workspace"].is_object()
}

fn bills(state: &Value) -> BTreeMap<String, Bill> {
    let bill = |counts: &Value| {
        let usage = usage_within(
            &counts["prompt_tokens"],
            &counts["cache_read_tokens"],
            &counts["cache_write_tokens"],
            &counts["completion_tokens"],
        );
        let model = string(&counts["model"]).map(str::to_owned);
        Some((string(&counts["response_id"])?.to_owned(), Bill { model, usage }))
    };
    let metrics = state["stats"]["usage_to_metrics"].as_object().into_iter().flatten();
    metrics.flat_map(|(_, metrics)| list(&metrics["token_usages"])).filter_map(bill).collect()
}
