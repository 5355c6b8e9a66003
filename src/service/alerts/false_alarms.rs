//! Tells the analysis of a false alarm, through the session's log, so that it withdraws its advice.

use itertools::Itertools;
use seamwatch_model::alert::{Alert, Resolution};
use seamwatch_model::event::{Event, FalseAlarm, Payload};
use seamwatch_model::finding::Finding;
use seamwatch_model::log::Admission;
use seamwatch_model::time::Timestamp;

use crate::service::Result;
use crate::store::{NewEvent, SessionRow, StoredBody, Tx};

/// What the log must be told when a person has changed an alert from `before` to `after`.
pub fn mark(before: &Alert, after: &Alert) -> Option<FalseAlarm> {
    let is_false = |alert: &Alert| alert.resolution == Some(Resolution::FalseAlarm);
    if is_false(before) == is_false(after) {
        return None;
    }
    Some(FalseAlarm {
        boundary: after.boundary.clone(),
        findings: after.findings.iter().map(Finding::damage).unique().collect(),
        until: after.findings.iter().map(|finding| finding.timestamp).max()?,
        withdrawn: is_false(before),
    })
}

/// Appends `mark` to a locked session's log.
pub async fn append(
    tx: &mut Tx,
    session: &mut SessionRow,
    mark: FalseAlarm,
    quiet: bool,
    now: Timestamp,
) -> Result<()> {
    // With the time of the session's last event, it makes no event late that is still to come.
    let event = Event {
        timestamp: Some(session.head.newest),
        timestamp_defaulted: true,
        ..Event::new(session.key.clone(), Payload::FalseAlarm(mark))
    };
    let body = StoredBody::of(&event, &mut Vec::new())?;
    let admission = Admission { quiet, ..session.head.place(&event, now) };
    let row = NewEvent { session: session.id, admission: &admission, event: &event, body: &body };
    Ok(tx.append_own(row, now).await?)
}
