//! Claude Code's transcripts: a record a line, linked by `uuid` and `parentUuid`. One file can hold
//! the main conversation and those of its sub-agents.

mod queue;
mod replies;
mod text;
mod thread;
mod title;

use std::collections::{BTreeSet, VecDeque};

use seamwatch_model::event::Event;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::thread::Thread;
use self::title::Title;
use super::fields::string;
use super::{Detail, unnamed_session};
use crate::files::identity::{IdHash, Occurrences};

/// How many sub-agents may be at work at once before the least recent is taken to have finished.
const OPEN_SUB_AGENTS: usize = 64;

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
            Some("user" | "assistant" | "system" | "attachment") => {
                if record["isSidechain"] == true {
                    self.read_sub_agent(record, string(&record["agentId"]), record, events);
                } else {
                    self.read_main(record, events);
                }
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
        let main = self.main.get_or_insert_with(|| {
            let name = self.file_session.take().or(session.map(str::to_owned));
            Thread::main(&name.unwrap_or_else(|| unnamed_session(record)), self.detail)
        });
        main.read(&id, record, &mut self.seen);
        self.title.give_to(main);
        main.recorder.drain_into(events);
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
        let name = Thread::sub_agent_session(session, agent.unwrap_or(&id));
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
        thread.recorder.drain_into(events);
        self.sub_agents.push_back(thread);
        if self.sub_agents.len() > OPEN_SUB_AGENTS
            && let Some(mut oldest) = self.sub_agents.pop_front()
        {
            oldest.recorder.finish(events);
        }
    }

    fn id_of(&mut self, record: &Value) -> String {
        match string(&record["uuid"]) {
            Some(uuid) => uuid.to_owned(),
            None => self.occurrences.next_id(record.to_string().as_bytes()),
        }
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
