//! The hook's entries in a harness's settings.

use std::{env, io, path};

use itertools::Itertools;
use seamwatch_model::text::shell_word;
use serde_json::{Map, json};
use strum::VariantArray;

use super::Flags;
use super::call::HookEvent;
use super::harness::HookedHarness;

/// Codex warns at every start of a longer limit for the end of a session.
const CODEX_END_SECONDS: u64 = 3;

/// What the harness is to run at each event.
pub struct Handler {
    pub harness: HookedHarness,
    pub command: String,
    pub seconds: u64,
}

impl Handler {
    /// A token is left to its variable, since settings get shared.
    pub fn new(harness: HookedHarness, flags: &Flags) -> io::Result<Self> {
        let mut words = vec![env::current_exe()?.display().to_string()];
        words.extend(["hook", harness.agent()].map(str::to_owned));
        let state_dir = flags.state.state_dir.as_ref().map(path::absolute).transpose()?;
        let chosen = [
            ("--server", flags.connection.chosen_server().map(str::to_owned)),
            ("--state-dir", state_dir.map(|folder| folder.display().to_string())),
            ("--timeout", flags.timeout.map(|it| humantime::format_duration(it).to_string())),
        ];
        for (flag, value) in chosen {
            words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        let command = words.iter().map(|word| shell_word(word)).join(" ");
        // The harness's own limit is only a backstop to ours.
        Ok(Self { harness, command, seconds: flags.timeout().as_secs().saturating_add(5) })
    }

    pub fn events() -> impl Iterator<Item = HookEvent> {
        HookEvent::VARIANTS.iter().copied().filter(|&event| event != HookEvent::Other)
    }

    pub fn seconds_at(&self, event: HookEvent) -> u64 {
        match (self.harness, event) {
            (HookedHarness::Codex, HookEvent::SessionEnd) => CODEX_END_SECONDS,
            _ => self.seconds,
        }
    }

    /// A settings file that holds nothing else.
    pub fn settings(&self) -> String {
        let groups = |event: HookEvent| {
            let seconds = self.seconds_at(event);
            let handler = json!({"type": "command", "command": self.command, "timeout": seconds});
            (event.to_string(), json!([{ "hooks": [handler] }]))
        };
        let hooks: Map<_, _> = Self::events().map(groups).collect();
        format!("{:#}\n", json!({ "hooks": hooks }))
    }
}
