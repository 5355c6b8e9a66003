//! Who hears of a change to an alert, and when.

use seamwatch_model::alert::{Alert, AlertState, NoticeType, Silence};
use seamwatch_model::time::Timestamp;

use super::lifecycle::{Transition, TransitionKind};
use crate::config::alerting::{AlertsConfig, ReceiverConfig};
use crate::store::alerts::Traffic;

/// Decides which receivers are told what, and notes that on the alert.
pub fn route(
    transition: &mut Transition,
    receivers: &[ReceiverConfig],
    silences: &[Silence],
) -> Vec<(String, NoticeType)> {
    let alert = &mut transition.alert;
    if transition.kind == TransitionKind::Amended || alert.quiet {
        return Vec::new();
    }
    let follow_up = |r#type| alert.notified.iter().map(move |name| (name.clone(), r#type));
    if transition.kind == TransitionKind::Resolved {
        // No silence holds this back, or an incident would stay open for good.
        alert.silenced_by = None;
        return follow_up(NoticeType::Resolved).collect();
    }
    alert.silenced_by = silence_over(alert, silences).map(|silence| silence.id.clone());
    if alert.silenced_by.is_some() {
        return Vec::new();
    }

    let mut told: Vec<_> = follow_up(NoticeType::Updated).collect();
    for receiver in receivers {
        let is_news = alert.state == AlertState::Firing && !alert.notified.contains(&receiver.name);
        if is_news && receiver.wants(alert) {
            alert.notified.push(receiver.name.clone());
            told.push((receiver.name.clone(), NoticeType::Firing));
        }
    }
    told
}

/// If every standing finding is silenced, the silence whose end first uncovers one.
fn silence_over<'a>(alert: &Alert, silences: &'a [Silence]) -> Option<&'a Silence> {
    let longest = |kind| {
        let covering = silences.iter().filter(|silence| silence.covers(alert, kind));
        covering.max_by_key(|silence| silence.ends_at)
    };
    let covers: Option<Vec<_>> = alert.standing().map(|finding| longest(finding.kind)).collect();
    covers?.into_iter().min_by_key(|silence| silence.ends_at)
}

/// Adds a notice to a stream's traffic. In a storm, gives the time at which its group goes out.
///
/// A group waits twice as long as the storm has lasted, so the number of messages grows with the
/// logarithm of its length until the wait reaches the window.
pub fn join_group(
    traffic: &mut Traffic,
    config: &AlertsConfig,
    now: Timestamp,
) -> Option<Timestamp> {
    traffic.count += 1;
    let age = now.since(*traffic.earliest.get_or_insert(now));
    let wait = (age * 2).max(config.group_wait).min(config.group_window);
    (traffic.count > config.group_after).then(|| *traffic.group_due_at.get_or_insert(now + wait))
}
