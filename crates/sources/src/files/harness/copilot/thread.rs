//! One conversation of Copilot CLI: the main one, or a sub-agent's.

use seamwatch_model::event::{Compaction, Event, Trigger, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prompts::Prompts;
use crate::files::harness::fields::{
    answer_to, arguments, count, list, number, paragraphs, string, time, usage_within,
};
use crate::files::harness::recorder::Recorder;
use crate::files::harness::{Detail, Harness, trigger_name};
use crate::files::identity::Occurrences;

#[derive(Debug, Serialize, Deserialize)]
pub struct Thread {
    pub recorder: Recorder,
    /// For records without an `id`.
    occurrences: Occurrences,
    model: Option<String>,
    /// It is written just before its response.
    usage: Option<Usage>,
    prompts: Prompts,
    /// The record that began a compaction. Work goes on meanwhile, and stays in the context.
    compacting_since: Option<String>,
}

impl Thread {
    pub fn new(session: &str, detail: Detail) -> Self {
        Self {
            recorder: Recorder::new(Harness::Copilot, session, detail),
            occurrences: Occurrences::default(),
            model: None,
            usage: None,
            prompts: Prompts::default(),
            compacting_since: None,
        }
    }

    pub fn read(&mut self, record: &Value, events: &mut Vec<Event>) {
        let (kind, data) = (string(&record["type"]).unwrap_or(""), &record["data"]);
        let when = time(&record["timestamp"]);
        let id = string(&record["id"]).map(str::to_owned);
        let id = id.unwrap_or_else(|| self.occurrences.next_id_at(when, kind));
        // A fork's header is later than the history below it.
        self.recorder.tick(when.filter(|_| kind != "session.start"));
        self.recorder.tail.begin(&id);
        match kind {
            "session.start" | "session.resume" => self.start(data),
            "session.model_change" => self.model = string(&data["newModel"]).map(str::to_owned),
            "session.title_changed" => self.recorder.title.set(string(&data["title"])),
            "session.usage_record" => self.usage = Some(usage(&data["usage"])),
            "session.compaction_start" => self.compacting_since = Some(id),
            "session.compaction_complete" => self.compaction(&id, data),
            "session.truncation" => self.recorder.compacted(&id, eviction(data)),
            "session.error" if !self.recorder.awaits_results() => self.failure(&id, data),
            "user.message" => self.user(&id, data),
            "assistant.message" => self.assistant(&id, data),
            "assistant.turn_end" => self.recorder.close(),
            "tool.execution_complete" => self.result(&id, data),
            "permission.completed" => {
                self.recorder.interject(&id, paragraphs(string(&data["result"]["feedback"])));
            }
            _ => {}
        }
        self.recorder.drain_into(events);
    }

    fn start(&mut self, data: &Value) {
        self.recorder.work_in(string(&data["context"]["cwd"]));
        if let Some(version) = string(&data["copilotVersion"]) {
            self.recorder.version = Some(version.to_owned());
        }
        if let Some(model) = string(&data["selectedModel"]) {
            self.model = Some(model.to_owned());
        }
    }

    /// A message with a `source` is a skill's or another agent's. To a sub-agent, its parent is the user.
    fn user(&mut self, id: &str, data: &Value) {
        let is_sub_agent = self.recorder.parent_session.is_some();
        let is_typed =
            |source: &str| source == "user" || is_sub_agent && source.starts_with("agent-");
        if data["isAutopilotContinuation"] == true || !string(&data["source"]).is_none_or(is_typed)
        {
            return;
        }
        let text = paragraphs(string(&data["content"]));
        self.prompts.add(&text);
        if self.recorder.awaits_results() {
            self.recorder.interject(id, text);
        } else {
            self.recorder.prompt(id, text, None);
        }
    }

    fn assistant(&mut self, id: &str, data: &Value) {
        let goes_on = count(&data["chunkIndex"]) > Some(0) && self.recorder.response().is_some();
        if !goes_on {
            self.recorder.begin_response(id, string(&data["model"]).or(self.model.as_deref()));
        }
        self.recorder.say(string(&data["content"]).unwrap_or(""));
        for call in list(&data["toolRequests"]) {
            let name = string(&call["name"]).unwrap_or("");
            self.recorder.call(string(&call["toolCallId"]), name, &arguments(&call["arguments"]));
        }
        if let Some(usage) = self.usage.take() {
            self.recorder.bill(usage);
        }
    }

    fn result(&mut self, id: &str, data: &Value) {
        let exit = number(&data["shellExecution"]["exitCode"]).unwrap_or(0.0);
        let failed = data["success"] == false || exit != 0.0;
        let output = data["result"].get("content").unwrap_or(&data["error"]["message"]);
        self.recorder.result(string(&data["toolCallId"]), failed, output);

        let asked = &data["toolTelemetry"]["restrictedProperties"];
        let answered = string(&asked["question"]).zip(string(&asked["answer"]));
        if let Some(text) = answered.and_then(|(question, answer)| answer_to(question, answer)) {
            self.recorder.interject(id, text);
        }
    }

    fn failure(&mut self, id: &str, data: &Value) {
        self.recorder.begin_response(id, self.model.as_deref());
        self.recorder.fail(string(&data["message"]));
        self.recorder.close();
    }

    fn compaction(&mut self, id: &str, data: &Value) {
        let began = self.compacting_since.take();
        if data["success"] == false {
            return;
        }
        let since = began.and_then(|began| self.recorder.tail.text(&began, None));
        let kept = paragraphs(self.prompts.quoted().chain(since.as_deref()));
        let trigger = string(&data["trigger"])
            .map(|trigger| if trigger == "manual" { Trigger::Manual } else { Trigger::Auto });
        let compaction = Compaction {
            summary_text: data["summaryContent"].as_str().map(str::to_owned),
            retained_text: Some(kept).filter(|text| !text.is_empty()),
            trigger: trigger.and_then(trigger_name),
            pre_compaction_message_count: count(&data["preCompactionMessagesLength"]),
            dropped_message_count: count(&data["messagesRemoved"]),
            pre_compaction_token_count: count(&data["preCompactionTokens"]),
            post_compaction_token_count: count(&data["postCompactionTokens"]),
            ..Compaction::default()
        };
        self.recorder.compacted(id, compaction);
    }
}

fn usage(counts: &Value) -> Usage {
    usage_within(
        &counts["inputTokens"],
        &counts["cacheReadTokens"],
        &counts["cacheWriteTokens"],
        &counts["outputTokens"],
    )
}

fn eviction(data: &Value) -> Compaction {
    Compaction {
        trigger: trigger_name(Trigger::Eviction),
        dropped_message_count: count(&data["messagesRemovedDuringTruncation"]),
        dropped_token_count: count(&data["tokensRemovedDuringTruncation"]),
        ..Compaction::default()
    }
}
