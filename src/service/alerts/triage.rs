//! What a person's action does to an alert.

use itertools::Itertools;
use seamwatch_model::alert::{Alert, AlertState, Note, Resolution, Triage};
use seamwatch_model::limits::NOTE_BYTES;
use seamwatch_model::time::Timestamp;

use super::lifecycle::{self, Transition, TransitionKind};
use crate::service::{Result, ServiceError};

const MOST_NOTES: usize = 100;
const BYTES_OF_ALL_NOTES: usize = 4 * NOTE_BYTES;

/// One request, as it bears on one alert.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub action: Triage,
    pub note: Option<&'a str>,
    /// The revision that the person saw, if they said.
    pub seen: Option<u64>,
}

/// Doing the same twice changes nothing more, so a double click is harmless.
pub fn decide(mut alert: Alert, request: Request, now: Timestamp) -> Result<Transition> {
    if is_stale(&alert, request) {
        return conflict("the alert has changed since you saw it; look at it again");
    }
    if let Some(text) = request.note.filter(|&text| alert.note.as_deref() != Some(text)) {
        add_note(&mut alert, text, now)?;
    }
    match (request.action, alert.state) {
        (Triage::Acknowledge, AlertState::Firing) => Ok(acknowledge(alert, now)),
        (Triage::Acknowledge, AlertState::Resolved) => conflict("the alert is resolved already"),
        (Triage::Resolve, _) if alert.is_open() => {
            Ok(lifecycle::resolve(alert, Resolution::Handled, now))
        }
        (Triage::FalseAlarm, _) if alert.resolution != Some(Resolution::FalseAlarm) => {
            Ok(mark_false(alert, now))
        }
        (Triage::Undo, _) => undo(alert, now),
        _ => Ok(Transition::new(TransitionKind::Amended, alert)),
    }
}

fn conflict<T>(cause: &str) -> Result<T> {
    Err(ServiceError::Conflict(cause.to_owned()))
}

fn is_stale(alert: &Alert, request: Request) -> bool {
    let needed = match request.action {
        Triage::Note => 0,
        // What would not have undone an acknowledgement need not prevent one.
        Triage::Acknowledge => alert.escalation,
        Triage::Resolve | Triage::FalseAlarm | Triage::Undo => alert.revision,
    };
    request.seen.is_some_and(|seen| seen < needed)
}

fn add_note(alert: &mut Alert, text: &str, now: Timestamp) -> Result<()> {
    let bytes = text.len() + alert.notes.iter().map(|note| note.text.len()).sum::<usize>();
    if alert.notes.len() >= MOST_NOTES || bytes > BYTES_OF_ALL_NOTES {
        let limit = format!("{MOST_NOTES} notes or {BYTES_OF_ALL_NOTES} bytes of them");
        return conflict(&format!("the alert has no room for the note: the limit is {limit}"));
    }
    alert.note = Some(text.to_owned());
    alert.notes.push(Note { text: text.to_owned(), written_at: now });
    Ok(())
}

fn acknowledge(mut alert: Alert, now: Timestamp) -> Transition {
    alert.state = AlertState::Acknowledged;
    alert.acknowledged_at = Some(now);
    alert.updated_at = now;
    Transition::new(TransitionKind::Triaged, alert)
}

/// That nothing was wrong is often understood only once the alert is resolved.
fn mark_false(mut alert: Alert, now: Timestamp) -> Transition {
    let resolved_at = alert.resolved_at;
    alert.former_resolution = alert.resolution;
    let mut transition = lifecycle::resolve(alert, Resolution::FalseAlarm, now);
    transition.alert.resolved_at = resolved_at.or(Some(now));
    transition
}

fn undo(mut alert: Alert, now: Timestamp) -> Result<Transition> {
    if !alert.is_triaged() {
        return conflict("there is nothing to undo: the alert is not as a person left it");
    }
    alert.updated_at = now;
    lifecycle::escalate(&mut alert);
    if alert.state == AlertState::Acknowledged {
        alert.state = AlertState::Firing;
        alert.acknowledged_at = None;
        return Ok(Transition::new(TransitionKind::Updated, alert));
    }
    if alert.resolution == Some(Resolution::FalseAlarm) {
        alert.findings.iter_mut().for_each(|finding| finding.false_alarm = false);
    }

    if let Some(former) = alert.former_resolution.take() {
        alert.resolution = Some(former);
    } else if alert.standing().next().is_none() {
        alert.resolution = Some(lifecycle::ending_of(&alert.findings.iter().collect_vec()));
    } else {
        return Ok(reopen(alert));
    }
    Ok(Transition::new(TransitionKind::Triaged, alert))
}

fn reopen(mut alert: Alert) -> Transition {
    let was_acknowledged = alert.acknowledged_at.is_some();
    alert.state = if was_acknowledged { AlertState::Acknowledged } else { AlertState::Firing };
    alert.resolution = None;
    alert.resolved_at = None;
    // Its receivers have closed it, so to them it is a new alert.
    alert.notified.clear();
    lifecycle::describe(&mut alert);
    Transition::new(TransitionKind::Updated, alert)
}
