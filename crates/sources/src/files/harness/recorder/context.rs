//! What a harness puts in the model's context beside the conversation.

use std::collections::BTreeSet;

use seamwatch_model::event::{AddedContext, Instructions, Payload};
use serde::{Deserialize, Serialize};

use super::{INTERJECTIONS, Recorder};
use crate::files::harness::fields::paragraphs;
use crate::files::identity::IdHash;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Context {
    instructions: Vec<InstructionFile>,
    /// What hooks have added since the latest compaction, once there has been one.
    added: Option<BTreeSet<IdHash>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InstructionFile {
    pub path: String,
    pub text: String,
}

impl Context {
    pub(super) fn cross(&mut self) {
        self.added = Some(BTreeSet::new());
    }
}

impl Recorder {
    /// A hook has added `text`. It is left out where it cannot put anything back: before any
    /// compaction, or when it was added already.
    pub fn add_context(&mut self, id: &str, text: &str) {
        if self.context.added.as_mut().is_some_and(|added| added.insert(IdHash::of(text))) {
            self.set_beside(id, Payload::Context(AddedContext { text: text.to_owned() }));
        }
    }

    pub fn instructions(&self) -> &[InstructionFile] {
        &self.context.instructions
    }

    /// The model has these files from now on, and no others.
    pub fn load_instructions(&mut self, id: &str, files: Vec<InstructionFile>) {
        if files != self.context.instructions {
            let texts = files.iter().map(|file| file.text.clone()).collect();
            self.set_beside(id, Payload::Instructions(Instructions { files: texts }));
            self.context.instructions = files;
        }
    }

    /// What the harness loads again after a compaction: the instructions, and `more`.
    pub fn reloaded_text(&self, more: &[String]) -> Option<String> {
        let texts = self.instructions().iter().map(|file| &file.text).chain(more);
        Some(paragraphs(texts.map(String::as_str))).filter(|text| !text.is_empty())
    }

    /// Like an interjection, it follows the event that is open and leaves that open.
    fn set_beside(&mut self, id: &str, payload: Payload) {
        self.interjections.push(self.event(id, payload));
        if self.open.is_none() || self.interjections.len() >= INTERJECTIONS {
            self.close();
        }
    }
}
