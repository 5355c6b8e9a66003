//! The records of one Codex session. A response is a run of items with no shared id, and the token
//! count that follows tells where it ends.

use std::borrow::Cow;

use seamwatch_model::event::{Trigger, Turn};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::items;
use crate::files::harness::fields::{arguments, string, texts, time, tokens};
use crate::files::harness::recorder::{InstructionFile, Recorder, RewindPoint};
use crate::files::harness::{Detail, Harness, prompt_sent_at, session_word, trigger_name};
use crate::files::identity::{IdHash, Occurrences};

#[derive(Debug, Serialize, Deserialize)]
pub struct Conversation {
    pub recorder: Recorder,
    /// A way back cannot be given until the session's name is known.
    pub is_named: bool,
    occurrences: Occurrences,
    model: Option<String>,
    task: Task,
    /// The `turn_id` of the task that has begun, until its prompt takes it.
    task_id: Option<String>,
    /// The running total of the latest token count, which is often written twice.
    total_tokens: Value,
    goal: Option<IdHash>,
}

/// Codex does not record why it compacted, but `/compact` is a task that does nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Task {
    /// The file has not marked any.
    Unknown,
    /// It has had no prompt and no response so far.
    Idle,
    Working,
}

impl Conversation {
    pub fn new(session: &str, detail: Detail) -> Self {
        Self {
            recorder: Recorder::new(Harness::Codex, session, detail),
            is_named: false,
            occurrences: Occurrences::default(),
            model: None,
            task: Task::Unknown,
            task_id: None,
            total_tokens: Value::Null,
            goal: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.occurrences.is_empty()
    }

    pub fn read(&mut self, record: &Value) {
        let payload = &record["payload"];
        self.recorder.work_in(string(&payload["cwd"]));
        match (string(&record["type"]), string(&payload["type"])) {
            (Some("turn_context"), _) => self.model = string(&payload["model"]).map(str::to_owned),
            (Some("response_item"), _) => self.item(record),
            (Some("compacted"), _) => self.compacted(record),
            (_, Some("token_count")) => self.token_count(&payload["info"]),
            (_, Some("task_started" | "turn_started")) => self.begin_task(payload),
            (_, Some("task_complete" | "turn_complete")) => self.end_task(record),
            (_, Some("thread_goal_updated")) => self.goal(record),
            (_, Some("thread_name_updated")) => {
                self.recorder.title.set(string(&payload["thread_name"]));
            }
            (_, Some("thread_rolled_back")) => {
                let id = self.next_id(record);
                self.recorder.take_back(&id, tokens(&payload["num_turns"]) as usize);
            }
            _ => {}
        }
        // A response that calls nothing may yet turn out to be a summary.
        let has_calls = self.recorder.response().is_some_and(|turn| !turn.tools.is_empty());
        if has_calls && self.is_at_rest() {
            self.recorder.close();
        }
    }

    /// Whether nothing is missing from the event that is open.
    pub fn is_at_rest(&mut self) -> bool {
        self.recorder.compaction().is_some() || self.is_billed() && !self.recorder.awaits_results()
    }

    /// The file that `header` opens takes back the records `left_out` of an earlier one.
    pub fn revert(&mut self, header: &Value, left_out: impl Iterator<Item = Value>) {
        let mut task_id = None;
        for record in left_out {
            let payload = &record["payload"];
            if matches!(string(&payload["type"]), Some("task_started" | "turn_started")) {
                task_id = string(&payload["turn_id"]).map(str::to_owned);
            } else if !items::typed(payload).is_empty() {
                break;
            }
        }
        self.recorder.tick(time(&header["timestamp"]));
        let id = self.next_id(header);
        self.recorder.return_to(&id, task_id.unwrap_or_else(|| id.clone()));
    }

    fn begin_task(&mut self, task: &Value) {
        self.explain_compaction(Trigger::Manual);
        self.task_id = string(&task["turn_id"]).map(str::to_owned);
        // Newer releases say who asked for a task, unless it is `/compact`.
        self.task = if task["turn_attribution"].is_object() { Task::Working } else { Task::Idle };
    }

    fn end_task(&mut self, record: &Value) {
        self.explain_compaction(Trigger::Manual);
        self.task = Task::Idle;
        let error = &record["payload"]["error"];
        if error.is_object() {
            self.respond(record);
            self.recorder.fail(string(&error["message"]));
        }
        self.recorder.close();
    }

    fn note_work(&mut self) {
        self.explain_compaction(Trigger::Auto);
        if self.task == Task::Idle {
            self.task = Task::Working;
        }
    }

    fn compacted(&mut self, record: &Value) {
        let mut compaction = items::compaction(&record["payload"]);
        compaction.reloaded_text = self.recorder.reloaded_text(&[]);
        // The response in which the model wrote the summary is no turn.
        let is_summary = |turn: &mut Turn| {
            turn.tools.is_empty() && Some(&turn.text) == compaction.summary_text.as_ref()
        };
        if self.recorder.response().is_some_and(is_summary) {
            self.recorder.abandon();
        }
        let id = self.next_id(record);
        // Going back to a prompt also undoes the compaction that made room for it.
        if let Some(task_id) = self.task_id.clone().filter(|_| self.task == Task::Working)
            && let Some(point) = self.rewind_point(task_id, record)
        {
            self.recorder.checkpoint(&format!("before-{id}"), &point, false);
        }
        self.recorder.begin_compaction(&id, compaction);
        match self.task {
            Task::Unknown => self.recorder.close(),
            Task::Idle => {}
            Task::Working => self.explain_compaction(Trigger::Auto),
        }
    }

    fn explain_compaction(&mut self, trigger: Trigger) {
        if let Some(compaction) = self.recorder.compaction() {
            compaction.trigger = trigger_name(trigger);
            self.recorder.close();
        }
    }

    /// A goal is the user's words unless the model set it, which it does within a task.
    fn goal(&mut self, record: &Value) {
        let payload = &record["payload"];
        let Some(objective) = string(&payload["goal"]["objective"]) else { return };
        let goal = IdHash::of(objective);
        if self.goal.replace(goal) != Some(goal) && payload["turnId"].is_null() {
            let id = self.next_id(record);
            self.recorder.interject(&id, objective.to_owned());
            if self.recorder.response().is_none() {
                self.recorder.close();
            }
        }
    }

    fn item(&mut self, record: &Value) {
        let item = &record["payload"];
        let (call_id, name) = (string(&item["call_id"]), string(&item["name"]).unwrap_or(""));
        let (name, input) = match string(&item["type"]) {
            Some("message") => return self.message(record),
            Some("function_call_output" | "custom_tool_call_output") => {
                let output = item["output"].get("content").unwrap_or(&item["output"]);
                return self.recorder.result(call_id, items::has_failed(output), output);
            }
            Some("function_call") => (name, arguments(&item["arguments"])),
            Some("custom_tool_call") => (name, Cow::Borrowed(&item["input"])),
            Some("local_shell_call") => ("local_shell", Cow::Borrowed(&item["action"])),
            _ => return,
        };
        self.note_work();
        self.respond(record);
        self.recorder.call(call_id, name, &input);
    }

    fn message(&mut self, record: &Value) {
        let message = &record["payload"];
        if message["role"] == "assistant" {
            self.respond(record);
            return texts(&message["content"]).for_each(|text| self.recorder.say(text));
        }
        self.context(record);
        let text = items::typed(message);
        if !text.is_empty() {
            self.note_work();
            let id = self.next_id(record);
            let reference = self.task_id.take().unwrap_or_else(|| id.clone());
            let point = self.rewind_point(reference, record);
            self.recorder.prompt(&id, text, point);
        }
    }

    /// What Codex and its hooks put beside the conversation.
    fn context(&mut self, record: &Value) {
        let id = |text: &str| {
            let mark = format!("{} {text}", record["timestamp"]);
            format!("context-{:016x}", xxh3_64(mark.as_bytes()))
        };
        for text in items::added_by_hooks(&record["payload"]) {
            self.recorder.add_context(&id(text), text);
        }
        if let Some(text) = items::instructions(&record["payload"]) {
            let file = InstructionFile { path: "AGENTS.md".to_owned(), text: text.to_owned() };
            self.recorder.load_instructions(&id(text), vec![file]);
        }
    }

    fn rewind_point(&self, reference: String, prompt: &Value) -> Option<RewindPoint> {
        let session = session_word(self.recorder.session());
        let which = prompt_sent_at(time(&prompt["timestamp"]));
        let command =
            format!("codex resume {session}, then press Esc twice and step back to {which}");
        self.is_named.then_some(RewindPoint { reference, command, parents: Vec::new() })
    }

    /// Opens a response for an item of the model's, unless one is still taking items.
    fn respond(&mut self, record: &Value) {
        // Some providers count no tokens. Then only its results show that a response is over.
        let is_uncounted = self.total_tokens.is_null() && !self.recorder.awaits_results();
        let is_over =
            |turn: &mut Turn| turn.usage.is_some() || (is_uncounted && !turn.tools.is_empty());
        if self.recorder.response().is_none_or(is_over) {
            self.explain_compaction(Trigger::Auto);
            let id = self.next_id(record);
            self.recorder.begin_response(&id, self.model.as_deref());
        }
    }

    fn is_billed(&mut self) -> bool {
        self.recorder.response().is_some_and(|turn| turn.usage.is_some())
    }

    fn token_count(&mut self, info: &Value) {
        let (total, usage) = (&info["total_token_usage"], items::usage(&info["last_token_usage"]));
        if usage.prompt() == 0 || (!total.is_null() && *total == self.total_tokens) {
            return;
        }
        self.total_tokens = total.clone();
        if !self.is_billed() {
            self.recorder.bill(usage);
        }
    }

    fn next_id(&mut self, record: &Value) -> String {
        let kind = record["payload"]["type"].to_string();
        self.occurrences.next_id_at(time(&record["timestamp"]), &kind)
    }
}
