//! OpenTelemetry traces and logs.
//!
//! A request is decoded (`wire`) into spans and log records, which are all alike from then on
//! (`record`). Each is placed in a session (`conversations`) and written out as events (`genai`,
//! `memory`), which the event reader validates like any others.

mod conversations;
mod genai;
mod memory;
mod messages;
mod record;
#[cfg(test)]
mod tests;
mod wire;

use seamwatch_model::event::Event;
use seamwatch_model::limits::EVENTS;
use seamwatch_model::time::Timestamp;
use serde_json::{Value, json};

pub use self::conversations::Conversations;
use self::record::{Kind, Record, Records};
pub use self::wire::{Encoding, Signal};
use super::events::{BatchError, check_total, parse_event};

/// What became of the spans or log records of one request.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Outcome {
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
) -> Result<(Vec<Event>, Outcome), BatchError> {
    let records = wire::decode(request)?;
    let (mut events, mut outcome) = (Vec::new(), Outcome::default());
    for record in records.in_order() {
        match events_of(record, &records, conversations, latest) {
            Ok(mapped) if mapped.is_empty() => outcome.ignored += 1,
            Ok(mapped) => {
                outcome.mapped += 1;
                events.extend(mapped);
            }
            Err(cause) => {
                outcome.rejected += 1;
                outcome.cause.get_or_insert_with(|| format!("{record}: {cause}"));
            }
        }
        check_total(events.len(), EVENTS, "events")?;
    }
    Ok((events, outcome))
}

fn events_of(
    record: &Record,
    records: &Records,
    conversations: &Conversations,
    latest: Timestamp,
) -> Result<Vec<Event>, String> {
    let drafts = match record.kind() {
        None => return Ok(Vec::new()),
        Some(Kind::Model) => genai::model_call(record),
        Some(Kind::Tool) => vec![genai::tool_call(record)],
        Some(Kind::Forget) => vec![memory::forget(record, records)],
        Some(Kind::Compact) => vec![memory::compact(record)],
        Some(Kind::Reading) => vec![memory::reading(record)],
    };
    let key = conversations.place(record, records)?;
    let timestamp = record.timestamp();
    if let Some(time) = timestamp.filter(|&time| time > latest) {
        return Err(format!("its time, {time}, is too far ahead of the server's clock"));
    }
    let event = |mut draft: Value| {
        (draft["agent"], draft["session"]) = (json!(key.agent), json!(key.session));
        (draft["timestamp"], draft["version"]) = (json!(timestamp), json!(record.version()));
        parse_event(0, draft, &mut Vec::new()).map_err(|problems| {
            let causes = problems.iter().take(3).map(|it| format!("`{}` {}", it.field, it.message));
            causes.collect::<Vec<_>>().join("; ")
        })
    };
    drafts.into_iter().map(event).collect()
}
