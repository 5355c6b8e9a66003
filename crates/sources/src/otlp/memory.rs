//! The spans of a memory store, which feed the audit.

use seamwatch_model::event::{Compaction, Forget, MemoryReading, Payload};
use seamwatch_model::validation::Invalid;

use super::attributes::Attributes;
use super::record::{Kind, Record};
use super::records::Records;
use crate::events::Scalar;

const RECORD: &[&str] = &["memory.record_id", "memory.record.id", "gen_ai.memory.record.id"];
const COUNT: &[&str] = &["memory.count", "gen_ai.memory.record.count"];

/// A forget names its compaction only if the request shows that it ran inside one. Its parent
/// could be any span, and a forget that names none still belongs to the compaction next to it.
pub fn forget(record: &Record, records: &Records) -> Result<Payload, Invalid> {
    let attributes = &record.attributes;
    let compaction = records.ancestors(record).find(|span| span.kind() == Some(Kind::Compact));
    let forget = Forget {
        record: attributes.read("record", RECORD, Scalar::id)?,
        count: attributes.read("count", COUNT, Scalar::count)?,
        reason: attributes.read("reason", &["memory.reason"], Scalar::text)?,
        compaction: compaction.map(Record::event_id),
    };
    Ok(Payload::Forget(forget.normalised()))
}

pub fn compact(attributes: &Attributes) -> Result<Payload, Invalid> {
    let count = |field, name| attributes.read(field, &[name], Scalar::count);
    Ok(Payload::Compaction(Box::new(Compaction {
        records_before: count("records_before", "memory.records_before")?,
        records_after: count("records_after", "memory.records_after")?,
        summary_text: attributes.read("summary_text", &["memory.summary"], Scalar::text)?,
        trigger: attributes.read("trigger", &["memory.trigger"], Scalar::text)?,
        ..Compaction::default()
    })))
}

pub fn reading(attributes: &Attributes) -> Result<Payload, Invalid> {
    let records = attributes.read("records", &["memory.records"], Scalar::count)?;
    Ok(Payload::Memory(MemoryReading {
        records: records.ok_or_else(|| Invalid::required().within("records"))?,
        added: attributes.read("added", &["memory.added"], Scalar::count)?.unwrap_or(0),
        ..MemoryReading::default()
    }))
}
