//! Brings alerts in line with new results, inside the commit that stores those.

use std::collections::BTreeMap;

use itertools::Itertools;
use seamwatch_analysis::Update;
use seamwatch_model::alert::{Alert, Resolution};
use seamwatch_model::concern::{Concern, Subject};
use seamwatch_model::finding::{Finding, FindingKind};

use super::lifecycle::{self, Assessment};
use super::record::Recorded;
use crate::service::{Result, Service};
use crate::store::alerts::AlertRow;
use crate::store::{SessionId, Tx};

/// What scoring made of one session.
pub struct Scoring<'a> {
    pub session: SessionId,
    pub update: &'a Update,
    pub may_notify: bool,
    /// Some pin is pending, so the findings about what summaries kept are not all in.
    pub awaits_answers: bool,
}

/// The sessions are locked. Unless one's concerns changed or it has ended, this makes no query.
pub async fn reconcile(
    service: &Service,
    tx: &mut Tx,
    scorings: &[Scoring<'_>],
) -> Result<Recorded> {
    let now = service.clock.now();
    let affected: BTreeMap<_, _> = scorings
        .iter()
        .filter(|scoring| scoring.update.concerns.is_some() || scoring.update.overview.ended)
        .map(|scoring| (scoring.session, scoring))
        .collect();
    let concerns = affected.values().flat_map(|&scoring| {
        let concerns = scoring.update.concerns.iter().flat_map(|concerns| &concerns.list);
        concerns.map(move |concern| (alert_id(scoring, concern), scoring, concern))
    });
    let concerns = concerns.collect_vec();

    let mut stored = by_id(tx.lock_open_alerts(&affected.keys().copied().collect_vec()).await?);
    let not_open = concerns.iter().map(|(id, ..)| &**id).filter(|&id| !stored.contains_key(id));
    let resolved = tx.lock_alerts(&not_open.collect_vec()).await?;
    stored.extend(by_id(resolved));

    let mut transitions = Vec::new();
    let mut unclaimed: BTreeMap<_, _> = stored.iter().collect();
    for (id, scoring, concern) in &concerns {
        let assessment = assessment(id, scoring, concern);
        let transition = match unclaimed.remove(id) {
            Some(row) if row.is_removed() => lifecycle::fire_again(&row.alert, assessment, now),
            Some(row) if awaits_answer(&row.alert, &concern.findings, scoring) => None,
            Some(row) => lifecycle::follow(&row.alert, assessment, now),
            None => lifecycle::fire(assessment, now),
        };
        transitions.extend(transition.map(|transition| (Some(scoring.session), transition)));
    }
    let scoring_of = |row: &AlertRow| row.session.and_then(|session| affected.get(&session));
    for row in unclaimed.into_values() {
        if scoring_of(row).is_some_and(|scoring| {
            is_in_view(&row.alert, scoring) && !awaits_answer(&row.alert, &[], scoring)
        }) {
            let transition = lifecycle::resolve(row.alert.clone(), Resolution::Vanished, now);
            transitions.push((row.session, transition));
        }
    }
    let mut recorded = Recorded::default();
    stored.extend(by_id(recorded.record(service, tx, transitions, now).await?));

    // This is a second step, so that damage which arrives with the end is still told.
    let expired = stored
        .into_values()
        .filter(|row| {
            row.alert.is_open() && scoring_of(row).is_some_and(|it| it.update.overview.ended)
        })
        .map(|row| (row.session, lifecycle::resolve(row.alert, Resolution::Expired, now)));
    recorded.record(service, tx, expired.collect(), now).await?;
    Ok(recorded)
}

fn by_id(rows: Vec<AlertRow>) -> BTreeMap<String, AlertRow> {
    rows.into_iter().map(|row| (row.alert.id.clone(), row)).collect()
}

fn alert_id(scoring: &Scoring<'_>, concern: &Concern) -> String {
    let key = &scoring.update.overview.key;
    lifecycle::alert_id(&["session", &key.agent, &key.session, &concern.subject.to_string()])
}

/// Whether the concerns would include the alert's, if it still had one.
fn is_in_view(alert: &Alert, scoring: &Scoring<'_>) -> bool {
    let Some(concerns) = &scoring.update.concerns else { return false };
    alert.generation.is_none_or(|generation| concerns.reach.includes(generation))
}

/// Whether the alert has a finding that is missing only until a model has answered, as when a
/// session is rebuilt. Its receivers must not hear that it is over meanwhile.
fn awaits_answer(alert: &Alert, findings: &[Finding], scoring: &Scoring<'_>) -> bool {
    use FindingKind::{FactChanged, FactLost, RationaleLost};
    let is_missing =
        |old: &Finding| !findings.iter().any(|new| new.kind == old.kind && new.pin == old.pin);
    let mut judged =
        alert.standing().filter(|it| matches!(it.kind, FactLost | FactChanged | RationaleLost));
    scoring.awaits_answers && judged.any(is_missing)
}

fn assessment<'a>(id: &'a str, scoring: &'a Scoring<'_>, concern: &'a Concern) -> Assessment<'a> {
    let overview = &scoring.update.overview;
    Assessment {
        id,
        agent: &overview.key.agent,
        session: Some(&overview.key.session),
        boundary: match &concern.subject {
            Subject::Boundary { id, generation } => Some((id, *generation)),
            Subject::Session(_) => None,
        },
        version: concern.version.as_deref(),
        findings: &concern.findings,
        recommendation: &overview.recommendation,
        is_live: concern.notify && scoring.may_notify,
    }
}
