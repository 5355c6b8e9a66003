//! What happened to alerts and their deliveries.

use prometheus::{IntCounterVec, Opts, Registry};
use seamwatch_model::alert::Resolution;
use seamwatch_model::finding::{FindingKind, Severity};
use strum::{IntoStaticStr, VariantArray};

use crate::config::Config;

pub struct AlertMetrics {
    raised: IntCounterVec,
    resolved: IntCounterVec,
    deliveries: IntCounterVec,
}

/// How an attempt at a delivery ended.
#[derive(Debug, Clone, Copy, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum DeliveryOutcome {
    Delivered,
    /// It will be tried again.
    Failed,
    Dead,
}

impl AlertMetrics {
    pub fn new(config: &Config, registry: &Registry) -> prometheus::Result<Self> {
        let counter = |name: &str, help: &str, labels: &[&str]| {
            let counter = IntCounterVec::new(Opts::new(name, help), labels)?;
            registry.register(Box::new(counter.clone())).map(|()| counter)
        };
        let metrics = Self {
            raised: counter(
                "seamwatch_alerts_raised_total",
                "Alerts that began to fire, by their worst finding.",
                &["kind", "severity"],
            )?,
            resolved: counter(
                "seamwatch_alerts_resolved_total",
                "Alerts that were resolved, by why.",
                &["resolution"],
            )?,
            deliveries: counter(
                "seamwatch_deliveries_total",
                "Attempts to deliver news of an alert, by how they ended.",
                &["receiver", "outcome"],
            )?,
        };
        // `increase` misses the first step of a series that does not start at zero.
        for &resolution in Resolution::VARIANTS {
            metrics.resolved.with_label_values(&[<&str>::from(resolution)]);
        }
        for receiver in config.all_receivers() {
            for &outcome in DeliveryOutcome::VARIANTS {
                metrics.attempted(&receiver.name, outcome, 0);
            }
        }
        Ok(metrics)
    }

    pub fn raised(&self, kind: FindingKind, severity: Severity) {
        self.raised.with_label_values(&[<&str>::from(kind), severity.into()]).inc();
    }

    pub fn resolved(&self, resolution: Resolution) {
        self.resolved.with_label_values(&[<&str>::from(resolution)]).inc();
    }

    pub fn attempted(&self, receiver: &str, outcome: DeliveryOutcome, deliveries: u64) {
        self.deliveries.with_label_values(&[receiver, outcome.into()]).inc_by(deliveries);
    }
}
