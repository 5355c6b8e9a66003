//! What recovery needs of a session's events, and the analysis does not keep.

use std::ops::Range;

use seamwatch_analysis::advice::Since;
use seamwatch_model::event::{Payload, ToolCall, ToolKind};
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Prose;
use seamwatch_model::text::shortened;

const PROMPT_CHARS: usize = 80;
const FILES_KEPT: usize = 20;

#[derive(Default)]
pub struct Seen {
    turns: u64,
    /// The largest context that the session has had.
    pub most_tokens: u64,
    /// The agent's last words, with their position.
    pub reply: Option<(u64, String)>,
    /// The latest readable summary, with its position.
    pub summary: Option<(u64, String)>,
    /// The targets of the latest calls that wrote to a file, oldest first.
    pub files: Vec<String>,
    checkpoints: Vec<(u64, String)>,
    prompts: Vec<Point>,
    /// The positions that the user has gone back past.
    undone: Vec<Range<u64>>,
}

/// An event that a new session ends just before.
#[derive(Clone)]
pub struct Point {
    pub event_id: String,
    pub since: Since,
    /// What it is, for a person.
    pub in_words: String,
}

impl Seen {
    pub fn turns_since(&self, point: &Point) -> u64 {
        self.turns.saturating_sub(point.since.turn)
    }

    pub fn reply_since(&self, point: &Point) -> Option<&str> {
        let (position, reply) = self.reply.as_ref()?;
        (*position > point.since.position).then_some(reply)
    }

    pub fn prompt_before(&self, position: u64) -> Option<&Point> {
        self.prompts.iter().rfind(|prompt| prompt.since.position < position)
    }

    pub fn is_undone(&self, position: u64) -> bool {
        self.undone.iter().any(|undone| undone.contains(&position))
    }

    pub fn note(&mut self, entry: Entry, position: u64, prose: Prose) {
        self.turns = self.turns.saturating_add(entry.payload.turns());
        match entry.payload {
            Payload::Checkpoint(checkpoint) => {
                let is_it = |(_, reference): &&(u64, String)| *reference == checkpoint.reference;
                if checkpoint.restored
                    && let Some((start, _)) = self.checkpoints.iter().find(is_it)
                {
                    self.undone.push(*start..position);
                }
                self.checkpoints.push((position, checkpoint.reference));
            }
            // Words that were typed in mid-run have no checkpoint, and may have no record.
            Payload::User(message)
                if self.checkpoints.last().is_some_and(|it| it.0 + 1 == position) =>
            {
                let in_words = match prose {
                    Prose::Keep => {
                        format!("the prompt “{}”", shortened(&message.text, PROMPT_CHARS))
                    }
                    Prose::Hash => format!("the prompt of {}", entry.timestamp.whole_seconds()),
                };
                let since = Since { position, turn: self.turns };
                self.prompts.extend(entry.id.map(|event_id| Point { event_id, since, in_words }));
            }
            Payload::Turn(turn) => {
                self.most_tokens = self.most_tokens.max(turn.usage.map_or(0, |it| it.prompt()));
                if prose == Prose::Hash {
                    return;
                }
                turn.tools.into_iter().for_each(|call| self.note_call(call));
                if !turn.text.is_empty() {
                    self.reply = Some((position, turn.text));
                }
            }
            Payload::Compaction(compaction) => {
                let tokens = compaction.pre_compaction_token_count.unwrap_or(0);
                self.most_tokens = self.most_tokens.max(tokens);
                if let Some(summary) = compaction.summary_text {
                    self.summary = Some((position, summary));
                }
            }
            _ => {}
        }
    }

    fn note_call(&mut self, call: ToolCall) {
        if call.kind == Some(ToolKind::Write) && !call.error && !call.target.is_empty() {
            self.files.retain(|file| *file != call.target);
            self.files.push(call.target);
            self.files.drain(..self.files.len().saturating_sub(FILES_KEPT));
        }
    }
}
