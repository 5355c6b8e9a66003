//! Decides who is calling, and whether they may. Every request passes through here.

mod accounts;
mod origin;
mod sign_in;

use axum::Router;
use axum::extract::{FromRequestParts, MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use seamwatch_model::access::{Caller, Scope};
use seamwatch_model::event::{Event, Payload};

pub use self::accounts::{Accounts, Peer};
use super::App;
use super::error::{ApiError, Result};
use crate::service::{Admitted, Service};

const NEEDS_TOKEN: &str = "send a valid token as `Authorization: Bearer TOKEN`";

/// Puts every route behind the access checks.
pub fn guard(routes: Router<App>, service: &Service) -> Router<App> {
    routes.merge(sign_in::routes()).layer(middleware::from_fn_with_state(service.clone(), check))
}

async fn check(State(service): State<Service>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    match admit(&service, &mut parts).await {
        Ok(()) => next.run(Request::from_parts(parts, body)).await,
        Err(ApiError::Unauthorized(_)) if sign_in::suits(&parts) => sign_in::redirect(&parts),
        Err(refusal) => refusal.into_response(),
    }
}

async fn admit(service: &Service, parts: &mut Parts) -> Result<()> {
    origin::refuse_other_sites(parts, &service.config)?;
    let route = parts.extensions.get().map_or("", MatchedPath::as_str);
    let Some(scopes) = scopes_for(&parts.method, route) else { return Ok(()) };

    let secret = bearer(&parts.headers).or_else(|| sign_in::cookie(&parts.headers));
    // Prometheus runs under an account of its own, and metrics hold no recorded text.
    let is_trusted = parts.extensions.get() == Some(&Peer::Owner) || route == "/metrics";
    let caller = service.identify(secret, is_trusted).await?;
    let caller = caller.ok_or_else(|| ApiError::Unauthorized(way_in(service)))?;
    if !caller.used_token() {
        origin::refuse_unknown_host(parts, &service.config)?;
    }
    if !scopes.iter().any(|&scope| caller.may(scope)) {
        return Err(ApiError::Forbidden(format!(
            "this needs a token with the `{}` scope",
            scopes[0]
        )));
    }
    parts.extensions.insert(caller);
    Ok(())
}

fn way_in(service: &Service) -> &'static str {
    match service.admitted() {
        Admitted::Tokens | Admitted::Anyone => NEEDS_TOKEN,
        Admitted::OwnAccount => {
            "with no token, the service answers only the account that runs it; \
             as that account, run `seamwatch tokens create`"
        }
        Admitted::OwnerToken => {
            "send the token in the file that the server named as it started, usually \
             ~/.local/state/seamwatch/owner.token, as `Authorization: Bearer TOKEN`"
        }
    }
}

/// The scopes of which a caller needs one, or `None` for a route that is open to all. A route
/// that is not named here is guarded by its method, so a new one is never open by mistake.
pub fn scopes_for(method: &Method, route: &str) -> Option<&'static [Scope]> {
    match route {
        "/healthz" | "/readyz" | "/openapi.json" | "/sign-in" | "/sign-out" => None,
        _ if route.starts_with("/assets/") => None,
        "/v1/events" | "/v1/traces" | "/v1/logs" => Some(&[Scope::Ingest]),
        "/v1/sessions/{agent}/{session}/check" => Some(&[Scope::Ingest]),
        _ if !method.is_safe() => Some(&[Scope::Admin]),
        "/v1/sessions/{agent}/{session}/briefing" | "/v1/sessions/{agent}/{session}/pins" => {
            Some(&[Scope::Read, Scope::Ingest])
        }
        _ => Some(&[Scope::Read]),
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

/// Refuses a batch that holds an event of an agent that the caller is not allowed, or one that
/// would let an agent dismiss the findings about itself.
pub fn allow_events(caller: &Caller, events: &[Event]) -> Result<()> {
    let is_triage = |event: &Event| matches!(event.payload, Payload::FalseAlarm(_));
    if !caller.may(Scope::Admin) && events.iter().any(is_triage) {
        let cause = "a `false_alarm` event needs a token with the `admin` scope";
        return Err(ApiError::Forbidden(cause.to_owned()));
    }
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

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        parts.extensions.get().cloned().ok_or(ApiError::Unauthorized(NEEDS_TOKEN))
    }
}
