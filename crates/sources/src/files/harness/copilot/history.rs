//! The records of a Copilot session that are older than the session.
//!
//! A fork is a new header, a copy of its parent's records, and only then a notice that names the parent.

use seamwatch_model::event::Event;
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::SESSION_ID;
use crate::files::harness::UNNAMED_PARENT;
use crate::files::harness::fields::{string, time};

#[derive(Debug, Serialize, Deserialize)]
pub struct History {
    ends: Timestamp,
    /// Held until it is known whose they are.
    pub events: Vec<Event>,
}

impl History {
    pub fn before(header: &Value) -> Option<Self> {
        Some(Self { ends: time(&header["data"]["startTime"])?, events: Vec::new() })
    }

    pub fn includes(&self, record: &Value) -> bool {
        time(&record["timestamp"]).is_some_and(|time| time < self.ends)
    }

    /// The events as a fork's. Its parent's sub-agents stay its parent's.
    pub fn inherited_from(self, parent: &str) -> impl Iterator<Item = Event> {
        let main = self.events.into_iter().filter(|event| event.parent_session.is_none());
        main.map(|event| Event { inherited_from: Some(parent.to_owned()), ..event })
    }
}

/// The parent, if `record` reads `Forked from "TITLE" (ID) as "TITLE" (ID).`
pub fn parent_in(record: &Value) -> Option<&str> {
    let data = &record["data"];
    let notice = string(&data["message"]).filter(|_| data["infoType"] == "fork")?;
    let notice = notice.strip_prefix("Forked from")?;
    let parent = SESSION_ID.find_iter(notice).find(|id| notice[id.end()..].starts_with(')'));
    Some(parent.or(SESSION_ID.find(notice)).map_or(UNNAMED_PARENT, |id| id.as_str()))
}
