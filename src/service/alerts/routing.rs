//! Who hears of a change to an alert.

use seamwatch_model::alert::{Alert, NoticeType, Silence};

use super::lifecycle::{Transition, TransitionKind};
use crate::config::alerting::ReceiverConfig;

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
    // No silence holds these two back, or an incident would go on paging, or stay open for good.
    if !alert.is_open() {
        alert.silenced_by = None;
        return follow_up(NoticeType::Resolved).collect();
    }
    if transition.kind == TransitionKind::Triaged {
        return follow_up(NoticeType::Updated).collect();
    }
    alert.silenced_by = silence_over(alert, silences).map(|silence| silence.id.clone());
    if alert.silenced_by.is_some() {
        return Vec::new();
    }

    let mut told: Vec<_> = follow_up(NoticeType::Updated).collect();
    for receiver in receivers {
        if !alert.notified.contains(&receiver.name) && receiver.wants(alert) {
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
