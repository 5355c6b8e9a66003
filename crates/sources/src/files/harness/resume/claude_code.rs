//! Claude Code resumes the chain of records that ends last in a file of its project's folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Format, NewSession, to_the_millisecond, zero};
use crate::files::harness::fields::string;

/// Claude Code ends a longer name of a folder with a hash of its own.
const FOLDER_CHARS: usize = 200;

#[derive(Default)]
pub struct ClaudeCode {
    copied: HashSet<String>,
    latest: Option<String>,
}

impl Format for ClaudeCode {
    fn opens(&self, _: &Value) -> bool {
        true
    }

    fn is_compaction(&self, record: &Value) -> bool {
        record["subtype"] == "compact_boundary" && record["isSidechain"] != true
    }

    fn is_users(&self, record: &Value) -> bool {
        record["type"] == "user" && record["uuid"].is_string() && record["isSidechain"] != true
    }

    fn message<'a>(&self, record: &'a Value) -> &'a Value {
        match record.get("rendered") {
            _ if record["isSidechain"] == true || !record["uuid"].is_string() => &Value::Null,
            Some(attachment) => attachment,
            None => &record["message"]["content"],
        }
    }

    fn outputs<'a>(&self, record: &'a mut Value) -> Vec<&'a mut Value> {
        if self.message(record).is_null() {
            return Vec::new();
        }
        let blocks = record.pointer_mut("/message/content").and_then(Value::as_array_mut);
        let results = blocks.into_iter().flatten().filter(|block| block["type"] == "tool_result");
        results.filter_map(|block| block.get_mut("content")).collect()
    }

    /// Records outside the chain are about the old session, and may point past the cut.
    fn adopt(&mut self, record: &mut Value, _: &Value, new: &NewSession) -> bool {
        let Some(uuid) = string(&record["uuid"]) else { return false };
        if record["isSidechain"] == true || !self.copied.insert(uuid.to_owned()) {
            return false;
        }
        self.latest = Some(uuid.to_owned());
        // As Claude Code marks the history of a branch.
        record["forkedFrom"] = json!({"sessionId": record["sessionId"], "messageUuid": uuid});
        record["sessionId"] = new.id.as_str().into();
        record.pointer_mut("/message/usage").into_iter().for_each(zero);
        true
    }

    fn ending(&self, cut: &Value, new: &NewSession) -> Vec<Value> {
        let links = [&cut["logicalParentUuid"], &cut["parentUuid"]];
        let parent = links.into_iter().filter_map(string).find(|id| self.copied.contains(*id));
        let note = json!({
            "type": "user",
            "uuid": new.id,
            "parentUuid": parent.or(self.latest.as_deref()),
            "sessionId": new.id,
            "timestamp": to_the_millisecond(new.now),
            "cwd": new.directory,
            "isSidechain": false,
            "isMeta": true,
            "userType": "external",
            "message": {"role": "user", "content": new.note},
        });
        vec![note, json!({"type": "custom-title", "customTitle": new.title, "sessionId": new.id})]
    }

    fn place(&self, new: &NewSession) -> PathBuf {
        let plain =
            |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
        let folder: String = new.directory.encode_utf16().map(plain).map(char::from).collect();
        let folder = match Path::new(&new.original).parent().and_then(Path::file_name) {
            Some(own) if folder.len() > FOLDER_CHARS => PathBuf::from(own),
            _ => PathBuf::from(folder),
        };
        folder.join(format!("{}.jsonl", new.id))
    }
}
