//! PagerDuty's Events API, version 2.

use seamwatch_model::alert::AlertState;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::{Message, text};

pub const EVENTS_URL: &str = "https://events.pagerduty.com/v2/enqueue";
const SUMMARY_LIMIT: usize = 1_024;
const FIELD_LIMIT: usize = 255;
const DETAIL_LIMIT: usize = 8_000;
/// How many of a group's alerts are named.
const LISTED: usize = 50;

pub fn body(message: &Message, routing_key: &SecretString) -> Value {
    let alert = &message.first.alert;
    let action = match alert.state {
        AlertState::Firing => "trigger",
        AlertState::Acknowledged => "acknowledge",
        AlertState::Resolved => "resolve",
    };
    let mut event = json!({
        "routing_key": routing_key.expose_secret(),
        "event_action": action,
        "dedup_key": format!("seamwatch-{}", message.incident.as_ref().unwrap_or(&alert.id)),
    });
    if alert.state == AlertState::Firing {
        let url = if message.is_group() { &message.agent_url } else { &alert.url };
        event["client"] = json!("seamwatch");
        event["client_url"] = json!(url);
        event["links"] = json!([{"href": url, "text": "Evidence"}]);
        event["payload"] = json!({
            "summary": text::clip(&text::headline(message), SUMMARY_LIMIT),
            "source": text::clip(&alert.agent, FIELD_LIMIT),
            "severity": alert.severity,
            "timestamp": alert.fired_at,
            "class": alert.kind,
            "custom_details": details(message),
        });
    }
    event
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
        "findings": text::clip(&text::findings(alert), DETAIL_LIMIT),
        "recommendation": alert.advice().map(|advice| text::clip(&advice, DETAIL_LIMIT)),
    })
}
