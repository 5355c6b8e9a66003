//! What Prometheus reads.
//!
//! Counters and histograms belong to this process, so those of replicas add up. Gauges are read
//! from the store at each scrape, so every replica gives the same.

mod agent;
mod alerts;
mod gauges;
mod process;
mod roster;
mod series;

use std::collections::BTreeMap;
use std::time::Duration;

use prometheus::proto::MetricFamily;
use prometheus::{Registry, TextEncoder};
use seamwatch_analysis::Update;
use seamwatch_model::event::EventType;
use seamwatch_model::query::Agents;

pub use self::alerts::DeliveryOutcome;
pub use self::gauges::{Outbox, Snapshot};
use self::process::ProcessMetrics;
use self::roster::Roster;
use crate::config::Config;

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub struct Metrics {
    /// The series that have no `agent` label.
    registry: Registry,
    process: ProcessMetrics,
    roster: Roster,
    pub alerts: alerts::AlertMetrics,
}

impl Metrics {
    pub fn new(config: &Config) -> prometheus::Result<Self> {
        let registry = Registry::new();
        Ok(Self {
            process: ProcessMetrics::new(config, &registry)?,
            roster: Roster::new(config)?,
            alerts: alerts::AlertMetrics::new(config, &registry)?,
            registry,
        })
    }

    /// Events of one type that were committed.
    pub fn events_stored(&self, agent: &str, kind: EventType, count: u64) {
        self.roster.counters(agent).events_stored(kind, count);
    }

    /// A group commit of the log.
    pub fn log_committed(&self, duplicates: u64, took: Duration) {
        self.process.duplicates.inc_by(duplicates);
        self.process.commit_seconds.observe(took.as_secs_f64());
    }

    pub fn otlp_received(&self, signal: &str, outcome: &str, count: u64) {
        self.process.otlp_records.with_label_values(&[signal, outcome]).inc_by(count);
    }

    /// The spans and log records of that outcome since the process started.
    pub fn otlp_total(&self, outcome: &str) -> u64 {
        let of = |signal| self.process.otlp_records.with_label_values(&[signal, outcome]).get();
        of("traces") + of("logs")
    }

    pub fn request_answered(&self, route: &str, status: &str, took: Duration) {
        self.process.requests.with_label_values(&[route, status]).inc();
        self.process.request_seconds.with_label_values(&[route]).observe(took.as_secs_f64());
    }

    /// An update that was committed.
    pub fn scored(&self, update: &Update) {
        let counters = self.roster.counters(&update.overview.key.agent);
        update.changes.iter().for_each(|change| counters.count(change));
    }

    /// `snapshot` is `None` if the store could not be read. A caller who is kept to some agents
    /// gets their series and nothing else.
    pub fn render(
        &self,
        snapshot: Option<&Snapshot>,
        visible: &Agents,
    ) -> prometheus::Result<String> {
        let mut families = Vec::new();
        if let Some(snapshot) = snapshot {
            let labelled = self.roster.follow(&snapshot.agents);
            families.extend(gauges::of_agents(snapshot, &labelled, visible)?);
        }
        families.extend(self.roster.gather(visible));
        if *visible == Agents::All {
            families.extend(gauges::of_service(snapshot)?);
            families.extend(self.registry.gather());
        }
        TextEncoder::new().encode_to_string(&merged(families))
    }
}

/// The text format wants all the series of one name together.
fn merged(families: Vec<MetricFamily>) -> Vec<MetricFamily> {
    let mut by_name = BTreeMap::<String, MetricFamily>::new();
    for mut family in families {
        match by_name.get_mut(family.name()) {
            Some(first) => first.mut_metric().extend(family.take_metric()),
            None => drop(by_name.insert(family.name().to_owned(), family)),
        }
    }
    by_name.into_values().collect()
}

#[cfg(test)]
mod tests {
    use seamwatch_model::fleet::{AgentTotals, ScoringBacklog};
    use seamwatch_model::time::Timestamp;

    use super::*;

    #[test]
    fn a_caller_kept_to_an_agent_gets_its_series_alone() {
        let metrics = Metrics::new(&Config::default()).unwrap();
        metrics.events_stored("mine", EventType::Turn, 3);
        metrics.events_stored("theirs", EventType::Turn, 4);
        let totals = |agent: &str| AgentTotals { agent: agent.into(), ..AgentTotals::default() };
        let snapshot = Snapshot {
            now: Timestamp::default(),
            agents: vec![totals("mine"), totals("theirs")],
            versions: BTreeMap::new(),
            scoring: ScoringBacklog::default(),
            questions: 0,
            outboxes: BTreeMap::new(),
            database_bytes: 0,
        };
        let mine = Agents::Only(["mine".to_owned()].into());
        let text = metrics.render(Some(&snapshot), &mine).unwrap();
        assert!(text.contains("seamwatch_sessions{") && text.contains("seamwatch_events_total{"));
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            assert!(line.contains("agent=\"mine\""), "{line}");
        }
    }
}
