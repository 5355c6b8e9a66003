//! A point where a session's context or memory was cut, and all that is known about it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::drift::{Behaviour, WINDOW_TURNS};
use super::event::{Forget, SessionKey, Trigger, is_default};
use super::finding::Finding;
use super::forgetting::Audit;
use super::rent::Rent;
use super::survival::Survival;
use super::time::Timestamp;

/// Each subject of the analysis fills its own part, and the parts share one JSON object.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Boundary {
    /// Made from the session and the event that opened it, so it outlives a replay.
    pub id: String,
    #[serde(flatten)]
    pub key: SessionKey,
    /// How many boundaries the session has crossed, this one included.
    pub generation: u64,
    pub timestamp: Timestamp,
    /// True for a `compaction` event; false for a boundary that was inferred.
    pub announced: bool,
    /// The id of the event that opened it.
    pub event_id: Option<String>,
    /// That event's place in the session's order, from 1.
    pub position: u64,
    /// How many turns the session had taken before it.
    pub turn: u64,
    /// How many of those a fork inherited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherited_turns: u64,
    pub trigger: Option<String>,
    /// The agent's version at the time.
    pub version: Option<String>,
    #[serde(flatten)]
    pub behaviour: Behaviour,
    #[serde(flatten)]
    pub audit: Audit,
    #[serde(flatten)]
    pub survival: Survival,
    /// The rent of the generation that ended here.
    pub rent: Rent,
    pub findings: Vec<Finding>,
}

impl Boundary {
    /// Whether the forget at `position` is one of its own. An inferred boundary has all those
    /// between its two readings.
    pub fn owns(&self, forget: &Forget, position: u64) -> bool {
        let Some(trail) = self.audit.forget_trail else { return false };
        match (self.announced, &forget.compaction) {
            (true, None) => trail.unnamed.is_some_and(|span| span.contains(position)),
            (true, named) => *named == self.event_id && trail.all.contains(position),
            (false, _) => trail.all.contains(position),
        }
    }

    /// Whether the conversation was announced as cut, and not only old tool output cleared.
    pub fn is_compaction(&self) -> bool {
        let trigger = self.trigger.as_deref().and_then(|trigger| trigger.parse().ok());
        self.announced && trigger != Some(Trigger::Microcompaction)
    }

    /// Sets `turns_after`, which is not worth storing anew at every turn.
    pub fn count_turns_after(&mut self, session_turns: u64) {
        let own_turns_before = self.turn.saturating_sub(self.inherited_turns);
        self.behaviour.turns_after =
            session_turns.saturating_sub(own_turns_before).min(WINDOW_TURNS);
    }
}

/// The boundaries, by generation, that further events can change at some point of a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reach {
    /// Old ones, of which only the findings about pins can change.
    pub lingering: Vec<u64>,
    /// This one and all after it.
    pub first_recent: u64,
    /// The last that had opened by then.
    pub latest: u64,
}

impl Reach {
    pub const ALL: Self = Self { lingering: Vec::new(), first_recent: 1, latest: 0 };

    pub fn includes(&self, generation: u64) -> bool {
        generation >= self.first_recent || self.lingering.contains(&generation)
    }

    pub fn is_new(&self, generation: u64) -> bool {
        generation > self.latest
    }
}
