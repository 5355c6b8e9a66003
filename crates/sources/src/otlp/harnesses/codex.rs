//! Codex's log records and spans.

use seamwatch_model::event::{Compaction, Payload, Trigger};

use super::{Said, call, shown, turn, user};
use crate::files::codex_call_failed;
use crate::otlp::attributes::Attributes;
use crate::otlp::genai::{self, UsageNames};
use crate::otlp::record::Record;
use crate::otlp::records::Records;

const USAGE: UsageNames = UsageNames {
    prompt: &["input_token_count", "gen_ai.usage.input_tokens"],
    cache_read: &["cached_token_count", "gen_ai.usage.cache_read.input_tokens"],
    cache_write: &["cache_write_token_count", "gen_ai.usage.cache_write.input_tokens"],
    output: &["output_token_count", "gen_ai.usage.output_tokens"],
};

pub fn read(record: &Record, records: &Records) -> Option<Said> {
    let attributes = &record.attributes;
    Some(match record.name.as_str() {
        "codex.user_prompt" => user(shown(attributes, "prompt")),
        "codex.sse_event" | "codex.websocket_event" | "handle_responses" => response(attributes),
        "codex.tool_result" => tool(attributes),
        "codex.compaction" if record.failed => Ok(None),
        "codex.compaction" => compaction(record, records),
        _ => return None,
    })
}

/// Only the last event of a stream has counts. A request that warms a connection has no output.
fn response(attributes: &Attributes) -> Said {
    match genai::usage(attributes, &USAGE)?.filter(|usage| usage.output_tokens > 0) {
        Some(usage) => turn(attributes, None, Some(usage)),
        None => Ok(None),
    }
}

/// A command that ran is a success to Codex, whatever its exit code.
fn tool(attributes: &Attributes) -> Said {
    let mut call = call(attributes, "tool_name", &["arguments"]);
    call.error |= attributes.text(&["output"]).is_some_and(codex_call_failed);
    Ok(Some(Payload::ToolCall(call)))
}

fn compaction(record: &Record, records: &Records) -> Said {
    let trigger = records.ancestors(record).find_map(|span| match span.name.as_str() {
        "run_auto_compact" => Some(Trigger::Auto),
        "session_task.compact" => Some(Trigger::Manual),
        _ => None,
    });
    let trigger = trigger.map(|trigger| <&str>::from(trigger).to_owned());
    Ok(Some(Payload::Compaction(Box::new(Compaction { trigger, ..Compaction::default() }))))
}
