//! What the passing of time does to alerts and the outbox. Each sweep reads before it writes.

use std::time::Duration;

use seamwatch_model::alert::{Alert, DeliveryChoice, DeliveryState, Resolution, Silence};
use seamwatch_model::query::Agents;
use seamwatch_model::time::Timestamp;

use super::lifecycle::{self, Transition, TransitionKind};
use super::{CLOCK_SKEW, record};
use crate::metrics::DeliveryOutcome;
use crate::service::{Result, Service};
use crate::store::alerts::{Overdue, SWEEP_STEP};

/// How long deliveries wait for a receiver that this replica does not know. During a rolling
/// change of config, another replica may.
const ORPHAN_PATIENCE: Duration = Duration::from_hours(2);
/// How long they then stay dead, in case it was left out by mistake.
const ORPHANS_KEPT: Duration = Duration::from_hours(24);

pub async fn expire_idle(service: Service) -> Result<()> {
    let now = service.clock.now();
    let idle = Overdue::IdleSince(service.clock.earliest() - service.config.alerts.expire_after);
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
    if service.store.has_removed_alerts_to_drop().await? {
        let mut tx = service.store.begin().await?;
        tx.drop_removed_alerts().await?;
        tx.commit().await?;
    }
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

/// Makes deliveries that nobody will send visibly dead, and later discards them.
async fn abandon_orphans(service: &Service) -> Result<()> {
    let now = service.clock.now();
    let (all, agents) = (&DeliveryChoice::default(), &Agents::All);
    for backlog in service.store.backlogs(agents).await? {
        let name = &backlog.receiver;
        if service.alerting.receiver(name).is_none() {
            let mut tx = service.store.begin().await?;
            tx.lock_receiver(name).await?;
            let count = tx.abandon_due_since(name, all, agents, now - ORPHAN_PATIENCE, now).await?;
            tx.discard_dead(name, all, agents, now - ORPHANS_KEPT).await?;
            tx.commit().await?;
            service.metrics.alerts.attempted(name, DeliveryOutcome::Dead, count);
        }
    }
    Ok(())
}

/// Keeps a clock that is set back from reviving a silence, or from lengthening one.
pub async fn tidy_silences(service: Service) -> Result<()> {
    let now = service.clock.now();
    let is_ahead = |silence: &Silence| silence.created_at > now + CLOCK_SKEW;
    let stored = service.store.silences_ending_after(Timestamp::MIN).await?;
    if !stored.iter().any(|silence| silence.ends_at <= now || is_ahead(silence)) {
        return Ok(());
    }
    let mut tx = service.store.begin().await?;
    tx.lock_silences().await?;
    tx.drop_silences_ended_by(now).await?;
    for silence in tx.silences_ending_after(now).await?.into_iter().filter(is_ahead) {
        let ends_at = now + silence.ends_at.since(silence.created_at);
        tx.put_silence(&Silence { created_at: now, ends_at, ..silence }).await?;
    }
    Ok(tx.commit().await?)
}
