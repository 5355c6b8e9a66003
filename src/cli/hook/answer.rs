//! What the hook does at each of a harness's events.
//!
//! Only `SessionStart` can add context between a compaction and the next request. The server has
//! not seen the summary by then: Claude Code writes it later, and Codex's is held back so that a
//! loss and its repair arrive together and wake nobody. So that briefing holds everything.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use seamwatch_model::event::{Event, Payload};
use seamwatch_model::survival::BriefedPins;
use serde_json::{Value, json};

use super::Flags;
use super::briefing::Briefer;
use super::call::{Call, HookEvent};
use super::harness::HookedHarness;
use super::memo::Memo;
use crate::client::{Client, Cursors, Follower};
use crate::service::Clock;

/// How long routine calls leave alone a server that kept one of them waiting.
const RESPITE: Duration = Duration::from_secs(60);

/// Handles the call on standard input, and returns what to print.
pub fn answer(harness: HookedHarness, flags: &Flags) -> anyhow::Result<Option<Value>> {
    let call = Call::read(harness)?;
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
    let context = Hook { harness, client, cursors, call: &call }.run();
    // Hooks run side by side, so another may have removed it.
    let _ = fs::remove_file(marker);

    let reply = |text| json!({"hookEventName": call.hook_event_name, "additionalContext": text});
    Ok(context?.map(|text| json!({ "hookSpecificOutput": reply(text) })))
}

struct Hook<'a> {
    harness: HookedHarness,
    client: Client,
    cursors: Cursors,
    call: &'a Call,
}

impl Hook<'_> {
    /// Returns the text to add to the agent's context.
    fn run(&self) -> anyhow::Result<Option<String>> {
        let call = self.call;
        let Some(transcript) = call.transcript(self.harness) else {
            return self.brief_unrecorded();
        };
        let mut follower = self.catch_up(&transcript)?;
        let memo = follower.memo();
        if call.ends_for_good() {
            self.send(memo.event_here("end", Payload::SessionEnd))?;
        }
        if call.hook_event_name == HookEvent::SessionEnd {
            self.cursors.prune()?;
        }
        let Some(session) = memo.session().cloned() else { return self.brief_unrecorded() };
        if !call.takes_context() || !(call.follows_compaction() || memo.is_owed_a_briefing()) {
            return Ok(None);
        }

        let is_ahead = call.follows_compaction() && !memo.is_at_unbriefed_boundary();
        let pins = if is_ahead { BriefedPins::All } else { memo.pins_owed() };
        let briefer = Briefer { client: &self.client, harness: self.harness, session };
        let briefing = briefer.after_compaction(pins)?;
        if is_ahead {
            memo.briefed_ahead(briefing.clone());
        } else {
            self.send(memo.briefed(briefing.clone()))?;
        }
        follower.save()?;
        Ok(briefing)
    }

    /// For a session that is not saved, or a fork that has yet to write its transcript. Nothing that
    /// was said in it is known, but its pins are.
    fn brief_unrecorded(&self) -> anyhow::Result<Option<String>> {
        if !self.call.follows_compaction() && !self.call.starts_fork() {
            return Ok(None);
        }
        let session = self.call.session(self.harness);
        Ok(Briefer { client: &self.client, harness: self.harness, session }.pins_alone()?)
    }

    fn catch_up(&self, transcript: &Path) -> anyhow::Result<Follower<Memo>> {
        let amend = |memo: &mut Memo, events: &mut Vec<Event>| {
            memo.amend(events, self.call.is_about_sub_agent());
        };
        let follower = Follower::open(&self.cursors, transcript)?;
        let pace = self.call.pace(self.harness);
        let followed = follower.catch_up(&self.client, pace, Clock::System.now(), amend);
        followed.with_context(|| format!("cannot send {}", transcript.display()))
    }

    fn send(&self, event: Option<Event>) -> anyhow::Result<()> {
        if let Some(event) = event {
            self.client.send_events(&[event])?;
        }
        Ok(())
    }
}
