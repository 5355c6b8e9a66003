//! Alerts: raising them from results, their life, and their delivery.
//!
//! `lifecycle` and `triage` decide what the evidence and people do to an alert, `routing` who hears
//! of it and `storms` when; none does I/O. `record` stores all that in the caller's transaction.
//! Each receiver's `courier` then empties its part of the outbox.

mod actions;
mod agent;
mod claim;
mod courier;
mod deliveries;
mod false_alarms;
mod incidents;
mod lifecycle;
mod links;
mod reconcile;
mod record;
mod removal;
mod routing;
mod silences;
mod storms;
mod sweeps;
#[cfg(test)]
mod tests;
mod triage;
mod trial;

use std::time::Duration;

use seamwatch_analysis::scrub::mask;
use seamwatch_model::limits::NOTE_BYTES;
use tokio::sync::watch;

pub use self::agent::AgentConcern;
pub use self::deliveries::Requeue;
pub(super) use self::reconcile::{Scoring, reconcile};
pub(super) use self::removal::close_for_removal;
pub use self::trial::try_receiver;
use super::{Result, ServiceError, Workers};
use crate::config::Config;
use crate::config::alerting::ReceiverConfig;

const SILENCE_CHECK: Duration = Duration::from_secs(1);
const TIDY_PERIOD: Duration = Duration::from_mins(1);
/// A stored time that is further ahead than this shows that the clock has been set back, and not
/// just that another replica's differs.
const CLOCK_SKEW: Duration = Duration::from_secs(5);

pub(super) struct Alerting {
    receivers: Vec<ReceiverConfig>,
    /// Wakes this replica's couriers. Other replicas find the work at their next poll.
    queued: watch::Sender<()>,
}

impl Alerting {
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        Ok(Self { receivers: config.all_receivers(), queued: watch::Sender::new(()) })
    }

    fn receiver(&self, name: &str) -> Option<&ReceiverConfig> {
        self.receivers.iter().find(|receiver| receiver.name == name)
    }
}

pub(super) fn start(workers: &mut Workers) {
    let service = workers.service().clone();
    for receiver in service.alerting.receivers.iter().cloned() {
        workers.spawn(|service, stop| courier::Courier::new(service, receiver).run(stop));
    }
    let expiry_check = (service.config.alerts.expire_after / 10).clamp(SILENCE_CHECK, TIDY_PERIOD);
    workers.every(expiry_check, "expire alerts", sweeps::expire_idle);
    workers.every(SILENCE_CHECK, "release silenced alerts", sweeps::release_silenced);
    workers.every(TIDY_PERIOD, "tidy the outbox", sweeps::tidy_outbox);
    workers.every(TIDY_PERIOD, "tidy the silences", sweeps::tidy_silences);
}

fn random_id(prefix: &str) -> String {
    format!("{prefix}_{}", hex::encode(rand::random::<[u8; 12]>()))
}

/// A note is stored and sent to receivers, so it is masked as an event's text is.
fn given_note(note: Option<String>) -> Result<Option<String>> {
    Ok(given("note", note)?.map(|note| mask(&note).into_owned()))
}

/// Checks text that a person gave. Blank text is none.
fn given(field: &str, text: Option<String>) -> Result<Option<String>> {
    match text {
        Some(text) if text.len() > NOTE_BYTES => {
            Err(ServiceError::Invalid(format!("`{field}` is over the limit of {NOTE_BYTES} bytes")))
        }
        text => Ok(text.filter(|text| !text.trim().is_empty())),
    }
}
