//! A span, a span's event or a log record: something that happened, with attributes.

use std::rc::Rc;
use std::{fmt, iter};

use opentelemetry_proto::tonic::common::v1::any_value::Value::StringValue;
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use seamwatch_model::limits::{NAME_BYTES, NOTE_BYTES};
use seamwatch_model::text::clip;
use seamwatch_model::time::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::attributes::Attributes;
use crate::events::error_of_failure;

pub type TraceId = u128;
pub type SpanId = u64;

/// The records that become events.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Model,
    Tool,
    Forget,
    Compact,
    Reading,
}

pub struct Record {
    pub name: String,
    pub attributes: Attributes,
    pub resource: Rc<Attributes>,
    pub failed: bool,
    status_message: String,
    pub trace: Option<TraceId>,
    /// The span that it is, or that it happened in.
    pub span: Option<SpanId>,
    pub parent: Option<SpanId>,
    pub is_span: bool,
    /// Its place in the request.
    pub index: usize,
    start_nanos: u64,
    end_nanos: u64,
}

impl Record {
    /// The span, then its events.
    pub fn of_span(span: Span, resource: &Rc<Attributes>) -> impl Iterator<Item = Self> {
        let (trace, id) = (trace_id(&span.trace_id), span_id(&span.span_id));
        let attributes = Attributes::of(span.attributes);
        let status = span.status.unwrap_or_default();
        let itself = Self {
            name: span.name,
            failed: status.code() == StatusCode::Error || attributes.get(&["error.type"]).is_some(),
            status_message: status.message,
            attributes,
            resource: Rc::clone(resource),
            trace,
            span: id,
            parent: span_id(&span.parent_span_id),
            is_span: true,
            index: 0,
            start_nanos: span.start_time_unix_nano,
            end_nanos: span.end_time_unix_nano.max(span.start_time_unix_nano),
        };
        let events = span.events.into_iter().map(move |event| {
            let attributes = Attributes::of(event.attributes);
            let name = name_of(&event.name, &attributes).unwrap_or(&event.name).to_owned();
            Self::instant(name, attributes, resource, (trace, id), event.time_unix_nano)
        });
        iter::once(itself).chain(events)
    }

    pub fn of_log(log: LogRecord, resource: &Rc<Attributes>) -> Self {
        let attributes = Attributes::of(log.attributes);
        let body = match log.body.and_then(|body| body.value) {
            Some(StringValue(text)) => text,
            _ => String::new(),
        };
        // Claude Code's attribute lacks the prefix that its body has.
        let name = Some(body.as_str()).filter(|body| body.starts_with("claude_code."));
        let name = name.or(name_of(&log.event_name, &attributes)).unwrap_or(&body);
        let nanos = match log.time_unix_nano {
            0 => log.observed_time_unix_nano,
            nanos => nanos,
        };
        let within = (trace_id(&log.trace_id), span_id(&log.span_id));
        Self::instant(name.to_owned(), attributes, resource, within, nanos)
    }

    fn instant(
        name: String,
        attributes: Attributes,
        resource: &Rc<Attributes>,
        (trace, span): (Option<TraceId>, Option<SpanId>),
        nanos: u64,
    ) -> Self {
        Self {
            name,
            failed: attributes.get(&["error.type"]).is_some(),
            status_message: String::new(),
            attributes,
            resource: Rc::clone(resource),
            trace,
            span,
            parent: span,
            is_span: false,
            index: 0,
            start_nanos: nanos,
            end_nanos: nanos,
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        let operation = self.attributes.text(&["gen_ai.operation.name"]);
        let operation = self.attributes.text(&["openinference.span.kind"]).or(operation);
        let has = |name| self.attributes.get(&[name]).is_some();
        let is_call = self.is_span || self.name == "gen_ai.client.inference.operation.details";
        let kind = match (self.name.as_str(), operation) {
            ("memory.forget", _) => Kind::Forget,
            ("memory.compact" | "codex.compaction", _) => Kind::Compact,
            ("memory.reading", _) => Kind::Reading,
            _ if !is_call => return None,
            (_, Some("chat" | "generate_content" | "text_completion" | "llm_call" | "LLM")) => {
                Kind::Model
            }
            (_, Some("execute_tool" | "tool_call" | "TOOL")) => Kind::Tool,
            (_, None) if has("gen_ai.tool.name") => Kind::Tool,
            // Older instrumentations name no operation. Of theirs, only a model's reply has output.
            (_, None) if has("gen_ai.usage.output_tokens") => Kind::Model,
            (_, None) if has("gen_ai.usage.completion_tokens") => Kind::Model,
            _ => return None,
        };
        // A call's failure is part of the agent's work. Any other failed operation did not happen.
        (matches!(kind, Kind::Model | Kind::Tool) || !self.failed).then_some(kind)
    }

    /// Why a model call failed, for its turn.
    pub fn cause_of_failure(&self) -> String {
        let status = Some(self.status_message.as_str()).filter(|text| !text.trim().is_empty());
        let cause = self.attributes.text(&["error", "error.message"]).or(status);
        let cause = error_of_failure(cause.or(self.attributes.text(&["error.type"])));
        cause[..cause.floor_char_boundary(NOTE_BYTES)].to_owned()
    }

    /// The same whenever the record is sent again, and for a model call's span and its log record.
    pub fn event_id(&self) -> String {
        let mut id = format!("{:032x}-{:016x}", self.trace.unwrap_or(0), self.span.unwrap_or(0));
        let distinction = match (self.span, self.kind()) {
            (Some(_), Some(Kind::Model)) => {
                self.attributes.text(&["gen_ai.response.id"]).map(str::to_owned)
            }
            (Some(_), _) if self.is_span => None,
            _ => {
                Some(format!("{} {} {}", self.name, self.start_nanos, self.attributes.canonical()))
            }
        };
        id.extend(distinction.map(|text| format!("-{:016x}", xxh3_64(text.as_bytes()))));
        id
    }

    /// A compaction is placed at its end, next to its forgets and after any model call that it
    /// made. Everything else is placed at its start, which puts a turn before its tool calls.
    pub fn nanos(&self) -> u64 {
        if self.kind() == Some(Kind::Compact) { self.end_nanos } else { self.start_nanos }
    }

    pub fn timestamp(&self) -> Option<Timestamp> {
        let micros = (self.nanos() / 1_000).cast_signed();
        (micros > 0).then(|| Timestamp::from_micros(micros))
    }

    pub fn version(&self) -> Option<&str> {
        let version = self.attributes.text(&["gen_ai.agent.version"]);
        version
            .or(self.resource.text(&["service.version"]))
            .filter(|it| it.len() <= NAME_BYTES && !it.trim().is_empty())
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", clip(&self.name, 80))?;
        let relation = if self.is_span { "span" } else { "in span" };
        self.span.map_or(Ok(()), |span| write!(f, " ({relation} {span:016x})"))
    }
}

/// Rust's `tracing` names an event after a line of code, as in `event src/main.rs:12`.
fn name_of<'a>(given: &'a str, attributes: &'a Attributes) -> Option<&'a str> {
    let is_name = !given.is_empty() && !given.contains(' ');
    is_name.then_some(given).or(attributes.text(&["event.name"]))
}

/// An id of another length, or of all zeros, is no id.
fn trace_id(bytes: &[u8]) -> Option<TraceId> {
    bytes.try_into().ok().map(TraceId::from_be_bytes).filter(|&id| id != 0)
}

fn span_id(bytes: &[u8]) -> Option<SpanId> {
    bytes.try_into().ok().map(SpanId::from_be_bytes).filter(|&id| id != 0)
}
