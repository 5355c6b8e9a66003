//! OTLP as JSON, with only the fields that are read.
//!
//! The mapping of protobuf to JSON lets a sender leave out or set to null any field, write any
//! number as a string, and name an enum's values. The generated types' own readers refuse those.

use std::fmt;

use opentelemetry_proto::tonic::common::v1::any_value::Value as Attribute;
use opentelemetry_proto::tonic::common::v1::{self as common, ArrayValue, KeyValueList};
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{self as trace, Span};
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer};

type List<T> = Option<Vec<T>>;

fn each<T, U: From<T>>(list: List<T>) -> Vec<U> {
    list.into_iter().flatten().map(U::from).collect()
}

/// A request for either signal.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    resource_spans: List<Batch<JsonSpan>>,
    resource_logs: List<Batch<JsonLog>>,
}

#[derive(Deserialize)]
struct Batch<T> {
    resource: Option<Resource>,
    #[serde(rename = "scopeSpans", alias = "scopeLogs")]
    scopes: List<Scope<T>>,
}

#[derive(Deserialize)]
struct Resource {
    attributes: List<KeyValue>,
}

#[derive(Deserialize)]
struct Scope<T> {
    #[serde(rename = "spans", alias = "logRecords")]
    records: List<T>,
}

impl Request {
    pub fn spans(self) -> impl Iterator<Item = (Vec<common::KeyValue>, Vec<Span>)> {
        self.resource_spans.into_iter().flatten().map(Batch::into_parts)
    }

    pub fn logs(self) -> impl Iterator<Item = (Vec<common::KeyValue>, Vec<LogRecord>)> {
        self.resource_logs.into_iter().flatten().map(Batch::into_parts)
    }
}

impl<T> Batch<T> {
    fn into_parts<U: From<T>>(self) -> (Vec<common::KeyValue>, Vec<U>) {
        let records = self.scopes.into_iter().flatten().flat_map(|scope| each(scope.records));
        (each(self.resource.and_then(|resource| resource.attributes)), records.collect())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JsonSpan {
    trace_id: Text,
    span_id: Text,
    parent_span_id: Text,
    name: Text,
    start_time_unix_nano: Text,
    end_time_unix_nano: Text,
    attributes: List<KeyValue>,
    events: List<SpanEvent>,
    status: Option<Status>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: Text,
    message: Text,
}

impl From<JsonSpan> for Span {
    fn from(span: JsonSpan) -> Self {
        let is_error = |status: &Status| matches!(&*status.code.0, "2" | "STATUS_CODE_ERROR");
        let error = |status: Status| trace::Status {
            code: StatusCode::Error.into(),
            message: status.message.0,
        };
        Self {
            trace_id: span.trace_id.id(),
            span_id: span.span_id.id(),
            parent_span_id: span.parent_span_id.id(),
            name: span.name.0,
            start_time_unix_nano: span.start_time_unix_nano.nanos(),
            end_time_unix_nano: span.end_time_unix_nano.nanos(),
            attributes: each(span.attributes),
            events: each(span.events),
            status: span.status.filter(is_error).map(error),
            ..Self::default()
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SpanEvent {
    name: Text,
    time_unix_nano: Text,
    attributes: List<KeyValue>,
}

impl From<SpanEvent> for trace::span::Event {
    fn from(event: SpanEvent) -> Self {
        Self {
            name: event.name.0,
            time_unix_nano: event.time_unix_nano.nanos(),
            attributes: each(event.attributes),
            ..Self::default()
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JsonLog {
    trace_id: Text,
    span_id: Text,
    event_name: Text,
    time_unix_nano: Text,
    observed_time_unix_nano: Text,
    body: Option<AnyValue>,
    attributes: List<KeyValue>,
}

impl From<JsonLog> for LogRecord {
    fn from(log: JsonLog) -> Self {
        Self {
            trace_id: log.trace_id.id(),
            span_id: log.span_id.id(),
            event_name: log.event_name.0,
            time_unix_nano: log.time_unix_nano.nanos(),
            observed_time_unix_nano: log.observed_time_unix_nano.nanos(),
            body: log.body.map(Into::into),
            attributes: each(log.attributes),
            ..Self::default()
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct KeyValue {
    key: Text,
    value: Option<AnyValue>,
}

impl From<KeyValue> for common::KeyValue {
    fn from(pair: KeyValue) -> Self {
        Self { key: pair.key.0, value: pair.value.map(Into::into), ..Self::default() }
    }
}

#[derive(Deserialize)]
struct AnyValue {
    #[serde(rename = "stringValue")]
    string: Option<Text>,
    #[serde(rename = "boolValue")]
    flag: Option<Text>,
    #[serde(rename = "intValue")]
    integer: Option<Text>,
    #[serde(rename = "doubleValue")]
    double: Option<Text>,
    #[serde(rename = "arrayValue")]
    array: Option<Values<AnyValue>>,
    #[serde(rename = "kvlistValue")]
    pairs: Option<Values<KeyValue>>,
}

#[derive(Deserialize)]
struct Values<T> {
    values: List<T>,
}

impl From<AnyValue> for common::AnyValue {
    fn from(any: AnyValue) -> Self {
        // What is no number stays text, to be refused with its cause only if it is read.
        let double =
            |Text(text)| text.parse().map_or(Attribute::StringValue(text), Attribute::DoubleValue);
        let integer =
            |text: Text| text.0.parse().map_or_else(|_| double(text), Attribute::IntValue);
        let array =
            |list: Values<_>| Attribute::ArrayValue(ArrayValue { values: each(list.values) });
        let pairs =
            |list: Values<_>| Attribute::KvlistValue(KeyValueList { values: each(list.values) });
        let value = (any.string.map(|text| Attribute::StringValue(text.0)))
            .or(any.flag.map(|flag| Attribute::BoolValue(flag.0 == "true")))
            .or(any.integer.map(integer))
            .or(any.double.map(double))
            .or(any.array.map(array))
            .or(any.pairs.map(pairs));
        Self { value }
    }
}

/// Any single value, as it is spelled. Null is empty.
#[derive(Default)]
struct Text(String);

impl Text {
    /// One that is not hexadecimal is no id.
    fn id(&self) -> Vec<u8> {
        hex::decode(&self.0).unwrap_or_default()
    }

    fn nanos(&self) -> u64 {
        self.0.parse().unwrap_or_else(|_| self.0.parse::<f64>().unwrap_or(0.0) as u64)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor).map(Self)
    }
}

struct TextVisitor;

impl Visitor<'_> for TextVisitor {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, a number or a boolean")
    }

    fn visit_unit<E: Error>(self) -> Result<String, E> {
        Ok(String::new())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<String, E> {
        Ok(flag.to_string())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<String, E> {
        Ok(format!("{number:?}"))
    }
}
