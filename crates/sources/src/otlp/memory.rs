//! The spans of a memory store, which feed the audit.

use serde_json::{Value, json};

use super::record::{Kind, Record, Records};

/// A forget names its compaction only if the request shows that it ran inside one. Its parent
/// could be any span, and a forget that names none still belongs to the compaction next to it.
pub fn forget(record: &Record, records: &Records) -> Value {
    let attributes = &record.attributes;
    let compaction = records.ancestors(record).find(|span| span.kind() == Some(Kind::Compact));
    json!({
        "type": "forget",
        "id": record.event_id(),
        "record": attributes.get(&["memory.record_id", "memory.record.id", "gen_ai.memory.record.id"]),
        "count": attributes.get(&["memory.count", "gen_ai.memory.record.count"]),
        "reason": attributes.get(&["memory.reason"]),
        "compaction": compaction.map(Record::event_id),
    })
}

pub fn compact(record: &Record) -> Value {
    let attributes = &record.attributes;
    json!({
        "type": "compaction",
        "id": record.event_id(),
        "records_before": attributes.get(&["memory.records_before"]),
        "records_after": attributes.get(&["memory.records_after"]),
        "summary_text": attributes.get(&["memory.summary"]),
        "trigger": attributes.get(&["memory.trigger"]),
    })
}

pub fn reading(record: &Record) -> Value {
    json!({
        "type": "memory",
        "id": record.event_id(),
        "records": record.attributes.get(&["memory.records"]),
        "added": record.attributes.get(&["memory.added"]),
    })
}
