//! Stores changes to alerts together with the notices that they cause.

use std::collections::HashMap;

use itertools::Itertools;
use seamwatch_model::alert::{AlertState, Notice, NoticeType, Resolution};
use seamwatch_model::finding::{FindingKind, Severity};
use seamwatch_model::time::Timestamp;

use super::lifecycle::{Transition, TransitionKind};
use super::{CLOCK_SKEW, random_id, routing, storms};
use crate::config::alerting::ReceiverKind;
use crate::service::{Result, Service};
use crate::store::alerts::{AlertRow, NewDelivery, Priority, Stream};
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
                TransitionKind::Updated | TransitionKind::Amended | TransitionKind::Triaged => {}
            }
            for (receiver, r#type) in told {
                let former_severity = former_severity.filter(|_| r#type == NoticeType::Updated);
                notices.push((receiver, Notice { r#type, alert: alert.clone(), former_severity }));
            }
            rows.push(AlertRow { session, alert });
        }
        tx.put_alerts(&rows.iter().collect_vec()).await?;
        self.has_queued |= !notices.is_empty();
        queue(service, tx, notices, now).await?;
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

/// Puts each notice in the outbox of the receiver that it comes with.
pub async fn queue(
    service: &Service,
    tx: &mut Tx,
    notices: Vec<(String, Notice)>,
    now: Timestamp,
) -> Result<()> {
    if notices.is_empty() {
        return Ok(());
    }
    // Commits that count a storm side by side would each let its first notices through.
    for name in service.alerting.receivers.iter().map(|receiver| &receiver.name).sorted() {
        tx.lock_receiver(name).await?;
    }
    let config = &service.config.alerts;
    let mut streams = HashMap::new();
    let agents = notices.iter().map(|(to, notice)| (Stream::of(to, notice), &*notice.alert.agent));
    for (stream, agents) in agents.unique().into_group_map() {
        let window = now - config.group_window..=now + CLOCK_SKEW;
        let enough = storms::most_agents_apart(config).saturating_add(1);
        let traffic = tx.traffic(&stream, window, &agents, enough).await?;
        streams.insert(stream, traffic);
    }

    let mut deliveries = Vec::new();
    for (receiver, notice) in notices {
        let traffic = streams.entry(Stream::of(&receiver, &notice)).or_default();
        let may_group = may_group(service, &receiver, &notice);
        let storms::Timing { priority, group, due_at } =
            storms::join(traffic, &notice, may_group, config, now);
        let message_id = random_id("msg");
        let delivery =
            NewDelivery { receiver, message_id, notice, priority, group, due_at, incident: None };
        if priority != Priority::Routine && delivery.notice.alert.revision > 0 {
            tx.clear_the_way(&delivery).await?;
        }
        deliveries.push(delivery);
    }
    Ok(tx.queue(&deliveries, now).await?)
}

fn may_group(service: &Service, receiver: &str, notice: &Notice) -> bool {
    let Some(receiver) = service.alerting.receiver(receiver) else { return false };
    // Each PagerDuty event is about one incident, so only the opening of one can be shared.
    let may_open = notice.r#type == NoticeType::Firing || notice.alert.state == AlertState::Firing;
    let is_shareable = receiver.kind != ReceiverKind::PagerDuty || may_open;
    // An alert about a whole agent explains a storm, and must not drown in it.
    receiver.groups() && is_shareable && notice.alert.session.is_some()
}
