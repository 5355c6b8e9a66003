//! What the passing of time does to alerts and the outbox. Each sweep reads before it writes.

use std::time::Duration;

use seamwatch_model::alert::{Alert, DeliveryState, Resolution};

use super::lifecycle::{self, Transition, TransitionKind};
use super::record;
use crate::metrics::DeliveryOutcome;
use crate::service::{Result, Service};
use crate::store::alerts::{Overdue, SWEEP_STEP};

/// How long deliveries wait for a receiver that this replica does not know. During a rolling
/// change of config, another replica may.
const ORPHAN_PATIENCE: Duration = Duration::from_hours(2);

pub async fn expire_idle(service: Service) -> Result<()> {
    let now = service.clock.now();
    let idle = Overdue::IdleSince(now - service.config.alerts.expire_after);
    sweep(&service, idle, |alert| lifecycle::resolve(alert, Resolution::Expired, now)).await
}

/// Routes the alerts whose silence has ended as if they had just changed.
pub async fn release_silenced(service: Service) -> Result<()> {
    let uncovered = Overdue::SilenceOverBy(service.clock.now());
    sweep(&service, uncovered, |alert| Transition::new(TransitionKind::Updated, alert)).await
}

async fn sweep(
    service: &Service,
    overdue: Overdue,
    transition: impl Fn(Alert) -> Transition,
) -> Result<()> {
    while service.store.has_overdue_alerts(overdue).await? {
        let mut tx = service.store.begin().await?;
        let rows = tx.lock_overdue_alerts(overdue).await?;
        let transitions =
            rows.into_iter().map(|row| (row.session, transition(row.alert))).collect();
        if record::commit(service, tx, transitions, service.clock.now()).await?.len() < SWEEP_STEP {
            break;
        }
    }
    Ok(())
}

pub async fn tidy_outbox(service: Service) -> Result<()> {
    abandon_orphans(&service).await?;
    for state in [DeliveryState::Dead, DeliveryState::Delivered, DeliveryState::Skipped] {
        let keep = service.config.alerts.log_size;
        if let Some(last) = service.store.newest_surplus(state, keep).await? {
            let mut tx = service.store.begin().await?;
            tx.trim_deliveries(state, last).await?;
            tx.commit().await?;
        }
    }
    Ok(())
}

/// Makes deliveries that nobody will send visibly dead.
async fn abandon_orphans(service: &Service) -> Result<()> {
    let now = service.clock.now();
    let long_ago = now - ORPHAN_PATIENCE;
    for backlog in service.store.backlogs().await? {
        let name = &backlog.receiver;
        if service.alerting.receiver(name).is_none()
            && backlog.oldest_pending.is_some_and(|queued| queued <= long_ago)
        {
            let mut tx = service.store.begin().await?;
            tx.lock_receiver(name).await?;
            let why = "the receiver is no longer in the config";
            let count = tx.abandon_due_since(name, long_ago, why, now).await?;
            tx.commit().await?;
            service.metrics.alerts.attempted(name, DeliveryOutcome::Dead, count);
        }
    }
    Ok(())
}
