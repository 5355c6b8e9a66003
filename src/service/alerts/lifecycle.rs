//! What happens to an alert, given what is known and the time.

use std::collections::BTreeSet;

use itertools::Itertools;
use seamwatch_model::alert::{Alert, AlertState, Resolution, worst_standing};
use seamwatch_model::finding::{Finding, FindingKind, Severity};
use seamwatch_model::recommendation::Recommendation;
use seamwatch_model::time::Timestamp;
use sha2::{Digest, Sha256};

/// What analysis now says about the subject of one alert.
#[derive(Debug, Clone, Copy)]
pub struct Evidence<'a> {
    pub id: &'a str,
    pub agent: &'a str,
    pub session: Option<&'a str>,
    /// The id and the generation of the boundary.
    pub boundary: Option<(&'a str, u64)>,
    pub version: Option<&'a str>,
    pub findings: &'a [Finding],
    pub recommendation: &'a Recommendation,
    /// Whether it comes from events that may notify.
    pub is_live: bool,
}

/// An alert after a change, and what the change means to those who follow it.
#[derive(Debug, Clone)]
pub struct Change {
    pub alert: Alert,
    pub step: Step,
    /// The severity before the change, if that was another.
    pub former_severity: Option<Severity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Fired,
    /// Something changed that a person would act on.
    Updated,
    /// Only wording or counts changed, or the change came from old events.
    Amended,
    Resolved,
}

impl Change {
    pub fn new(step: Step, alert: Alert) -> Self {
        Self { alert, step, former_severity: None }
    }
}

/// The same for the same subject, on every replica and after every replay.
pub fn alert_id(subject: &[&str]) -> String {
    let mut hash = Sha256::new();
    for part in subject {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    format!("al_{}", hex::encode(&hash.finalize()[..12]))
}

/// A new alert, unless nothing stands.
pub fn fire(evidence: Evidence, now: Timestamp) -> Option<Change> {
    let worst = worst_standing(evidence.findings)?;
    let alert = Alert {
        id: evidence.id.to_owned(),
        state: AlertState::Firing,
        resolution: None,
        severity: worst.severity,
        kind: worst.kind,
        agent: evidence.agent.to_owned(),
        session: evidence.session.map(str::to_owned),
        boundary: evidence.boundary.map(|(id, _)| id.to_owned()),
        generation: evidence.boundary.map(|(_, generation)| generation),
        version: evidence.version.map(str::to_owned),
        title: title(evidence, worst),
        findings: evidence.findings.to_vec(),
        recommendation: evidence.recommendation.clone(),
        url: String::new(),
        fired_at: now,
        updated_at: now,
        acknowledged_at: None,
        resolved_at: None,
        note: None,
        quiet: !evidence.is_live,
        silenced_by: None,
        notified: Vec::new(),
    };
    Some(Change::new(Step::Fired, alert))
}

/// Brings a stored alert in line with new evidence. `None` if it is so already.
pub fn follow(old: &Alert, evidence: Evidence, now: Timestamp) -> Option<Change> {
    let is_worse = has_new_damage(old, evidence.findings);
    let mut alert = old.clone();
    alert.findings = evidence.findings.to_vec();
    alert.generation = evidence.boundary.map(|(_, generation)| generation);
    if !old.is_open() {
        return match is_worse {
            true => fire(evidence, now),
            false => (alert != *old).then(|| Change::new(Step::Amended, alert)),
        };
    }

    alert.recommendation = evidence.recommendation.clone();
    let Some(worst) = worst_standing(evidence.findings) else {
        return Some(resolve(alert, ending(old, evidence.findings), now));
    };
    (alert.severity, alert.kind, alert.title) =
        (worst.severity, worst.kind, title(evidence, worst));
    if alert == *old {
        return None;
    }
    alert.updated_at = now;
    alert.quiet &= !(is_worse && evidence.is_live);
    if alert.severity > old.severity {
        // Whoever acknowledged it took on something milder.
        (alert.state, alert.acknowledged_at) = (AlertState::Firing, None);
    }
    let is_news = evidence.is_live && (is_worse || gist(&alert) != gist(old));
    Some(Change {
        step: if is_news { Step::Updated } else { Step::Amended },
        former_severity: Some(old.severity).filter(|&former| former != alert.severity),
        alert,
    })
}

pub fn acknowledge(mut alert: Alert, now: Timestamp) -> Change {
    (alert.state, alert.acknowledged_at, alert.updated_at) =
        (AlertState::Acknowledged, Some(now), now);
    Change::new(Step::Updated, alert)
}

pub fn resolve(mut alert: Alert, resolution: Resolution, now: Timestamp) -> Change {
    (alert.state, alert.resolution) = (AlertState::Resolved, Some(resolution));
    (alert.resolved_at, alert.updated_at) = (Some(now), now);
    Change::new(Step::Resolved, alert)
}

/// What a finding is about. Its wording, counts and even its time can change in a replay.
type Damage<'a> = (FindingKind, Option<&'a str>);

fn damage(finding: &Finding) -> Damage<'_> {
    (finding.kind, finding.pin.as_deref())
}

/// Whether something stands that did not, or has happened once more.
fn has_new_damage(old: &Alert, findings: &[Finding]) -> bool {
    // An alert keeps the findings that vanished, as history.
    let known = if old.resolution == Some(Resolution::Vanished) { &[] } else { &old.findings[..] };
    let times = |findings: &[Finding], what: Damage| {
        findings.iter().filter(|finding| damage(finding) == what).count()
    };
    findings.iter().filter(|finding| finding.stands()).map(damage).any(|what| {
        !known.iter().any(|finding| finding.stands() && damage(finding) == what)
            || times(findings, what) > times(known, what)
    })
}

/// Why an alert ends of which nothing stands.
fn ending(old: &Alert, findings: &[Finding]) -> Resolution {
    let stood: BTreeSet<_> = old.standing().map(damage).collect();
    let ended = findings.iter().filter(|finding| stood.contains(&damage(finding))).collect_vec();
    if ended.is_empty() {
        Resolution::Vanished
    } else if ended.iter().all(|finding| finding.repaired) {
        Resolution::Repaired
    } else {
        Resolution::Superseded
    }
}

/// The parts of an alert whose change is worth a notification.
fn gist(alert: &Alert) -> impl PartialEq {
    let standing: BTreeSet<_> = alert.standing().map(damage).collect();
    let advice = &alert.recommendation;
    (alert.severity, standing, advice.action, &advice.checkpoint)
}

fn title(evidence: Evidence, worst: &Finding) -> String {
    let more = match evidence.findings.iter().filter(|finding| finding.stands()).count() {
        0 | 1 => String::new(),
        count => format!(" (and {} more)", count - 1),
    };
    let (what, agent) = (worst.kind.headline(), evidence.agent);
    match (evidence.session, evidence.version) {
        (Some(session), _) => format!("{what}{more} in {agent}/{session}"),
        (None, Some(version)) => format!("{what}{more}: {agent} {version}"),
        (None, None) => format!("{what}{more}: {agent}"),
    }
}
