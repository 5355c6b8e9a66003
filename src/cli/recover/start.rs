//! The command that a person runs next.
//!
//! Every account on a machine can see a command's arguments, so they only ever name a private file.

use std::path::Path;

use seamwatch_model::text::shell_word;
use seamwatch_sources::files::Harness;

const TAKE_OVER: &str = "Read all of this handover from an earlier session, and carry on from it:";

pub enum Start {
    /// It starts the agent.
    Agent(String),
    /// It prints a handover, for an agent that has no known command.
    Reader(String),
}

impl Start {
    /// For the session `id`, whose transcript is at `path`.
    pub fn resuming(harness: Harness, id: &str, path: &Path) -> Option<Self> {
        Some(Self::Agent(match harness {
            Harness::ClaudeCode => format!("claude --resume {id}"),
            Harness::Codex => format!("codex resume {id}"),
            Harness::Pi => format!("pi --session {}", shell_word(&path.to_string_lossy())),
            Harness::OpenCode | Harness::Copilot | Harness::OpenHands => return None,
        }))
    }

    /// Claude Code, pi and OpenHands put the file in the first request. The others' agents read it.
    pub fn handing_over(harness: Option<Harness>, path: &Path) -> Self {
        let path = path.to_string_lossy();
        let Some(harness) = harness else {
            return Self::Reader(format!("cat {}", shell_word(&path)));
        };
        let (program, argument) = match harness {
            Harness::ClaudeCode => ("claude", format!("{TAKE_OVER} @\"{path}\"")),
            Harness::Codex => ("codex", format!("{TAKE_OVER} {path}")),
            Harness::Pi => ("pi", format!("@{path}")),
            Harness::OpenCode => ("opencode --prompt", format!("{TAKE_OVER} {path}")),
            Harness::Copilot => ("copilot --interactive", format!("{TAKE_OVER} {path}")),
            Harness::OpenHands => ("openhands --file", path.into_owned()),
        };
        Self::Agent(format!("{program} {}", shell_word(&argument)))
    }

    pub fn within(self, directory: Option<&str>) -> Self {
        match (self, directory) {
            (Self::Agent(command), Some(directory)) => {
                Self::Agent(format!("cd {} && {command}", shell_word(directory)))
            }
            (start, _) => start,
        }
    }
}
