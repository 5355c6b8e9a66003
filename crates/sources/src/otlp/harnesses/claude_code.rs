//! Claude Code's log records and spans.

use seamwatch_model::event::{Payload, Usage};

use super::{Said, call, compaction, failure, shown, turn, user};
use crate::files::Harness;
use crate::otlp::attributes::Attributes;
use crate::otlp::record::Record;
use crate::otlp::records::Records;

pub fn read(record: &Record, records: &Records) -> Option<Said> {
    let attributes = &record.attributes;
    Some(match name(record)? {
        "user_prompt" => prompt(attributes, "prompt"),
        "interaction" => prompt(attributes, "user_prompt"),
        "api_request" | "api_error" | "llm_request" if !is_conversation(record) => Ok(None),
        "api_error" => failure(record),
        "llm_request" if record.failed => failure(record),
        "api_request" | "llm_request" => response(record, records),
        "tool_result" | "tool" => tool(record, records),
        "compaction" if attributes.is_false("success") => Ok(None),
        "compaction" => compaction(attributes, "pre_tokens", "post_tokens")
            .map(|compaction| Some(Payload::Compaction(Box::new(compaction)))),
        _ => return None,
    })
}

/// The id of the sub-agent whose work `record` is.
pub fn sub_agent(record: &Record) -> Option<&str> {
    name(record).and(record.attributes.text(&["agent_id"]))
}

/// The agent of a record of Claude Code's, if its service is named as its transcripts' agent is. They
/// share a session's id too, and no event's, so with the hook on everything would count twice.
pub fn agent_apart(record: &Record, service: &str) -> Option<String> {
    let is_alike = service == Harness::ClaudeCode.agent() && name(record).is_some();
    is_alike.then(|| format!("{service}-otel"))
}

fn name(record: &Record) -> Option<&str> {
    let is_its_log =
        !record.is_span && record.resource.text(&["service.name"]) == Some("claude-code");
    record.name.strip_prefix("claude_code.").or(is_its_log.then_some(&*record.name))
}

/// It also asks a model for titles, suggestions and summaries, each with another context.
fn is_conversation(record: &Record) -> bool {
    let Some(source) = record.attributes.text(&["query_source", "query_source_safe"]) else {
        return true;
    };
    matches!(source, "sdk" | "main")
        || source.starts_with("repl_main_thread")
        || source.starts_with("agent") && sub_agent(record).is_some()
}

fn prompt(attributes: &Attributes, name: &str) -> Said {
    let is_built_in = attributes.text(&["command_source"]) == Some("builtin");
    let is_typed = |text: &&str| !text.starts_with("/compact") && !text.starts_with("<task-");
    user(shown(attributes, name).filter(|text| !is_built_in && is_typed(text)))
}

/// Its text, if any, is in the next record.
fn response(record: &Record, records: &Records) -> Said {
    let attributes = &record.attributes;
    let usage = Usage {
        input_tokens: attributes.tokens("usage.input_tokens", &["input_tokens"])?,
        cache_read_tokens: attributes.tokens("usage.cache_read_tokens", &["cache_read_tokens"])?,
        cache_write_tokens: attributes
            .tokens("usage.cache_write_tokens", &["cache_creation_tokens"])?,
        output_tokens: attributes.tokens("usage.output_tokens", &["output_tokens"])?,
        ..Usage::default()
    };
    let is_its_text = |next: &&Record| {
        let is_same = |name: &&str| next.attributes.text(&[name]) == attributes.text(&[name]);
        name(next) == Some("assistant_response")
            && ["session.id", "query_source", "agent_id"].iter().all(is_same)
    };
    let next = records.beside(record, 1).filter(is_its_text);
    let text = next.and_then(|next| shown(&next.attributes, "response"));
    turn(attributes, text, Some(usage).filter(|usage| usage.prompt() > 0))
}

/// A span's outcome is in its child, which ends just before it.
fn tool(record: &Record, records: &Records) -> Said {
    let arguments = ["tool_input", "full_command", "file_path", "tool_parameters"];
    let mut call = call(&record.attributes, "tool_name", &arguments);
    let child = records.beside(record, -1).filter(|it| record.is_span && it.parent == record.span);
    call.error |= record.failed || child.is_some_and(|child| child.failed);
    Ok(Some(Payload::ToolCall(call)))
}
