//! Gemini CLI's log records and spans.

use seamwatch_model::event::Payload;

use super::{Said, call, compaction, failure, shown, turn, user};
use crate::otlp::attributes::Attributes;
use crate::otlp::genai::{self, UsageNames};
use crate::otlp::record::Record;

const USAGE: UsageNames = UsageNames {
    prompt: &["input_token_count"],
    cache_read: &["cached_content_token_count"],
    cache_write: &[],
    output: &["output_token_count"],
};

pub fn read(record: &Record) -> Option<Said> {
    let attributes = &record.attributes;
    let is_its_own = record.resource.text(&["service.name"]) == Some("gemini-cli")
        || attributes.get(&["installation.id"]).is_some();
    // Its router, its summariser and its sub-agents each have another context.
    let is_aside = attributes.text(&["role"]).is_some_and(|role| role != "main");
    Some(match record.name.as_str() {
        "gemini_cli.user_prompt" => user(shown(attributes, "prompt")),
        "gemini_cli.api_response" | "gemini_cli.api_error" if is_aside => Ok(None),
        "gemini_cli.api_response" => response(attributes),
        "gemini_cli.api_error" => failure(record),
        "gemini_cli.tool_call" => {
            Ok(Some(Payload::ToolCall(call(attributes, "function_name", &["function_args"]))))
        }
        "gemini_cli.chat_compression" => compression(attributes),
        // It follows every request and every response, and says less.
        "gen_ai.client.inference.operation.details" if is_its_own => Ok(None),
        _ => return None,
    })
}

/// Its spans are read by the conventions, though their operations have names of its own.
pub fn is_span(record: &Record) -> bool {
    matches!(record.attributes.text(&["gen_ai.operation.name"]), Some("llm_call" | "tool_call"))
}

fn response(attributes: &Attributes) -> Said {
    let thoughts = attributes.tokens("usage.output_tokens", &["thoughts_token_count"])?;
    let mut usage = genai::usage(attributes, &USAGE)?;
    if let Some(usage) = &mut usage {
        usage.output_tokens = usage.output_tokens.saturating_add(thoughts);
    }
    turn(attributes, None, usage)
}

/// One that frees nothing is logged too, and then thrown away.
fn compression(attributes: &Attributes) -> Said {
    let compaction = compaction(attributes, "tokens_before", "tokens_after")?;
    let has_shrunk = compaction.post_compaction_token_count < compaction.pre_compaction_token_count;
    Ok(has_shrunk.then(|| Payload::Compaction(Box::new(compaction))))
}
