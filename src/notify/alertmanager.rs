//! Prometheus Alertmanager's API, version 2.

use std::time::Duration;

use seamwatch_model::alert::Alert;
use seamwatch_model::finding::Severity;
use seamwatch_model::text::shortened;
use seamwatch_model::time::Timestamp;
use serde_json::{Value, json};
use url::Url;

use super::{Message, text};

const PATH: &str = "/api/v2/alerts";
/// An alert outlives this many re-sends less one, as those of Prometheus itself do.
const LIFE_IN_RESENDS: u32 = 4;
const ANNOTATION_CHARS: usize = 4_000;

/// Adds the API's path to Alertmanager's address, unless it is there.
pub fn complete(url: &mut Url) {
    let path = url.path().trim_end_matches('/');
    url.set_path(&format!("{}{PATH}", path.strip_suffix(PATH).unwrap_or(path)));
}

pub fn body(message: &Message, resend_every: Duration, now: Timestamp) -> Value {
    let mut entries = Vec::new();
    for notice in message.notices() {
        let alert = &notice.alert;
        // Labels are an alert's identity, so under its former severity it is another, which ends.
        let former = notice.former_severity;
        entries.extend(former.map(|former| entry(alert, former, alert.updated_at.min(now), now)));
        let resolved_at = alert.resolved_at.map(|time| time.min(now));
        let ends_at = resolved_at.unwrap_or(now + resend_every * LIFE_IN_RESENDS);
        entries.push(entry(alert, alert.severity, ends_at, now));
    }
    Value::Array(entries)
}

fn entry(alert: &Alert, severity: Severity, ends_at: Timestamp, now: Timestamp) -> Value {
    let labels = present([
        ("alertname", Some("SeamwatchAlert".to_owned())),
        ("alert_id", Some(alert.id.clone())),
        ("severity", Some(severity.to_string())),
        ("agent", Some(alert.agent.clone())),
        ("session", alert.session.clone()),
        ("version", alert.version.clone()),
    ]);
    let annotations = present([
        ("summary", Some(alert.title.clone())),
        ("description", Some(text::findings(alert))),
        ("recommendation", alert.advice()),
        ("kind", Some(alert.kind.to_string())),
        ("state", Some(alert.state.to_string())),
        ("resolution", alert.resolution.map(|why| why.to_string())),
    ]);
    json!({
        "labels": labels,
        "annotations": annotations,
        // A clock can be set back, and an end before the start is refused.
        "startsAt": alert.fired_at.min(ends_at).min(now),
        "endsAt": ends_at,
        "generatorURL": alert.url,
    })
}

fn present<const N: usize>(fields: [(&str, Option<String>); N]) -> Value {
    let given = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let filled = given.filter(|(_, value)| !value.is_empty());
    filled.map(|(name, value)| (name, shortened(&value, ANNOTATION_CHARS).into_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_path_is_added_once() {
        for given in ["http://am/x", "http://am/x/", "http://am/x/api/v2/alerts"] {
            let mut url = given.parse().unwrap();
            complete(&mut url);
            assert_eq!(url.as_str(), "http://am/x/api/v2/alerts");
        }
    }
}
