//! GitHub Copilot CLI's `events.jsonl`: `{type, id, timestamp, data}` a line. A sub-agent's records
//! lie among its parent's.

mod history;
mod prompts;
mod thread;

use std::collections::VecDeque;

use seamwatch_model::event::Event;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::history::{History, parent_in};
use self::thread::Thread;
use super::fields::string;
use super::{Detail, keep_open, unnamed_session};

/// What comes before the dot in the types that matter.
const SUBJECTS: [&str; 4] = ["session", "user", "assistant", "tool"];

#[derive(Debug, Serialize, Deserialize)]
pub struct Copilot {
    main: Thread,
    /// The least recently active first.
    sub_agents: VecDeque<Thread>,
    history: Option<History>,
}

impl Copilot {
    pub fn recognises(record: &Value) -> bool {
        let kind = string(&record["type"]).and_then(|kind| kind.split_once('.'));
        kind.is_some_and(|(subject, _)| SUBJECTS.contains(&subject)) && record["data"].is_object()
    }

    pub fn new(session: Option<String>, first: &Value, detail: Detail) -> Self {
        let session = session.unwrap_or_else(|| unnamed_session(first));
        Self { main: Thread::new(&session, detail), sub_agents: VecDeque::new(), history: None }
    }

    pub fn read(&mut self, record: &Value, events: &mut Vec<Event>) {
        if record["type"] == "session.start" {
            self.finish(events);
            let session = string(&record["data"]["sessionId"]).map(str::to_owned);
            *self = Self::new(session, record, self.main.recorder.detail);
            self.history = History::before(record);
            return self.main.read(record, events);
        }
        match (self.history.take(), parent_in(record)) {
            (Some(mut history), _) if history.includes(record) => {
                self.read_in_its_thread(record, &mut history.events);
                self.history = Some(history);
            }
            (Some(mut history), Some(parent)) => {
                self.finish(&mut history.events);
                events.extend(history.inherited_from(parent));
            }
            (history, _) => {
                events.extend(history.into_iter().flat_map(|history| history.events));
                self.read_in_its_thread(record, events);
            }
        }
    }

    fn read_in_its_thread(&mut self, record: &Value, events: &mut Vec<Event>) {
        // Early releases know a sub-agent only by the call that started it.
        match string(&record["agentId"]).or(string(&record["data"]["parentToolCallId"])) {
            Some(agent) => self.read_sub_agent(agent, record, events),
            None => self.main.read(record, events),
        }
    }

    fn read_sub_agent(&mut self, agent: &str, record: &Value, events: &mut Vec<Event>) {
        let parent = &self.main.recorder;
        let name = format!("{}.agent-{agent}", parent.session());
        let known = self.sub_agents.iter().position(|thread| thread.recorder.session() == name);
        let known = known.and_then(|at| self.sub_agents.remove(at));
        let mut thread = known.unwrap_or_else(|| Thread::new(&name, parent.detail));
        thread.recorder.parent_session = Some(parent.session().to_owned());
        thread.recorder.version.clone_from(&parent.version);
        thread.read(record, events);
        if let Some(mut oldest) = keep_open(&mut self.sub_agents, thread) {
            oldest.recorder.finish(events);
        }
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        events.extend(self.history.take().into_iter().flat_map(|history| history.events));
        let threads = self.sub_agents.iter_mut().chain([&mut self.main]);
        threads.for_each(|thread| thread.recorder.finish(events));
    }
}
