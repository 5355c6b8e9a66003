//! The checkpoints that an agent can go back to, and the work that it has done.

use std::collections::VecDeque;

use seamwatch_model::event::{Checkpoint, ToolCall, ToolKind};
use seamwatch_model::text::{call_label, clip};
use serde::{Deserialize, Serialize};

use crate::step::Step;

const CHECKPOINTS_KEPT: usize = 100;
const DEEDS_KEPT: usize = 64;
/// A longer command is left out, since one that is cut short could do harm.
const COMMAND_CHARS: usize = 500;
/// How the name of a tool that only looks tends to begin, for calls that give no `kind`.
const READING_VERBS: [&str; 11] =
    ["read", "view", "get", "list", "ls", "find", "glob", "grep", "search", "fetch", "web"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct History {
    marks: VecDeque<Mark>,
    /// The latest distinct write and run calls, oldest first.
    deeds: VecDeque<Deed>,
    /// How many such calls were made in all.
    calls: u64,
}

/// A checkpoint, and how far the session had come when it was taken.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mark {
    pub reference: String,
    pub command: Option<String>,
    pub position: u64,
    pub turn: u64,
    /// The position of the state that it stands for, which is earlier if it was restored.
    origin: u64,
    calls: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Deed {
    label: String,
    /// The positions at which the call was first and last made.
    first: u64,
    last: u64,
    /// Whether it failed the last time.
    failed: bool,
}

impl History {
    pub fn note_calls(&mut self, calls: &[ToolCall], position: u64) {
        for call in calls.iter().filter(|call| has_effects(call)) {
            self.calls += 1;
            let label = call_label(call);
            let earlier = self.deeds.iter().rposition(|deed| deed.label == label);
            let earlier = earlier.and_then(|index| self.deeds.remove(index));
            if self.deeds.len() == DEEDS_KEPT {
                self.deeds.pop_front();
            }
            let first = earlier.map_or(position, |deed| deed.first);
            self.deeds.push_back(Deed { label, first, last: position, failed: call.error });
        }
    }

    /// A restored checkpoint is marked anew: the work after it starts from here.
    pub fn note_checkpoint(&mut self, checkpoint: &Checkpoint, step: &Step<'_>) {
        let restored = self.restored_by(checkpoint);
        let command = (checkpoint.command.clone())
            .filter(|command| clip(command, COMMAND_CHARS) == command)
            .or_else(|| restored?.command.clone());
        let origin = restored.map_or(step.position, |mark| mark.origin);
        self.deeds.retain(|deed| deed.first < origin);
        if self.marks.len() == CHECKPOINTS_KEPT {
            self.marks.pop_front();
        }
        self.marks.push_back(Mark {
            reference: checkpoint.reference.clone(),
            command,
            position: step.position,
            turn: step.turns_before,
            origin,
            calls: self.calls,
        });
    }

    /// The mark that `checkpoint` goes back to. A ref names one state however often it is sent,
    /// so its first mark counts.
    pub fn restored_by(&self, checkpoint: &Checkpoint) -> Option<&Mark> {
        self.marks.iter().find(|mark| checkpoint.restored && mark.reference == checkpoint.reference)
    }

    /// The latest mark whose state is from before `position`.
    pub fn last_mark_before(&self, position: u64) -> Option<&Mark> {
        self.marks.iter().rfind(|mark| mark.origin < position)
    }

    /// How many write and run calls followed `mark`.
    pub fn count_since(&self, mark: &Mark) -> u64 {
        self.calls - mark.calls
    }

    /// The distinct write and run calls that followed `mark`, newest first.
    pub fn calls_since(&self, mark: &Mark) -> impl Iterator<Item = &str> {
        let since = self.deeds.iter().rev().take_while(|deed| deed.last > mark.position);
        since.map(|deed| deed.label.as_str())
    }

    /// The distinct write and run calls that succeeded, newest first.
    pub fn work_done(&self) -> impl Iterator<Item = &str> {
        self.deeds.iter().rev().filter(|deed| !deed.failed).map(|deed| deed.label.as_str())
    }
}

/// A call of no stated kind is taken to have effects unless its name says that it only looks:
/// listing one too many is the smaller mistake.
fn has_effects(call: &ToolCall) -> bool {
    let begins = |verb: &&str| {
        call.name.get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb))
    };
    match call.kind {
        Some(kind) => matches!(kind, ToolKind::Write | ToolKind::Run),
        None => !READING_VERBS.iter().any(begins),
    }
}
