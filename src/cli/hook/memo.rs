//! What the hook remembers of a session between calls, and the events that it adds to the
//! transcript's own.

use std::path::{Path, PathBuf};

use seamwatch_model::event::{Event, Payload, Pin, SessionKey, Trigger};
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::instructions::rules_for;

#[derive(Default, Serialize, Deserialize)]
pub struct Memo {
    /// The latest event of the main conversation.
    latest: Option<Landmark>,
    /// Where the session began. Its working directory moves, and its instructions do not.
    project: Option<PathBuf>,
    /// The keys of the instruction files' rules that the server has.
    rules: Vec<String>,
    briefing: BriefingState,
}

#[derive(Serialize, Deserialize)]
struct Landmark {
    key: SessionKey,
    id: Option<String>,
    timestamp: Option<Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
enum BriefingState {
    #[default]
    Settled,
    /// These pins were put back after a compaction that the transcript does not show yet.
    Ahead(Vec<Pin>),
    /// A compaction has had no briefing.
    Owed { turns_since: u64 },
}

impl Memo {
    pub fn session(&self) -> Option<&SessionKey> {
        self.latest.as_ref().map(|latest| &latest.key)
    }

    pub fn is_owed_a_briefing(&self) -> bool {
        matches!(self.briefing, BriefingState::Owed { .. })
    }

    pub fn is_at_unbriefed_boundary(&self) -> bool {
        matches!(self.briefing, BriefingState::Owed { turns_since: 0 })
    }

    pub fn briefed_ahead(&mut self, pins: Vec<Pin>) {
        self.briefing = BriefingState::Ahead(pins);
    }

    /// Returns the events which tell the server that `pins` are back in context.
    pub fn briefed(&mut self, pins: Vec<Pin>) -> Vec<Event> {
        self.briefing = BriefingState::Settled;
        self.pin_events("restated", pins)
    }

    /// Adds the rules that have changed before `events`, and restated pins after their compaction.
    /// Those travel in its request, so that a loss which is already repaired wakes nobody.
    pub fn amend(&mut self, events: &mut Vec<Event>, cwd: Option<&Path>) {
        let mut has_checked_rules = false;
        for event in std::mem::take(events) {
            if event.parent_session.is_some() {
                events.push(event);
                continue;
            }
            let Event { key, id, timestamp, .. } = &event;
            self.latest =
                Some(Landmark { key: key.clone(), id: id.clone(), timestamp: *timestamp });
            if !std::mem::replace(&mut has_checked_rules, true) {
                events.extend(self.changed_rules(cwd));
            }
            let restated = self.note(&event.payload);
            events.push(event);
            events.extend(restated);
        }
    }

    fn note(&mut self, payload: &Payload) -> Vec<Event> {
        match (payload, &mut self.briefing) {
            (Payload::Compaction(it), _)
                if it.known_trigger() == Some(Trigger::Microcompaction) => {}
            (Payload::Compaction(_), BriefingState::Ahead(pins)) => {
                let pins = std::mem::take(pins);
                return self.briefed(pins);
            }
            (Payload::Compaction(_), briefing) => {
                *briefing = BriefingState::Owed { turns_since: 0 }
            }
            (Payload::Turn(_), BriefingState::Owed { turns_since }) => *turns_since += 1,
            _ => {}
        }
        Vec::new()
    }

    /// New rules as suggested pins, and the retirement of those that have gone.
    fn changed_rules(&mut self, cwd: Option<&Path>) -> Vec<Event> {
        self.project = self.project.take().or(cwd.map(Path::to_owned));
        let rules = rules_for(self.project.as_deref());
        let keys = rules.iter().map(|rule| rule.key.clone()).collect();
        let sent = std::mem::replace(&mut self.rules, keys);
        let gone = sent.iter().filter(|key| !self.rules.contains(key));
        let retired = gone.map(|key| Pin { key: key.clone(), retired: true, ..Pin::default() });
        let new = rules.into_iter().filter(|rule| !sent.contains(&rule.key));
        self.pin_events("rule", retired.chain(new))
    }

    fn pin_events(&self, why: &str, pins: impl IntoIterator<Item = Pin>) -> Vec<Event> {
        let event = |pin: Pin| self.event_here(&format!("{why} {}", pin.key), Payload::Pin(pin));
        pins.into_iter().filter_map(event).collect()
    }

    /// An event at the time of the transcript's latest, with an id that a retry gives again.
    pub fn event_here(&self, name: &str, payload: Payload) -> Option<Event> {
        let Landmark { key, id, timestamp } = self.latest.as_ref()?;
        let hash = xxh3_64(format!("{name} {}", id.as_deref()?).as_bytes());
        let id = Some(format!("hook-{hash:016x}"));
        Some(Event { id, timestamp: *timestamp, ..Event::new(key.clone(), payload) })
    }
}
