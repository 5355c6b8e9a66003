//! The messages of OpenCode 2, each of which is one object with a `type`.

use seamwatch_model::event::Compaction;
use serde_json::Value;

use super::OpenCode;
use crate::files::harness::fields::{arguments, list, number, paragraphs, string, time};

impl OpenCode {
    pub(super) fn flat_message(&mut self, message: &Value) {
        let Some(id) = string(&message["id"]) else { return };
        let created = time(&message["time"]["created"]);
        self.recorder.tick(created);
        self.recorder.tail.begin(id);
        match string(&message["type"]) {
            Some("user") => self.prompt(id, created, paragraphs(string(&message["text"]))),
            Some("assistant") => self.flat_response(id, message),
            Some("compaction") => self.flat_compaction(id, message),
            _ => {}
        }
    }

    fn flat_response(&mut self, id: &str, message: &Value) {
        self.recorder.begin_response(id, string(&message["model"]["id"]));
        for block in list(&message["content"]) {
            match string(&block["type"]) {
                Some("text") => self.recorder.say(string(&block["text"]).unwrap_or("")),
                Some("tool") => self.flat_call(id, block),
                _ => {}
            }
        }
        self.end_response(message);
    }

    fn flat_call(&mut self, id: &str, block: &Value) {
        let state = &block["state"];
        let exit = number(&state["metadata"]["exit"]).unwrap_or(0.0);
        let failed = state["status"] == "error" || exit != 0.0;
        let output = state["error"].get("message").unwrap_or(&state["content"]);
        let name = string(&block["name"]).unwrap_or("");
        self.recorder.call(Some(id), name, &arguments(&state["input"]));
        self.recorder.result(Some(id), failed, output);
    }

    fn flat_compaction(&mut self, id: &str, message: &Value) {
        if matches!(string(&message["status"]), Some("running" | "failed")) {
            return;
        }
        // A provider that compacts natively gives no text.
        let summary = message["summary"].as_str();
        let summary = summary.filter(|text| !text.is_empty() || message["native"].is_null());
        let first_kept = string(&message["metadata"]["keepID"]);
        let kept = first_kept.and_then(|first| self.recorder.tail.text(first, None));
        let compaction = Compaction {
            summary_text: summary.map(str::to_owned),
            retained_text: kept.or(string(&message["recent"]).map(str::to_owned)),
            trigger: string(&message["reason"]).map(str::to_owned),
            ..Compaction::default()
        };
        self.recorder.compacted(id, compaction);
    }
}
