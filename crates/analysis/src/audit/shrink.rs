//! Notices a prompt that shrinks with no compaction event.

use seamwatch_model::event::Turn;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::grouped;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::tally::digest;
use crate::step::Step;
use crate::timeline::Timeline;

/// A prompt must shrink by more than this, and by more than a quarter.
const DROP_TOKENS: u64 = 10_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PromptWatch {
    /// The latest prompt that was reported, or 0 if there is none to compare with.
    tokens: u64,
    /// The digest of the latest model named with one.
    model: Option<u64>,
}

impl PromptWatch {
    /// The size that `turn` shrank to, if it shrank enough to be a boundary.
    pub fn shrinkage(&self, turn: &Turn) -> Option<u64> {
        let prompt = reported_prompt(turn)?;
        let shrank = self.tokens.saturating_sub(prompt) > DROP_TOKENS.max(self.tokens / 4);
        (shrank && self.model_of(turn) == self.model).then_some(prompt)
    }

    pub fn observe(&mut self, turn: &Turn, step: &Step<'_>, timeline: &mut Timeline) {
        if let Some(after) = self.shrinkage(turn) {
            let message = format!(
                "The prompt shrank from {} to {} tokens with no compaction event.",
                grouped(self.tokens),
                grouped(after),
            );
            let evidence = json!({ "tokens_before": self.tokens, "tokens_after": after });
            let finding = step.finding(FindingKind::UnannouncedDrop, message, evidence);
            timeline.raise(timeline.here(), finding);
        }
        if let Some(tokens) = reported_prompt(turn) {
            *self = Self { tokens, model: self.model_of(turn) };
        }
    }

    /// For a cut that was announced: the next prompt may be any size.
    pub fn reset(&mut self) {
        self.tokens = 0;
    }

    fn model_of(&self, turn: &Turn) -> Option<u64> {
        turn.model.as_deref().map(digest).or(self.model)
    }
}

/// A failed response reports all zeros, which says nothing about the context.
fn reported_prompt(turn: &Turn) -> Option<u64> {
    turn.usage.map(|usage| usage.prompt()).filter(|prompt| *prompt > 0)
}
