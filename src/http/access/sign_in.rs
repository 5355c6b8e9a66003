//! Signing in to the pages. The cookie holds the token itself, so any replica can check it, and
//! revoking the token ends the visit.

use axum::Router;
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use maud::html;
use serde::Deserialize;
use url::form_urlencoded;

use crate::http::App;
use crate::http::body::RawBody;
use crate::http::error::Result;
use crate::http::extract::Query;
use crate::http::pages::plain_page;
use crate::model::access::Scope;
use crate::service::Service;

const COOKIE: &str = "seamwatch_token=";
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
    let query =
        form_urlencoded::Serializer::new(String::new()).append_pair("next", wanted).finish();
    Redirect::to(&format!("/sign-in?{query}")).into_response()
}

#[derive(Deserialize)]
struct Destination {
    next: Option<String>,
}

impl Destination {
    /// Only a path of this site, so that a link to the sign-in cannot lead elsewhere.
    fn path(&self) -> &str {
        let is_local = |path: &&str| {
            let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
            is_plain && path.starts_with('/') && !path.starts_with("//")
        };
        self.next.as_deref().filter(is_local).unwrap_or("/")
    }
}

async fn show() -> Response {
    form(None)
}

async fn sign_in(
    State(service): State<Service>,
    Query(destination): Query<Destination>,
    body: RawBody,
) -> Result<Response> {
    let token = body.parse(|form| {
        let field = form_urlencoded::parse(form).find(|(name, _)| name == "token");
        Ok(field.map(|(_, token)| token.trim().to_owned()).unwrap_or_default())
    });
    let token = token.await?;
    let problem = match service.identify(Some(&token)).await? {
        Some(caller) if !caller.used_token() => {
            return Ok(Redirect::to(destination.path()).into_response());
        }
        Some(caller) if caller.may(Scope::Read) => {
            return Ok(with_cookie(&service, &token, LIFETIME_SECONDS, destination.path()));
        }
        Some(_) => "That token can send events, but not read them.",
        None => "That token is unknown, or has been revoked.",
    };
    Ok((StatusCode::FORBIDDEN, form(Some(problem))).into_response())
}

async fn sign_out(State(service): State<Service>) -> Response {
    with_cookie(&service, "", 0, "/sign-in")
}

fn with_cookie(service: &Service, token: &str, seconds: u32, then: &str) -> Response {
    let secure = if service.config.base_url().starts_with("https:") { "; Secure" } else { "" };
    // `Lax` lets the link in an alert arrive signed in.
    let cookie =
        format!("{COOKIE}{token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(header::SET_COOKIE, cookie)], Redirect::to(then)).into_response()
}

fn form(problem: Option<&str>) -> Response {
    let content = html! {
        @if let Some(problem) = problem { p.error role="alert" { (problem) } }
        form method="post" {
            label { "Token" input type="password" name="token" required autofocus; }
            button.primary { "Sign in" }
        }
        p.note { "Make one with " code { "seamwatch tokens create NAME --scope read" } "." }
    };
    plain_page("Sign in", &content)
}
