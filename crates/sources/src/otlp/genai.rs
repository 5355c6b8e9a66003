//! Model calls and tool calls, by the semantic conventions for generative AI or by OpenInference's.

use seamwatch_model::event::{Compaction, Payload, ToolCall, Turn, Usage, UserMessage};
use seamwatch_model::limits::TOOLS;
use seamwatch_model::validation::Invalid;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::attributes::{Attributes, embedded};
use super::record::Record;
use super::{messages, openinference};
use crate::events::Scalar;
use crate::files::describe_call;

const MODEL: &[&str] = &["gen_ai.response.model", "gen_ai.request.model", "llm.model_name"];
const PROMPT: &[&str] =
    &["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"];
const OUTPUT: &[&str] =
    &["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"];
const CACHE_READ: &[&str] = &[
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.cache_read_tokens",
    "llm.token_count.prompt_details.cache_read",
];
const CACHE_WRITE: &[&str] = &[
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write_tokens",
    "gen_ai.usage.cache_creation_tokens",
    "llm.token_count.prompt_details.cache_write",
];

/// The id of a compaction of which nothing is known but that there has been one.
const FIRST_COMPACTION: &str = "compacted";

/// A turn, after the compaction and the user's message that its prompt shows, each with its id.
pub fn model_call(record: &Record) -> Result<Vec<(String, Payload)>, Invalid> {
    let attributes = &record.attributes;
    let input = attributes.structured("gen_ai.input.messages");
    let input = input.or_else(|| openinference::messages(attributes, "llm.input_messages."));
    let output = attributes.structured("gen_ai.output.messages");
    let output = output.or_else(|| openinference::messages(attributes, "llm.output_messages."));
    let is_cut_short = input.as_ref().is_some_and(|input| !input.is_array());
    let input = messages::list(input.as_ref());
    // Each further output message is another candidate for the same reply.
    let reply = messages::list(output.as_ref()).get(..1).unwrap_or_default();

    let mut events = Vec::from_iter([input, reply].into_iter().filter_map(compaction));
    let is_compacted =
        matches!(attributes.get(&["gen_ai.conversation.compacted"]), Some(Scalar::Bool(true)));
    if is_compacted && events.is_empty() && !is_cut_short {
        events.push((FIRST_COMPACTION.to_owned(), shown(None)));
    }
    let id = record.event_id();
    let text = messages::new_user_text(input);
    // The retry of a failed call has the same message, which the user said only once.
    if !text.is_empty() && !record.failed {
        events.push((format!("{id}-user"), Payload::User(UserMessage { text })));
    }
    let calls = messages::parts(reply, &["tool_call", "server_tool_call"]).filter_map(listed_call);
    let turn = Turn {
        text: messages::text(reply),
        model: attributes.read("model", MODEL, Scalar::text)?,
        tools: calls.take(TOOLS).collect(),
        usage: usage(attributes, &USAGE)?,
        error: record.failed.then(|| record.cause_of_failure()),
    };
    events.push((id, Payload::Turn(turn)));
    Ok(events)
}

pub fn tool_call(record: &Record) -> Payload {
    let name = record.attributes.text(&["gen_ai.tool.name", "tool.name"]);
    let name = name.unwrap_or(record.name.trim_start_matches("execute_tool "));
    let arguments = ["gen_ai.tool.call.arguments", "input.value"];
    let arguments = arguments.iter().find_map(|name| record.attributes.structured(name));
    let arguments = arguments.unwrap_or_default();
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
pub fn call(name: &str, arguments: &Value) -> ToolCall {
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
    Some((id, shown(summary)))
}

/// A compaction that a model call shows to have happened. A span of its own may have said so.
fn shown(summary: Option<&str>) -> Payload {
    let summary_text = summary.map(str::to_owned);
    Payload::Compaction(Box::new(Compaction {
        summary_text,
        restated: true,
        ..Compaction::default()
    }))
}

/// The attributes in which a sender gives each count.
pub struct UsageNames {
    /// With the cached tokens.
    pub prompt: &'static [&'static str],
    pub cache_read: &'static [&'static str],
    pub cache_write: &'static [&'static str],
    pub output: &'static [&'static str],
}

const USAGE: UsageNames =
    UsageNames { prompt: PROMPT, cache_read: CACHE_READ, cache_write: CACHE_WRITE, output: OUTPUT };

pub fn usage(attributes: &Attributes, names: &UsageNames) -> Result<Option<Usage>, Invalid> {
    if attributes.get(names.prompt).or(attributes.get(names.output)).is_none() {
        return Ok(None);
    }
    let prompt = attributes.tokens("usage.input_tokens", names.prompt)?;
    let cache_read_tokens = attributes.tokens("usage.cache_read_tokens", names.cache_read)?;
    let cache_write_tokens = attributes.tokens("usage.cache_write_tokens", names.cache_write)?;
    let cached = cache_read_tokens.saturating_add(cache_write_tokens);
    Ok(Some(Usage {
        // A total below the cached tokens was reported without them.
        input_tokens: prompt.checked_sub(cached).unwrap_or(prompt),
        cache_read_tokens,
        cache_write_tokens,
        output_tokens: attributes.tokens("usage.output_tokens", names.output)?,
        ..Usage::default()
    }))
}
