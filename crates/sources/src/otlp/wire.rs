//! Requests and replies as OTLP over HTTP encodes them.

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::resource::v1::Resource;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost::{DecodeError, Message};
use seamwatch_model::limits::OTLP_MESSAGES;
use seamwatch_model::text;
use serde_json::json;

use super::records::Records;
use super::{RecordCounts, Request, json};
use crate::events::{BatchError, check_total, decompress, strict};

/// The depth at which `prost` gives up.
const PROTOBUF_DEPTH: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    Traces,
    Logs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Protobuf,
    Json,
}

/// The part of `google.rpc.Status` that OTLP uses.
#[derive(Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

impl Encoding {
    pub fn of_content_type(content_type: &str) -> Option<Self> {
        let essence = content_type.split(';').next()?.trim();
        [Self::Protobuf, Self::Json]
            .into_iter()
            .find(|encoding| essence.eq_ignore_ascii_case(encoding.content_type()))
    }

    pub fn content_type(self) -> &'static str {
        match self {
            Self::Protobuf => "application/x-protobuf",
            Self::Json => "application/json",
        }
    }

    /// The body of a 200 reply, which is empty unless something was rejected or nothing was read.
    pub fn success(self, signal: Signal, counts: RecordCounts) -> Vec<u8> {
        let partial_success = counts.complaint().map(|error_message| ExportTracePartialSuccess {
            rejected_spans: counts.rejected.cast_signed(),
            error_message,
        });
        let count_name = match signal {
            Signal::Traces => "rejectedSpans",
            Signal::Logs => "rejectedLogRecords",
        };
        match (self, partial_success) {
            // The reply for logs has the same field numbers, and so the same bytes.
            (Self::Protobuf, partial_success) => {
                ExportTraceServiceResponse { partial_success }.encode_to_vec()
            }
            (Self::Json, None) => "{}".into(),
            (Self::Json, Some(partial)) => {
                let count = partial.rejected_spans.to_string();
                let partial = json!({count_name: count, "errorMessage": partial.error_message});
                json!({"partialSuccess": partial}).to_string().into()
            }
        }
    }

    /// The body of any other reply.
    pub fn failure(self, message: String) -> Vec<u8> {
        match self {
            Self::Protobuf => Status { message }.encode_to_vec(),
            Self::Json => json!({"message": message}).to_string().into(),
        }
    }
}

pub fn decode(request: Request<'_>) -> Result<Records, BatchError> {
    let Request { signal, encoding, body } = request;
    let body = decompress(body)?;
    // An empty span is two bytes on the wire and hundreds in memory, so count before decoding.
    let messages = match encoding {
        Encoding::Protobuf => count_messages(&body, 0),
        Encoding::Json => count_json_messages(&body),
    };
    check_total(messages, OTLP_MESSAGES, "messages")?;
    let records = match encoding {
        Encoding::Protobuf => from_protobuf(signal, &body).map_err(|error| error.to_string()),
        Encoding::Json => from_json(signal, &body),
    };
    records.map_err(|cause| {
        let (signal, content_type) = (<&str>::from(signal), encoding.content_type());
        BatchError::NotJson(format!(
            "the body is not OTLP {signal} as {content_type}: {cause:.300}"
        ))
    })
}

fn from_protobuf(signal: Signal, body: &[u8]) -> Result<Records, DecodeError> {
    let attributes = |resource: Option<Resource>| resource.unwrap_or_default().attributes;
    Ok(match signal {
        Signal::Traces => {
            let batches = ExportTraceServiceRequest::decode(body)?.resource_spans.into_iter();
            Records::of_spans(batches.map(|batch| {
                let spans = batch.scope_spans.into_iter().flat_map(|scope| scope.spans);
                (attributes(batch.resource), spans.collect())
            }))
        }
        Signal::Logs => {
            let batches = ExportLogsServiceRequest::decode(body)?.resource_logs.into_iter();
            Records::of_logs(batches.map(|batch| {
                let logs = batch.scope_logs.into_iter().flat_map(|scope| scope.log_records);
                (attributes(batch.resource), logs.collect())
            }))
        }
    })
}

fn from_json(signal: Signal, body: &[u8]) -> Result<Records, String> {
    let text = text::decode(body)?;
    let request: json::Request =
        serde_json::from_str(&strict(&text)).map_err(|error| error.to_string())?;
    Ok(match signal {
        Signal::Traces => Records::of_spans(request.spans()),
        Signal::Logs => Records::of_logs(request.logs()),
    })
}

/// The reader would also take an array for a message.
fn count_json_messages(body: &[u8]) -> usize {
    let count = |bracket| memchr::memchr_iter(bracket, body).count();
    count(b'{').max(count(b'['))
}

/// How many messages `bytes` could decode to, itself included. With no schema to go by, a string
/// that happens to be a well-formed message counts as one.
fn count_messages(mut bytes: &[u8], depth: usize) -> usize {
    let mut count = 0;
    while let Ok((tag, wire_type)) = decode_key(&mut bytes) {
        let rest = if wire_type == WireType::LengthDelimited {
            let length = decode_varint(&mut bytes).ok().and_then(|length| length.try_into().ok());
            length.and_then(|length| bytes.split_at_checked(length)).map(|(inner, rest)| {
                if depth < PROTOBUF_DEPTH {
                    count += count_messages(inner, depth + 1);
                }
                rest
            })
        } else {
            skip_field(wire_type, tag, &mut bytes, DecodeContext::default()).ok().map(|()| bytes)
        };
        match rest {
            Some(rest) if count <= OTLP_MESSAGES => bytes = rest,
            _ => return count,
        }
    }
    count + usize::from(bytes.is_empty())
}
