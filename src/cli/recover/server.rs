//! What a server knows of the session.

use reqwest::StatusCode;
use seamwatch_model::event::{Pin, SessionKey};
use seamwatch_model::session::Session;
use seamwatch_model::survival::StandingPin;
use serde::Deserialize;

use super::handover::Handover;
use crate::cli::connection::Connection;
use crate::cli::terminal::warn;
use crate::client::ClientError;

/// `name` is `agent/session`. Either part may have slashes of its own, so each split is tried.
pub fn handover(name: &str, connection: &Connection) -> anyhow::Result<Handover> {
    let client = connection.client()?;
    for (slash, _) in name.match_indices('/') {
        let (agent, session) = (&name[..slash], &name[slash + 1..]);
        let found: Session = match client.get(&["v1", "sessions", agent, session], &[]) {
            Err(error) if is_unknown(&error) => continue,
            found => found?,
        };
        let route = ["v1", "sessions", agent, session, "briefing"];
        return Ok(Handover::new(found.overview, client.get(&route, &[("pins", "all")])?));
    }
    anyhow::bail!("{} has no such session", client.server())
}

/// The pins that were sent for a session, which its transcript lacks. Recovery goes on without them.
pub fn pins(key: &SessionKey, connection: &Connection) -> Vec<Pin> {
    #[derive(Deserialize)]
    struct PinList {
        items: Vec<StandingPin>,
    }
    let route = ["v1", "sessions", &key.agent, &key.session, "pins"];
    let listed = connection.client().and_then(|client| Ok(client.get::<PinList>(&route, &[])?));
    let error = match listed {
        Ok(list) => return list.items.into_iter().filter_map(sent_pin).collect(),
        Err(error) => error,
    };
    let is_expected = match error.downcast_ref() {
        Some(ClientError::Unreachable { .. }) => connection.chosen_server().is_none(),
        other => other.is_some_and(is_unknown),
    };
    if !is_expected {
        warn(format_args!("going on without the server's pins: {error}"));
    }
    Vec::new()
}

/// A server that keeps no prose has no words for a pin.
fn sent_pin(pin: StandingPin) -> Option<Pin> {
    let StandingPin { key, text, rationale, forbid, suggested, .. } = pin;
    let text = Some(text).filter(|text| !text.is_empty());
    let is_sent = !suggested && (text.is_some() || forbid.is_some());
    is_sent.then(|| Pin { key, text, rationale, forbid, ..Pin::default() })
}

fn is_unknown(error: &ClientError) -> bool {
    error.status() == Some(StatusCode::NOT_FOUND)
}
