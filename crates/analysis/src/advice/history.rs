//! The checkpoints that an agent can go back to.

use std::collections::VecDeque;

use seamwatch_model::event::Checkpoint;
use seamwatch_model::settings::Prose;
use seamwatch_model::text::clip;
use serde::{Deserialize, Serialize};

use crate::ledger::typed;
use crate::names::headline;
use crate::step::Step;

const CHECKPOINTS_KEPT: usize = 100;
/// A longer command is left out, since one that is cut short could do harm.
const COMMAND_CHARS: usize = 500;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct History {
    marks: VecDeque<Mark>,
}

/// A checkpoint, and how far the session had come when it was taken.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mark {
    pub reference: String,
    pub command: Option<String>,
    /// The start of what the user said next, if no turn came between.
    pub prompt: Option<String>,
    pub position: u64,
    pub turn: u64,
    /// The position of the state that it stands for, which is earlier if it was restored.
    origin: u64,
}

impl History {
    /// A restored checkpoint is marked anew: the work after it starts from here.
    pub fn note_checkpoint(&mut self, checkpoint: &Checkpoint, step: &Step<'_>) {
        let restored = self.restored_by(checkpoint);
        let command = (checkpoint.command.clone())
            .filter(|command| clip(command, COMMAND_CHARS) == command)
            .or_else(|| restored?.command.clone());
        let origin = restored.map_or(step.position, |mark| mark.origin);
        if self.marks.len() == CHECKPOINTS_KEPT {
            self.marks.pop_front();
        }
        self.marks.push_back(Mark {
            reference: checkpoint.reference.clone(),
            command,
            prompt: None,
            position: step.position,
            turn: step.turns_before,
            origin,
        });
    }

    pub fn note_prompt(&mut self, message: &str, step: &Step<'_>) {
        if let Some(mark) = self.marks.back_mut()
            && mark.turn == step.turns_before
            && mark.prompt.is_none()
            && step.settings.prose == Prose::Keep
        {
            mark.prompt = Some(headline(typed(message))).filter(|words| !words.is_empty());
        }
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
}
