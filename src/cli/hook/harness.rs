//! How the harnesses that have hooks differ. Codex took its protocol from Claude Code.

use std::path::PathBuf;

use seamwatch_sources::files::Harness;
use strum::{Display, VariantArray};

use crate::cli::input::folder_from;

#[derive(Clone, Copy, PartialEq, Eq, Display, VariantArray, clap::ValueEnum)]
pub enum HookedHarness {
    #[strum(to_string = "Claude Code")]
    ClaudeCode,
    Codex,
}

impl HookedHarness {
    /// The `agent` of its events, which is also its word on the command line.
    pub fn agent(self) -> &'static str {
        match self {
            Self::ClaudeCode => Harness::ClaudeCode.agent(),
            Self::Codex => Harness::Codex.agent(),
        }
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
        }
    }

    /// Under the home folder, or a project's.
    pub fn usual_settings_file(self) -> &'static str {
        match self {
            Self::ClaudeCode => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
        }
    }

    /// The one that holds this user's hooks, whether or not it exists.
    pub fn settings_file(self) -> Option<PathBuf> {
        let variable = match self {
            Self::ClaudeCode => "CLAUDE_CONFIG_DIR",
            Self::Codex => "CODEX_HOME",
        };
        let (folder, name) = self.usual_settings_file().split_once('/')?;
        Some(folder_from(variable, folder)?.join(name))
    }

    /// The length of added context, in the units in which the harness limits it.
    pub fn length_of(self, text: &str) -> usize {
        match self {
            Self::ClaudeCode => text.encode_utf16().count(),
            Self::Codex => text.len(),
        }
    }
}
