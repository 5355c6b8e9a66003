//! The running product: ingest, scoring and delivery, with no knowledge of HTTP.

mod access;
pub mod alerts;
mod check;
mod clock;
mod error;
pub mod fleet;
pub mod forgets;
pub mod ingest;
pub mod judging;
mod ledger;
pub mod pins;
mod profiles;
pub mod scoring;
mod sessions;
pub mod upkeep;
mod workers;

use std::ops::Deref;
use std::sync::Arc;

pub use self::access::{Admitted, new_secret};
pub use self::clock::Clock;
pub use self::error::{Result, ServiceError};
pub use self::workers::Workers;
use crate::config::Config;
use crate::metrics::Metrics;
use crate::store::Store;

/// A handle to the service. Nothing happens in the background until [`Workers::start`].
#[derive(Clone)]
pub struct Service(Arc<Parts>);

/// What replicas must agree on is in the store. The rest is queues and caches.
pub struct Parts {
    pub config: Config,
    pub store: Store,
    pub clock: Clock,
    pub metrics: Metrics,
    log: ingest::Queue,
    scorer: scoring::Pipeline,
    judging: judging::Judging,
    checking: check::Checking,
    profiles: profiles::Profiles,
    alerting: alerts::Alerting,
    gate: access::Gate,
    fleet: fleet::Fleet,
}

impl Service {
    pub fn new(config: Config, store: Store, clock: Clock) -> anyhow::Result<Self> {
        Ok(Self(Arc::new(Parts {
            metrics: Metrics::new(&config)?,
            log: ingest::Queue::new(),
            scorer: scoring::Pipeline::new(&config.scoring),
            judging: judging::Judging::new(&config)?,
            checking: check::Checking::new(),
            profiles: profiles::Profiles::new(),
            alerting: alerts::Alerting::new(&config)?,
            gate: access::Gate::default(),
            fleet: fleet::Fleet::default(),
            config,
            store,
            clock,
        })))
    }
}

impl Deref for Service {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}
