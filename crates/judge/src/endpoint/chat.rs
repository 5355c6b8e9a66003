//! Requests to an OpenAI-compatible chat endpoint.

use std::io::Read;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use reqwest::header::RETRY_AFTER;
use reqwest::redirect::Policy;
use seamwatch_model::retry_after;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use crate::http;

const REPLY_BYTES: u64 = 1 << 20;

const ATTEMPTS: usize = 3;
/// A longer `Retry-After` is not waited out, since callers are waiting too.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const USUAL_WAIT: Duration = Duration::from_secs(1);
const USUAL_PAUSE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct Endpoint {
    /// The API's base, such as `http://localhost:8080/v1`, or its `chat/completions`.
    pub url: Url,
    pub model: String,
    pub key: Option<SecretString>,
    /// For one request.
    pub timeout: Duration,
}

impl Endpoint {
    pub fn new(url: Url, model: String, key: Option<SecretString>) -> Self {
        Self { url, model, key, timeout: Duration::from_secs(120) }
    }

    /// The model's reply to `messages`, without its thinking aloud. This blocks. The error quotes
    /// neither the messages nor the URL.
    pub fn complete(&self, messages: Value) -> Result<String, String> {
        let body = json!({"model": self.model, "messages": messages});
        let reply = self.client().and_then(|client| self.ask(&client, &body));
        let reply = reply.map_err(|failure| http::explained(&failure))?;
        message_in(&reply).ok_or_else(|| "its reply is not a chat completion".to_owned())
    }

    pub(super) fn completions(&self) -> Url {
        let base = self.url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        let mut url = self.url.clone();
        url.set_path(&format!("{base}/chat/completions"));
        url
    }

    pub(super) fn client(&self) -> Result<Client, Failure> {
        // A redirect would take the text, and perhaps the key, where the user did not send them.
        Ok(http::client(self.timeout).redirect(Policy::none()).build()?)
    }

    pub(super) fn ask(&self, client: &Client, body: &Value) -> Result<Vec<u8>, Failure> {
        for _ in 1..ATTEMPTS {
            let reply = self.post(client, body);
            match reply.as_ref().err().and_then(Failure::wait) {
                Some(wait) => std::thread::sleep(wait),
                None => return reply,
            }
        }
        self.post(client, body)
    }

    fn post(&self, client: &Client, body: &Value) -> Result<Vec<u8>, Failure> {
        // On the request, the time-out also covers a body that trickles.
        let mut request = client.post(self.completions()).timeout(self.timeout);
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose_secret());
        }
        let reply = request.json(body).send()?;
        if !reply.status().is_success() {
            return Err(Failure::refused(&reply));
        }
        let mut bytes = Vec::new();
        reply.take(REPLY_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Some servers let a model think aloud before its answer.
pub fn message_in(reply: &[u8]) -> Option<String> {
    let reply: Value = serde_json::from_slice(reply).ok()?;
    let message = reply["choices"][0]["message"]["content"].as_str()?;
    message.rsplit("</think>").next().map(str::to_owned)
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Request(reqwest::Error),
    #[error("its reply broke off")]
    Reply(#[from] std::io::Error),
    // The body is left out, since it can quote the text or the key.
    #[error("it answered {status}")]
    Refused { status: StatusCode, retry_after: Option<Duration> },
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // A URL can hold a key.
        Self::Request(error.without_url())
    }
}

impl Failure {
    fn refused(reply: &Response) -> Self {
        let header = reply.headers().get(RETRY_AFTER);
        let retry_after =
            header.and_then(|value| retry_after::pause(value.as_bytes(), SystemTime::now().into()));
        Self::Refused { status: reply.status(), retry_after }
    }

    /// How long to wait before sending the same request again, if that is worth it.
    fn wait(&self) -> Option<Duration> {
        let Self::Refused { status, retry_after } = self else { return None };
        let wait = retry_after.unwrap_or(USUAL_WAIT);
        (matches!(status.as_u16(), 429 | 503) && wait <= LONGEST_WAIT).then_some(wait)
    }

    /// How long to send nothing at all.
    pub fn pause(&self) -> Duration {
        match self {
            // One text that is too long for the model says nothing of the next.
            Self::Refused { status, .. } if matches!(status.as_u16(), 400 | 413 | 422) => {
                Duration::ZERO
            }
            Self::Refused { retry_after: Some(pause), .. } => *pause,
            _ => USUAL_PAUSE,
        }
    }
}
