//! PagerDuty's Events API, version 2.

use seamwatch_model::alert::{IncidentAction, IncidentEvent};
use seamwatch_model::text::shortened;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::{Message, text};

pub const EVENTS_URL: &str = "https://events.pagerduty.com/v2/enqueue";
const HEADLINE_BYTES: usize = 1_024;
const SOURCE_BYTES: usize = 255;
const DETAIL_CHARS: usize = 8_000;
/// How many of a group's alerts are named.
const LISTED: usize = 50;

pub fn body(message: &Message, incident: &IncidentEvent, routing_key: &SecretString) -> Value {
    let alert = &message.first.alert;
    let mut event = json!({
        "routing_key": routing_key.expose_secret(),
        "event_action": <&str>::from(incident.action),
        "dedup_key": format!("seamwatch-{}", incident.key),
    });
    if incident.action == IncidentAction::Trigger {
        let url = if message.is_group() { &message.group_url } else { &alert.url };
        event["client"] = json!("seamwatch");
        event["client_url"] = json!(url);
        event["links"] = json!([{"href": url, "text": "Evidence"}]);
        event["payload"] = json!({
            "summary": text::fit(characters(&text::headline(message)), HEADLINE_BYTES),
            "source": text::fit(characters(message.agent().unwrap_or("seamwatch")), SOURCE_BYTES),
            "severity": alert.severity,
            "timestamp": alert.fired_at,
            "class": alert.kind,
            "custom_details": details(message),
        });
    }
    event
}

fn characters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}

fn details(message: &Message) -> Value {
    let alert = &message.first.alert;
    if message.is_group() {
        let listed = message.alerts().take(LISTED);
        let listed = listed.map(|alert| json!({"title": alert.title, "url": alert.url}));
        return json!({"count": message.count(), "alerts": listed.collect::<Value>()});
    }
    json!({
        "session": alert.session,
        "version": alert.version,
        "findings": shortened(&text::findings(alert), DETAIL_CHARS),
        "recommendation": alert.advice().map(|advice| shortened(&advice, DETAIL_CHARS).into_owned()),
    })
}
