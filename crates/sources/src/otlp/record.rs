//! A span, a span's event or a log record: something that happened, with attributes.

use std::collections::HashMap;
use std::rc::Rc;
use std::{fmt, iter};

use itertools::Itertools;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value::StringValue;
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use seamwatch_model::limits::NAME_BYTES;
use seamwatch_model::text::clip;
use seamwatch_model::time::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::attributes::Attributes;

/// Ends the search through parents that form a cycle.
const GENERATIONS: usize = 64;

pub type TraceId = u128;
type SpanId = u64;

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
    pub trace: Option<TraceId>,
    /// The span that it is, or that it happened in.
    span: Option<SpanId>,
    parent: Option<SpanId>,
    is_span: bool,
    start_nanos: u64,
    end_nanos: u64,
}

impl Record {
    /// The span, then its events.
    fn of_span(span: Span, resource: &Rc<Attributes>) -> impl Iterator<Item = Self> {
        let (trace, id) = (trace_id(&span.trace_id), span_id(&span.span_id));
        let attributes = Attributes::of(span.attributes);
        let failed = span.status.is_some_and(|status| status.code() == StatusCode::Error);
        let itself = Self {
            name: span.name,
            failed: failed || attributes.get(&["error.type"]).is_some(),
            attributes,
            resource: Rc::clone(resource),
            trace,
            span: id,
            parent: span_id(&span.parent_span_id),
            is_span: true,
            start_nanos: span.start_time_unix_nano,
            end_nanos: span.end_time_unix_nano.max(span.start_time_unix_nano),
        };
        let events = span.events.into_iter().map(move |event| {
            let attributes = Attributes::of(event.attributes);
            Self::instant(event.name, attributes, resource, (trace, id), event.time_unix_nano)
        });
        iter::once(itself).chain(events)
    }

    fn of_log(log: LogRecord, resource: &Rc<Attributes>) -> Self {
        let attributes = Attributes::of(log.attributes);
        let body = match log.body.and_then(|body| body.value) {
            Some(StringValue(text)) => text,
            _ => String::new(),
        };
        let name = Some(log.event_name.as_str()).filter(|name| !name.is_empty());
        let name = name.or(attributes.text(&["event.name"])).unwrap_or(&body);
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
            attributes,
            resource: Rc::clone(resource),
            trace,
            span,
            parent: span,
            is_span: false,
            start_nanos: nanos,
            end_nanos: nanos,
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        let operation = self.attributes.text(&["gen_ai.operation.name"]);
        let has = |name| self.attributes.get(&[name]).is_some();
        let is_call = self.is_span || self.name == "gen_ai.client.inference.operation.details";
        let kind = match (self.name.as_str(), operation) {
            ("memory.forget", _) => Kind::Forget,
            ("memory.compact", _) => Kind::Compact,
            ("memory.reading", _) => Kind::Reading,
            _ if !is_call => return None,
            (_, Some("chat" | "generate_content" | "text_completion")) => Kind::Model,
            (_, Some("execute_tool")) => Kind::Tool,
            (_, None) if has("gen_ai.tool.name") => Kind::Tool,
            // Older instrumentations name no operation. Of theirs, only a model's reply has output.
            (_, None) if has("gen_ai.usage.output_tokens") => Kind::Model,
            (_, None) if has("gen_ai.usage.completion_tokens") => Kind::Model,
            _ => return None,
        };
        // A tool's failure is part of the agent's work. Any other failed operation did not happen.
        (kind == Kind::Tool || !self.failed).then_some(kind)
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
    fn nanos(&self) -> u64 {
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

/// An id of another length, or of all zeros, is no id.
fn trace_id(bytes: &[u8]) -> Option<TraceId> {
    bytes.try_into().ok().map(TraceId::from_be_bytes).filter(|&id| id != 0)
}

fn span_id(bytes: &[u8]) -> Option<SpanId> {
    bytes.try_into().ok().map(SpanId::from_be_bytes).filter(|&id| id != 0)
}

/// The records of one request.
pub struct Records {
    all: Vec<Record>,
    spans: HashMap<(TraceId, SpanId), usize>,
}

impl Records {
    pub fn of_traces(request: ExportTraceServiceRequest) -> Self {
        let mut all = Vec::new();
        for batch in request.resource_spans {
            let resource = Rc::new(Attributes::of(batch.resource.unwrap_or_default().attributes));
            let spans = batch.scope_spans.into_iter().flat_map(|scope| scope.spans);
            all.extend(spans.flat_map(|span| Record::of_span(span, &resource)));
        }
        let spans = all.iter().enumerate().filter(|(_, record)| record.is_span);
        let spans = spans.filter_map(|(at, record)| Some((record.trace.zip(record.span)?, at)));
        Self { spans: spans.collect(), all }
    }

    pub fn of_logs(request: ExportLogsServiceRequest) -> Self {
        let mut all = Vec::new();
        for batch in request.resource_logs {
            let resource = Rc::new(Attributes::of(batch.resource.unwrap_or_default().attributes));
            let logs = batch.scope_logs.into_iter().flat_map(|scope| scope.log_records);
            all.extend(logs.map(|log| Record::of_log(log, &resource)));
        }
        Self { all, spans: HashMap::new() }
    }

    /// By time. Exporters send spans as they end, and events in order are the cheapest to score.
    pub fn in_order(&self) -> impl Iterator<Item = &Record> {
        self.all.iter().sorted_by_cached_key(|record| record.nanos())
    }

    /// The spans around `record`, innermost first, as far as the request holds them.
    pub fn ancestors<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = &'a Record> {
        let parent =
            |child: &Record| Some(&self.all[*self.spans.get(&child.trace.zip(child.parent)?)?]);
        iter::successors(parent(record), move |child| parent(child)).take(GENERATIONS)
    }
}
