//! Codex's rollouts: `{timestamp, type, payload}` a line. A header names the session, which may go
//! on from another's history: a copy of it in the same file, or a reference to another file.

mod conversation;
mod copy;
mod items;
mod lineage;

use std::path::Path;

use seamwatch_model::event::Event;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::conversation::Conversation;
use self::copy::CopyEnd;
pub use self::items::call_failed;
pub use self::lineage::MissingHistory;
use self::lineage::{Base, Segment, names_a_revert};
use super::fields::{string, time};
use super::{Detail, unnamed_session};

/// How many events of a file that starts mid-run may wait for a header to name their session.
const UNNAMED_EVENTS: usize = 1_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Codex {
    conversation: Conversation,
    naming: Naming,
    /// The sessions that this one was forked from. Their headers come with their copied history.
    ancestors: Vec<String>,
    /// While that copy is being read.
    copy_end: Option<CopyEnd>,
}

/// Where the session's name came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Naming {
    Awaited,
    /// From the file's name, or made up.
    Assumed,
    Header,
}

impl Codex {
    pub fn recognises(record: &Value) -> bool {
        record["payload"].is_object() && record["type"].is_string()
    }

    pub fn new(file_session: Option<String>, first: &Value, detail: Detail) -> Self {
        let naming = if file_session.is_some() { Naming::Assumed } else { Naming::Awaited };
        let session = file_session.unwrap_or_else(|| unnamed_session(first));
        let mut conversation = Conversation::new(&session, detail);
        conversation.is_named = naming != Naming::Awaited;
        Self { conversation, naming, ancestors: Vec::new(), copy_end: None }
    }

    /// If `record` is the header that opens a file, reads the history that it refers to.
    pub fn read_history(
        &mut self,
        record: &Value,
        path: &Path,
        events: &mut Vec<Event>,
    ) -> Result<(), MissingHistory> {
        if record["type"] != "session_meta" || !self.is_untouched() {
            return Ok(());
        }
        let header = &record["payload"];
        let Some(base) = Base::of(header, path) else { return Ok(()) };
        self.name_after(header);
        let (segments, found) = base.segments(path);
        segments.iter().for_each(|segment| self.read_segment(segment, events));
        self.copy_end = None;
        self.inherit_from(None);

        // A fork leaves the rest to its parent. A revert takes it back.
        let goes_on_from_itself = header["history_base"]["thread_id"] == header["id"];
        if goes_on_from_itself || names_a_revert(path, self.session()) {
            let left_out = segments.last().into_iter().flat_map(Segment::left_out);
            self.conversation.revert(record, left_out);
        }
        found
    }

    /// A session's own events have the ids that they had in their own file, so they count once.
    fn read_segment(&mut self, segment: &Segment, events: &mut Vec<Event>) {
        let owner = string(&segment.header["id"]).filter(|owner| *owner != self.session());
        match owner {
            Some(_) => self.inherit_from(owner),
            None => self.begin_copy(&segment.header),
        }
        segment.kept().for_each(|record| self.read_record(&record, events));
    }

    pub fn read(&mut self, record: &Value, events: &mut Vec<Event>) {
        if record["type"] == "session_meta" {
            self.header(record, events);
        }
        self.read_record(record, events);
    }

    fn read_record(&mut self, record: &Value, events: &mut Vec<Event>) {
        let clock = self.conversation.recorder.now();
        let is_header = record["type"] == "session_meta";
        if self.copy_end.take_if(|end| !is_header && end.is_reached(record, clock)).is_some() {
            self.inherit_from(None);
        }
        self.conversation.recorder.tick(time(&record["timestamp"]));
        self.conversation.read(record);
        if self.conversation.recorder.backlog() > UNNAMED_EVENTS {
            self.assume_name();
        }
        if self.naming != Naming::Awaited {
            self.conversation.recorder.drain_holding(0, events);
        }
    }

    fn header(&mut self, record: &Value, events: &mut Vec<Event>) {
        let header = &record["payload"];
        let Some(id) = string(&header["id"]) else { return };
        let is_copied = self.ancestors.iter().any(|ancestor| ancestor == id);
        if self.naming == Naming::Header && !is_copied && id != self.session() {
            // Another file was joined on.
            self.finish(events);
            *self = Self::new(None, record, self.conversation.recorder.detail);
        }
        let opens_file = self.is_untouched();
        if opens_file {
            self.begin_copy(header);
        }
        if opens_file || self.naming == Naming::Awaited || id == self.session() {
            self.name_after(header);
        }
        for ancestor in parent(header).into_iter().chain(string(&header["forked_from_id"])) {
            if !self.ancestors.iter().any(|known| known == ancestor) {
                self.ancestors.push(ancestor.to_owned());
            }
        }
    }

    fn name_after(&mut self, header: &Value) {
        let Some(id) = string(&header["id"]) else { return };
        self.naming = Naming::Header;
        self.conversation.is_named = true;
        let recorder = &mut self.conversation.recorder;
        recorder.rename(id);
        recorder.work_in(string(&header["cwd"]));
        recorder.parent_session = parent(header).map(str::to_owned);
        recorder.version = string(&header["cli_version"]).map(str::to_owned);
    }

    fn assume_name(&mut self) {
        if self.naming == Naming::Awaited {
            self.naming = Naming::Assumed;
            self.conversation.is_named = true;
        }
    }

    /// Takes what follows `header` for the parent's, if that file has a copy of it.
    fn begin_copy(&mut self, header: &Value) {
        self.copy_end = CopyEnd::of(header);
        self.inherit_from(string(&header["forked_from_id"]).filter(|_| self.copy_end.is_some()));
    }

    fn inherit_from(&mut self, session: Option<&str>) {
        self.conversation.recorder.close();
        self.conversation.recorder.inherited_from = session.map(str::to_owned);
    }

    fn session(&self) -> &str {
        self.conversation.recorder.session()
    }

    /// Whether no header and no event has come yet.
    fn is_untouched(&self) -> bool {
        self.naming != Naming::Header && self.conversation.is_empty()
    }

    pub fn settle(&mut self, events: &mut Vec<Event>) {
        if self.naming == Naming::Awaited {
            return;
        }
        if self.conversation.is_at_rest() {
            self.conversation.recorder.close();
        }
        self.conversation.recorder.drain_into(events);
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        self.assume_name();
        self.conversation.recorder.finish(events);
    }
}

/// The session that started a sub-agent.
fn parent(header: &Value) -> Option<&str> {
    let spawn = &header["source"]["subagent"]["thread_spawn"];
    string(&header["parent_thread_id"]).or(string(&spawn["parent_thread_id"]))
}
