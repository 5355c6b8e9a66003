//! From an object to a valid event. The fields of each type are the model's.

use seamwatch_model::event::{Compaction, Event, EventType, Forget, Payload, SessionKey};
use seamwatch_model::text::escaped_start;
use seamwatch_model::validation::{Invalid, Patterns};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::lenient::{Lenient, Warnings};
use super::tape::Tape;
use super::timestamp;

/// The fields of every event. [`Event`] flattens its parts, for which serde would buffer them all.
#[derive(Deserialize)]
struct Header {
    r#type: EventType,
    agent: String,
    session: String,
    id: Option<String>,
    #[serde(default)]
    timestamp_defaulted: bool,
    version: Option<String>,
    parent_session: Option<String>,
    project: Option<String>,
    title: Option<String>,
    inherited_from: Option<String>,
}

#[derive(Deserialize)]
struct SummaryAlias {
    compaction_summary: Option<String>,
}

pub fn read(
    tape: &Tape<'_>,
    warnings: &Warnings,
    patterns: &mut Patterns,
) -> Result<Event, Invalid> {
    let object = Lenient::event(tape.root(), warnings);
    let header: Header = fields(object)?;
    let time = object.take(&["timestamp"]).last().map(|time| timestamp::read(time.value()));
    let event = Event {
        key: SessionKey::new(header.agent, header.session),
        id: header.id,
        timestamp: time.transpose().map_err(|fault| fault.within("timestamp"))?,
        timestamp_defaulted: header.timestamp_defaulted,
        version: header.version,
        parent_session: header.parent_session,
        project: header.project,
        title: header.title,
        inherited_from: header.inherited_from,
        payload: payload(header.r#type, object)?,
    };
    object.ignore_the_rest(format_args!("a {} event", <&str>::from(header.r#type)));
    event.validate(patterns)?;
    Ok(event)
}

fn payload(event_type: EventType, object: Lenient<'_>) -> Result<Payload, Invalid> {
    Ok(match event_type {
        EventType::User => Payload::User(fields(object)?),
        EventType::Turn => Payload::Turn(fields(object)?),
        EventType::ToolCall => Payload::ToolCall(fields(object)?),
        EventType::Fingerprint => Payload::Fingerprint(fields(object)?),
        EventType::Compaction => Payload::Compaction(Box::new(compaction(object)?)),
        EventType::Forget => Payload::Forget(forget(object)?),
        EventType::Memory => Payload::Memory(fields(object)?),
        EventType::Pin => Payload::Pin(fields(object)?),
        EventType::Context => Payload::Context(fields(object)?),
        EventType::Instructions => Payload::Instructions(fields(object)?),
        EventType::Checkpoint => Payload::Checkpoint(fields(object)?),
        EventType::FalseAlarm => Payload::FalseAlarm(fields(object)?),
        EventType::Gap => Payload::Gap(fields(object)?),
        EventType::SessionEnd => Payload::SessionEnd,
    })
}

fn compaction(object: Lenient<'_>) -> Result<Compaction, Invalid> {
    let compaction: Compaction = fields(object)?;
    let alias: SummaryAlias = fields(object)?;
    let summaries = compaction.summary_text.into_iter().chain(alias.compaction_summary);
    // A blank summary is a failed one, so it must not hide a real one under the other name.
    let summary_text = summaries.min_by_key(|text| text.trim().is_empty());
    Ok(Compaction { summary_text, ..compaction })
}

fn forget(object: Lenient<'_>) -> Result<Forget, Invalid> {
    let forget: Forget = fields(object)?;
    if forget.record.is_none() && forget.count.is_none() {
        object.warnings.add("a forget event with no `record` or `count` was counted as one record");
    }
    Ok(forget.normalised())
}

/// Tracking the path allocates for every key, so it is done only to explain a failure.
fn fields<T: DeserializeOwned>(object: Lenient<'_>) -> Result<T, Invalid> {
    T::deserialize(object).or_else(|_| {
        object.node.rewind();
        serde_path_to_error::deserialize(object).map_err(|error| match error.path().iter().len() {
            0 => error.into_inner(),
            _ => {
                let path = escaped_start(&error.path().to_string());
                error.into_inner().within(path)
            }
        })
    })
}
