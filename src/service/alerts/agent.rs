//! Alerts about a version of an agent, which belong to no session.

use seamwatch_model::alert::Resolution;
use seamwatch_model::finding::Finding;
use seamwatch_model::recommendation::Recommendation;

use super::lifecycle::{self, Assessment};
use super::record;
use crate::service::{Result, Service};
use crate::store::alerts::AlertRow;

/// What is wrong with one version of an agent.
#[derive(Debug, Clone)]
pub struct AgentConcern {
    pub agent: String,
    pub version: String,
    pub findings: Vec<Finding>,
    pub recommendation: Recommendation,
    /// False stores the alert and tells nobody.
    pub notify: bool,
}

fn alert_id(agent: &str, version: &str) -> String {
    lifecycle::alert_id(&["version", agent, version])
}

impl Service {
    /// A version has one alert, ever. Once that exists this only reads, so every replica may call
    /// it as often as it likes.
    pub async fn raise_agent_alert(&self, concern: &AgentConcern) -> Result<()> {
        let (id, now) = (alert_id(&concern.agent, &concern.version), self.clock.now());
        let assessment = Assessment {
            id: &id,
            agent: &concern.agent,
            session: None,
            boundary: None,
            version: Some(&concern.version),
            findings: &concern.findings,
            recommendation: &concern.recommendation,
            is_live: concern.notify,
        };
        let Some(transition) = lifecycle::fire(assessment, now) else { return Ok(()) };
        if self.store.alert(&id).await?.is_some() {
            return Ok(());
        }
        let mut tx = self.store.begin().await?;
        // There is no session to lock, so the insert decides between replicas.
        if tx.add_alert(&AlertRow { session: None, alert: transition.alert.clone() }).await? {
            record::commit(self, tx, vec![(None, transition)], now).await?;
        }
        Ok(())
    }

    /// Only reads, unless the version has an open alert.
    pub async fn resolve_agent_alert(
        &self,
        agent: &str,
        version: &str,
        resolution: Resolution,
    ) -> Result<()> {
        let id = alert_id(agent, version);
        if !self.store.alert(&id).await?.is_some_and(|alert| alert.is_open()) {
            return Ok(());
        }
        let (mut tx, now) = (self.store.begin().await?, self.clock.now());
        let open = tx.lock_alerts(&[&id]).await?.into_iter().filter(|row| row.alert.is_open());
        let transitions = open.map(|row| (None, lifecycle::resolve(row.alert, resolution, now)));
        record::commit(self, tx, transitions.collect(), now).await?;
        Ok(())
    }
}
