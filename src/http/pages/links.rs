//! The addresses of the pages. Names are encoded, so that none can lead anywhere else.

use std::borrow::Cow;

use axum::http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use seamwatch_model::alert::Alert;
use seamwatch_model::event::SessionKey;
use url::form_urlencoded::{Serializer, parse};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub fn encoded(name: &str) -> PercentEncode<'_> {
    utf8_percent_encode(name, RESERVED)
}

pub fn agent(name: &str) -> String {
    format!("/agents/{}", encoded(name))
}

pub fn session(key: &SessionKey) -> String {
    format!("/sessions/{}/{}", encoded(&key.agent), encoded(&key.session))
}

/// The sessions of a project.
pub fn project(name: &str) -> String {
    format!("/?project={}#sessions", encoded(name))
}

pub fn boundary(id: &str) -> String {
    format!("/boundaries/{}", encoded(id))
}

/// Unlike the alert's own `url`, this holds wherever the reader reaches the server.
pub fn evidence(alert: &Alert) -> String {
    match (&alert.boundary, &alert.session) {
        (Some(id), _) => boundary(id),
        (None, Some(name)) => session(&SessionKey::new(&alert.agent, name)),
        (None, None) => agent(&alert.agent),
    }
}

/// Where a form posts to do something to alerts.
pub const TRIAGE: &str = "/alerts/triage";

/// The form for a silence, filled in to cover an alert.
pub fn silence(alert: &Alert) -> String {
    match &alert.session {
        Some(name) => about("/silences", &SessionKey::new(&alert.agent, name)),
        None => format!("/silences?agent={}&kind={}", encoded(&alert.agent), alert.kind),
    }
}

/// `path`, narrowed to one session.
pub fn about(path: &str, key: &SessionKey) -> String {
    format!("{path}?agent={}&session={}", encoded(&key.agent), encoded(&key.session))
}

/// The form for signing in, which then leads to the address `next`.
pub fn sign_in(next: &str) -> String {
    with_query("/sign-in", [("next".into(), next.into())])
}

type Parameter<'a> = (Cow<'a, str>, Cow<'a, str>);

pub fn parameters(uri: &Uri) -> impl Iterator<Item = Parameter<'_>> {
    parse(uri.query().unwrap_or_default().as_bytes())
}

/// The first page of the list at `uri`, with the parameter `name` replaced or removed.
pub fn varied(uri: &Uri, name: &str, value: Option<&str>) -> String {
    let kept = parameters(uri).filter(|(other, _)| other != name && other != "cursor");
    let changed = value.map(|value| (name.into(), value.into()));
    with_query(uri.path(), kept.chain(changed))
}

/// The value of the parameter `name`, and `uri` without it.
pub fn take_parameter(uri: &Uri, name: &str) -> (Option<String>, Uri) {
    let (taken, kept): (Vec<_>, Vec<_>) = parameters(uri).partition(|(other, _)| other == name);
    let rest = with_query(uri.path(), kept).parse().unwrap_or_else(|_| uri.clone());
    (taken.into_iter().next().map(|(_, value)| value.into_owned()), rest)
}

pub fn without_blanks(uri: &Uri) -> String {
    with_query(uri.path(), parameters(uri).filter(|(_, value)| !value.is_empty()))
}

fn with_query<'a>(path: &str, parameters: impl IntoIterator<Item = Parameter<'a>>) -> String {
    let query = Serializer::new(String::new()).extend_pairs(parameters).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_within_its_segment() {
        let key = SessionKey::new("a/b", "c?d#é");
        assert_eq!(session(&key), "/sessions/a%2Fb/c%3Fd%23%C3%A9");
    }

    #[test]
    fn varying_a_list_keeps_its_other_filters_and_starts_it_again() {
        let uri = Uri::from_static("/alerts?agent=a%26b&state=firing&cursor=abc");
        assert_eq!(varied(&uri, "state", Some("resolved")), "/alerts?agent=a%26b&state=resolved");
        assert_eq!(varied(&uri, "cursor", Some("x")), "/alerts?agent=a%26b&state=firing&cursor=x");
        assert_eq!(varied(&Uri::from_static("/?cursor=abc"), "cursor", None), "/");
    }
}
