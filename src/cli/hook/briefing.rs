//! Fetches a briefing that the harness will pass on whole.

use reqwest::StatusCode;
use seamwatch_model::event::{AddedContext, Event, Payload, SessionKey};
use seamwatch_model::recommendation::Briefing;
use seamwatch_model::survival::BriefedPins;

use super::harness::HookedHarness;
use crate::client::{Client, ClientError};

/// Both harnesses cut added context that is longer.
const LONGEST: usize = 10_000;
/// These two tell the agent what it is reading, and show in its transcript how far it was briefed.
const OPENING: &str = "seamwatch recorded this before your context was compacted.\n\n";
const MORE_FOLLOWS: &str = "\n\nThe rest will follow.";

/// Whether some context is one of the hook's briefings.
pub fn is_briefing(text: &str) -> bool {
    text.contains(OPENING)
}

pub fn is_partial(briefing: &str) -> bool {
    briefing.ends_with(MORE_FOLLOWS)
}

pub struct Briefer<'a> {
    pub client: &'a Client,
    pub harness: HookedHarness,
    pub session: SessionKey,
}

struct Part {
    text: String,
    is_whole: bool,
}

impl Briefer<'_> {
    /// `None` if there is nothing to put back.
    pub fn after_compaction(&self, pins: BriefedPins) -> Result<Option<String>, ClientError> {
        let Part { text, is_whole } = self.first_part(pins)?;
        let ending = if is_whole { "" } else { MORE_FOLLOWS };
        Ok((!text.is_empty()).then(|| format!("{OPENING}{text}{ending}")))
    }

    /// For a session of which the server may know nothing.
    pub fn pins_alone(&self) -> Result<Option<String>, ClientError> {
        // The config's pins hold from a session's first event.
        let nothing = Event::new(self.session.clone(), Payload::Context(AddedContext::default()));
        let opening = Event { id: Some("hook-opening".to_owned()), ..nothing };
        let part = match self.first_part(BriefedPins::All) {
            Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => {
                self.client.send_events(&[opening])?;
                self.first_part(BriefedPins::All)?
            }
            part => part?,
        };
        Ok(Some(part.text).filter(|text| !text.is_empty()))
    }

    /// The server chooses what to leave out, so nothing is cut in the middle. It counts characters,
    /// and the harness does not.
    fn first_part(&self, pins: BriefedPins) -> Result<Part, ClientError> {
        let room = LONGEST - OPENING.len() - MORE_FOLLOWS.len();
        let mut budget = None;
        loop {
            let text = self.fetch(pins, budget)?;
            let length = self.harness.length_of(&text);
            if length <= room || budget == Some(0) {
                return Ok(Part { text, is_whole: budget.is_none() });
            }
            let characters = text.chars().count().min(budget.unwrap_or(usize::MAX));
            budget = Some(characters * room / length);
        }
    }

    fn fetch(&self, pins: BriefedPins, budget: Option<usize>) -> Result<String, ClientError> {
        let SessionKey { agent, session } = &self.session;
        let budget = budget.map(|characters| characters.to_string());
        let mut query = Vec::from_iter(budget.as_deref().map(|budget| ("budget", budget)));
        if pins == BriefedPins::All {
            query.push(("pins", "all"));
        }
        let route = ["v1", "sessions", agent, session, "briefing"];
        self.client.get(&route, &query).map(|Briefing { text }| text)
    }
}
