//! pi opens any file that starts with a header, and resumes the branch of its last record.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Format, NewSession, replace, to_the_millisecond, zero};

pub struct Pi;

impl Format for Pi {
    fn opens(&self, record: &Value) -> bool {
        record["type"] == "session"
    }

    fn is_compaction(&self, record: &Value) -> bool {
        record["type"] == "compaction"
    }

    fn is_users(&self, record: &Value) -> bool {
        record["message"]["role"] == "user"
    }

    fn message<'a>(&self, record: &'a Value) -> &'a Value {
        record.get("summary").unwrap_or(&record["message"]["content"])
    }

    fn outputs<'a>(&self, record: &'a mut Value) -> Vec<&'a mut Value> {
        if record["message"]["role"] != "toolResult" {
            return Vec::new();
        }
        record.pointer_mut("/message/content").into_iter().collect()
    }

    /// None is left out, since version 1 refers to a record by its index.
    fn adopt(&mut self, record: &mut Value, _: &Value, new: &NewSession) -> bool {
        if self.opens(record) {
            record["id"] = new.id.as_str().into();
            record["cwd"] = new.directory.as_str().into();
            record["parentSession"] = new.original.as_str().into();
            replace(record, "/timestamp", to_the_millisecond(new.now));
        }
        record.pointer_mut("/message/usage").into_iter().for_each(zero);
        true
    }

    /// When it opens a file of version 1, pi links the records anew in their order.
    fn ending(&self, cut: &Value, new: &NewSession) -> Vec<Value> {
        let timestamp = to_the_millisecond(new.now);
        let note_id = format!("{}-note", new.id);
        let note = json!({
            "type": "custom_message",
            "id": note_id,
            "parentId": cut["parentId"],
            "timestamp": timestamp,
            "customType": "seamwatch",
            "content": new.note,
            "display": true,
        });
        let title = json!({
            "type": "session_info",
            "id": format!("{}-title", new.id),
            "parentId": note_id,
            "timestamp": timestamp,
            "name": new.title,
        });
        vec![note, title]
    }

    fn place(&self, new: &NewSession) -> PathBuf {
        let folder = new.directory.trim_start_matches(['/', '\\']).replace(['/', '\\', ':'], "-");
        let time = to_the_millisecond(new.now).replace([':', '.'], "-");
        format!("--{folder}--/{time}_{}.jsonl", new.id).into()
    }
}
