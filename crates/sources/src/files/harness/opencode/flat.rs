//! The messages of OpenCode 2, each of which is one object with a `type`.

use seamwatch_model::event::Compaction;
use serde_json::Value;

use super::OpenCode;
use crate::files::harness::fields::{list, paragraphs, string, time};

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
        for (number, block) in list(&message["content"]).iter().enumerate() {
            match string(&block["type"]) {
                Some("text") => self.recorder.say(string(&block["text"]).unwrap_or("")),
                Some("tool") => {
                    let state = &block["state"];
                    let output = state["error"].get("message").unwrap_or(&state["content"]);
                    self.call(&format!("{id}-{number}"), &block["name"], state, output);
                }
                _ => {}
            }
        }
        self.end_response(message);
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
