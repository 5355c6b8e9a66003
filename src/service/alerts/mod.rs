//! Alerts: raising them from results, their life, and their delivery.

use super::scoring::Outcome;
use super::{Result, Service, Workers};
use crate::config::Config;
use crate::store::Tx;

pub(super) struct Alerting {}

impl Alerting {
    pub fn new(_config: &Config) -> anyhow::Result<Self> {
        Ok(Self {})
    }
}

/// What is left to do once the transaction has committed.
#[must_use]
pub(super) struct Changes {}

impl Changes {
    pub fn announce(self, _service: &Service) {}
}

/// Brings the sessions' alerts and the outbox in line with new results. The sessions are locked.
pub(super) async fn reconcile(
    _service: &Service,
    _tx: &mut Tx,
    _outcomes: &[&Outcome],
) -> Result<Changes> {
    Ok(Changes {})
}

pub(super) fn start(_workers: &mut Workers) {}
