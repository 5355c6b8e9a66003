//! Readers for the transcripts that agent harnesses keep.
//!
//! Each reader knows one harness's records, and tells a [`recorder::Recorder`] what they mean.
//! Unknown records and fields are passed over, since every release adds some.

mod beside;
mod claude_code;
mod codex;
mod copilot;
mod fields;
mod fit;
mod inherited;
mod opencode;
mod openhands;
mod pi;
mod recorder;
pub mod resume;
mod tail;
mod tools;

use std::collections::VecDeque;
use std::path::Path;

use seamwatch_model::event::{Compaction, Event, Trigger};
use seamwatch_model::text::shell_word;
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{EnumDiscriminants, VariantArray};
use xxhash_rust::xxh3::xxh3_64;

use self::claude_code::ClaudeCode;
pub use self::claude_code::sub_agent_session;
pub use self::codex::call_failed as codex_call_failed;
use self::codex::{Codex, MissingHistory};
use self::copilot::Copilot;
use self::opencode::OpenCode;
use self::openhands::OpenHands;
pub use self::openhands::event_folder;
use self::pi::Pi;
pub use self::tools::describe_call;

/// The parent of a fork whose transcript does not name it.
const UNNAMED_PARENT: &str = "unnamed";
/// How many sub-agents may be at work at once before the least recent is taken to have finished.
const OPEN_SUB_AGENTS: usize = 64;

/// How much of a transcript its events carry.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Detail {
    /// What a server takes.
    #[default]
    Events,
    /// Also the arguments and the output of each call.
    Contents,
}

/// A transcript that is being read.
#[derive(Debug, Serialize, Deserialize, EnumDiscriminants)]
#[strum_discriminants(name(Harness), derive(VariantArray))]
pub enum Transcript {
    ClaudeCode(ClaudeCode),
    Codex(Codex),
    Pi(Pi),
    OpenCode(OpenCode),
    Copilot(Copilot),
    OpenHands(OpenHands),
}

impl Harness {
    /// The harness that wrote `record`, if the record shows it.
    pub fn of(record: &Value) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|harness| match harness {
            Self::ClaudeCode => ClaudeCode::recognises(record),
            Self::Codex => Codex::recognises(record),
            Self::Pi => Pi::recognises(record),
            Self::OpenCode => OpenCode::recognises(record),
            Self::Copilot => Copilot::recognises(record),
            Self::OpenHands => OpenHands::recognises(record),
        })
    }

    pub fn with_agent(agent: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|harness| harness.agent() == agent)
    }

    /// The `agent` of its events.
    pub fn agent(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::OpenCode => "opencode",
            Self::Copilot => "copilot",
            Self::OpenHands => "openhands",
        }
    }
}

impl Transcript {
    /// `file_session` is the session id in the file's name, if it has one.
    pub fn new(
        harness: Harness,
        file_session: Option<String>,
        first: &Value,
        detail: Detail,
    ) -> Self {
        match harness {
            Harness::ClaudeCode => Self::ClaudeCode(ClaudeCode::new(file_session, detail)),
            Harness::Codex => Self::Codex(Codex::new(file_session, first, detail)),
            Harness::Pi => Self::Pi(Pi::new(file_session, first, detail)),
            Harness::OpenCode => Self::OpenCode(OpenCode::new(first, detail)),
            Harness::Copilot => Self::Copilot(Copilot::new(file_session, first, detail)),
            Harness::OpenHands => Self::OpenHands(OpenHands::new(file_session, first, detail)),
        }
    }

    pub fn read(&mut self, record: &Value, events: &mut Vec<Event>) {
        match self {
            Self::ClaudeCode(reader) => reader.read(record, events),
            Self::Codex(reader) => reader.read(record, events),
            Self::Pi(reader) => reader.read(record, events),
            Self::OpenCode(reader) => reader.read(record, events),
            Self::Copilot(reader) => reader.read(record, events),
            Self::OpenHands(reader) => reader.read(record, events),
        }
    }

    /// Takes in the history that `record` refers to, from the files beside `path`.
    pub fn read_history(
        &mut self,
        record: &Value,
        path: &Path,
        events: &mut Vec<Event>,
    ) -> Result<(), MissingHistory> {
        match self {
            Self::ClaudeCode(reader) => {
                reader.read_history(record, path, events);
                Ok(())
            }
            Self::Codex(reader) => reader.read_history(record, path, events),
            Self::OpenHands(reader) => {
                reader.find_parent(record, path);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Lets go of the responses that wait only in case a line of theirs comes late.
    pub fn release(&mut self, events: &mut Vec<Event>) {
        if let Self::ClaudeCode(reader) = self {
            reader.release(events);
        }
    }

    /// Lets go of what waits only in case the next record belongs to it.
    pub fn settle(&mut self, events: &mut Vec<Event>) {
        match self {
            Self::ClaudeCode(reader) => reader.settle(events),
            Self::Codex(reader) => reader.settle(events),
            _ => {}
        }
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        match self {
            Self::ClaudeCode(reader) => reader.finish(events),
            Self::Codex(reader) => reader.finish(events),
            Self::Pi(reader) => reader.finish(events),
            Self::OpenCode(reader) => reader.finish(events),
            Self::Copilot(reader) => reader.finish(events),
            Self::OpenHands(reader) => reader.finish(events),
        }
    }
}

/// A name for a session whose file gives none.
fn unnamed_session(first: &Value) -> String {
    format!("unnamed-{:016x}", xxh3_64(first.to_string().as_bytes()))
}

fn trigger_name(trigger: Trigger) -> Option<String> {
    Some(<&str>::from(trigger).to_owned())
}

fn microcompaction(tokens_saved: Option<u64>) -> Compaction {
    Compaction {
        trigger: trigger_name(Trigger::Microcompaction),
        dropped_token_count: tokens_saved,
        ..Compaction::default()
    }
}

/// Points at a prompt without quoting it, since a checkpoint is stored even where prose is not.
fn prompt_sent_at(time: Option<Timestamp>) -> String {
    match time {
        Some(time) => format!("the prompt of {}", time.whole_seconds()),
        None => "that prompt".to_owned(),
    }
}

/// A session's id for a command. One that would be read as a flag is left for the reader to give.
fn session_word(session: &str) -> String {
    if session.starts_with('-') { "SESSION".to_owned() } else { shell_word(session) }
}

/// Makes `thread` the most recently active sub-agent, and gives back any that must make way.
fn keep_open<T>(sub_agents: &mut VecDeque<T>, thread: T) -> Option<T> {
    sub_agents.push_back(thread);
    if sub_agents.len() > OPEN_SUB_AGENTS { sub_agents.pop_front() } else { None }
}
