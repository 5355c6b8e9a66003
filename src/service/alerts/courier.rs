//! Sends one receiver's deliveries. Each receiver has its own courier, so none waits for another.

use std::time::Duration;

use seamwatch_model::alert::{Notice, NoticeType};
use seamwatch_model::time::Timestamp;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::claim::{self, Claim, LEASE};
use super::{CLOCK_SKEW, links, random_id};
use crate::config::alerting::{ReceiverConfig, ReceiverKind};
use crate::metrics::DeliveryOutcome;
use crate::notify::{Failure, Message, Receiver};
use crate::service::{Result, Service};
use crate::store::alerts::Lease;

/// How often the outbox is read for retries, groups and the work of other replicas.
const POLL: Duration = Duration::from_millis(500);
/// A retry comes up to this share of its delay early or late, so that retries spread out.
const JITTER: f64 = 0.2;
/// Once the receiver accepts something, a retry that is further off than this is made at once.
const LONG_WAIT: Duration = Duration::from_mins(1);

pub struct Courier {
    service: Service,
    config: ReceiverConfig,
    /// Opened when needed and again after a failure, which picks up a rotated secret.
    receiver: Option<Receiver>,
    reminded_at: Timestamp,
}

impl Courier {
    pub fn new(service: Service, config: ReceiverConfig) -> Self {
        Self { service, config, receiver: None, reminded_at: Timestamp::MIN }
    }

    pub async fn run(mut self, stop: CancellationToken) {
        let mut queued = self.service.alerting.queued.subscribe();
        // An attempt under way may finish, so that a clean stop sends nothing twice.
        while !stop.is_cancelled() {
            match self.step().await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => {
                    tracing::warn!(receiver = self.config.name, %error, "cannot use the outbox");
                }
            }
            stop.run_until_cancelled(timeout(POLL, queued.changed())).await;
        }
    }

    /// Makes one attempt at one message, and says whether any was ready.
    pub async fn step(&mut self) -> Result<bool> {
        if self.config.kind == ReceiverKind::Alertmanager {
            self.remind().await?;
        }
        let Some(claim) = claim::next(&self.service, &self.config).await? else {
            return self.follow_clock_back().await;
        };
        let (service, name) = (self.service.clone(), self.config.name.clone());
        let sent = CancellationToken::new();
        let sending = async {
            let _ends_the_hold = sent.drop_guard_ref();
            self.send(&claim.message).await
        };
        let (result, ()) = tokio::join!(sending, hold(&service, &name, &claim.lease, &sent));
        self.settle(&claim, result).await?;
        Ok(true)
    }

    /// Keeps a clock that was set back from lengthening the waits, and says whether it had to.
    async fn follow_clock_back(&self) -> Result<bool> {
        let (store, name) = (&self.service.store, &self.config.name);
        if !store.has_waits_set_after(name, self.service.clock.now() + CLOCK_SKEW).await? {
            return Ok(false);
        }
        let mut tx = store.begin().await?;
        tx.lock_receiver(name).await?;
        tx.restart_waits(name, self.service.clock.now()).await?;
        tx.commit().await?;
        Ok(true)
    }

    async fn send(&mut self, message: &Message) -> Result<(), Failure> {
        let receiver = self.receiver.take().map_or_else(|| Receiver::open(&self.config), Ok)?;
        receiver.send(message, self.service.clock.now()).await?;
        self.receiver = Some(receiver);
        Ok(())
    }

    /// Records how an attempt went.
    async fn settle(&self, claim: &Claim, result: Result<(), Failure>) -> Result<()> {
        let (name, lease, now) = (&self.config.name, &claim.lease, self.service.clock.now());
        let mut tx = self.service.store.begin().await?;
        tx.lock_receiver(name).await?;
        let (outcome, count) = match &result {
            Ok(()) => {
                let count = tx.mark_delivered(&lease.message_id, now).await?;
                tx.retry_once_early(name, now + LONG_WAIT, now).await?;
                (DeliveryOutcome::Delivered, count)
            }
            Err(failure) => {
                if let Some(pause) = failure.retry_after {
                    tx.pause_receiver(name, now..now + pause).await?;
                }
                match self.retry_delay(failure, claim.failures) {
                    Some(delay) => {
                        let count =
                            tx.retry_after(lease, &failure.reason, now..now + delay).await?;
                        (DeliveryOutcome::Failed, count)
                    }
                    None => (DeliveryOutcome::Dead, tx.give_up(lease, &failure.reason, now).await?),
                }
            }
        };
        tx.commit().await?;
        self.service.metrics.alerts.attempted(name, outcome, count);
        if let Err(error) = result {
            let (id, outcome) = (&lease.message_id, <&str>::from(outcome));
            tracing::warn!(receiver = name, id, outcome, %error, "a delivery was not accepted");
        }
        Ok(())
    }

    /// `None` once there is no point in another attempt.
    fn retry_delay(&self, failure: &Failure, earlier_failures: usize) -> Option<Duration> {
        let delays = &self.service.config.alerts.retry_delays;
        let delay = delays.get(earlier_failures).filter(|_| !failure.is_final)?;
        let seconds = delay.as_secs_f64() * rand::random_range(1.0 - JITTER..=1.0 + JITTER);
        let delay = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        Some(delay.max(failure.retry_after.unwrap_or_default()))
    }

    /// Alertmanager drops an alert that is not sent again. Reminders bypass the outbox, since the
    /// next one replaces any that is lost.
    async fn remind(&mut self) -> Result<()> {
        let now = self.service.clock.now();
        if (self.reminded_at..self.reminded_at + self.config.resend_every()).contains(&now) {
            return Ok(());
        }
        self.reminded_at = now;
        let mut last_id = String::new();
        loop {
            let alerts = self.service.store.notified_alerts_after(&last_id).await?;
            let Some(last) = alerts.last() else { return Ok(()) };
            last_id.clone_from(&last.id);
            let notices = alerts
                .into_iter()
                .filter(|alert| alert.notified.contains(&self.config.name))
                .map(|alert| Notice { r#type: NoticeType::Updated, alert, former_severity: None });
            let message = links::message(&self.service.config, random_id("msg"), notices.collect());
            if let Some(message) = message
                && let Err(error) = self.send(&message).await
            {
                tracing::warn!(receiver = self.config.name, %error, "cannot re-send open alerts");
                return Ok(());
            }
        }
    }
}

/// Renews a lease until its message has been sent.
async fn hold(service: &Service, receiver: &str, lease: &Lease, sent: &CancellationToken) {
    while sent.run_until_cancelled(sleep(LEASE / 3)).await.is_some() {
        if let Err(error) = renew(service, receiver, lease).await {
            tracing::warn!(receiver, %error, "cannot renew a lease, so a message may go out twice");
        }
    }
}

async fn renew(service: &Service, receiver: &str, lease: &Lease) -> Result<()> {
    let mut tx = service.store.begin().await?;
    tx.lock_receiver(receiver).await?;
    let now = service.clock.now();
    tx.renew(lease, now..now + LEASE).await?;
    Ok(tx.commit().await?)
}
