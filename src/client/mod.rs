//! Talks to a server. Every call blocks, so none may be made inside an async runtime.

mod cursor;
mod follow;
mod logs;
mod seal;
mod sender;

use std::error::Error as _;
use std::time::{Duration, SystemTime};

use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Method, StatusCode, redirect};
use seamwatch_model::event::Event;
use seamwatch_model::retry_after;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::cursor::Cursors;
pub use self::follow::{FollowError, Follower, Pace};
pub use self::logs::Logs;
pub use self::sender::{Delivery, Sender, Tally};
use crate::config::is_loopback;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the server waits for scores.
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("cannot reach {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error("the server answered {status}{}", explain(*status, message.as_deref()))]
    Refused { status: StatusCode, message: Option<String>, retry_after: Option<Duration> },
    #[error("{server} did not answer as seamwatch does: {cause}")]
    Foreign { server: String, cause: String },
    #[error("cannot make the request: {0}")]
    Unsendable(String),
}

impl ClientError {
    pub fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable { .. })
            || matches!(self.status().map(u16::from), Some(408 | 429 | 500 | 502..=504))
    }

    /// Whether the server objects to what was sent, so that other events may still be welcome.
    pub fn is_about_the_events(&self) -> bool {
        matches!(self.status().map(u16::from), Some(400 | 403 | 409 | 410 | 413 | 422))
    }

    /// How long the server asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Refused { retry_after, .. } => *retry_after,
            _ => None,
        }
    }
}

fn explain(status: StatusCode, message: Option<&str>) -> String {
    let message = message.map(|message| format!(": {message}")).unwrap_or_default();
    match status {
        StatusCode::UNAUTHORIZED => format!("{message} (set --token or SEAMWATCH_TOKEN)"),
        _ => message,
    }
}

pub struct Client {
    http: reqwest::blocking::Client,
    server: Url,
    token: Option<SecretString>,
}

impl Client {
    /// `server` may have a path, as it does behind a reverse proxy.
    pub fn new(server: &Url, token: Option<&SecretString>) -> Result<Self, ClientError> {
        let mut http = reqwest::blocking::Client::builder()
            .user_agent(concat!("seamwatch/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(TIMEOUT)
            .redirect(redirect::Policy::none());
        if is_loopback(server) {
            http = http.no_proxy();
        }
        if server.scheme() == "http" {
            // Loading the system's roots takes longer than the rest of a hook, and may fail.
            http = http.tls_certs_only([]);
        }
        let http = http.build().map_err(|error| ClientError::Unsendable(root_cause(&error)))?;
        Ok(Self { http, server: server.clone(), token: token.cloned() })
    }

    /// The server's address, without any password in it.
    pub fn server(&self) -> String {
        let origin = self.server.origin().ascii_serialization();
        format!("{origin}{}", self.server.path().trim_end_matches('/'))
    }

    /// `path` is a list of segments, which are percent-encoded here.
    pub fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
    ) -> Result<T, ClientError> {
        self.send(self.request(Method::GET, path).query(query))
    }

    pub fn post<T: DeserializeOwned>(
        &self,
        path: &[&str],
        body: &impl Serialize,
    ) -> Result<T, ClientError> {
        self.send(self.request(Method::POST, path).json(body))
    }

    pub fn delete<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T, ClientError> {
        self.send(self.request(Method::DELETE, path))
    }

    /// For a few events. A [`Sender`] takes any number.
    pub fn send_events(&self, events: &[Event]) -> Result<Tally, ClientError> {
        self.post(&["v1", "events"], &events)
    }

    fn post_events(&self, lines: Vec<u8>, query: &[(&str, &str)]) -> Result<Tally, ClientError> {
        let request = self.request(Method::POST, &["v1", "events"]).query(query);
        self.send(request.header(CONTENT_TYPE, "application/x-ndjson").body(lines))
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.server.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        let request = self.http.request(method, url);
        match &self.token {
            Some(token) => request.bearer_auth(token.expose_secret().trim()),
            None => request,
        }
    }

    /// An empty reply reads as `null`.
    fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, ClientError> {
        let failed = |error: reqwest::Error| match root_cause(&error) {
            cause if error.is_builder() => ClientError::Unsendable(cause),
            cause => ClientError::Unreachable { server: self.server(), cause },
        };
        let response = request.send().map_err(failed)?;
        if !response.status().is_success() {
            return Err(refusal(response));
        }
        let body = response.bytes().map_err(failed)?;
        serde_json::from_slice(if body.is_empty() { b"null" } else { &body }).map_err(|error| {
            ClientError::Foreign { server: self.server(), cause: error.to_string() }
        })
    }
}

fn refusal(response: Response) -> ClientError {
    #[derive(Deserialize)]
    struct Body {
        error: String,
    }
    let status = response.status();
    let asked = response.headers().get(RETRY_AFTER);
    let retry_after =
        asked.and_then(|value| retry_after::pause(value.as_bytes(), SystemTime::now().into()));
    let message = response.json::<Body>().ok().map(|body| body.error);
    ClientError::Refused { status, message, retry_after }
}

/// The outer layers of such an error only repeat the URL.
fn root_cause(error: &reqwest::Error) -> String {
    let root = std::iter::successors(error.source(), |&error| error.source()).last();
    root.map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}
