//! What happens to an alert, given what is known and the time.

use std::collections::BTreeSet;

use itertools::Itertools;
use seamwatch_model::alert::{Alert, AlertState, Resolution, worst_standing};
use seamwatch_model::finding::{Damage, Finding, Severity};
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
    /// A person changed its state, which is news only to those who have heard of it.
    Triaged,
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
    let mut alert = Alert {
        id: assessment.id.to_owned(),
        state: AlertState::Firing,
        resolution: None,
        former_resolution: None,
        revision: 0,
        escalation: 0,
        severity: worst.severity,
        kind: worst.kind,
        agent: assessment.agent.to_owned(),
        session: assessment.session.map(str::to_owned),
        boundary: assessment.boundary.map(|(id, _)| id.to_owned()),
        generation: assessment.boundary.map(|(_, generation)| generation),
        version: assessment.version.map(str::to_owned),
        title: String::new(),
        findings: assessment.findings.to_vec(),
        recommendation: assessment.recommendation.clone(),
        url: String::new(),
        fired_at: now,
        updated_at: now,
        acknowledged_at: None,
        resolved_at: None,
        note: None,
        notes: Vec::new(),
        quiet: !assessment.is_live,
        silenced_by: None,
        notified: Vec::new(),
    };
    describe(&mut alert);
    Some(Transition::new(TransitionKind::Fired, alert))
}

/// A resolved alert begins a new life, and keeps its notes.
pub fn fire_again(old: &Alert, assessment: Assessment, now: Timestamp) -> Option<Transition> {
    let mut transition = fire(assessment, now)?;
    let alert = &mut transition.alert;
    alert.note.clone_from(&old.note);
    alert.notes.clone_from(&old.notes);
    alert.revision = old.revision + 1;
    alert.escalation = alert.revision;
    Some(transition)
}

/// Brings a stored alert in line with new evidence. `None` if it is so already.
pub fn follow(old: &Alert, assessment: Assessment, now: Timestamp) -> Option<Transition> {
    let new_damage = worst_new_damage(old, assessment.findings);
    let is_worse = new_damage.is_some() || has_recurred(old, assessment.findings);
    let mut alert = old.clone();
    alert.findings = assessment.findings.to_vec();
    alert.generation = assessment.boundary.map(|(_, generation)| generation);
    if !old.is_open() {
        return match is_worse {
            true => fire_again(old, assessment, now),
            false => (alert != *old).then(|| Transition::new(TransitionKind::Amended, alert)),
        };
    }

    alert.recommendation = assessment.recommendation.clone();
    if alert.standing().next().is_none() {
        return Some(resolve(alert, ending(old, assessment.findings), now));
    }
    describe(&mut alert);
    if alert == *old {
        return None;
    }
    alert.updated_at = now;
    alert.quiet &= !(is_worse && assessment.is_live);
    if alert.severity > old.severity || new_damage == Some(Severity::Critical) {
        // Whoever acknowledged it took on something else.
        alert.state = AlertState::Firing;
        alert.acknowledged_at = None;
        escalate(&mut alert);
    } else if is_worse {
        alert.revision += 1;
    }
    let is_news = assessment.is_live && (new_damage.is_some() || gist(&alert) != gist(old));
    Some(Transition {
        kind: if is_news { TransitionKind::Updated } else { TransitionKind::Amended },
        former_severity: Some(old.severity).filter(|&former| former != alert.severity),
        alert,
    })
}

/// Has the alert call for attention anew, even where it was acknowledged unknown to us.
pub fn escalate(alert: &mut Alert) {
    alert.revision += 1;
    alert.escalation = alert.revision;
}

pub fn resolve(mut alert: Alert, resolution: Resolution, now: Timestamp) -> Transition {
    alert.state = AlertState::Resolved;
    alert.resolution = Some(resolution);
    alert.resolved_at = Some(now);
    alert.updated_at = now;
    Transition::new(TransitionKind::Resolved, alert)
}

/// The severity of the worst thing that stands and did not, or has been found once more.
fn worst_new_damage(old: &Alert, findings: &[Finding]) -> Option<Severity> {
    // An alert keeps the findings that vanished, as history.
    let known = if old.resolution == Some(Resolution::Vanished) { &[] } else { &old.findings[..] };
    let stood: BTreeSet<_> = standing(known).map(Finding::damage).collect();
    let times = |findings: &[Finding]| findings.iter().map(Finding::damage).counts();
    let (times_before, times_now) = (times(known), times(findings));
    let is_new = |what: Damage| !stood.contains(&what) || times_now[&what] > times_before[&what];
    standing(findings).filter(|found| is_new(found.damage())).map(|found| found.severity).max()
}

/// Whether a rule that was known to be broken has been broken again.
fn has_recurred(old: &Alert, findings: &[Finding]) -> bool {
    let repeats = |findings: &[Finding]| {
        standing(findings).map(|found| (found.damage(), found.repeats)).into_grouping_map().sum()
    };
    let before = repeats(&old.findings);
    repeats(findings).iter().any(|(what, now)| before.get(what).is_some_and(|before| now > before))
}

fn standing(findings: &[Finding]) -> impl Iterator<Item = &Finding> {
    findings.iter().filter(|finding| finding.stands())
}

/// Why an alert ends of which nothing stands.
fn ending(old: &Alert, findings: &[Finding]) -> Resolution {
    let stood: BTreeSet<_> = old.standing().map(Finding::damage).collect();
    ending_of(&findings.iter().filter(|found| stood.contains(&found.damage())).collect_vec())
}

/// What became of findings that no longer stand.
pub fn ending_of(ended: &[&Finding]) -> Resolution {
    if ended.is_empty() {
        Resolution::Vanished
    } else if ended.iter().all(|finding| finding.false_alarm) {
        Resolution::FalseAlarm
    } else if ended.iter().all(|finding| finding.repaired) {
        Resolution::Repaired
    } else {
        Resolution::Superseded
    }
}

/// The parts of an alert whose change is worth a notification.
fn gist(alert: &Alert) -> impl PartialEq {
    let standing: BTreeSet<_> = alert.standing().map(Finding::damage).collect();
    let advice = &alert.recommendation;
    (alert.severity, alert.quiet, standing, advice.action, &advice.checkpoint)
}

/// Takes the alert's severity, kind and title from what stands.
pub fn describe(alert: &mut Alert) {
    let Some(worst) = worst_standing(&alert.findings) else { return };
    alert.severity = worst.severity;
    alert.kind = worst.kind;
    let more = match alert.standing().count() {
        1 => String::new(),
        count => format!(" (and {} more)", count - 1),
    };
    let (what, agent) = (alert.kind.headline(), &alert.agent);
    alert.title = match (&alert.session, &alert.version) {
        (Some(session), _) => format!("{what}{more} in {agent}/{session}"),
        (None, Some(version)) => format!("{what}{more}: {agent} {version}"),
        (None, None) => format!("{what}{more}: {agent}"),
    };
}
