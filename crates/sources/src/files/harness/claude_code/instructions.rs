//! The instruction files that Claude Code says it loaded. Which those are depends on its settings,
//! its release and the files that the agent has touched, so they are never looked for on disk.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::harness::fields::{list, string};
use crate::files::harness::recorder::{InstructionFile, Recorder};

/// The most files that are followed.
const FILES: usize = 256;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Loading {
    /// The files for parts of the project that the open compaction has loaded again. They are in
    /// context, but their rules do not hold everywhere.
    scoped: Vec<String>,
    /// No list of files has followed the latest compaction.
    is_due: bool,
}

impl Loading {
    /// Takes an `instructions` attachment. After a resume it lists only what has changed.
    pub fn read(&mut self, id: &str, attachment: &Value, recorder: &mut Recorder) {
        let is_whole = attachment["changed"] != true;
        let mut files = if is_whole { Vec::new() } else { recorder.instructions().to_vec() };
        files.retain(|file| !list(&attachment["removed"]).iter().any(|path| *path == file.path));
        for file in list(&attachment["files"]).iter().take(FILES) {
            let path = string(&file["path"]).unwrap_or_default().to_owned();
            let text = string(&file["content"]).unwrap_or_default().to_owned();
            match files.iter_mut().find(|known| !is_whole && known.path == path) {
                Some(known) => known.text = text,
                None => files.push(InstructionFile { path, text }),
            }
        }
        files.truncate(FILES);
        self.is_due = false;
        recorder.load_instructions(id, files);
    }

    /// Takes a `nested_memory` attachment.
    pub fn read_scoped(&mut self, attachment: &Value, recorder: &mut Recorder) {
        if recorder.compaction().is_some() {
            self.scoped.extend(string(&attachment["content"]["content"]).map(str::to_owned));
        }
    }

    pub fn note_boundary(&mut self) {
        *self = Self { scoped: Vec::new(), is_due: true };
    }

    /// After `/compact` the files are listed only with the next prompt, so the last list stands in.
    pub fn reloaded_text(&mut self, recorder: &Recorder) -> Option<String> {
        recorder.reloaded_text(&std::mem::take(&mut self.scoped))
    }

    /// Where no file is left, Claude Code writes no list.
    pub fn note_response(&mut self, id: &str, recorder: &mut Recorder) {
        if std::mem::take(&mut self.is_due) {
            recorder.load_instructions(&format!("unloaded-{id}"), Vec::new());
        }
    }
}
