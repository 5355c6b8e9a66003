//! Why an attempt failed, in words that hold no secret.

use std::error::Error;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use seamwatch_model::retry_after;
use seamwatch_model::time::Timestamp;

/// Neither the URL nor the reply's body is quoted: a receiver may echo what it was sent.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    pub reason: String,
    /// How long the receiver asked to be left alone.
    pub retry_after: Option<Duration>,
    /// Another attempt would end the same way.
    pub is_final: bool,
}

impl Failure {
    /// A strict receiver's 400 is about the body, which a retry does not change.
    pub(super) fn refused(
        status: StatusCode,
        headers: &HeaderMap,
        is_strict: bool,
        now: Timestamp,
    ) -> Self {
        let hint = if status.is_redirection() { ", and redirects are not followed" } else { "" };
        Self {
            reason: format!("the receiver answered {status}{hint}"),
            retry_after: headers
                .get(RETRY_AFTER)
                .and_then(|value| retry_after::pause(value.as_bytes(), now.to_utc())),
            is_final: status == StatusCode::GONE || is_strict && status == StatusCode::BAD_REQUEST,
        }
    }
}

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self { reason, retry_after: None, is_final: false }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return "the receiver did not answer in time".to_owned().into();
        }
        let what = if error.is_connect() { "cannot connect" } else { "the request failed" };
        let error = error.without_url();
        let causes = std::iter::successors(error.source(), |&cause| cause.source());
        format!("{what}: {}", causes.last().unwrap_or(&error)).into()
    }
}
