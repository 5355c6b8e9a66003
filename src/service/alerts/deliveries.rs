//! What an operator does about receivers and their deliveries.

use seamwatch_model::alert::{Replay, Replayed};
use seamwatch_model::query::Agents;

use crate::notify::Receiver;
use crate::service::{Result, Service, ServiceError};

impl Service {
    /// Fails if a receiver's secrets cannot be read, which is better learnt at the start.
    pub fn check_receivers(&self) -> anyhow::Result<()> {
        for receiver in &self.alerting.receivers {
            Receiver::open(receiver)
                .map_err(|cause| anyhow::anyhow!("receiver {:?}: {cause}", receiver.name))?;
        }
        Ok(())
    }

    /// Queues dead deliveries again, under the ids that they had.
    pub async fn replay_deliveries(&self, visible: &Agents, which: &Replay) -> Result<Replayed> {
        let is_named = |name: &String| which.receiver.as_ref().is_none_or(|named| named == name);
        let mut names = self.alerting.receivers.iter().map(|receiver| &receiver.name);
        if which.receiver.is_some() && !names.any(is_named) {
            return Err(ServiceError::NotFound("receiver"));
        }
        let mut total = Replayed::default();
        for receiver in self.alerting.receivers.iter().filter(|it| is_named(&it.name)) {
            let mut tx = self.store.begin().await?;
            tx.lock_receiver(&receiver.name).await?;
            let replayed = tx.replay(&receiver.name, which, visible, self.clock.now()).await?;
            tx.commit().await?;
            total.queued += replayed.queued;
            total.skipped += replayed.skipped;
        }
        if which.id.is_some() && total == Replayed::default() {
            return Err(ServiceError::NotFound("dead delivery"));
        }
        self.alerting.queued.send_replace(());
        Ok(total)
    }
}
