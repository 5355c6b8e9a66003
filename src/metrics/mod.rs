//! What Prometheus reads.

mod alerts;

use prometheus::Registry;

pub use self::alerts::DeliveryOutcome;
use crate::config::Config;
use crate::model::boundary::Boundary;
use crate::model::event::EventType;
use crate::model::session::SessionSummary;

pub struct Metrics {
    registry: Registry,
    pub alerts: alerts::AlertMetrics,
}

impl Metrics {
    pub fn new(config: &Config) -> prometheus::Result<Self> {
        let registry = Registry::new();
        Ok(Self { alerts: alerts::AlertMetrics::new(config, &registry)?, registry })
    }

    /// Events of one type that were committed.
    pub fn events_stored(&self, _agent: &str, _kind: EventType, _count: u64) {}

    /// A group commit of the log.
    pub fn log_committed(&self, _duplicates: u64, _took: std::time::Duration) {}

    pub fn otlp_received(&self, _signal: &str, _outcome: &str, _count: u64) {}

    /// A session's summary was replaced.
    pub fn session_scored(&self, _before: Option<&SessionSummary>, _after: &SessionSummary) {}

    /// A boundary was stored or amended.
    pub fn boundary_scored(&self, _before: Option<&Boundary>, _after: &Boundary) {}

    pub fn render(&self) -> prometheus::Result<String> {
        prometheus::TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}
