//! Codex finds a rollout by the id in its name, and replays it from its header.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Format, NewSession, replace, to_the_millisecond};
use crate::files::harness::fields::{string, texts};

/// Where a record names the session that it belongs to.
const ID_FIELDS: [&str; 3] = ["/payload/id", "/payload/session_id", "/payload/thread_id"];

#[derive(Default)]
pub struct Codex {
    /// The id of the session that is copied, once its header has been.
    original: Option<Value>,
    /// The next record's, in releases that number them. They must have no gaps.
    ordinal: Option<u64>,
}

impl Codex {
    fn adopt_header(&mut self, record: &mut Value, new: &NewSession) {
        let original = record["payload"]["id"].clone();
        // A header that refers to another file's history has to go on naming that as its source.
        if let Some(header) = record["payload"].as_object_mut()
            && !header.contains_key("history_base")
        {
            header.insert("forked_from_id".to_owned(), original.clone());
            header.remove("subagent_history_start_ordinal");
        }
        replace(record, "/timestamp", to_the_millisecond(new.now));
        replace(record, "/payload/timestamp", to_the_millisecond(new.now));
        replace(record, "/payload/cwd", new.directory.as_str());
        self.ordinal = record["ordinal"].as_u64();
        self.original = Some(original);
    }
}

impl Format for Codex {
    fn opens(&self, record: &Value) -> bool {
        record["type"] == "session_meta"
    }

    fn is_compaction(&self, record: &Value) -> bool {
        record["type"] == "compacted"
    }

    fn is_users(&self, record: &Value) -> bool {
        record["payload"]["role"] == "user"
    }

    fn message<'a>(&self, record: &'a Value) -> &'a Value {
        let is_read = record["type"] == "response_item" || self.is_compaction(record);
        if is_read { &record["payload"] } else { &Value::Null }
    }

    fn outputs<'a>(&self, record: &'a mut Value) -> Vec<&'a mut Value> {
        let kind = string(&record["payload"]["type"]).unwrap_or_default();
        if !kind.ends_with("_call_output") {
            return Vec::new();
        }
        record.pointer_mut("/payload/output").into_iter().collect()
    }

    fn adopt(&mut self, record: &mut Value, cut: &Value, new: &NewSession) -> bool {
        let counts_tokens =
            record["type"] == "token_usage_record" || record["payload"]["type"] == "token_count";
        if counts_tokens || is_summary_of(cut, &record["payload"]) {
            return false;
        }
        if self.original.is_none() {
            self.adopt_header(record, new);
        }
        for field in ID_FIELDS {
            if record.pointer(field) == self.original.as_ref() {
                replace(record, field, new.id.as_str());
            }
        }
        if let Some(ordinal) = self.ordinal {
            replace(record, "/ordinal", ordinal);
            self.ordinal = Some(ordinal.saturating_add(1));
        }
        true
    }

    fn ending(&self, _: &Value, new: &NewSession) -> Vec<Value> {
        let content = json!([{"type": "input_text", "text": new.note}]);
        let mut note = json!({
            "timestamp": to_the_millisecond(new.now),
            "type": "response_item",
            "payload": {"type": "message", "role": "developer", "content": content},
        });
        if let Some(ordinal) = self.ordinal {
            note["ordinal"] = ordinal.into();
        }
        vec![note]
    }

    fn place(&self, new: &NewSession) -> PathBuf {
        let start = new.now.to_utc().format("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
        format!("{start}-{}.jsonl", new.id).into()
    }
}

/// Codex records a summary as a response, just before the compaction that uses it.
fn is_summary_of(compaction: &Value, item: &Value) -> bool {
    let summary = string(&compaction["payload"]["message"]).and_then(|it| it.split_once('\n'));
    let says = |summary| texts(&item["content"]).any(|text| text == summary);
    item["role"] == "assistant" && summary.is_some_and(|(_preamble, summary)| says(summary))
}
