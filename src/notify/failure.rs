//! Why an attempt failed, in words that hold no secret.

use std::error::Error;
use std::time::Duration;

use chrono::DateTime;
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use seamwatch_model::time::Timestamp;

/// A receiver that asks for a longer pause is tried again after this one.
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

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
        let header = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        Self {
            reason: format!("the receiver answered {status}{hint}"),
            retry_after: header.and_then(|value| pause(value, now)),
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

/// Reads `Retry-After`: a number of seconds, or a date.
fn pause(value: &str, now: Timestamp) -> Option<Duration> {
    let value = value.trim();
    let until_date = || {
        let date = DateTime::parse_from_rfc2822(value).ok()?;
        Some(Timestamp::from_micros(date.timestamp_micros()).since(now))
    };
    let pause = value.parse().ok().map(Duration::from_secs).or_else(until_date)?;
    Some(pause.min(LONGEST_PAUSE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_has_a_ceiling() {
        let now = "2026-03-27T09:00:00Z".parse().unwrap();
        let seconds = |value| pause(value, now).map(|pause| pause.as_secs());
        assert_eq!(seconds(" 30"), Some(30));
        assert_eq!(seconds("Fri, 27 Mar 2026 09:02:00 GMT"), Some(120));
        assert_eq!(seconds("Fri, 27 Mar 2026 08:00:00 GMT"), Some(0));
        assert_eq!(seconds("18446744073709551615"), Some(3600));
        assert_eq!(seconds("soon"), None);
    }
}
