//! Codex's rollouts: `{timestamp, type, payload}` a line. A response is a run of items with no
//! shared id, and the token count that follows tells where it ends.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::event::{Compaction, Event, Turn, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{list, paragraphs, string, texts, time, tokens, without_injected};
use super::recorder::{Recorder, RewindPoint};
use super::{Detail, Harness, prompt_sent_at, session_word, unnamed_session};
use crate::files::identity::Occurrences;

const INJECTED: [&str; 10] = [
    "environment_context",
    "user_instructions",
    "user_shell_command",
    "user_action",
    "subagent_notification",
    "turn_aborted",
    "hook_prompt",
    "skill",
    "image",
    "/image",
];

const SUMMARY_PREAMBLE: &str = "Another language model started to solve this problem";

/// How many events of a file that starts mid-run may wait for a header to name their session.
const UNNAMED_EVENTS: usize = 1_000;

/// The ways in which the heading of a tool's output says that it failed.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?m)^(Process exited with code|Exit code:) -?[1-9]",
        r"|\A(\w+ )?(verification )?failed\b",
        r#"|"metadata":\s*\{\s*"exit_code":\s*-?[1-9]"#,
    ))
    .expect("the pattern is valid")
});

#[derive(Debug, Serialize, Deserialize)]
pub struct Codex {
    recorder: Recorder,
    naming: Naming,
    /// The sessions that this one was forked from. Their headers come with their replayed history.
    ancestors: Vec<String>,
    occurrences: Occurrences,
    model: Option<String>,
    /// The `turn_id` of the request that has begun, until its prompt takes it.
    request: Option<String>,
    /// The running total of the latest token count, which is often written twice.
    total_tokens: Value,
}

/// Where the session's name came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Naming {
    Awaited,
    /// From the file's name, or made up.
    Assumed,
    Header,
}

impl Codex {
    pub fn recognises(record: &Value) -> bool {
        record["payload"].is_object() && record["type"].is_string()
    }

    pub fn new(file_session: Option<String>, first: &Value, detail: Detail) -> Self {
        let naming = if file_session.is_some() { Naming::Assumed } else { Naming::Awaited };
        let session = file_session.unwrap_or_else(|| unnamed_session(first));
        Self {
            recorder: Recorder::new(Harness::Codex, &session, detail),
            naming,
            ancestors: Vec::new(),
            occurrences: Occurrences::default(),
            model: None,
            request: None,
            total_tokens: Value::Null,
        }
    }

    pub fn read(&mut self, record: &Value, events: &mut Vec<Event>) {
        let payload = &record["payload"];
        if record["type"] == "session_meta" {
            self.header(record, events);
        }
        self.recorder.work_in(string(&payload["cwd"]));
        self.recorder.tick(time(&record["timestamp"]));
        match (string(&record["type"]), string(&payload["type"])) {
            (Some("turn_context"), _) => self.model = string(&payload["model"]).map(str::to_owned),
            (Some("response_item"), _) => self.item(record),
            (Some("compacted"), _) => {
                let id = self.next_id(record);
                self.recorder.compacted(&id, compaction(payload));
            }
            (_, Some("token_count")) => self.token_count(&payload["info"]),
            (_, Some("task_started" | "turn_started")) => {
                self.request = string(&payload["turn_id"]).map(str::to_owned);
            }
            (_, Some("task_complete" | "turn_complete")) => self.recorder.close(),
            (_, Some("thread_name_updated")) => {
                self.recorder.title.set(string(&payload["thread_name"]));
            }
            (_, Some("thread_rolled_back")) => {
                let id = self.next_id(record);
                self.recorder.take_back(&id, tokens(&payload["num_turns"]) as usize);
            }
            _ => {}
        }
        if self.is_billed() && !self.recorder.awaits_results() {
            self.recorder.close();
        }
        if self.naming == Naming::Awaited && self.recorder.backlog() > UNNAMED_EVENTS {
            self.naming = Naming::Assumed;
        }
        if self.naming != Naming::Awaited {
            self.recorder.drain_into(events);
        }
    }

    fn header(&mut self, record: &Value, events: &mut Vec<Event>) {
        let header = &record["payload"];
        let Some(id) = string(&header["id"]) else { return };
        let is_replayed = self.ancestors.iter().any(|ancestor| ancestor == id);
        if self.naming == Naming::Header && !is_replayed && id != self.recorder.session() {
            // Another file was joined on.
            self.finish(events);
            *self = Self::new(None, record, self.recorder.detail);
        }
        let spawn = &header["source"]["subagent"]["thread_spawn"];
        let parent = string(&header["parent_thread_id"]).or(string(&spawn["parent_thread_id"]));
        if self.naming == Naming::Awaited || id == self.recorder.session() || self.is_untouched() {
            self.naming = Naming::Header;
            self.recorder.rename(id);
            self.recorder.parent_session = parent.map(str::to_owned);
            self.recorder.version = string(&header["cli_version"]).map(str::to_owned);
        }
        for ancestor in parent.into_iter().chain(string(&header["forked_from_id"])) {
            if !self.ancestors.iter().any(|known| known == ancestor) {
                self.ancestors.push(ancestor.to_owned());
            }
        }
    }

    /// Whether no header and no event has come yet.
    fn is_untouched(&self) -> bool {
        self.naming != Naming::Header && self.occurrences.is_empty()
    }

    fn item(&mut self, record: &Value) {
        let item = &record["payload"];
        let (call_id, name) = (string(&item["call_id"]), string(&item["name"]).unwrap_or(""));
        let parsed: Option<Value>;
        let (name, arguments) = match string(&item["type"]) {
            Some("message") => return self.message(record),
            Some("function_call_output" | "custom_tool_call_output") => {
                let output = item["output"].get("content").unwrap_or(&item["output"]);
                return self.recorder.result(call_id, has_failed(output), output);
            }
            Some("function_call") => {
                let text = &item["arguments"];
                parsed = string(text).and_then(|text| serde_json::from_str(text).ok());
                (name, parsed.as_ref().unwrap_or(text))
            }
            Some("custom_tool_call") => (name, &item["input"]),
            Some("local_shell_call") => ("local_shell", &item["action"]),
            _ => return,
        };
        self.respond(record);
        self.recorder.call(call_id, name, arguments);
    }

    fn message(&mut self, record: &Value) {
        let message = &record["payload"];
        if message["role"] == "assistant" {
            self.respond(record);
            texts(&message["content"]).for_each(|text| self.recorder.say(text));
        } else if message["role"] == "user" {
            let text = typed(&message["content"]);
            if !text.is_empty() {
                let id = self.next_id(record);
                let point = self.rewind_point(&id, record);
                self.recorder.prompt(&id, text, point);
            }
        }
    }

    fn rewind_point(&mut self, id: &str, prompt: &Value) -> Option<RewindPoint> {
        let reference = self.request.take().unwrap_or_else(|| id.to_owned());
        let session = session_word(self.recorder.session());
        let which = prompt_sent_at(time(&prompt["timestamp"]));
        let command =
            format!("codex resume {session}, then press Esc twice and step back to {which}");
        (self.naming != Naming::Awaited).then_some(RewindPoint { reference, command, parent: None })
    }

    /// Opens a response for an item of the model's, unless one is still taking items.
    fn respond(&mut self, record: &Value) {
        // Some providers count no tokens. Then only its results show that a response is over.
        let is_uncounted = self.total_tokens.is_null() && !self.recorder.awaits_results();
        let is_over =
            |turn: &mut Turn| turn.usage.is_some() || (is_uncounted && !turn.tools.is_empty());
        if self.recorder.response().is_none_or(is_over) {
            let id = self.next_id(record);
            self.recorder.begin_response(&id, self.model.as_deref());
        }
    }

    fn is_billed(&mut self) -> bool {
        self.recorder.response().is_some_and(|turn| turn.usage.is_some())
    }

    fn token_count(&mut self, info: &Value) {
        let (total, last) = (&info["total_token_usage"], &info["last_token_usage"]);
        let input = tokens(&last["input_tokens"]);
        if input == 0 || (!total.is_null() && *total == self.total_tokens) {
            return;
        }
        self.total_tokens = total.clone();
        if !self.is_billed() {
            let cache_read_tokens = tokens(&last["cached_input_tokens"]).min(input);
            self.recorder.bill(Usage {
                input_tokens: input - cache_read_tokens,
                cache_read_tokens,
                cache_write_tokens: 0,
                output_tokens: tokens(&last["output_tokens"]),
            });
        }
    }

    fn next_id(&mut self, record: &Value) -> String {
        let kind = record["payload"]["type"].to_string();
        self.occurrences.next_id_at(time(&record["timestamp"]), &kind)
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        if self.naming == Naming::Awaited {
            self.naming = Naming::Assumed;
        }
        self.recorder.finish(events);
    }
}

fn typed(content: &Value) -> String {
    let blocks = texts(content).map(|text| without_injected(text, &INJECTED));
    paragraphs(blocks.filter(|text| !text.starts_with("# AGENTS.md")))
}

/// Only the heading counts, since the output below it may quote anything.
fn has_failed(output: &Value) -> bool {
    let text = texts(output).next().unwrap_or_default();
    FAILURE.is_match(text.split("\nOutput:").next().unwrap_or(text))
}

fn compaction(payload: &Value) -> Compaction {
    // The message is empty when the provider made the summary, which is then encrypted.
    let summary = string(&payload["message"]);
    let is_spoken = |item: &&Value| item["role"] == "user" || item["role"] == "assistant";
    let kept = list(&payload["replacement_history"]).iter().filter(is_spoken);
    let kept = kept.flat_map(|item| texts(&item["content"])).filter(|text| Some(*text) != summary);
    let unwrap = |summary: &str| match summary.strip_prefix(SUMMARY_PREAMBLE) {
        Some(rest) => rest.split_once('\n').map_or("", |(_, rest)| rest).trim().to_owned(),
        None => summary.to_owned(),
    };
    Compaction {
        summary_text: summary.map(unwrap),
        retained_text: Some(paragraphs(kept)).filter(|text| !text.is_empty()),
        ..Compaction::default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failure_is_read_from_the_heading_of_the_output() {
        for (output, failed) in [
            (json!("Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n"), true),
            (json!("Exit code: 0\nOutput:\nExit code: 1"), false),
            (json!("apply_patch verification failed: no such line"), true),
            (json!([{"text": "Script failed\nOutput:\n"}]), true),
            (json!([{"text": "Script completed\nOutput:\n"}, {"text": "test failed"}]), false),
            (json!(r#"{"output":"no","metadata":{"exit_code":127}}"#), true),
            (json!(r#"{"output":"ok","metadata":{"exit_code":0}}"#), false),
        ] {
            assert_eq!(has_failed(&output), failed, "{output}");
        }
    }
}
