//! A Slack incoming webhook, in Block Kit.

use itertools::Itertools;
use seamwatch_model::alert::{Alert, AlertState, NoticeType};
use serde_json::{Value, json};

use super::{Message, text};

const SECTION_LIMIT: usize = 3_000;
const HEADLINE_LIMIT: usize = 500;
/// How many of a group's alerts are named.
const LISTED: usize = 10;

pub fn body(message: &Message) -> Value {
    let alert = &message.first.alert;
    let status = status(message);
    let headline = escape(&text::headline(message), HEADLINE_LIMIT);
    let mut blocks = vec![markup(&format!("*{status}*")), plain(&text::headline(message))];
    if message.is_group() {
        let listed = message.alerts().take(LISTED).map(|alert| format!("• {}", alert.title));
        let rest = message.count().checked_sub(LISTED).filter(|&rest| rest > 0);
        blocks.push(plain(&listed.chain(rest.map(|rest| format!("and {rest} more"))).join("\n")));
        let label = if message.agent().is_some() { "See the agent" } else { "See the alerts" };
        blocks.push(link(&message.group_url, label));
    } else {
        blocks.extend(details(alert).iter().map(|detail| plain(detail)));
        blocks.push(link(&alert.url, "See the evidence"));
    }
    json!({"text": format!("{status}: {headline}"), "mrkdwn": false, "blocks": blocks})
}

fn status(message: &Message) -> String {
    let severity = message.first.alert.severity;
    let is_acknowledged = message.alerts().all(|alert| alert.state == AlertState::Acknowledged);
    let shared_resolution = message.alerts().map(|alert| alert.resolution).all_equal_value();
    match (message.first.r#type, shared_resolution) {
        _ if is_acknowledged => format!("Acknowledged ({severity})"),
        (NoticeType::Firing, _) => format!("Firing ({severity})"),
        (NoticeType::Updated, _) => format!("Updated ({severity})"),
        (NoticeType::Resolved, Ok(Some(why))) => format!("Resolved ({why})").replace('_', " "),
        (NoticeType::Resolved, _) => "Resolved".to_owned(),
    }
}

fn details(alert: &Alert) -> Vec<String> {
    let mut details = Vec::new();
    if alert.is_open() {
        details.push(text::findings(alert));
        details.extend(alert.advice().map(|advice| format!("Recommended: {advice}")));
    }
    details.extend(alert.note.as_ref().map(|note| format!("Note: {note}")));
    details.retain(|detail| !detail.is_empty());
    details
}

/// Recorded text goes only in sections like this, where it cannot format, link or mention.
fn plain(text: &str) -> Value {
    let text = escape(text, SECTION_LIMIT);
    json!({"type": "section", "text": {"type": "plain_text", "text": text, "emoji": false}})
}

fn markup(text: &str) -> Value {
    json!({"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": true}})
}

fn link(url: &str, label: &str) -> Value {
    markup(&format!("<{}|{label}>", escape(url, SECTION_LIMIT - label.len() - "<|>".len())))
}

fn escape(text: &str, limit: usize) -> String {
    let escaped = text.split_inclusive(|_| true).map(|character| match character {
        "&" => "&amp;",
        "<" => "&lt;",
        ">" => "&gt;",
        other => other,
    });
    text::fit(escaped, limit)
}
