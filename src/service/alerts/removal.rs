//! Closes the alerts of a session that is being removed, with notices that quote nothing of it.

use std::collections::BTreeSet;

use itertools::Itertools;
use seamwatch_model::alert::{Alert, AlertState, Notice, NoticeType, Resolution};
use seamwatch_model::recommendation::Recommendation;
use seamwatch_model::time::Timestamp;

use super::record;
use crate::service::{Result, Service};
use crate::store::alerts::AlertRow;
use crate::store::{SessionId, Tx};

/// Call it with the sessions locked, before they are deleted in the same transaction.
pub async fn close_for_removal(
    service: &Service,
    tx: &mut Tx,
    sessions: &[SessionId],
) -> Result<()> {
    let rows = tx.lock_unclosed_alerts(sessions).await?;
    if rows.is_empty() {
        return Ok(());
    }
    let ids = rows.iter().map(|row| row.alert.id.as_str()).collect_vec();
    let mut unsent = tx.unsent_to(&ids).await?.into_iter().into_group_map();
    // A command that erases may have been given no receivers, so the alerts say who is to be told.
    let configured = service.alerting.receivers.iter().map(|receiver| &receiver.name);
    for name in BTreeSet::from_iter(configured.chain(unsent.values().flatten())) {
        tx.lock_receiver(name).await?;
    }

    let now = service.clock.now();
    let mut closed = Vec::new();
    let mut notices = Vec::new();
    for AlertRow { alert, .. } in rows {
        let mut receivers = BTreeSet::from_iter(unsent.remove(&alert.id).unwrap_or_default());
        if alert.is_open() {
            receivers.extend(alert.notified.iter().cloned());
        }
        let alert = emptied(alert, now);
        let notice =
            Notice { r#type: NoticeType::Resolved, alert: alert.clone(), former_severity: None };
        tx.clear_deliveries(&notice).await?;
        notices.extend(receivers.into_iter().map(|receiver| (receiver, notice.clone())));
        closed.push(AlertRow { session: None, alert });
    }
    tx.put_alerts(&closed.iter().collect_vec()).await?;
    record::queue(service, tx, notices, now).await
}

/// Keeps the names by which receivers know the alert. Every field is listed, so that a new one
/// cannot carry text through unnoticed.
fn emptied(alert: Alert, now: Timestamp) -> Alert {
    let session = alert.session.as_deref().unwrap_or_default();
    Alert {
        title: format!("Session removed: {}/{session}", alert.agent),
        id: alert.id,
        state: AlertState::Resolved,
        resolution: alert.resolution.or(Some(Resolution::Removed)),
        former_resolution: None,
        revision: alert.revision,
        escalation: alert.escalation,
        severity: alert.severity,
        kind: alert.kind,
        agent: alert.agent,
        session: alert.session,
        boundary: None,
        generation: None,
        version: alert.version,
        findings: Vec::new(),
        recommendation: Recommendation::default(),
        url: String::new(),
        fired_at: alert.fired_at,
        updated_at: now,
        acknowledged_at: alert.acknowledged_at,
        resolved_at: alert.resolved_at.or(Some(now)),
        note: None,
        notes: Vec::new(),
        quiet: false,
        silenced_by: None,
        notified: alert.notified,
    }
}
