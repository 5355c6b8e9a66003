//! Model calls and tool calls, by the semantic conventions for generative AI.

use seamwatch_model::event::{Compaction, Payload, ToolCall, Turn, Usage, UserMessage};
use seamwatch_model::limits::TOOLS;
use seamwatch_model::validation::Invalid;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::attributes::{Attributes, embedded};
use super::messages;
use super::record::Record;
use crate::events::Scalar;
use crate::files::describe_call;

const MODEL: &[&str] = &["gen_ai.response.model", "gen_ai.request.model"];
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

/// A turn, after the compaction and the user's message that its prompt shows, each with its id.
pub fn model_call(record: &Record) -> Result<Vec<(String, Payload)>, Invalid> {
    let attributes = &record.attributes;
    let input = attributes.structured("gen_ai.input.messages");
    let output = attributes.structured("gen_ai.output.messages");
    let is_cut_short = input.as_ref().is_some_and(|input| !input.is_array());
    let input = messages::list(input.as_ref());
    // Each further output message is another candidate for the same reply.
    let reply = messages::list(output.as_ref()).get(..1).unwrap_or_default();

    let mut events = Vec::from_iter([input, reply].into_iter().filter_map(compaction));
    let is_compacted =
        matches!(attributes.get(&["gen_ai.conversation.compacted"]), Some(Scalar::Bool(true)));
    if is_compacted && events.is_empty() && !is_cut_short {
        events.push((FIRST_COMPACTION.to_owned(), Payload::Compaction(Box::default())));
    }
    let id = record.event_id();
    let text = messages::new_user_text(input);
    if !text.is_empty() {
        events.push((format!("{id}-user"), Payload::User(UserMessage { text })));
    }
    let calls = messages::parts(reply, &["tool_call", "server_tool_call"]).filter_map(listed_call);
    let turn = Turn {
        text: messages::text(reply),
        model: attributes.read("model", MODEL, Scalar::text)?,
        tools: calls.take(TOOLS).collect(),
        usage: usage(attributes).map_err(|fault| fault.within("usage"))?,
        error: None,
    };
    events.push((id, Payload::Turn(turn)));
    Ok(events)
}

pub fn tool_call(record: &Record) -> Payload {
    let name = record.attributes.text(&["gen_ai.tool.name"]);
    let name = name.unwrap_or(record.name.trim_start_matches("execute_tool "));
    let arguments = record.attributes.structured("gen_ai.tool.call.arguments").unwrap_or_default();
    Payload::ToolCall(ToolCall { error: record.failed, ..call(name, &arguments) })
}

fn listed_call(part: &Value) -> Option<ToolCall> {
    let name = part["name"].as_str()?;
    Some(match part.get("arguments").unwrap_or(&part["server_tool_call"]) {
        Value::String(text) => call(name, &embedded(text)),
        arguments => call(name, arguments),
    })
}

/// A tool that is not a coding agent's has its arguments as its target.
fn call(name: &str, arguments: &Value) -> ToolCall {
    let mut call = describe_call(name, arguments);
    if let (true, Some(arguments)) = (call.target.is_empty(), arguments.as_object()) {
        let words =
            arguments.values().map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into));
        call.target = words.collect::<Vec<_>>().join(" ");
    }
    call
}

/// The latest compaction that `messages` show. It is repeated in every prompt until the next one,
/// so its id comes from its content and only the first copy stands.
fn compaction(messages: &[Value]) -> Option<(String, Payload)> {
    let part = messages::parts(messages, &["compaction"]).last()?;
    let summary = part["content"].as_str();
    let id = match summary.or(part["id"].as_str()) {
        Some(mark) => format!("compaction-{:016x}", xxh3_64(mark.as_bytes())),
        None => FIRST_COMPACTION.to_owned(),
    };
    let compaction =
        Compaction { summary_text: summary.map(str::to_owned), ..Compaction::default() };
    Some((id, Payload::Compaction(Box::new(compaction))))
}

fn usage(attributes: &Attributes) -> Result<Option<Usage>, Invalid> {
    if attributes.get(PROMPT).or(attributes.get(OUTPUT)).is_none() {
        return Ok(None);
    }
    let tokens =
        |field, names| attributes.read(field, names, Scalar::count).map(|it| it.unwrap_or(0));
    let prompt = tokens("input_tokens", PROMPT)?;
    let cache_read_tokens = tokens("cache_read_tokens", CACHE_READ)?;
    let cache_write_tokens = tokens("cache_write_tokens", CACHE_WRITE)?;
    let cached = cache_read_tokens.saturating_add(cache_write_tokens);
    Ok(Some(Usage {
        // The conventions count cached tokens as input. A total below them was reported without them.
        input_tokens: prompt.checked_sub(cached).unwrap_or(prompt),
        cache_read_tokens,
        cache_write_tokens,
        output_tokens: tokens("output_tokens", OUTPUT)?,
        ..Usage::default()
    }))
}
