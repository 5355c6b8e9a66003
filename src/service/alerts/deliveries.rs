//! What an operator does about receivers and their deliveries.

use std::collections::BTreeMap;

use itertools::Itertools;
use seamwatch_model::alert::{DeliveryChoice, ReceiverStatus, Requeued};
use seamwatch_model::query::Agents;
use seamwatch_model::time::Timestamp;
use serde::Deserialize;
use strum::Display;

use crate::notify::Receiver;
use crate::service::{Result, Service, ServiceError};

/// What can be done about deliveries that have not been accepted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Requeue {
    /// Queues dead deliveries again, under the ids that they had.
    Replay,
    /// Makes those that wait for a retry due now, and ends a pause.
    Retry,
    /// Skips dead deliveries, and the pending ones of a receiver that has left the config.
    Discard,
}

impl Service {
    /// Fails if a receiver's secrets cannot be read, which is better learnt at the start.
    pub fn check_receivers(&self) -> anyhow::Result<()> {
        for receiver in &self.alerting.receivers {
            Receiver::open(receiver)
                .map_err(|cause| anyhow::anyhow!("receiver {:?}: {cause}", receiver.name))?;
        }
        Ok(())
    }

    /// In the order of their names. A caller with limits sees only those that owe it something.
    pub async fn receivers(&self, visible: &Agents) -> Result<Vec<ReceiverStatus>> {
        let blank = |name: &String| ReceiverStatus {
            name: name.clone(),
            kind: self.alerting.receiver(name).map(|receiver| receiver.kind.to_string()),
            ..ReceiverStatus::default()
        };
        let configured = self.alerting.receivers.iter().filter(|_| *visible == Agents::All);
        let mut statuses: BTreeMap<_, _> =
            configured.map(|receiver| (receiver.name.clone(), blank(&receiver.name))).collect();
        for backlog in self.store.backlogs(visible).await? {
            let status = ReceiverStatus {
                pending: backlog.pending,
                failing: backlog.failing,
                dead: backlog.dead,
                oldest_pending: backlog.oldest_pending,
                ..blank(&backlog.receiver)
            };
            statuses.insert(backlog.receiver, status);
        }
        for (name, until) in self.store.pauses(self.clock.now()).await? {
            statuses.entry(name).and_modify(|status| status.paused_until = Some(until));
        }
        Ok(statuses.into_values().collect())
    }

    pub async fn requeue(
        &self,
        how: Requeue,
        visible: &Agents,
        which: &DeliveryChoice,
    ) -> Result<Requeued> {
        let mut names = self.alerting.receivers.iter().map(|it| it.name.clone()).collect_vec();
        if how == Requeue::Discard {
            names.extend(self.store.backlogs(visible).await?.into_iter().map(|it| it.receiver));
        }
        names.retain(|name| which.receiver.as_ref().is_none_or(|named| named == name));
        if which.receiver.is_some() && names.is_empty() {
            return Err(ServiceError::NotFound("receiver"));
        }
        let mut total = Requeued::default();
        for name in names.iter().unique() {
            let requeued = self.requeue_for(name, how, visible, which).await?;
            total.queued += requeued.queued;
            total.skipped += requeued.skipped;
        }
        if which.id.is_some() && total == Requeued::default() {
            let sought = if how == Requeue::Retry { "waiting delivery" } else { "dead delivery" };
            return Err(ServiceError::NotFound(sought));
        }
        self.alerting.queued.send_replace(());
        Ok(total)
    }

    async fn requeue_for(
        &self,
        receiver: &str,
        how: Requeue,
        visible: &Agents,
        which: &DeliveryChoice,
    ) -> Result<Requeued> {
        let mut tx = self.store.begin().await?;
        tx.lock_receiver(receiver).await?;
        let now = self.clock.now();
        let requeued = match how {
            Requeue::Replay => tx.replay(receiver, which, visible, now).await?,
            Requeue::Retry => {
                let queued = tx.retry_now(receiver, which, visible, now).await?;
                let is_for_all = which.id.is_none() && *visible == Agents::All;
                if queued > 0 || is_for_all {
                    tx.lift_pause(receiver).await?;
                }
                Requeued { queued, skipped: 0 }
            }
            Requeue::Discard => {
                if self.alerting.receiver(receiver).is_none() {
                    tx.abandon_due_since(receiver, which, visible, Timestamp::MAX, now).await?;
                }
                let skipped = tx.discard_dead(receiver, which, visible, Timestamp::MAX).await?;
                Requeued { queued: 0, skipped }
            }
        };
        tx.commit().await?;
        Ok(requeued)
    }
}
