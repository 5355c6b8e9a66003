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
pub struct Assessment<'a> {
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
pub struct Transition {
    pub alert: Alert,
    pub kind: TransitionKind,
    /// The severity before the change, if that was another.
    pub former_severity: Option<Severity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TransitionKind {
    Fired,
    /// Something changed that a person would act on.
    Updated,
    /// Only wording or counts changed, or the change came from old events.
    Amended,
    Resolved,
}

impl Transition {
    pub fn new(kind: TransitionKind, alert: Alert) -> Self {
        Self { alert, kind, former_severity: None }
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
pub fn fire(assessment: Assessment, now: Timestamp) -> Option<Transition> {
    let worst = worst_standing(assessment.findings)?;
    let alert = Alert {
        id: assessment.id.to_owned(),
        state: AlertState::Firing,
        resolution: None,
        severity: worst.severity,
        kind: worst.kind,
        agent: assessment.agent.to_owned(),
        session: assessment.session.map(str::to_owned),
        boundary: assessment.boundary.map(|(id, _)| id.to_owned()),
        generation: assessment.boundary.map(|(_, generation)| generation),
        version: assessment.version.map(str::to_owned),
        title: title(assessment, worst),
        findings: assessment.findings.to_vec(),
        recommendation: assessment.recommendation.clone(),
        url: String::new(),
        fired_at: now,
        updated_at: now,
        acknowledged_at: None,
        resolved_at: None,
        note: None,
        quiet: !assessment.is_live,
        silenced_by: None,
        notified: Vec::new(),
    };
    Some(Transition::new(TransitionKind::Fired, alert))
}

/// Brings a stored alert in line with new evidence. `None` if it is so already.
pub fn follow(old: &Alert, assessment: Assessment, now: Timestamp) -> Option<Transition> {
    let is_worse = has_new_damage(old, assessment.findings);
    let mut alert = old.clone();
    alert.findings = assessment.findings.to_vec();
    alert.generation = assessment.boundary.map(|(_, generation)| generation);
    if !old.is_open() {
        return match is_worse {
            true => fire(assessment, now),
            false => (alert != *old).then(|| Transition::new(TransitionKind::Amended, alert)),
        };
    }

    alert.recommendation = assessment.recommendation.clone();
    let Some(worst) = worst_standing(assessment.findings) else {
        return Some(resolve(alert, ending(old, assessment.findings), now));
    };
    (alert.severity, alert.kind, alert.title) =
        (worst.severity, worst.kind, title(assessment, worst));
    if alert == *old {
        return None;
    }
    alert.updated_at = now;
    alert.quiet &= !(is_worse && assessment.is_live);
    if alert.severity > old.severity {
        // Whoever acknowledged it took on something milder.
        (alert.state, alert.acknowledged_at) = (AlertState::Firing, None);
    }
    let is_news = assessment.is_live && (is_worse || gist(&alert) != gist(old));
    Some(Transition {
        kind: if is_news { TransitionKind::Updated } else { TransitionKind::Amended },
        former_severity: Some(old.severity).filter(|&former| former != alert.severity),
        alert,
    })
}

pub fn acknowledge(mut alert: Alert, now: Timestamp) -> Transition {
    (alert.state, alert.acknowledged_at, alert.updated_at) =
        (AlertState::Acknowledged, Some(now), now);
    Transition::new(TransitionKind::Updated, alert)
}

pub fn resolve(mut alert: Alert, resolution: Resolution, now: Timestamp) -> Transition {
    (alert.state, alert.resolution) = (AlertState::Resolved, Some(resolution));
    (alert.resolved_at, alert.updated_at) = (Some(now), now);
    Transition::new(TransitionKind::Resolved, alert)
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

fn title(assessment: Assessment, worst: &Finding) -> String {
    let more = match assessment.findings.iter().filter(|finding| finding.stands()).count() {
        0 | 1 => String::new(),
        count => format!(" (and {} more)", count - 1),
    };
    let (what, agent) = (worst.kind.headline(), assessment.agent);
    match (assessment.session, assessment.version) {
        (Some(session), _) => format!("{what}{more} in {agent}/{session}"),
        (None, Some(version)) => format!("{what}{more}: {agent} {version}"),
        (None, None) => format!("{what}{more}: {agent}"),
    }
}
