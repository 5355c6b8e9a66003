//! Invented sessions for `seamwatch serve --demo`: four agents over the last few hours.

mod coder;
mod concierge;
mod craft;
mod researcher;
mod script;
mod support;

use std::time::Duration;

use seamwatch_model::event::Event;
use seamwatch_model::rent::Price;
use seamwatch_model::time::Timestamp;
use seamwatch_sources::events::Batch;

use crate::config::Config;
use crate::service::ingest::IngestOptions;
use crate::service::{Result, Service};

const LARGE_MODEL: &str = "demo-large";
const SMALL_MODEL: &str = "demo-small";

/// Gives the demo's models prices, and keeps its invented alerts from the config's receivers.
pub fn configure(config: &mut Config) {
    config.receivers.clear();
    config.prices.set(LARGE_MODEL, Price::per_million(3));
    config.prices.set(SMALL_MODEL, Price::per_million(1));
}

/// Sends the sessions as their agents would, and returns once they are scored.
pub async fn play(service: &Service) -> Result<()> {
    let send = |events| {
        let batch = Batch { events, warnings: Vec::new() };
        service.ingest(batch, IngestOptions { wait: true, notify: true })
    };
    let now = service.clock.now();
    let receipts = send(events(now)).await?.receipts;
    send(researcher::confirmation(&receipts, now)).await?;
    Ok(())
}

fn events(now: Timestamp) -> Vec<Event> {
    // The sessions of an agent end this many minutes apart, the first of them most recently.
    let agents = [
        (coder::sessions(), 13),
        (researcher::sessions(), 47),
        (support::sessions(), 9),
        (concierge::sessions(), 31),
    ];
    let mut events = Vec::new();
    for (sessions, spacing) in agents {
        for (place, script) in (0..).zip(sessions) {
            events.extend(script.ending_at(now - Duration::from_secs(60 * (1 + place * spacing))));
        }
    }
    events
}
