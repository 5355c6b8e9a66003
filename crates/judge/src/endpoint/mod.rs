//! The user's own model, behind an OpenAI-compatible chat endpoint.

mod answer;
mod question;

use std::io::Read;
use std::time::{Duration, Instant, SystemTime};

use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use reqwest::header::RETRY_AFTER;
use reqwest::redirect::Policy;
use seamwatch_model::judgement::{Doubt, Judgement, Tier};
use seamwatch_model::retry_after;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::{Position, Url};

use crate::pause::Pause;
use crate::text::Text;
use crate::{Model, http};

/// Raise it with any change that can alter a judgement.
const METHOD: u32 = 1;

const CLAIM_BYTES: usize = 8 << 10;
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
    /// For one claim.
    pub timeout: Duration,
}

impl Endpoint {
    pub fn new(url: Url, model: String, key: Option<SecretString>) -> Self {
        Self { url, model, key, timeout: Duration::from_secs(120) }
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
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
    fn pause(&self) -> Duration {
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

pub struct EndpointJudge {
    endpoint: Endpoint,
    pause: Pause,
}

impl Model for EndpointJudge {
    fn id(&self) -> String {
        let address = &self.endpoint.url[Position::BeforeHost..Position::AfterPath];
        format!("{}@{address}#{METHOD}", self.endpoint.model)
    }

    fn judge(&self, claims: &[&str], text: &str) -> Vec<Judgement> {
        let mut judgements = Vec::new();
        if !self.pause.holds(Instant::now())
            && let Err(failure) = self.judge_into(&mut judgements, claims, text)
        {
            let error = http::explained(&failure);
            tracing::warn!(judge = self.id(), error, "the judge's endpoint gave no answer");
            self.pause.begin(Instant::now(), failure.pause());
        }
        let unanswered = Judgement::unknown(Tier::Endpoint, Doubt::ModelUnavailable);
        judgements.resize(claims.len(), unanswered);
        judgements
    }
}

impl EndpointJudge {
    pub fn new(mut endpoint: Endpoint) -> Self {
        let base = endpoint.url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        let path = format!("{base}/chat/completions");
        endpoint.url.set_path(&path);
        Self { endpoint, pause: Pause::default() }
    }

    /// Each claim has a request of its own, so that its judgement does not depend on the others.
    fn judge_into(
        &self,
        judgements: &mut Vec<Judgement>,
        claims: &[&str],
        whole: &str,
    ) -> Result<(), Failure> {
        // A redirect would take the text, and perhaps the key, where the user did not send them.
        let client = http::client(self.endpoint.timeout).redirect(Policy::none()).build()?;
        let text = Text::new(whole);
        for claim in claims {
            if claim.len() > CLAIM_BYTES {
                judgements.push(Judgement::unknown(Tier::Endpoint, Doubt::Unsure));
                continue;
            }
            let shown = question::shown(whole, &text, claim);
            let reply = self.ask(&client, &question::body(&self.endpoint.model, claim, &shown))?;
            judgements.push(answer::read(&reply, &text).unwrap_or_else(|error| {
                tracing::warn!(judge = self.id(), %error, "the judge's answer was discarded");
                Judgement::unknown(Tier::Endpoint, Doubt::BadAnswer)
            }));
        }
        Ok(())
    }

    fn ask(&self, client: &Client, body: &Value) -> Result<Vec<u8>, Failure> {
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
        let mut request = client.post(self.endpoint.url.clone()).timeout(self.endpoint.timeout);
        if let Some(key) = &self.endpoint.key {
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
