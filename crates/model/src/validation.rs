//! What an event must satisfy beyond its types, wherever it comes from.

use std::collections::HashSet;
use std::fmt::{self, Display};

use super::event::{
    Compaction, Event, Fingerprint, Forget, MemoryReading, Payload, Pin, ToolCall, Topic, Turn,
    Weights,
};
use super::forgetting::{CELL_HEAD_BYTES, DIGEST_PARTS};
use super::limits::{
    COUNT, DIGEST_CELLS, NAME_BYTES, NOTE_BYTES, PATTERN_BYTES, PATTERNS, RECORD_IDS,
    REFERENCE_BYTES, TERMS, TEXT_BYTES, TOOLS, compile_forbid,
};
use super::text::escaped_start;

/// Why an event is refused.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invalid {
    /// A path such as `tools[2].name`; empty when the event as a whole is at fault.
    pub field: String,
    /// The cause, worded to follow the field's name.
    pub message: String,
    /// Whether only its size is at fault.
    pub past_limit: bool,
}

type Checked = Result<(), Invalid>;

impl Invalid {
    pub fn new(message: impl Display) -> Self {
        Self { field: String::new(), message: message.to_string(), past_limit: false }
    }

    pub fn too_large(message: impl Display) -> Self {
        Self { past_limit: true, ..Self::new(message) }
    }

    pub fn required() -> Self {
        Self::new("is required")
    }

    /// The same fault, as seen from the object that holds the value in `field`.
    pub fn within(self, field: impl Display) -> Self {
        let dot = if self.field.is_empty() { "" } else { "." };
        Self { field: format!("{field}{dot}{}", self.field), ..self }
    }
}

impl Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            "" => write!(f, "the event {}", self.message),
            field => write!(f, "`{field}` {}", self.message),
        }
    }
}

impl std::error::Error for Invalid {}

impl serde::de::Error for Invalid {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::required().within(field)
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new("is given twice").within(field)
    }
}

/// The `forbid` patterns of a request that are known to compile. Compiling costs a thousand times
/// more than any other check, so it is done once however many pins repeat a pattern.
#[derive(Default)]
pub struct Patterns(HashSet<String>);

impl Patterns {
    fn check(&mut self, pattern: &str) -> Checked {
        if self.0.contains(pattern) {
            return Ok(());
        }
        if self.0.len() == PATTERNS {
            let cause = format!("is past the limit of {PATTERNS} distinct patterns a request");
            return Err(Invalid::too_large(cause).within("forbid"));
        }
        compile_forbid(pattern).map_err(|cause| Invalid::new(cause).within("forbid"))?;
        self.0.insert(pattern.to_owned());
        Ok(())
    }
}

impl Event {
    /// Finds the event's first fault.
    pub fn validate(&self, patterns: &mut Patterns) -> Checked {
        name("agent", &self.key.agent, NAME_BYTES)?;
        name("session", &self.key.session, NAME_BYTES)?;
        name("id", &self.id, NAME_BYTES)?;
        name("version", &self.version, NAME_BYTES)?;
        name("parent_session", &self.parent_session, NAME_BYTES)?;
        name("project", &self.project, NAME_BYTES)?;
        name("title", &self.title, NOTE_BYTES)?;
        name("inherited_from", &self.inherited_from, NAME_BYTES)?;
        match &self.payload {
            Payload::User(message) => text("text", &message.text, TEXT_BYTES),
            Payload::Turn(turn) => turn.validate(),
            Payload::ToolCall(call) => call.validate(),
            Payload::Fingerprint(window) => window.validate(),
            Payload::Compaction(compaction) => compaction.validate(),
            Payload::Forget(forget) => forget.validate(),
            Payload::Memory(reading) => reading.validate(),
            Payload::Pin(pin) => pin.validate(patterns),
            Payload::Context(added) => text("text", &added.text, TEXT_BYTES),
            Payload::Instructions(loaded) => {
                loaded.files.iter().try_for_each(|file| text("files", file, TEXT_BYTES))
            }
            Payload::Checkpoint(checkpoint) => {
                name("ref", &checkpoint.reference, REFERENCE_BYTES)?;
                text("command", &checkpoint.command, NOTE_BYTES)
            }
            Payload::FalseAlarm(mark) => {
                name("boundary", &mark.boundary, NAME_BYTES)?;
                size("findings", mark.findings.len(), TERMS, "entries")?;
                mark.findings.iter().try_for_each(|it| name("findings.pin", &it.pin, NAME_BYTES))
            }
            Payload::Gap(gap) => {
                count("events", gap.events)?;
                require(gap.events > 0, "events", "must be 1 or more")
            }
            Payload::SessionEnd => Ok(()),
        }
    }
}

impl Pin {
    pub fn validate(&self, patterns: &mut Patterns) -> Checked {
        name("key", &self.key, NAME_BYTES)?;
        filled("text", &self.text, NOTE_BYTES)?;
        filled("rationale", &self.rationale, NOTE_BYTES)?;
        name("record", &self.record, REFERENCE_BYTES)?;
        filled("forbid", &self.forbid, PATTERN_BYTES)?;
        self.forbid.iter().try_for_each(|pattern| patterns.check(pattern))
    }
}

impl Turn {
    fn validate(&self) -> Checked {
        text("text", &self.text, TEXT_BYTES)?;
        name("model", &self.model, NAME_BYTES)?;
        text("error", &self.error, NOTE_BYTES)?;
        size("tools", self.tools.len(), TOOLS, "items")?;
        for (at, call) in self.tools.iter().enumerate() {
            call.validate().map_err(|fault| fault.within(format_args!("tools[{at}]")))?;
        }
        let usage = self.usage.unwrap_or_default();
        count("usage.input_tokens", usage.input_tokens)?;
        count("usage.cache_read_tokens", usage.cache_read_tokens)?;
        count("usage.cache_write_tokens", usage.cache_write_tokens)?;
        count("usage.cache_write_1h_tokens", usage.cache_write_1h_tokens)?;
        count("usage.output_tokens", usage.output_tokens)
    }
}

impl ToolCall {
    fn validate(&self) -> Checked {
        name("name", &self.name, NAME_BYTES)?;
        text("target", &self.target, TEXT_BYTES)?;
        count("output_tokens", self.output_tokens)
    }
}

impl Fingerprint {
    fn validate(&self) -> Checked {
        count("turns", self.turns)?;
        count("tool_errors", self.tool_errors)?;
        weights("tools", &self.tools, TOOLS)?;
        for tool in self.tools.keys() {
            name(entry("tools", tool), tool, NAME_BYTES)?;
        }
        weights("vocabulary", &self.vocabulary, TERMS)?;
        weights("user_vocabulary", &self.user_vocabulary, TERMS)?;
        match &self.topic {
            None => Ok(()),
            Some(Topic::Labels(labels)) => weights("topic", labels, TERMS),
            Some(Topic::Embedding(numbers)) => {
                size("topic", numbers.len(), TERMS, "items")?;
                let mut numbers = numbers.iter().enumerate();
                numbers.try_for_each(|(at, &it)| number(format_args!("topic[{at}]"), it))
            }
        }
    }
}

impl Compaction {
    pub fn validate(&self) -> Checked {
        text("summary_text", &self.summary_text, TEXT_BYTES)?;
        text("retained_text", &self.retained_text, TEXT_BYTES)?;
        text("reloaded_text", &self.reloaded_text, TEXT_BYTES)?;
        name("trigger", &self.trigger, NAME_BYTES)?;
        for (at, id) in self.dropped_ids.iter().enumerate() {
            name(format_args!("dropped_ids[{at}]"), id, REFERENCE_BYTES)?;
        }
        count("pre_compaction_message_count", self.pre_compaction_message_count)?;
        count("post_compaction_message_count", self.post_compaction_message_count)?;
        count("dropped_message_count", self.dropped_message_count)?;
        count("pre_compaction_token_count", self.pre_compaction_token_count)?;
        count("post_compaction_token_count", self.post_compaction_token_count)?;
        count("dropped_token_count", self.dropped_token_count)?;
        count("records_before", self.records_before)?;
        count("records_after", self.records_after)
    }
}

impl Forget {
    fn validate(&self) -> Checked {
        name("record", &self.record, REFERENCE_BYTES)?;
        count("count", self.count)?;
        text("reason", &self.reason, NOTE_BYTES)?;
        name("compaction", &self.compaction, NAME_BYTES)?;
        let names_both = self.record.is_some() && self.count.is_some();
        require(!names_both, "count", "cannot go with `record`, which names one; send either")
    }
}

impl MemoryReading {
    fn validate(&self) -> Checked {
        count("records", self.records)?;
        count("added", self.added)?;
        name("receipt", &self.receipt, REFERENCE_BYTES)?;
        if let Some(ids) = &self.ids {
            record_ids("ids", ids)?;
            // Records that a partial list leaves out would be taken to have gone.
            let (listed, records) = (ids.len() as u64, self.records);
            let cause = format_args!("must list all {records} records, not {listed}");
            require(listed == records, "ids", cause)?;
        }
        self.lost_ids.iter().try_for_each(|ids| record_ids("lost_ids", ids))?;
        self.digest.iter().try_for_each(|cells| digest(cells))
    }
}

fn record_ids(field: &str, ids: &[String]) -> Checked {
    size(field, ids.len(), RECORD_IDS, "items")?;
    size(field, ids.iter().map(String::len).sum(), TEXT_BYTES, "bytes")?;
    let mut ids = ids.iter().enumerate();
    ids.try_for_each(|(at, id)| name(format_args!("{field}[{at}]"), id, REFERENCE_BYTES))
}

fn digest(cells: &[String]) -> Checked {
    size("digest", cells.len(), DIGEST_CELLS, "items")?;
    let has_parts = !cells.is_empty() && cells.len().is_multiple_of(DIGEST_PARTS);
    require(has_parts, "digest", format_args!("must have {DIGEST_PARTS} parts of equal length"))?;
    for (at, cell) in cells.iter().enumerate() {
        let field = format_args!("digest[{at}]");
        text(field, cell, 2 * (CELL_HEAD_BYTES + REFERENCE_BYTES))?;
        let is_cell = hex::decode(cell).is_ok_and(|bytes| bytes.len() >= CELL_HEAD_BYTES);
        let cause = format_args!("must be {CELL_HEAD_BYTES} bytes or more, in hexadecimal");
        require(is_cell, field, cause)?;
    }
    Ok(())
}

/// A field's one string, or none.
type Held<'a> = Option<&'a String>;

fn require(holds: bool, field: impl Display, message: impl Display) -> Checked {
    if holds { Ok(()) } else { Err(Invalid::new(message).within(field)) }
}

fn size(field: impl Display, size: usize, limit: usize, unit: &str) -> Checked {
    if size <= limit {
        return Ok(());
    }
    Err(Invalid::too_large(format_args!("has {size} {unit}; the limit is {limit}")).within(field))
}

fn text<'a>(field: impl Display, value: impl Into<Held<'a>>, limit: usize) -> Checked {
    size(field, value.into().map_or(0, String::len), limit, "bytes")
}

fn filled<'a>(field: impl Display, value: impl Into<Held<'a>>, limit: usize) -> Checked {
    let Some(value) = value.into() else { return Ok(()) };
    text(&field, value, limit)?;
    require(!value.trim_start().is_empty(), field, "must not be blank")
}

/// A name goes in a column of its own, where PostgreSQL cannot store a NUL.
fn name<'a>(field: impl Display, value: impl Into<Held<'a>>, limit: usize) -> Checked {
    let Some(value) = value.into() else { return Ok(()) };
    filled(&field, value, limit)?;
    require(!value.contains('\0'), field, "must not hold a NUL character")
}

fn number(field: impl Display, value: f64) -> Checked {
    require(value.abs() <= COUNT as f64, field, format_args!("must be at most {COUNT} in size"))
}

fn count(field: &str, value: impl Into<Option<u64>>) -> Checked {
    number(field, value.into().unwrap_or(0) as f64)
}

fn weights(field: &str, weights: &Weights, limit: usize) -> Checked {
    size(field, weights.len(), limit, "entries")?;
    for (term, &weight) in weights {
        let path = entry(field, term);
        text(&path, term, REFERENCE_BYTES)?;
        number(&path, weight)?;
        require(weight >= 0.0, &path, format_args!("must be 0 or more, not {weight}"))?;
    }
    Ok(())
}

fn entry(field: &str, key: &str) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{field}.{}", escaped_start(key)))
}
