//! Agents as a whole: gauges and the comparison of versions.

mod comparison;
mod regression;
mod statistics;
#[cfg(test)]
mod tests;
mod watch;

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use seamwatch_model::fleet::{VersionSpan, Versions};
use seamwatch_model::query::Agents;
use tokio::time;

use self::comparison::Sample;
pub use self::statistics::mean_interval;
use super::{Result, Service, ServiceError, Workers};
use crate::metrics::{Outbox, Snapshot};

/// How many of an agent's latest versions are compared.
const VERSIONS_COMPARED: usize = 8;
/// How long a scrape waits for the database: well inside Prometheus's own ten seconds.
const SCRAPE_PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct Fleet {
    /// The latest comparison of each agent with several versions, so that a scrape need make none.
    compared: RwLock<BTreeMap<String, Versions>>,
}

pub(super) fn start(workers: &mut Workers) {
    workers.spawn(watch::run);
}

impl Service {
    pub async fn versions(&self, agent: &str, visible: &Agents) -> Result<Versions> {
        if !visible.includes(agent) || !self.store.has_agent(agent).await? {
            return Err(ServiceError::NotFound("agent"));
        }
        let spans = self.store.version_spans(Some(agent)).await?.remove(agent);
        self.compare_versions(agent, &spans.unwrap_or_default()).await
    }

    async fn compare_versions(&self, agent: &str, spans: &[VersionSpan]) -> Result<Versions> {
        let (latest, older) = spans.split_at(spans.len().min(VERSIONS_COMPARED));
        let mut samples = Vec::new();
        for span in latest {
            samples.push(self.sample(agent, span).await?);
        }
        // A run of short-lived versions must not push the last real comparison out of sight.
        let lacking = 2_usize.saturating_sub(samples.iter().filter(|it| it.is_enough()).count());
        if lacking > 0 && !older.is_empty() {
            let names = self.store.established_versions(agent).await?;
            let baselines = older.iter().filter(|span| names.contains(&span.version));
            for span in baselines.take(lacking) {
                samples.push(self.sample(agent, span).await?);
            }
        }
        Ok(comparison::compare(agent, &samples))
    }

    async fn sample(&self, agent: &str, span: &VersionSpan) -> Result<Sample> {
        let boundaries = self.store.boundary_measures(agent, &span.version).await?;
        Ok(Sample { span: span.clone(), boundaries })
    }

    /// The metrics in Prometheus's text format. Without the database, its gauges are left out.
    pub async fn scrape(&self, visible: &Agents) -> Result<String> {
        let snapshot = match time::timeout(SCRAPE_PATIENCE, self.snapshot()).await {
            Ok(read) => read.map_err(|error| error.to_string()),
            Err(late) => Err(late.to_string()),
        };
        let snapshot = snapshot
            .inspect_err(|error| tracing::warn!(%error, "a scrape could not read the database"));
        let text = self.metrics.render(snapshot.ok().as_ref(), visible);
        text.map_err(|error| ServiceError::Internal(error.to_string()))
    }

    async fn snapshot(&self) -> Result<Snapshot> {
        let (agents, scoring, questions, backlogs, database_bytes) = tokio::try_join!(
            self.store.agents_by_age(),
            self.store.scoring_backlog(),
            self.store.count_questions(),
            self.store.backlogs(&Agents::All),
            self.store.size_in_bytes(),
        )?;
        // A receiver with nothing waiting reads as zero, not as absent.
        let mut outboxes: BTreeMap<_, _> = (self.config.all_receivers().into_iter())
            .map(|receiver| (receiver.name.clone(), Outbox::default()))
            .collect();
        outboxes.extend(backlogs.into_iter().map(|it| {
            (it.receiver, Outbox { pending: it.pending, dead: it.dead, oldest: it.oldest_pending })
        }));
        let versions = self.fleet.compared.read().unwrap_or_else(PoisonError::into_inner).clone();
        Ok(Snapshot {
            now: self.clock.now(),
            agents,
            versions,
            scoring,
            questions,
            outboxes,
            database_bytes,
        })
    }
}
