//! Claude Code's transcripts: a record a line, linked by `uuid` and `parentUuid`. One file can hold
//! the main conversation and those of its sub-agents.

mod fork;
mod instructions;
mod queue;
mod replies;
mod responses;
mod text;
mod thread;
mod title;

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;

use seamwatch_model::event::Event;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::fork::Fork;
use self::thread::Thread;
use self::title::Title;
use super::beside::records;
use super::fields::string;
use super::recorder::LATE_RESPONSES;
use super::{Detail, keep_open, unnamed_session};
use crate::files::identity::{IdHash, Occurrences};

/// How far back a fork of a fork is followed.
const ANCESTORS: usize = 32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ClaudeCode {
    /// The session that the file is named after, until the main conversation takes it.
    file_session: Option<String>,
    main: Option<Thread>,
    /// The least recently active first.
    sub_agents: VecDeque<Thread>,
    /// The ids of records and of responses. Some releases write old records again.
    seen: BTreeSet<IdHash>,
    /// For records without a `uuid`.
    occurrences: Occurrences,
    #[serde(skip)]
    detail: Detail,
    #[serde(default)]
    title: Title,
}

impl ClaudeCode {
    pub fn recognises(record: &Value) -> bool {
        let has = |field| record.get(field).is_some();
        has("type")
            && ["sessionId", "parentUuid", "leafUuid", "isSnapshotUpdate"].into_iter().any(has)
    }

    pub fn new(file_session: Option<String>, detail: Detail) -> Self {
        Self { file_session, detail, ..Self::default() }
    }

    /// If `record` opens the conversation of a fork, reads the history that the fork copies from.
    pub fn read_history(&mut self, record: &Value, path: &Path, events: &mut Vec<Event>) {
        if self.main.is_some() || !is_main(record) || !path.is_file() {
            return;
        }
        let Some(fork) = Fork::of(path) else { return };
        let mut main = self.new_main(record);
        self.inherit(&mut main, fork, path, ANCESTORS, events);
        main.inherit_from(None);
        main.note_session(record);
        main.recorder.drain_into(events);
        self.main = Some(main);
    }

    /// The copy that `path` opens with is passed over from then on, as records that were seen.
    fn inherit(
        &mut self,
        main: &mut Thread,
        fork: Fork,
        path: &Path,
        ancestors: usize,
        events: &mut Vec<Event>,
    ) {
        if let Some(file) = fork.parent_file.as_deref().filter(|_| ancestors > 1)
            && let Some(earlier) = Fork::of(file)
        {
            self.inherit(main, earlier, file, ancestors - 1, events);
        }
        main.inherit_from(Some(&fork.parent));
        for record in records(fork.parent_file.as_deref().unwrap_or(path)).take(fork.history) {
            if record["type"] == "queue-operation" {
                main.queue_operation(&record);
            } else if is_main(&record) && !self.is_repeat(&record) {
                main.read(&self.id_of(&record), &record, &mut self.seen);
                main.recorder.drain_holding(LATE_RESPONSES, events);
            }
        }
        self.seen.extend(fork.copied);
    }

    pub fn read(&mut self, record: &Value, events: &mut Vec<Event>) {
        if self.is_repeat(record) {
            return;
        }
        let (progress, nested) = (&record["data"], &record["data"]["message"]);
        match string(&record["type"]) {
            Some("progress") if progress["type"] == "agent_progress" && !self.is_repeat(nested) => {
                let agent = string(&progress["agentId"]).or(string(&record["parentToolUseID"]));
                self.read_sub_agent(record, agent, nested, events);
            }
            _ if is_main(record) => self.read_main(record, events),
            _ if is_conversation(record) => {
                self.read_sub_agent(record, string(&record["agentId"]), record, events);
            }
            Some("queue-operation") => {
                if let Some(main) = &mut self.main {
                    main.queue_operation(record);
                }
            }
            _ => {
                self.title.read(record, &self.seen);
                if let Some(main) = &mut self.main {
                    self.title.give_to(main);
                }
            }
        }
    }

    /// Whether the record has been met before. It has from now on.
    fn is_repeat(&mut self, record: &Value) -> bool {
        string(&record["uuid"]).is_some_and(|uuid| !self.seen.insert(IdHash::of(uuid)))
    }

    fn read_main(&mut self, record: &Value, events: &mut Vec<Event>) {
        let session = string(&record["sessionId"]);
        // A resumed session opens with records of the one that it continues, under that one's id.
        let parent = string(&record["parentUuid"]).or(string(&record["logicalParentUuid"]));
        let continues = parent.is_some_and(|parent| self.seen.contains(&IdHash::of(parent)));
        let is_over = |main: &mut Thread| {
            !continues && session.is_some_and(|session| !main.belongs_to(session))
        };
        if let Some(mut main) = self.main.take_if(is_over) {
            main.recorder.finish(events);
        }
        let id = self.id_of(record);
        if self.main.is_none() {
            self.main = Some(self.new_main(record));
        }
        let Some(main) = &mut self.main else { return };
        main.read(&id, record, &mut self.seen);
        self.title.give_to(main);
        main.recorder.drain_holding(LATE_RESPONSES, events);
    }

    fn new_main(&mut self, first: &Value) -> Thread {
        let name = self.file_session.take().or(string(&first["sessionId"]).map(str::to_owned));
        Thread::main(&name.unwrap_or_else(|| unnamed_session(first)), self.detail)
    }

    /// `message` is `record` itself, or is nested in it.
    fn read_sub_agent(
        &mut self,
        record: &Value,
        agent: Option<&str>,
        message: &Value,
        events: &mut Vec<Event>,
    ) {
        let id = self.id_of(message);
        let session = string(&record["sessionId"]).unwrap_or("unnamed");
        let name = sub_agent_session(session, agent.unwrap_or(&id));
        let known = match (agent, string(&record["parentUuid"])) {
            (Some(_), _) => self.sub_agents.iter().position(|it| it.recorder.session() == name),
            // Early releases gave sub-agents no id, so only the links tell them apart.
            (None, Some(parent)) => {
                let linked = self.sub_agents.iter().position(|thread| thread.ends_with(parent));
                linked.or(self.sub_agents.len().checked_sub(1))
            }
            (None, None) => None,
        };
        let known = known.and_then(|at| self.sub_agents.remove(at));
        let mut thread = known.unwrap_or_else(|| Thread::sub_agent(&name, session, self.detail));
        thread.read(&id, message, &mut self.seen);
        thread.recorder.drain_holding(LATE_RESPONSES, events);
        if let Some(mut oldest) = keep_open(&mut self.sub_agents, thread) {
            oldest.recorder.finish(events);
        }
    }

    fn id_of(&mut self, record: &Value) -> String {
        match string(&record["uuid"]) {
            Some(uuid) => uuid.to_owned(),
            None => self.occurrences.next_id(record.to_string().as_bytes()),
        }
    }

    pub fn release(&mut self, events: &mut Vec<Event>) {
        let threads = self.main.iter_mut().chain(&mut self.sub_agents);
        threads.for_each(|thread| thread.recorder.drain_holding(0, events));
    }

    pub fn settle(&mut self, events: &mut Vec<Event>) {
        let threads = self.main.iter_mut().chain(&mut self.sub_agents);
        threads.for_each(|thread| thread.settle(events));
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        let threads = self.main.iter_mut().chain(&mut self.sub_agents);
        threads.for_each(|thread| thread.recorder.finish(events));
    }
}

/// An agent's id is short, and unique only within its parent.
pub fn sub_agent_session(parent: &str, agent: &str) -> String {
    format!("{parent}.agent-{agent}")
}

fn is_conversation(record: &Value) -> bool {
    matches!(string(&record["type"]), Some("user" | "assistant" | "system" | "attachment"))
}

fn is_main(record: &Value) -> bool {
    is_conversation(record) && record["isSidechain"] != true
}
