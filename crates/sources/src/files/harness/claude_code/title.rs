//! The name that the user or Claude Code gave a conversation.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::thread::Thread;
use crate::files::harness::fields::string;
use crate::files::identity::IdHash;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Title {
    text: Option<String>,
    /// The session that it was written for, since files can be joined.
    session: Option<String>,
    /// The user chose it, so no generated one replaces it.
    is_custom: bool,
}

impl Title {
    pub fn read(&mut self, record: &Value, seen: &BTreeSet<IdHash>) {
        // Early releases open a file with the titles of other conversations.
        let is_own = string(&record["leafUuid"]).is_some_and(|id| seen.contains(&IdHash::of(id)));
        let (field, is_custom) = match string(&record["type"]) {
            Some("custom-title") => ("customTitle", true),
            Some("ai-title") => ("aiTitle", false),
            Some("summary") if is_own => ("summary", false),
            _ => return,
        };
        let session = string(&record["sessionId"]).map(str::to_owned);
        let is_other_session = session.is_some() && session != self.session;
        if is_custom || !self.is_custom || is_other_session {
            *self = Self { text: string(&record[field]).map(str::to_owned), session, is_custom };
        }
    }

    pub fn give_to(&mut self, thread: &mut Thread) {
        if self.session.as_deref().is_none_or(|session| thread.belongs_to(session)) {
            thread.recorder.title.set(self.text.take().as_deref());
        }
    }
}
