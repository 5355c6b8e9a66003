//! Compares versions in the background, and alerts on a regression.
//!
//! It works from the store alone, so it also sees what other replicas scored, and what was scored
//! just before a crash.

use std::collections::BTreeMap;
use std::sync::PoisonError;
use std::time::Duration;

use seamwatch_model::alert::{Alert, Resolution};
use seamwatch_model::finding::FindingKind;
use seamwatch_model::fleet::{VersionSpan, Versions};
use tokio::time::{self, Instant};
use tokio_util::sync::CancellationToken;

use super::regression;
use crate::service::alerts::AgentConcern;
use crate::service::{Result, Service};

const SHORTEST_REST: Duration = Duration::from_secs(2);
const LONGEST_REST: Duration = Duration::from_secs(60);
/// Rests are this many times as long as the work, which keeps a large store from being kept busy.
const REST_PER_WORK: u32 = 50;
/// A version is out of use once the agent has gone on without it for this long.
const RETIRED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

type Spans = BTreeMap<String, Vec<VersionSpan>>;

pub async fn run(service: Service, stop: CancellationToken) {
    let watch = async {
        let mut reviewed = Spans::new();
        loop {
            let started = Instant::now();
            let work = match review_changed(&service, &mut reviewed).await {
                Ok(()) => started.elapsed(),
                Err(error) => {
                    tracing::warn!(%error, "versions could not be compared");
                    Duration::ZERO
                }
            };
            time::sleep((work * REST_PER_WORK).clamp(SHORTEST_REST, LONGEST_REST)).await;
        }
    };
    stop.run_until_cancelled(watch).await;
}

async fn review_changed(service: &Service, reviewed: &mut Spans) -> Result<()> {
    // Alerts are read first, so that none is newer than the spans.
    let open = service.store.open_agent_alerts().await?;
    let mut current = service.store.version_spans(None).await?;
    expire_removed(service, &open, &current).await?;
    current.retain(|_, spans| spans.len() > 1);
    let compared = || service.fleet.compared.write().unwrap_or_else(PoisonError::into_inner);
    reviewed.retain(|agent, _| current.contains_key(agent));
    compared().retain(|agent, _| current.contains_key(agent));

    for (agent, spans) in current {
        if reviewed.get(&agent) != Some(&spans) {
            let versions = service.compare_versions(&agent, &spans).await?;
            compared().insert(agent.clone(), versions.clone());
            alert(service, &versions, &spans).await?;
            reviewed.insert(agent, spans);
        }
    }
    Ok(())
}

/// An alert ends once every session of its version has been removed.
async fn expire_removed(service: &Service, open: &[Alert], spans: &Spans) -> Result<()> {
    for Alert { agent, version, .. } in open {
        let Some(version) = version else { continue };
        if !spans.get(agent).into_iter().flatten().any(|span| span.version == *version) {
            service.resolve_agent_alert(agent, version, Resolution::Expired).await?;
        }
    }
    Ok(())
}

/// Only the newest version that can be judged has an open alert, and only while it is in use.
async fn alert(service: &Service, versions: &Versions, spans: &[VersionSpan]) -> Result<()> {
    let Versions { agent, cost_unit, .. } = versions;
    let Some((newest, baseline)) = versions.latest_pair() else { return Ok(()) };
    let is_retired =
        spans.iter().any(|span| span.last.since(newest.last_boundary_at) > RETIRED_AFTER);

    let from_newest = versions.versions.iter().skip_while(|it| it.version != newest.version);
    for past in from_newest.skip(usize::from(!is_retired)) {
        service.resolve_agent_alert(agent, &past.version, Resolution::Superseded).await?;
    }
    if is_retired || !newest.regressed {
        return Ok(());
    }

    let severity = service.config.settings_for(agent).severity_of(FindingKind::VersionRegression);
    let is_recent = service.clock.now().since(newest.last_boundary_at) <= RETIRED_AFTER;
    let mut findings = regression::findings(newest, baseline, *cost_unit, severity);
    findings.retain(|finding| finding.alerts());
    let concern = AgentConcern {
        agent: agent.clone(),
        version: newest.version.clone(),
        findings,
        recommendation: regression::recommendation(newest, baseline),
        notify: is_recent && service.store.version_is_live(agent, &newest.version).await?,
    };
    service.raise_agent_alert(&concern).await
}
