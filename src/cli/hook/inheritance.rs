//! Gives a fork the pins that were sent to its parent, which no transcript holds.

use reqwest::StatusCode;
use seamwatch_model::event::{Event, Payload, Pin};
use seamwatch_model::survival::StandingPin;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::client::{Client, ClientError};

#[derive(Deserialize)]
struct Pins {
    items: Vec<StandingPin>,
}

/// They go ahead of the inherited history, so that its summaries and briefings decide how they stand.
pub fn add_inherited_pins(client: &Client, events: &mut Vec<Event>) -> Result<(), ClientError> {
    let Some(first) = events.first().filter(|event| event.inherited_from.is_some()) else {
        return Ok(());
    };
    let parent = events.iter().rev().find_map(|event| event.inherited_from.clone());
    let route = ["v1", "sessions", &first.key.agent, parent.as_deref().unwrap_or_default(), "pins"];
    let Pins { items } = match client.get(&route, &[]) {
        Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => return Ok(()),
        pins => pins?,
    };
    let inherit = |StandingPin { key, text, rationale, forbid, .. }| {
        let id = format!("hook-pin-{:016x}", xxh3_64(key.as_bytes()));
        let text = Some(text).filter(|text| !text.is_empty());
        let pin = Pin { key, text, rationale, forbid, ..Pin::default() };
        Event {
            id: Some(id),
            timestamp: first.timestamp,
            inherited_from: parent.clone(),
            ..Event::new(first.key.clone(), Payload::Pin(pin))
        }
    };
    let pins: Vec<_> = items.into_iter().filter(|pin| !pin.suggested).map(inherit).collect();
    events.splice(..0, pins);
    Ok(())
}
