//! What was in an agent's context, as a summariser is given it.

use std::collections::HashMap;
use std::iter;

use itertools::Itertools;
use seamwatch_analysis::scrub::mask;
use seamwatch_model::event::{Checkpoint, Compaction, Payload, Pin, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each message under a line that names its role
    Text,
    /// An array of messages, as OpenAI's chat API takes them
    Json,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Message {
    Pin(String),
    /// What an earlier compaction wrote.
    Summary(String),
    /// What it kept beside that.
    Retained(String),
    User(String),
    Assistant {
        text: String,
        calls: Vec<Call>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    name: String,
    arguments: String,
    output: Option<String>,
    failed: bool,
}

impl From<&ToolCall> for Call {
    /// Events are masked as they are read, but the contents of their calls are not.
    fn from(call: &ToolCall) -> Self {
        let contents = call.contents.as_deref();
        Self {
            name: call.name.clone(),
            arguments: mask(contents.map_or(&call.target, |it| &it.arguments)).into_owned(),
            output: contents.and_then(|it| it.output.as_deref()).map(|it| mask(it).into_owned()),
            failed: call.error,
        }
    }
}

/// A session's messages form a tree, since it may go back to a checkpoint and on from there.
#[derive(Default)]
pub struct History {
    nodes: Vec<Node>,
    latest: Option<usize>,
    checkpoints: HashMap<String, Option<usize>>,
}

struct Node {
    message: Message,
    previous: Option<usize>,
    /// Of this message and all before it.
    bytes: usize,
}

impl History {
    pub fn observe(&mut self, payload: &Payload) {
        match payload {
            Payload::User(message) => self.push(Message::User(message.text.clone())),
            Payload::Turn(turn) if !turn.text.is_empty() || !turn.tools.is_empty() => {
                let calls = turn.tools.iter().map(Call::from).collect();
                self.push(Message::Assistant { text: turn.text.clone(), calls });
            }
            Payload::ToolCall(call) => {
                self.push(Message::Assistant { text: String::new(), calls: vec![call.into()] });
            }
            Payload::Pin(pin) => self.pin(pin),
            Payload::Checkpoint(checkpoint) => self.checkpoint(checkpoint),
            _ => {}
        }
    }

    pub fn pin(&mut self, pin: &Pin) {
        if let Some(text) = pin.text.as_ref().filter(|_| !pin.retired) {
            let text = iter::once(text).chain(&pin.rationale).join("\nWhy: ");
            self.push(Message::Pin(mask(&text).into_owned()));
        }
    }

    /// Starts again from what `compaction` left.
    pub fn replace(&mut self, compaction: &Compaction) {
        self.latest = None;
        let summary = compaction.summary_text.clone().map(Message::Summary);
        let retained = compaction.retained_text.clone().map(Message::Retained);
        summary.into_iter().chain(retained).for_each(|message| self.push(message));
    }

    pub fn bytes(&self) -> usize {
        self.latest.map_or(0, |latest| self.nodes[latest].bytes)
    }

    /// Oldest first.
    pub fn messages(&self) -> Vec<Message> {
        let path = iter::successors(self.latest, |&at| self.nodes[at].previous).collect_vec();
        path.into_iter().rev().map(|at| self.nodes[at].message.clone()).collect()
    }

    fn checkpoint(&mut self, checkpoint: &Checkpoint) {
        let first = *self.checkpoints.entry(checkpoint.reference.clone()).or_insert(self.latest);
        if checkpoint.restored {
            self.latest = first;
        }
    }

    fn push(&mut self, message: Message) {
        let bytes = self.bytes() + message.as_text().len();
        let previous = self.latest.replace(self.nodes.len());
        self.nodes.push(Node { message, previous, bytes });
    }
}

impl Format {
    pub fn write(self, messages: &[Message]) -> String {
        let text = match self {
            Self::Text => messages.iter().map(Message::as_text).join("\n\n"),
            Self::Json => {
                let numbered = messages.iter().enumerate();
                Value::from_iter(numbered.flat_map(|(number, it)| it.as_json(number))).to_string()
            }
        };
        text + "\n"
    }
}

impl Message {
    fn as_text(&self) -> String {
        let (role, text, calls) = match self {
            Self::Pin(text) => ("pinned", text, &[][..]),
            Self::Summary(text) => ("summary", text, &[][..]),
            Self::Retained(text) => ("retained", text, &[][..]),
            Self::User(text) => ("user", text, &[][..]),
            Self::Assistant { text, calls } => ("assistant", text, &calls[..]),
        };
        let spoken = (!text.is_empty()).then(|| format!("[{role}]\n{text}"));
        spoken.into_iter().chain(calls.iter().map(Call::as_text)).join("\n\n")
    }

    /// `number` tells its calls from those of other messages.
    fn as_json(&self, number: usize) -> Vec<Value> {
        vec![match self {
            Self::Pin(text) => json!({"role": "system", "name": "pinned", "content": text}),
            Self::Summary(text) => json!({"role": "user", "name": "summary", "content": text}),
            Self::Retained(text) => json!({"role": "user", "name": "retained", "content": text}),
            Self::User(text) => json!({"role": "user", "content": text}),
            Self::Assistant { text, calls } => return response_as_json(text, calls, number),
        }]
    }
}

impl Call {
    fn as_text(&self) -> String {
        let Self { name, arguments, output, failed } = self;
        let call = format!("[call: {name}]\n{arguments}");
        match (output.as_deref(), *failed) {
            (output, true) => format!("{call}\n\n[error: {name}]\n{}", output.unwrap_or_default()),
            (Some(output), false) => format!("{call}\n\n[output: {name}]\n{output}"),
            (None, false) => call,
        }
    }
}

/// The assistant's message, and then one for each call's result.
fn response_as_json(text: &str, calls: &[Call], number: usize) -> Vec<Value> {
    let mut messages = vec![json!({"role": "assistant", "content": text})];
    let mut requests = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        let id = format!("call_{number}_{index}");
        let arguments = match serde_json::from_str(&call.arguments) {
            Ok(Value::Object(_)) => call.arguments.clone(),
            _ => json!({"input": call.arguments}).to_string(),
        };
        let function = json!({"name": call.name, "arguments": arguments});
        requests.push(json!({"id": id, "type": "function", "function": function}));
        let output = call.output.as_deref().unwrap_or(if call.failed { "failed" } else { "" });
        messages.push(json!({"role": "tool", "tool_call_id": id, "content": output}));
    }
    if !requests.is_empty() {
        messages[0]["tool_calls"] = requests.into();
    }
    messages
}
