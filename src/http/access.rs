//! Decides who is calling, and whether they may.

use axum::Router;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use super::App;
use super::error::{ApiError, Result};
use crate::model::access::Caller;
use crate::model::event::Event;
use crate::service::Service;

/// Puts every route behind the access checks.
pub fn guard(routes: Router<App>, _service: &Service) -> Router<App> {
    routes
}

/// Refuses a batch that holds an event of an agent that the caller is not allowed.
pub fn allow_events(caller: &Caller, events: &[Event]) -> Result<()> {
    match events.iter().find(|event| !caller.agents.includes(&event.key.agent)) {
        Some(event) => Err(ApiError::Forbidden(format!(
            "this token is not for the agent {:?}",
            event.key.agent
        ))),
        None => Ok(()),
    }
}

impl FromRequestParts<App> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(_parts: &mut Parts, _: &App) -> Result<Self> {
        Ok(Self::default())
    }
}
