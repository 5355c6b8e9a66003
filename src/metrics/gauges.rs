//! What the store holds at the moment of a scrape.

use std::collections::{BTreeMap, BTreeSet};

use prometheus::proto::MetricFamily;
use prometheus::{Registry, Result};
use seamwatch_model::drift::Verdict;
use seamwatch_model::finding::Severity;
use seamwatch_model::fleet::{Accounting, AgentTotals, Measure, ScoringBacklog, Versions};
use seamwatch_model::query::Agents;
use seamwatch_model::recommendation::Action;
use seamwatch_model::time::Timestamp;
use strum::VariantArray;

use super::roster::OTHERS;
use super::series::Series;

pub struct Snapshot {
    pub now: Timestamp,
    /// Oldest first.
    pub agents: Vec<AgentTotals>,
    /// By agent.
    pub versions: BTreeMap<String, Versions>,
    pub scoring: ScoringBacklog,
    /// How many wait for a model.
    pub questions: u64,
    /// By receiver.
    pub outboxes: BTreeMap<String, Outbox>,
    pub database_bytes: u64,
}

/// What one receiver has not accepted.
#[derive(Default)]
pub struct Outbox {
    pub pending: u64,
    pub dead: u64,
    /// When the oldest pending delivery was queued.
    pub oldest: Option<Timestamp>,
}

pub fn of_service(snapshot: Option<&Snapshot>) -> Result<Vec<MetricFamily>> {
    let registry = Registry::new();
    let series = Series { registry: &registry, agent: None };
    let help = "Whether this scrape could read the database. If not, its gauges are absent.";
    series.gauge("database_up", help, snapshot.is_some().into())?;
    let Some(Snapshot { now, scoring, questions, outboxes, database_bytes, .. }) = snapshot else {
        return Ok(registry.gather());
    };
    let age = |time: Option<Timestamp>| time.map_or(0.0, |time| now.since(time).as_secs_f64());

    series.gauge("database_size_bytes", "The size of the database.", *database_bytes as f64)?;
    let help = "How long the session that has waited longest for scoring has waited.";
    series.gauge("scoring_lag_seconds", help, age(scoring.oldest))?;
    series.gauge("unscored_events", "Events stored and not yet scored.", scoring.events as f64)?;
    let help = "Sessions whose scoring failed, and waits to be tried again.";
    series.gauge("sessions_set_aside", help, scoring.set_aside as f64)?;
    series.gauge("judge_queue", "Pins and rationales that wait for a model.", *questions as f64)?;

    let help = "Deliveries that a receiver has not accepted.";
    let waiting = series.gauges("outbox_deliveries", help, &["receiver", "state"])?;
    let help = "The age of a receiver's oldest pending delivery.";
    let lag = series.gauges("outbox_lag_seconds", help, &["receiver"])?;
    for (receiver, outbox) in outboxes {
        waiting.with_label_values(&[receiver.as_str(), "pending"]).set(outbox.pending as f64);
        waiting.with_label_values(&[receiver.as_str(), "dead"]).set(outbox.dead as f64);
        lag.with_label_values(&[receiver]).set(age(outbox.oldest));
    }
    Ok(registry.gather())
}

/// An agent that is not `labelled` is added to the shared label.
pub fn of_agents(
    snapshot: &Snapshot,
    labelled: &BTreeSet<&str>,
    visible: &Agents,
) -> Result<Vec<MetricFamily>> {
    let registry = Registry::new();
    let series = Series { registry: &registry, agent: None };
    let agents: Vec<_> = (snapshot.agents.iter())
        .filter_map(|totals| match labelled.contains(totals.agent.as_str()) {
            true => visible.includes(&totals.agent).then_some((totals.agent.as_str(), totals)),
            false => (*visible == Agents::All).then_some((OTHERS, totals)),
        })
        .collect();
    add_totals(&Tallies { series: &series, agents: &agents })?;

    let shown = |it: &&Versions| labelled.contains(&*it.agent) && visible.includes(&it.agent);
    add_versions(&series, snapshot.versions.values().filter(shown))?;
    Ok(registry.gather())
}

struct Tallies<'a> {
    series: &'a Series<'a>,
    /// Each agent's label and totals.
    agents: &'a [(&'a str, &'a AgentTotals)],
}

impl Tallies<'_> {
    fn add<T: Copy + Into<&'static str>>(
        &self,
        name: &str,
        help: &str,
        (label, values): (&str, &[T]),
        count: impl Fn(&AgentTotals, &T) -> Option<u64>,
    ) -> Result<()> {
        let gauges = self.series.gauges(name, help, &["agent", label])?;
        for &(agent, totals) in self.agents {
            for value in values {
                let count = count(totals, value).unwrap_or(0);
                gauges.with_label_values(&[agent, (*value).into()]).add(count as f64);
            }
        }
        Ok(())
    }
}

fn add_totals(tallies: &Tallies) -> Result<()> {
    tallies.add(
        "stored_boundaries",
        "Boundaries stored, by their verdict now.",
        ("verdict", Verdict::VARIANTS),
        |totals, verdict| totals.verdicts.get(verdict).copied(),
    )?;
    tallies.add(
        "forgetting_windows",
        "Boundaries stored that were audited. What `proven` proves is the order of forget and deletion.",
        ("state", Accounting::VARIANTS),
        |totals, state| totals.forgetting.get(state).copied(),
    )?;
    tallies.add(
        "recommendations",
        "Sessions stored, by the action that is recommended now.",
        ("action", &[Action::Investigate, Action::Reinject, Action::Rollback, Action::Restart]),
        |totals, action| totals.recommendations.get(action).copied(),
    )?;
    tallies.add(
        "open_alerts",
        "Alerts that are firing or acknowledged.",
        ("severity", &[Severity::Warning, Severity::Critical]),
        |totals, severity| totals.open_alerts.get(severity).copied(),
    )?;

    let sessions = tallies.series.gauges("sessions", "Sessions stored.", &["agent", "state"])?;
    let help = "When the agent's latest event arrived.";
    let latest = tallies.series.gauges("last_event_timestamp_seconds", help, &["agent"])?;
    for &(agent, totals) in tallies.agents {
        let open = totals.sessions.saturating_sub(totals.ended_sessions);
        sessions.with_label_values(&[agent, "open"]).add(open as f64);
        sessions.with_label_values(&[agent, "ended"]).add(totals.ended_sessions as f64);
        let latest = latest.with_label_values(&[agent]);
        latest.set(latest.get().max(totals.last_received_at.seconds() as f64));
    }
    Ok(())
}

/// Two versions an agent, so that deploys do not pile up series.
fn add_versions<'a>(series: &Series, agents: impl Iterator<Item = &'a Versions>) -> Result<()> {
    let help = "1 if the agent's newest version is clearly worse than its baseline.";
    let regressed = series.gauges("version_regressed", help, &["agent", "version", "baseline"])?;
    let gauges = |name: &str, what: &str, unit: &[&str]| {
        let help = format!("{what}: the mean over a version's sessions, and its 95% interval.");
        series.gauges(name, &help, &[&["agent", "version", "statistic"], unit].concat())
    };
    let drift = gauges("version_drift_ratio", "The share of boundaries that drifted", &[])?;
    let detail = gauges("version_detail_kept_ratio", "The share of details kept", &[])?;
    // promtool takes `summary` in a name for the type of metric.
    let length = gauges("version_summaries_characters", "The length of a summary", &[])?;
    let cost = gauges("version_turn_cost", "The tail rent of a turn", &["unit"])?;

    for versions in agents {
        let Some((newest, baseline)) = versions.latest_pair() else { continue };
        let (agent, unit) = (versions.agent.as_str(), <&str>::from(versions.cost_unit));
        let labels = [agent, newest.version.as_str(), baseline.version.as_str()];
        regressed.with_label_values(&labels).set(newest.regressed.into());

        let measured = newest.measures.iter().zip(&baseline.measures).flat_map(|(new, old)| {
            let before = new.baseline.or(old.estimate);
            [(newest, new.measure, new.estimate), (baseline, new.measure, before)]
        });
        for (version, measure, estimate) in measured {
            let Some(estimate) = estimate else { continue };
            let version = version.version.as_str();
            let bounds =
                estimate.interval.iter().flat_map(|it| [("low", it.low), ("high", it.high)]);
            for (statistic, value) in bounds.chain([("mean", estimate.mean)]) {
                let labels = [agent, version, statistic];
                let gauge = match measure {
                    Measure::DriftRate => drift.with_label_values(&labels),
                    Measure::DetailKept => detail.with_label_values(&labels),
                    Measure::SummaryLength => length.with_label_values(&labels),
                    Measure::CostPerTurn => {
                        cost.with_label_values(&[agent, version, statistic, unit])
                    }
                };
                gauge.set(value);
            }
        }
    }
    Ok(())
}
