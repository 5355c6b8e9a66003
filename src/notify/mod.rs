//! Turns alerts into the requests that each kind of receiver expects, and sends them.

mod alertmanager;
mod failure;
#[cfg(test)]
pub mod mock;
mod pagerduty;
mod slack;
mod text;
mod webhook;

use std::time::Duration;

use itertools::Itertools;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, redirect};
use seamwatch_model::alert::{Alert, IncidentEvent, Notice};
use seamwatch_model::time::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

pub use self::failure::Failure;
use self::webhook::SigningKey;
use crate::config::WebUrl;
use crate::config::alerting::{ReceiverConfig, ReceiverKind, Secret};
use crate::config::is_loopback;

/// What one request says: one notice, or a group of them.
#[derive(Debug, Clone)]
pub struct Message {
    /// The same on every attempt.
    pub id: String,
    pub first: Notice,
    pub others: Vec<Notice>,
    /// What it does at a receiver that keeps incidents.
    pub incident: Option<IncidentEvent>,
    /// The page where a group leads.
    pub group_url: String,
}

impl Message {
    pub fn notices(&self) -> impl Iterator<Item = &Notice> {
        std::iter::once(&self.first).chain(&self.others)
    }

    pub fn alerts(&self) -> impl Iterator<Item = &Alert> {
        self.notices().map(|notice| &notice.alert)
    }

    /// The agent that every alert is about, if they share one.
    pub fn agent(&self) -> Option<&str> {
        self.alerts().map(|alert| alert.agent.as_str()).all_equal_value().ok()
    }

    fn count(&self) -> usize {
        1 + self.others.len()
    }

    fn is_group(&self) -> bool {
        !self.others.is_empty()
    }
}

/// A receiver whose secrets have been read. It has no `Debug`, since even its URL may be one.
pub struct Receiver {
    url: Url,
    token: Option<SecretString>,
    protocol: Protocol,
    client: Client,
}

enum Protocol {
    Webhook(Option<SigningKey>),
    Slack,
    PagerDuty { routing_key: SecretString },
    Alertmanager { resend_every: Duration },
}

impl Receiver {
    /// Reads the receiver's secrets. An error names the key at fault, and never a value.
    pub fn open(config: &ReceiverConfig) -> Result<Self, String> {
        let read = |key: &str, secret: &Option<Secret>| {
            secret.as_ref().map(Secret::read).transpose().map_err(|why| format!("`{key}`: {why}"))
        };
        let url = read("url", &config.url)?;
        let url = url.as_ref().map_or(pagerduty::EVENTS_URL, ExposeSecret::expose_secret);
        let mut url = Url::clone(&*url.parse::<WebUrl>()?);
        let protocol = match config.kind {
            ReceiverKind::Webhook => {
                let secret = read("secret", &config.secret)?;
                Protocol::Webhook(secret.as_ref().map(SigningKey::parse).transpose()?)
            }
            ReceiverKind::Slack => Protocol::Slack,
            ReceiverKind::PagerDuty => {
                let routing_key = read("routing_key", &config.routing_key)?;
                Protocol::PagerDuty { routing_key: routing_key.ok_or("`routing_key` is missing")? }
            }
            ReceiverKind::Alertmanager => {
                alertmanager::complete(&mut url);
                Protocol::Alertmanager { resend_every: config.resend_every() }
            }
        };
        let client = Client::builder()
            .user_agent(concat!("seamwatch/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .timeout(config.timeout());
        let client = if is_loopback(&url) { client.no_proxy() } else { client };
        // Plain HTTP must work on a machine that has no certificates installed.
        let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client };
        let client = client.build().map_err(|error| Failure::from(error).reason)?;
        Ok(Self { url, token: read("token", &config.token)?, protocol, client })
    }

    /// Makes one attempt.
    pub async fn send(&self, message: &Message, now: Timestamp) -> Result<(), Failure> {
        let body = match &self.protocol {
            Protocol::Webhook(_) => webhook::body(message),
            Protocol::Slack => slack::body(message),
            Protocol::PagerDuty { routing_key } => {
                let event = message.incident.as_ref().ok_or("it names no incident".to_owned())?;
                pagerduty::body(message, event, routing_key)
            }
            Protocol::Alertmanager { resend_every } => {
                alertmanager::body(message, *resend_every, now)
            }
        }
        .to_string();

        let mut request = self.client.post(self.url.clone());
        if let Protocol::Webhook(key) = &self.protocol {
            for (name, value) in webhook::headers(&message.id, now, &body, key.as_ref()) {
                request = request.header(name, value);
            }
        }
        if let Some(token) = &self.token {
            request = request.bearer_auth(token.expose_secret());
        }
        let reply = request.header(CONTENT_TYPE, "application/json").body(body).send().await?;
        if reply.status().is_success() {
            return Ok(());
        }
        // A generic endpoint may be mended, where the others will refuse the same body again.
        let is_strict = !matches!(self.protocol, Protocol::Webhook(_));
        Err(Failure::refused(reply.status(), reply.headers(), is_strict, now))
    }
}

/// Gives every HTTP client of the process its cryptography. Call it before making one.
#[expect(deprecated, reason = "the database driver uses ring, and one such library is enough")]
pub fn install_tls() {
    // This fails only if a provider is installed already, which serves as well.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
