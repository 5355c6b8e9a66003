//! Signing in to the pages. The cookie holds the token itself, so any replica can check it, and
//! revoking the token ends the visit.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use maud::html;
use seamwatch_model::access::Scope;
use serde::Deserialize;
use url::form_urlencoded;

use super::Peer;
use crate::http::App;
use crate::http::error::{ApiError, Result};
use crate::http::extract::Query;
use crate::http::pages::{Back, plain_page, sign_in_link};
use crate::service::{Admitted, Service};

const COOKIE: &str = "seamwatch_token=";
const FORM_BYTES: usize = 4_096;
const FORM_PATIENCE: Duration = Duration::from_secs(20);
const LIFETIME_SECONDS: u32 = 14 * 24 * 60 * 60;

pub fn routes() -> Router<App> {
    Router::new().route("/sign-in", get(show).post(sign_in)).route("/sign-out", post(sign_out))
}

pub fn cookie(headers: &HeaderMap) -> Option<&str> {
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(';')).find_map(|pair| pair.trim().strip_prefix(COOKIE))
}

/// Whether a person in a browser made the request, and should be asked to sign in.
pub fn suits(request: &Parts) -> bool {
    let accept = request.headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
    request.method == Method::GET && accept.is_some_and(|accept| accept.contains("text/html"))
}

pub fn redirect(request: &Parts) -> Response {
    let wanted = request.uri.path_and_query().map_or("/", PathAndQuery::as_str);
    Redirect::to(&sign_in_link(wanted)).into_response()
}

#[derive(Deserialize)]
struct Destination {
    #[serde(default)]
    next: Back,
}

async fn show(State(service): State<Service>) -> Response {
    form(&service, None)
}

async fn sign_in(
    State(service): State<Service>,
    Extension(peer): Extension<Peer>,
    Query(destination): Query<Destination>,
    body: Body,
) -> Result<Response> {
    // Anyone may post here, so the form takes nothing from the budget that events share.
    let fields = tokio::time::timeout(FORM_PATIENCE, to_bytes(body, FORM_BYTES)).await;
    let fields = fields.or(Err(ApiError::SlowBody))?.unwrap_or_default();
    let token = form_urlencoded::parse(&fields).find(|(name, _)| name == "token");
    let token = token.as_ref().map_or("", |(_, token)| token.trim());
    let onwards = destination.next.or("/");
    let problem = match service.identify(Some(token), peer == Peer::Owner).await? {
        Some(caller) if !caller.used_token() => {
            return Ok(onwards.into_response());
        }
        Some(caller) if caller.may(Scope::Read) => {
            return Ok(with_cookie(&service, token, LIFETIME_SECONDS, onwards));
        }
        Some(_) => "That token can send events, but not read them.",
        None => "That token is unknown, or has been revoked.",
    };
    Ok((StatusCode::FORBIDDEN, form(&service, Some(problem))).into_response())
}

async fn sign_out(State(service): State<Service>) -> Response {
    with_cookie(&service, "", 0, Redirect::to("/sign-in"))
}

fn with_cookie(service: &Service, token: &str, seconds: u32, then: Redirect) -> Response {
    let secure = if service.config.base_url().starts_with("https:") { "; Secure" } else { "" };
    let path = Some(service.config.path_prefix()).filter(|path| !path.is_empty()).unwrap_or("/");
    // `Lax` lets the link in an alert arrive signed in.
    let cookie =
        format!("{COOKIE}{token}; Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(header::SET_COOKIE, cookie)], then).into_response()
}

fn form(service: &Service, problem: Option<&str>) -> Response {
    let content = html! {
        @if let Some(problem) = problem { p.error role="alert" { (problem) } }
        form method="post" {
            label { "Token" input type="password" name="token" required autofocus; }
            button.primary { "Sign in" }
        }
        p.note {
            @if service.admitted() == Admitted::OwnerToken {
                "It is in the file that the server named as it started, usually "
                code { "~/.local/state/seamwatch/owner.token" } "."
            } @else {
                "The account that runs the server makes one with "
                code { "seamwatch tokens create NAME --scope read" } "."
            }
        }
    };
    plain_page("Sign in", &content)
}
