//! Alerts as they leave the service. Links are made then, so they follow a change of `public_url`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use seamwatch_model::alert::{Alert, Notice, Resolution};
use seamwatch_model::recommendation::Recommendation;

use crate::config::Config;
use crate::notify::Message;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

fn part(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, RESERVED)
}

fn agent_url(config: &Config, agent: &str) -> String {
    format!("{}/agents/{}", config.base_url(), part(agent))
}

pub fn present(config: &Config, alert: &mut Alert) {
    // It stays in the store, for an undo.
    if alert.resolution == Some(Resolution::FalseAlarm) {
        alert.recommendation = Recommendation::default();
    }
    let base = config.base_url();
    alert.url = match (&alert.boundary, &alert.session) {
        (Some(boundary), _) => format!("{base}/boundaries/{}", part(boundary)),
        (None, Some(session)) => {
            format!("{base}/sessions/{}/{}", part(&alert.agent), part(session))
        }
        (None, None) => agent_url(config, &alert.agent),
    };
}

/// One message of the notices, if there are any.
pub fn message(config: &Config, id: String, notices: Vec<Notice>) -> Option<Message> {
    let mut notices = notices.into_iter().map(|mut notice| {
        present(config, &mut notice.alert);
        notice
    });
    let first = notices.next()?;
    let mut message =
        Message { id, first, others: notices.collect(), incident: None, group_url: String::new() };
    message.group_url = match message.agent() {
        Some(agent) => agent_url(config, agent),
        None => format!("{}/alerts", config.base_url()),
    };
    Some(message)
}
