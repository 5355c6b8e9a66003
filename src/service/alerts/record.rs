//! Stores changes to alerts together with the notices that they cause.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use itertools::Itertools;
use seamwatch_model::alert::{Notice, NoticeType, Resolution};
use seamwatch_model::finding::{FindingKind, Severity};
use seamwatch_model::time::Timestamp;

use super::lifecycle::{Transition, TransitionKind};
use super::{random_id, routing};
use crate::config::alerting::ReceiverKind;
use crate::service::{Result, Service};
use crate::store::alerts::{AlertRow, NewDelivery, Stream};
use crate::store::{SessionId, Tx};

/// The changes of one transaction, and what is left to do once it has committed.
#[must_use]
#[derive(Default)]
pub struct Recorded {
    raised: Vec<(FindingKind, Severity)>,
    resolved: Vec<Resolution>,
    has_queued: bool,
}

impl Recorded {
    /// Stores changes to distinct alerts, and returns the alerts as stored.
    pub(super) async fn record(
        &mut self,
        service: &Service,
        tx: &mut Tx,
        transitions: Vec<(Option<SessionId>, Transition)>,
        now: Timestamp,
    ) -> Result<Vec<AlertRow>> {
        let may_be_silenced = transitions.iter().any(|(_, transition)| {
            matches!(transition.kind, TransitionKind::Fired | TransitionKind::Updated)
                && !transition.alert.quiet
        });
        let silences = if may_be_silenced { tx.silences_ending_after(now).await? } else { vec![] };

        let (mut rows, mut notices) = (Vec::new(), Vec::new());
        for (session, mut transition) in transitions {
            let told = routing::route(&mut transition, &service.alerting.receivers, &silences);
            let Transition { alert, kind, former_severity } = transition;
            match kind {
                TransitionKind::Fired => self.raised.push((alert.kind, alert.severity)),
                TransitionKind::Resolved => self.resolved.extend(alert.resolution),
                TransitionKind::Updated | TransitionKind::Amended => {}
            }
            for (receiver, r#type) in told {
                let former_severity = former_severity.filter(|_| r#type == NoticeType::Updated);
                notices.push((receiver, Notice { r#type, alert: alert.clone(), former_severity }));
            }
            rows.push(AlertRow { session, alert });
        }
        tx.put_alerts(&rows.iter().collect_vec()).await?;
        self.has_queued |= !notices.is_empty();
        let deliveries = schedule(service, tx, notices, now).await?;
        tx.queue(&deliveries, now).await?;
        Ok(rows)
    }

    pub fn announce(self, service: &Service) {
        for (kind, severity) in self.raised {
            service.metrics.alerts.raised(kind, severity);
        }
        for resolution in self.resolved {
            service.metrics.alerts.resolved(resolution);
        }
        if self.has_queued {
            service.alerting.queued.send_replace(());
        }
    }
}

/// Records changes that are all of their transaction's work, and commits it.
pub async fn commit(
    service: &Service,
    mut tx: Tx,
    transitions: Vec<(Option<SessionId>, Transition)>,
    now: Timestamp,
) -> Result<Vec<AlertRow>> {
    let mut recorded = Recorded::default();
    let rows = recorded.record(service, &mut tx, transitions, now).await?;
    tx.commit().await?;
    recorded.announce(service);
    Ok(rows)
}

/// A notice is due at once, unless it is part of a storm.
async fn schedule(
    service: &Service,
    tx: &mut Tx,
    notices: Vec<(String, Notice)>,
    now: Timestamp,
) -> Result<Vec<NewDelivery>> {
    if notices.iter().any(|(receiver, notice)| may_group(service, receiver, notice)) {
        // Commits that count a storm side by side would each let its first notices through.
        for name in service.alerting.receivers.iter().map(|receiver| &receiver.name).sorted() {
            tx.lock_receiver(name).await?;
        }
    }
    let config = &service.config.alerts;
    let (mut streams, mut deliveries) = (HashMap::new(), Vec::new());
    for (receiver, notice) in notices {
        let mut group_due_at = None;
        if may_group(service, &receiver, &notice) {
            let traffic = match streams.entry(Stream::of(&receiver, &notice)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let traffic = tx.traffic(new.key(), now - config.group_window).await?;
                    new.insert(traffic)
                }
            };
            group_due_at = routing::join_group(traffic, config, now);
        }
        deliveries.push(NewDelivery {
            receiver,
            message_id: random_id("msg"),
            notice,
            grouped: group_due_at.is_some(),
            due_at: group_due_at.unwrap_or(now),
        });
    }
    Ok(deliveries)
}

fn may_group(service: &Service, receiver: &str, notice: &Notice) -> bool {
    let Some(receiver) = service.alerting.receiver(receiver) else { return false };
    // Each PagerDuty event is about one incident, so only the opening of one can be shared.
    let is_shareable =
        receiver.kind != ReceiverKind::PagerDuty || notice.r#type == NoticeType::Firing;
    // An alert about a whole agent explains a storm, and must not drown in it.
    receiver.groups() && is_shareable && notice.alert.session.is_some()
}
