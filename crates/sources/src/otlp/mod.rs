//! OpenTelemetry traces and logs.
//!
//! A request is decoded (`wire`) into spans and log records, which are all alike from then on
//! (`record`). Each is placed in a session (`conversations`) and made into events (`genai`,
//! `harnesses`, `memory`), which the model validates like any others.

mod attributes;
mod conversations;
mod genai;
mod harnesses;
mod json;
mod memory;
mod messages;
mod openinference;
mod record;
mod records;
#[cfg(test)]
mod tests;
mod wire;

use seamwatch_model::event::{Event, Payload, SessionKey};
use seamwatch_model::limits::EVENTS;
use seamwatch_model::text::counted;
use seamwatch_model::time::Timestamp;
use seamwatch_model::validation::{Invalid, Patterns};

pub use self::conversations::{Conversations, Refilings};
use self::record::{Kind, Record};
use self::records::Records;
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
    /// The first of the ignored ones.
    pub first_ignored: Option<String>,
}

impl RecordCounts {
    /// What the sender should know. Most traces have spans about other things, so those are worth
    /// a word in its log only when there was nothing else.
    fn complaint(&self) -> Option<String> {
        let example = self.first_ignored.as_ref().filter(|_| self.mapped == 0);
        let passed_over = example.map(|example| {
            let count = counted(self.ignored, "record");
            format!("nothing was stored: passed over {count}, such as {example}, with no model call, tool call or compaction")
        });
        self.cause.clone().or(passed_over)
    }
}

/// What a request comes to.
#[derive(Debug, Default, PartialEq)]
pub struct Export {
    pub events: Vec<Event>,
    pub counts: RecordCounts,
    pub refilings: Refilings,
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
) -> Result<Export, BatchError> {
    let records = wire::decode(request)?;
    let (mut events, mut counts) = (Vec::new(), RecordCounts::default());
    for record in records.in_order() {
        match events_of(record, &records, request.signal, conversations, latest) {
            Ok(mapped) if mapped.is_empty() => {
                counts.ignored += 1;
                counts.first_ignored.get_or_insert_with(|| record.to_string());
            }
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
    Ok(Export { events, counts, refilings: conversations.refilings(&records) })
}

fn events_of(
    record: &Record,
    records: &Records,
    signal: Signal,
    conversations: &Conversations,
    latest: Timestamp,
) -> Result<Vec<Event>, String> {
    let said = harnesses::read(record, records);
    let is_reported_twice = said.is_some() || harnesses::is_gemini_span(record);
    let payloads = match (said, record.kind()) {
        (Some(said), _) => said.map(|it| Vec::from_iter(it.map(|it| (record.event_id(), it)))),
        (None, Some(kind)) => payloads(kind, record, records),
        (None, None) => Ok(Vec::new()),
    };
    let mut payloads = payloads.map_err(|fault| fault.to_string())?;
    if payloads.is_empty() {
        return Ok(Vec::new());
    }
    let timestamp = record.timestamp();
    if let Some(time) = timestamp.filter(|&time| time > latest) {
        return Err(format!("its time, {time}, is too far ahead of the server's clock"));
    }
    let key = conversations.place(record, records)?;
    if is_reported_twice {
        payloads.retain(|(_, payload)| conversations.admits(&key, payload.event_type(), signal));
    }
    let (key, parent_session) = match harnesses::sub_agent(record) {
        Some(id) => {
            (SessionKey::new(key.agent, format!("{}.agent-{id}", key.session)), Some(key.session))
        }
        None => (key, None),
    };
    let event = |(id, payload)| {
        let event = Event {
            id: Some(id),
            timestamp,
            version: record.version().map(str::to_owned),
            parent_session: parent_session.clone(),
            ..Event::new(key.clone(), payload)
        };
        event.validate(&mut Patterns::default()).map(|()| event)
    };
    payloads.into_iter().map(event).collect::<Result<_, _>>().map_err(|fault| fault.to_string())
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
