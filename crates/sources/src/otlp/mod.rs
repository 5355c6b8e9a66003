//! OpenTelemetry traces and logs.
//!
//! A request is decoded (`wire`) into spans and log records, which are all alike from then on
//! (`record`). Each is placed in a session (`conversations`) and made into events (`genai`,
//! `memory`), which the model validates like any others.

mod attributes;
mod conversations;
mod genai;
mod memory;
mod messages;
mod record;
#[cfg(test)]
mod tests;
mod wire;

use seamwatch_model::event::{Event, Payload};
use seamwatch_model::limits::EVENTS;
use seamwatch_model::time::Timestamp;
use seamwatch_model::validation::{Invalid, Patterns};

pub use self::conversations::Conversations;
use self::record::{Kind, Record, Records};
pub use self::wire::{Encoding, Signal};
use super::events::{BatchError, check_total};

/// What became of the spans or log records of one request.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct RecordCounts {
    pub mapped: u64,
    /// Those about something else, such as an HTTP call.
    pub ignored: u64,
    pub rejected: u64,
    /// Why the first of the rejected ones was.
    pub cause: Option<String>,
}

/// An OTLP request as it came.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub signal: Signal,
    pub encoding: Encoding,
    /// Gzipped or not.
    pub body: &'a [u8],
}

/// The events of `request`. A span that gives an invalid event, or one later than `latest`, is
/// rejected alone, since an exporter never sends a refused request again.
pub fn read(
    request: Request<'_>,
    conversations: &Conversations,
    latest: Timestamp,
) -> Result<(Vec<Event>, RecordCounts), BatchError> {
    let records = wire::decode(request)?;
    let (mut events, mut counts) = (Vec::new(), RecordCounts::default());
    for record in records.in_order() {
        match events_of(record, &records, conversations, latest) {
            Ok(mapped) if mapped.is_empty() => counts.ignored += 1,
            Ok(mapped) => {
                counts.mapped += 1;
                events.extend(mapped);
            }
            Err(cause) => {
                counts.rejected += 1;
                counts.cause.get_or_insert_with(|| format!("{record}: {cause}"));
            }
        }
        check_total(events.len(), EVENTS, "events")?;
    }
    Ok((events, counts))
}

fn events_of(
    record: &Record,
    records: &Records,
    conversations: &Conversations,
    latest: Timestamp,
) -> Result<Vec<Event>, String> {
    let Some(kind) = record.kind() else { return Ok(Vec::new()) };
    let key = conversations.place(record, records)?;
    let timestamp = record.timestamp();
    if let Some(time) = timestamp.filter(|&time| time > latest) {
        return Err(format!("its time, {time}, is too far ahead of the server's clock"));
    }
    let event = |(id, payload)| {
        let event = Event {
            id: Some(id),
            timestamp,
            version: record.version().map(str::to_owned),
            ..Event::new(key.clone(), payload)
        };
        event.validate(&mut Patterns::default()).map(|()| event)
    };
    let events =
        payloads(kind, record, records).and_then(|all| all.into_iter().map(event).collect());
    events.map_err(|fault| fault.to_string())
}

/// What `record` says, under the id of each event.
fn payloads(
    kind: Kind,
    record: &Record,
    records: &Records,
) -> Result<Vec<(String, Payload)>, Invalid> {
    let payload = match kind {
        Kind::Model => return genai::model_call(record),
        Kind::Tool => genai::tool_call(record),
        Kind::Forget => memory::forget(record, records)?,
        Kind::Compact => memory::compact(&record.attributes)?,
        Kind::Reading => memory::reading(&record.attributes)?,
    };
    Ok(vec![(record.event_id(), payload)])
}
