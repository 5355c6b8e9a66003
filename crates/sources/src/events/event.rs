//! The fields of each type of event.

use seamwatch_model::event::{
    Checkpoint, Compaction, Event, EventType, Fingerprint, Forget, MemoryReading, Payload, Pin,
    SessionKey, ToolCall, Topic, Turn, Usage, UserMessage,
};
use seamwatch_model::limits::{EVENT_VALUES, TERMS, TOOLS};

use super::fields::{Fields, Place, Report};
use super::json::Json;
use super::scalar::{self, count, flag, id, name, note, reference, term, text};
use super::timestamp;

/// The event in `json`, or `None` with every problem that it has in `report`.
pub fn read(json: Json<'_>, report: &mut Report<'_>) -> Option<Event> {
    let mut fields = Fields::open(json, Place::Event, report)?;
    let event_type = fields.required("type", scalar::event_type);
    let agent = fields.required("agent", name);
    let session = fields.required("session", id);
    let event = Event {
        key: SessionKey::new(agent.unwrap_or_default(), session.unwrap_or_default()),
        id: fields.unless_blank("id", id),
        timestamp: fields.optional("timestamp", timestamp::read),
        timestamp_defaulted: fields.optional("timestamp_defaulted", flag).unwrap_or_default(),
        version: fields.unless_blank("version", id),
        parent_session: fields.unless_blank("parent_session", id),
        payload: payload(event_type?, &mut fields)?,
    };
    fields.close(format_args!("a {} event", <&str>::from(event.payload.event_type())));
    report.problems.is_empty().then_some(event)
}

fn payload(event_type: EventType, fields: &mut Fields<'_, '_, '_>) -> Option<Payload> {
    Some(match event_type {
        EventType::User => Payload::User(UserMessage { text: fields.required("text", text)? }),
        EventType::Turn => Payload::Turn(turn(fields)),
        EventType::ToolCall => Payload::ToolCall(tool_call(fields)),
        EventType::Fingerprint => Payload::Fingerprint(fingerprint(fields)),
        EventType::Compaction => Payload::Compaction(Box::new(compaction(fields))),
        EventType::Forget => Payload::Forget(forget(fields)),
        EventType::Memory => Payload::Memory(MemoryReading {
            records: fields.required("records", count).unwrap_or_default(),
            added: fields.optional("added", count).unwrap_or_default(),
            receipt: fields.unless_blank("receipt", reference),
        }),
        EventType::Pin => Payload::Pin(Pin {
            key: fields.required("key", id).unwrap_or_default(),
            text: fields.unless_blank("text", note),
            rationale: fields.unless_blank("rationale", note),
            forbid: fields.pattern("forbid"),
            retired: fields.optional("retired", flag).unwrap_or_default(),
            suggested: fields.optional("suggested", flag).unwrap_or_default(),
        }),
        EventType::Checkpoint => Payload::Checkpoint(Checkpoint {
            reference: fields.required("ref", reference).unwrap_or_default(),
            restored: fields.optional("restored", flag).unwrap_or_default(),
            command: fields.unless_blank("command", note),
        }),
        EventType::SessionEnd => Payload::SessionEnd,
    })
}

fn turn(fields: &mut Fields<'_, '_, '_>) -> Turn {
    let tools = fields.take("tools");
    let tools = fields.items("tools", tools, TOOLS).into_iter().enumerate();
    Turn {
        text: fields.optional("text", text).unwrap_or_default(),
        model: fields.unless_blank("model", name),
        tools: tools.filter_map(|(at, json)| listed_call(at, json, fields.report)).collect(),
        usage: fields.take("usage").and_then(|json| usage(json, fields.report)),
        error: fields.unless_blank("error", scalar::failure).flatten(),
    }
}

fn listed_call(position: usize, json: Json<'_>, report: &mut Report<'_>) -> Option<ToolCall> {
    let mut fields = Fields::open(json, Place::Tool(position), report)?;
    let call = tool_call(&mut fields);
    fields.close("a tool call");
    Some(call)
}

fn tool_call(fields: &mut Fields<'_, '_, '_>) -> ToolCall {
    ToolCall {
        name: fields.required("name", name).unwrap_or_default(),
        kind: fields.unless_blank("kind", scalar::tool_kind),
        target: fields.optional("target", text).unwrap_or_default(),
        error: fields.optional("error", flag).unwrap_or_default(),
        output_tokens: fields.optional("output_tokens", count),
    }
}

fn usage(json: Json<'_>, report: &mut Report<'_>) -> Option<Usage> {
    let mut fields = Fields::open(json, Place::Usage, report)?;
    let mut tokens = |name| fields.optional(name, count).unwrap_or_default();
    let usage = Usage {
        input_tokens: tokens("input_tokens"),
        cache_read_tokens: tokens("cache_read_tokens"),
        cache_write_tokens: tokens("cache_write_tokens"),
        output_tokens: tokens("output_tokens"),
    };
    fields.close("`usage`");
    Some(usage)
}

fn fingerprint(fields: &mut Fields<'_, '_, '_>) -> Fingerprint {
    let [tools, vocabulary, user_vocabulary] =
        ["tools", "vocabulary", "user_vocabulary"].map(|name| fields.take(name));
    Fingerprint {
        turns: fields.optional("turns", count).unwrap_or(Fingerprint::default().turns),
        tools: fields.weights("tools", tools, TOOLS, name),
        tool_errors: fields.optional("tool_errors", count),
        vocabulary: fields.weights("vocabulary", vocabulary, TERMS, term),
        user_vocabulary: fields.weights("user_vocabulary", user_vocabulary, TERMS, term),
        topic: fields.take("topic").map(|json| topic(json, fields)),
    }
}

fn topic<'a>(json: Json<'a>, fields: &mut Fields<'a, '_, '_>) -> Topic {
    if let Json::Array(_) = json {
        let items = fields.items("topic", Some(json), TERMS);
        Topic::Embedding(fields.each("topic", items, |json: Json<'_>| scalar::number(&json)))
    } else {
        Topic::Labels(fields.weights("topic", Some(json), TERMS, term))
    }
}

fn compaction(fields: &mut Fields<'_, '_, '_>) -> Compaction {
    let dropped_ids = fields.take("dropped_ids");
    let dropped_ids = fields.items("dropped_ids", dropped_ids, EVENT_VALUES);
    let summaries = ["summary_text", "compaction_summary"].map(|name| fields.optional(name, text));
    Compaction {
        // A blank summary is a failed one, so it must not hide a real one under the other name.
        summary_text: summaries.into_iter().flatten().min_by_key(|text| text.trim().is_empty()),
        retained_text: fields.optional("retained_text", text),
        pre_compaction_message_count: fields.optional("pre_compaction_message_count", count),
        post_compaction_message_count: fields.optional("post_compaction_message_count", count),
        dropped_message_count: fields.optional("dropped_message_count", count),
        pre_compaction_token_count: fields.optional("pre_compaction_token_count", count),
        post_compaction_token_count: fields.optional("post_compaction_token_count", count),
        dropped_token_count: fields.optional("dropped_token_count", count),
        dropped_ids: fields.each("dropped_ids", dropped_ids, reference),
        trigger: fields.unless_blank("trigger", name),
        records_before: fields.optional("records_before", count),
        records_after: fields.optional("records_after", count),
    }
}

fn forget(fields: &mut Fields<'_, '_, '_>) -> Forget {
    let mut forget = Forget {
        record: fields.unless_blank("record", reference),
        count: fields.optional("count", count),
        reason: fields.unless_blank("reason", note),
        compaction: fields.unless_blank("compaction", id),
    };
    match (&forget.record, forget.count) {
        (Some(_), None | Some(1)) => forget.count = None,
        (Some(_), Some(_)) => {
            fields.refuse("count", "cannot go with `record`, which names one; send either");
        }
        (None, Some(_)) => {}
        (None, None) => {
            forget.count = Some(1);
            let warning = "a forget event with no `record` or `count` was counted as one record";
            fields.report.warn(format_args!("{warning}"));
        }
    }
    forget
}
