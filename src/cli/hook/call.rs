//! What a harness writes to a hook's standard input.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use anyhow::Context;
use seamwatch_model::event::SessionKey;
use seamwatch_sources::files::{Records, sub_agent_session};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::harness::HookedHarness;
use crate::cli::input::files_under;
use crate::client::Pace;

#[derive(Deserialize)]
pub struct Call {
    pub hook_event_name: HookEvent,
    session_id: String,
    /// For a session that is not saved, Codex gives none and Claude Code never writes it.
    transcript_path: Option<PathBuf>,
    /// Why a session starts.
    source: Option<String>,
    /// Why a session ends.
    reason: Option<String>,
    /// Present when the call is about a sub-agent.
    agent_id: Option<String>,
    agent_transcript_path: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, Display, VariantArray)]
pub enum HookEvent {
    SessionStart,
    UserPromptSubmit,
    PostToolUse,
    SubagentStop,
    Stop,
    PreCompact,
    SessionEnd,
    #[serde(other)]
    Other,
}

impl Call {
    pub fn read(harness: HookedHarness) -> anyhow::Result<Self> {
        Self::parse(io::stdin().lock(), harness)
    }

    fn parse(input: impl BufRead, harness: HookedHarness) -> anyhow::Result<Self> {
        let call = Records::new(input).next().context("there is no input")??.record;
        Self::deserialize(call.context("the input is damaged")?)
            .with_context(|| format!("the input is not that of a {harness} hook"))
    }

    fn starts_from(&self, source: &str) -> bool {
        self.hook_event_name == HookEvent::SessionStart && self.source.as_deref() == Some(source)
    }

    pub fn follows_compaction(&self) -> bool {
        self.starts_from("compact")
    }

    pub fn starts_fork(&self) -> bool {
        self.starts_from("fork")
    }

    /// Any other end may be resumed.
    pub fn ends_for_good(&self) -> bool {
        self.hook_event_name == HookEvent::SessionEnd && self.reason.as_deref() == Some("clear")
    }

    /// Whether a later call can do all that this one would.
    pub fn is_routine(&self) -> bool {
        !self.follows_compaction() && self.hook_event_name != HookEvent::SessionEnd
    }

    /// Whether a reply would reach the agent's context.
    pub fn takes_context(&self) -> bool {
        use HookEvent::{PostToolUse, SessionStart, UserPromptSubmit};
        matches!(self.hook_event_name, SessionStart | UserPromptSubmit | PostToolUse)
    }

    pub fn is_about_sub_agent(&self) -> bool {
        self.agent_id.is_some() || self.agent_transcript_path.is_some()
    }

    /// The session of the agent that the call is about, for when its transcript has named none.
    pub fn session(&self, harness: HookedHarness) -> SessionKey {
        let session = match (harness, &self.agent_id) {
            (_, None) => self.session_id.clone(),
            (HookedHarness::ClaudeCode, Some(agent)) => sub_agent_session(&self.session_id, agent),
            (HookedHarness::Codex, Some(agent)) => agent.clone(),
        };
        SessionKey::new(harness.agent(), session)
    }

    /// The transcript of the agent that the call is about, if it has been written yet.
    pub fn transcript(&self, harness: HookedHarness) -> Option<PathBuf> {
        let path = match (&self.agent_transcript_path, &self.agent_id) {
            (Some(path), _) => path.clone(),
            (None, Some(agent)) if harness == HookedHarness::ClaudeCode => {
                sub_agent_transcript(self.transcript_path.as_ref()?, agent)?
            }
            (None, _) => self.transcript_path.clone()?,
        };
        path.exists().then_some(path)
    }

    pub fn pace(&self, harness: HookedHarness) -> Pace {
        match self.hook_event_name {
            HookEvent::PostToolUse => Pace::Writing,
            HookEvent::SubagentStop | HookEvent::SessionEnd => Pace::Stopped,
            // Codex has recorded the compaction, and is about to record its briefing.
            _ if self.follows_compaction() && harness == HookedHarness::Codex => Pace::Writing,
            _ => Pace::Paused,
        }
    }
}

/// Claude Code names the parent's transcript even in a sub-agent's calls.
fn sub_agent_transcript(parent: &Path, agent: &str) -> Option<PathBuf> {
    let name = format!("agent-{agent}.jsonl");
    let mut files = files_under(&parent.with_extension("").join("subagents")).flatten();
    files.find(|file| file.ends_with(&name))
}

#[cfg(test)]
mod tests {
    use seamwatch_fuzz::{Mutator, fuzz};
    use serde_json::json;

    use super::*;

    #[test]
    fn fuzz_any_input_names_a_session_of_the_harness_or_is_refused() {
        let input = |mutator: &mut Mutator| {
            let call = json!({"hook_event_name": "SessionStart", "session_id": "s", "source": "compact",
                "transcript_path": "s.jsonl", "agent_id": "a7", "tool_input": {"command": "make"}});
            let call = mutator.json(&call).to_string().into_bytes();
            if mutator.one_in(3) { mutator.bytes(&call) } else { call }
        };
        fuzz(500, input, |input| {
            for &harness in HookedHarness::VARIANTS {
                match Call::parse(input, harness) {
                    Ok(call) => assert_eq!(call.session(harness).agent, harness.agent()),
                    Err(error) => assert!(error.to_string().contains("input"), "{error:#}"),
                }
            }
        });
    }
}
