//! The messages that a user types while Claude Code is at work.
//!
//! Each waits in a queue until it is given to the model mid-run, becomes the next prompt, or is
//! taken back. Older releases record the first of these only as an operation on the queue.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::text::typed;
use crate::files::harness::fields::string;

/// How many may wait before the oldest is forgotten.
const WAITING: usize = 256;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PromptQueue {
    waiting: VecDeque<QueuedPrompt>,
    /// One has left to become a prompt since the model last spoke.
    has_dequeued: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct QueuedPrompt {
    /// Empty for a notice that the harness queued.
    text: String,
    has_record: bool,
}

impl PromptQueue {
    /// Follows a `queue-operation`, and returns the words that it gave to the model, if no other
    /// record has.
    pub fn apply(&mut self, record: &Value) -> Option<String> {
        let text = typed(&record["content"]);
        match string(&record["operation"])? {
            "enqueue" => {
                if self.waiting.len() == WAITING {
                    self.waiting.pop_front();
                }
                self.waiting.push_back(QueuedPrompt { text, has_record: false });
            }
            "dequeue" => {
                self.has_dequeued = true;
                self.take(&text);
            }
            "remove" => {
                let prompt = self.take(&text)?;
                let is_new = !prompt.has_record && record["reason"] != "pulled_back";
                return is_new.then_some(prompt.text);
            }
            "popAll" => self.waiting.clear(),
            _ => {}
        }
        None
    }

    /// An operation that names no message is about the oldest.
    fn take(&mut self, text: &str) -> Option<QueuedPrompt> {
        let at = self.waiting.iter().position(|prompt| text.is_empty() || prompt.text == text)?;
        self.waiting.remove(at)
    }

    /// An attachment holds `text`, so its removal will add nothing.
    pub fn note_record(&mut self, text: &str) {
        let mut unrecorded = self.waiting.iter_mut().filter(|prompt| !prompt.has_record);
        if let Some(prompt) = unrecorded.find(|prompt| prompt.text == text) {
            prompt.has_record = true;
        }
    }

    /// A prompt that did not pass through the queue shows that it is empty. What still seems to
    /// wait was lost when the harness quit.
    pub fn note_prompt(&mut self) {
        if !self.has_dequeued {
            self.waiting.clear();
        }
    }

    pub fn note_response(&mut self) {
        self.has_dequeued = false;
    }
}
