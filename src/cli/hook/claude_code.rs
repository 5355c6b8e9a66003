//! What the hook does at each of Claude Code's events.
//!
//! Only `SessionStart` can add context between a compaction and the next request, and Claude Code
//! writes the summary to its transcript after that hook has returned. Nobody can know yet what the
//! summary lost, so the briefing holds every pin.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use seamwatch_model::event::{Event, Payload, Pin, SessionKey};
use seamwatch_model::recommendation::Briefing;
use seamwatch_model::survival::StandingPin;
use seamwatch_model::text::quote;
use seamwatch_sources::files::{Harness, Records};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use strum::{Display, VariantArray};

use super::Flags;
use super::memo::Memo;
use crate::client::{Client, Cursors, Delivery, Follower, Pace, Sender};
use crate::service::Clock;

/// How long routine calls leave alone a server that kept one of them waiting.
const RESPITE: Duration = Duration::from_secs(60);

/// What Claude Code writes to a hook's standard input.
#[derive(Deserialize)]
struct Call {
    hook_event_name: HookEvent,
    session_id: String,
    transcript_path: PathBuf,
    cwd: Option<PathBuf>,
    /// Why a session starts.
    source: Option<String>,
    /// Why a session ends.
    reason: Option<String>,
    /// Present when the call is about a sub-agent.
    agent_id: Option<String>,
    agent_transcript_path: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, Display, VariantArray)]
enum HookEvent {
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
    fn follows_compaction(&self) -> bool {
        self.hook_event_name == HookEvent::SessionStart && self.source.as_deref() == Some("compact")
    }

    /// Whether a later call can do all that this one would.
    fn is_routine(&self) -> bool {
        !self.follows_compaction() && self.hook_event_name != HookEvent::SessionEnd
    }

    /// Whether a reply would reach the main conversation's context.
    fn takes_context(&self) -> bool {
        use HookEvent::{PostToolUse, SessionStart, UserPromptSubmit};
        matches!(self.hook_event_name, SessionStart | UserPromptSubmit | PostToolUse)
            && self.agent_id.is_none()
    }

    fn pace(&self) -> Pace {
        match self.hook_event_name {
            HookEvent::PostToolUse | HookEvent::SubagentStop => Pace::Writing,
            HookEvent::SessionEnd => Pace::Stopped,
            _ => Pace::Paused,
        }
    }
}

/// The `hooks` of a settings file. Claude Code's own limit is only a backstop to `timeout`.
pub fn settings(command: &str, timeout: Duration) -> Value {
    let seconds = timeout.as_secs().saturating_add(5);
    let entry = json!([{"hooks": [{"type": "command", "command": command, "timeout": seconds}]}]);
    let events = HookEvent::VARIANTS.iter().filter(|&&event| event != HookEvent::Other);
    let hooks: Map<_, _> = events.map(|event| (event.to_string(), entry.clone())).collect();
    json!({ "hooks": hooks })
}

/// Handles the call on standard input, and returns what to print.
pub fn answer(flags: &Flags) -> anyhow::Result<Option<Value>> {
    let call = Records::new(io::stdin().lock()).next().context("there is no input")??.record;
    let call = Call::deserialize(call.context("the input is damaged")?)
        .context("the input is not that of a Claude Code hook")?;
    let client = flags.connection.client()?;
    let cursors = flags.state.cursors("hook", &client)?;

    // The marker outlasts this call only if the call runs out of time.
    let marker = cursors.folder().join("waiting");
    let age = marker.metadata().and_then(|marker| marker.modified()).map(|time| time.elapsed());
    if call.is_routine()
        && matches!(age, Ok(Ok(age)) if (flags.timeout() / 2..RESPITE).contains(&age))
    {
        return Ok(None);
    }
    File::create(&marker)?;
    let context = Hook { client, cursors, call: &call }.run();
    // Hooks run side by side, so another may have removed it.
    let _ = fs::remove_file(marker);

    let reply = |text| json!({"hookEventName": call.hook_event_name, "additionalContext": text});
    Ok(context?.map(|text| json!({ "hookSpecificOutput": reply(text) })))
}

struct Hook<'a> {
    client: Client,
    cursors: Cursors,
    call: &'a Call,
}

impl Hook<'_> {
    /// Returns the text to add to the agent's context.
    fn run(&self) -> anyhow::Result<Option<String>> {
        let call = self.call;
        if let Some(path) = call.agent_transcript_path.as_deref().filter(|path| path.exists()) {
            self.catch_up(path, Pace::Stopped, |_, _| {})?;
        }
        let mut follower = self.catch_up(&call.transcript_path, call.pace(), |memo, events| {
            memo.amend(events, call.cwd.as_deref());
        })?;
        let memo = follower.memo();
        let assumed = || SessionKey::new(Harness::ClaudeCode.agent(), &call.session_id);
        let key = memo.session().cloned().unwrap_or_else(assumed);

        if call.hook_event_name == HookEvent::SessionEnd {
            // Any other end may be resumed, and an end would make its pending verdicts final.
            if call.reason.as_deref() == Some("clear") {
                self.send(memo.event_here("end", Payload::SessionEnd))?;
            }
            self.cursors.prune()?;
        }
        if !call.takes_context() || !(call.follows_compaction() || memo.is_owed_a_briefing()) {
            return Ok(None);
        }
        let is_blind = call.follows_compaction() && !memo.is_at_unbriefed_boundary();
        let (text, pins) = self.briefing(&key, is_blind)?;
        if is_blind {
            memo.briefed_ahead(pins);
        } else {
            self.send(memo.briefed(pins))?;
        }
        follower.save()?;
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    fn catch_up(
        &self,
        transcript: &Path,
        pace: Pace,
        amend: impl FnMut(&mut Memo, &mut Vec<Event>),
    ) -> anyhow::Result<Follower<Memo>> {
        let follower = Follower::open(&self.cursors, transcript)?;
        let followed = follower.catch_up(&self.client, pace, Clock::System.now(), amend);
        followed.with_context(|| format!("cannot send {}", transcript.display()))
    }

    /// The briefing, and the pins that it puts back.
    fn briefing(&self, key: &SessionKey, is_blind: bool) -> anyhow::Result<(String, Vec<Pin>)> {
        #[derive(Deserialize)]
        struct Pins {
            items: Vec<StandingPin>,
        }
        let route = |last| ["v1", "sessions", key.agent.as_str(), key.session.as_str(), last];
        let query = is_blind.then_some(("pins", "all"));
        let Briefing { text } = self.client.get(&route("briefing"), query.as_slice())?;
        let Pins { items } = self.client.get(&route("pins"), &[])?;
        // The user's words are quoted on one line.
        let is_in_text = |said: &str| text.contains(said) || text.contains(&quote(said));
        let restated =
            items.into_iter().filter(|pin| !pin.text.is_empty() && is_in_text(&pin.text));
        let pins =
            restated.map(|StandingPin { key, text, rationale, forbid, suggested, .. }| Pin {
                key,
                text: Some(text),
                rationale,
                forbid,
                suggested,
                ..Pin::default()
            });
        let pins = pins.collect();
        Ok((text, pins))
    }

    fn send(&self, events: impl IntoIterator<Item = Event>) -> anyhow::Result<()> {
        let mut sender = Sender::new(&self.client, Delivery::Live);
        events.into_iter().try_for_each(|event| sender.push(&event))?;
        Ok(sender.flush()?)
    }
}
