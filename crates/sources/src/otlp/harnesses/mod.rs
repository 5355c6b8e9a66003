//! The telemetry of coding agents, each of which has names of its own.

mod claude_code;
mod codex;
mod gemini;

use seamwatch_model::event::{Compaction, Payload, ToolCall, Turn, Usage, UserMessage};
use seamwatch_model::validation::Invalid;

pub use self::claude_code::{agent_apart, sub_agent};
pub use self::gemini::is_span as is_gemini_span;
use super::attributes::Attributes;
use super::genai;
use super::record::Record;
use super::records::Records;
use crate::events::Scalar;

/// What a harness's record says, which may be nothing.
type Said = Result<Option<Payload>, Invalid>;

/// `None` if `record` is to be read by the conventions.
pub fn read(record: &Record, records: &Records) -> Option<Said> {
    claude_code::read(record, records)
        .or_else(|| codex::read(record, records))
        .or_else(|| gemini::read(record))
}

/// Text that the harness was not told to withhold.
fn shown<'a>(attributes: &'a Attributes, name: &str) -> Option<&'a str> {
    attributes.text(&[name]).filter(|text| !matches!(*text, "<REDACTED>" | "[REDACTED]"))
}

fn user(text: Option<&str>) -> Said {
    Ok(text.map(|text| Payload::User(UserMessage { text: text.to_owned() })))
}

fn turn(attributes: &Attributes, text: Option<&str>, usage: Option<Usage>) -> Said {
    Ok(Some(Payload::Turn(Turn {
        text: text.unwrap_or_default().to_owned(),
        model: attributes.read("model", &["model"], Scalar::text)?,
        usage,
        ..Turn::default()
    })))
}

fn failure(record: &Record) -> Said {
    let model = record.attributes.read("model", &["model"], Scalar::text)?;
    Ok(Some(Payload::Turn(Turn {
        model,
        error: Some(record.cause_of_failure()),
        ..Turn::default()
    })))
}

/// `arguments` are the attributes that may hold them, the best first.
fn call(attributes: &Attributes, name: &str, arguments: &[&str]) -> ToolCall {
    let arguments = arguments.iter().find_map(|name| attributes.structured(name));
    let name = attributes.text(&[name]).unwrap_or("unnamed");
    let call = genai::call(name, &arguments.unwrap_or_default());
    ToolCall { error: attributes.is_false("success"), ..call }
}

/// None of them sends the summary.
fn compaction(attributes: &Attributes, before: &str, after: &str) -> Result<Compaction, Invalid> {
    let count = |field, name| attributes.read(field, &[name], Scalar::count);
    Ok(Compaction {
        pre_compaction_token_count: count("pre_compaction_token_count", before)?,
        post_compaction_token_count: count("post_compaction_token_count", after)?,
        trigger: attributes.read("trigger", &["trigger"], Scalar::text)?,
        ..Compaction::default()
    })
}
