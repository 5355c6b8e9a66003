//! Model calls and tool calls, by the semantic conventions for generative AI.

use seamwatch_model::event::ToolCall;
use seamwatch_model::limits::TOOLS;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::messages::{self, structured};
use super::record::{Attributes, Record};
use crate::files::describe_call;

const PROMPT: &[&str] = &["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"];
const OUTPUT: &[&str] = &["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"];
const CACHE_READ: &[&str] =
    &["gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"];
const CACHE_WRITE: &[&str] = &[
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
];

/// The id of a compaction of which nothing is known but that there has been one.
const FIRST_COMPACTION: &str = "compacted";

/// A turn, after the compaction and the user's message that its prompt shows.
pub fn model_call(record: &Record) -> Vec<Value> {
    let (attributes, id) = (&record.attributes, record.event_id());
    let [input, output] = ["gen_ai.input.messages", "gen_ai.output.messages"]
        .map(|name| attributes.get(&[name]).map(structured));
    let is_cut_short = input.as_ref().is_some_and(|input| !input.is_array());
    let (input, output) = (messages::list(input.as_deref()), messages::list(output.as_deref()));
    // Each further output message is another candidate for the same reply.
    let reply = output.get(..1).unwrap_or_default();

    let mut events = Vec::from_iter([input, reply].into_iter().filter_map(compaction));
    let is_compacted =
        attributes.get(&["gen_ai.conversation.compacted"]).is_some_and(|it| it == true);
    if is_compacted && events.is_empty() && !is_cut_short {
        events.push(json!({"type": "compaction", "id": FIRST_COMPACTION}));
    }
    let said = messages::new_user_text(input);
    if !said.is_empty() {
        events.push(json!({"type": "user", "id": format!("{id}-user"), "text": said}));
    }
    let calls = messages::parts(reply, &["tool_call", "server_tool_call"]).filter_map(|part| {
        let arguments = part.get("arguments").or(part.get("server_tool_call"));
        Some(call(part["name"].as_str()?, arguments))
    });
    events.push(json!({
        "type": "turn",
        "id": id,
        "text": messages::text(reply),
        "model": attributes.get(&["gen_ai.response.model", "gen_ai.request.model"]),
        "tools": Vec::from_iter(calls.take(TOOLS)),
        "usage": usage(attributes),
    }));
    events
}

pub fn tool_call(record: &Record) -> Value {
    let name = record.attributes.text(&["gen_ai.tool.name"]);
    let name = name.unwrap_or(record.name.trim_start_matches("execute_tool "));
    let call = call(name, record.attributes.get(&["gen_ai.tool.call.arguments"]));
    let mut event = json!(ToolCall { error: record.failed, ..call });
    (event["type"], event["id"]) = (json!("tool_call"), json!(record.event_id()));
    event
}

/// A tool that is not a coding agent's has its arguments as its target.
fn call(name: &str, arguments: Option<&Value>) -> ToolCall {
    let arguments = arguments.map(structured).unwrap_or_default();
    let mut call = describe_call(name, &arguments);
    if let (true, Some(arguments)) = (call.target.is_empty(), arguments.as_object()) {
        let words =
            arguments.values().map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into));
        call.target = words.collect::<Vec<_>>().join(" ");
    }
    call
}

/// The latest compaction that `messages` show. It is repeated in every prompt until the next one,
/// so its id comes from its content and only the first copy stands.
fn compaction(messages: &[Value]) -> Option<Value> {
    let part = messages::parts(messages, &["compaction"]).last()?;
    let summary = part["content"].as_str();
    let id = match summary.or(part["id"].as_str()) {
        Some(mark) => format!("compaction-{:016x}", xxh3_64(mark.as_bytes())),
        None => FIRST_COMPACTION.to_owned(),
    };
    Some(json!({"type": "compaction", "id": id, "summary_text": summary}))
}

/// What is not a count is passed on as it is, for the event reader to refuse.
fn usage(attributes: &Attributes) -> Value {
    let [prompt, read, written, output] =
        [PROMPT, CACHE_READ, CACHE_WRITE, OUTPUT].map(|names| attributes.get(names));
    if prompt.or(output).is_none() {
        return Value::Null;
    }
    let number = |value: Option<&Value>| {
        value.and_then(|value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()))
    };
    let cached = number(read).unwrap_or(0.0) + number(written).unwrap_or(0.0);
    // The conventions count cached tokens as input. A total below them was reported without them.
    let uncached = number(prompt).map(|total| total - cached).filter(|&rest| rest >= 0.0);
    json!({
        "input_tokens": uncached.map_or_else(|| json!(prompt), Value::from),
        "cache_read_tokens": read,
        "cache_write_tokens": written,
        "output_tokens": output,
    })
}
