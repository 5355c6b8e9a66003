//! Brings alerts in line with new results, inside the commit that stores those.

use std::collections::BTreeMap;

use itertools::Itertools;
use seamwatch_model::alert::{Alert, Resolution};
use seamwatch_model::concern::{Concern, Subject};

use super::lifecycle::{self, Evidence};
use super::record::Changes;
use crate::service::scoring::Outcome;
use crate::service::{Result, Service};
use crate::store::Tx;
use crate::store::alerts::AlertRow;

/// The sessions are locked. While none of them has a concern, this makes at most one query.
pub async fn reconcile(service: &Service, tx: &mut Tx, outcomes: &[&Outcome]) -> Result<Changes> {
    let now = service.clock.now();
    let affected: BTreeMap<_, _> = outcomes
        .iter()
        .filter(|outcome| outcome.concerns.is_some() || outcome.overview.ended)
        .map(|&outcome| (outcome.session, outcome))
        .collect();
    let concerns = affected.values().flat_map(|&outcome| {
        let concerns = outcome.concerns.iter().flatten();
        concerns.map(move |concern| (alert_id(outcome, concern), outcome, concern))
    });
    let concerns = concerns.collect_vec();

    let mut stored = by_id(tx.lock_open_alerts(&affected.keys().copied().collect_vec()).await?);
    let not_open = concerns.iter().map(|(id, ..)| &**id).filter(|&id| !stored.contains_key(id));
    let resolved = tx.lock_alerts(&not_open.collect_vec()).await?;
    stored.extend(by_id(resolved));

    let mut changes = Vec::new();
    let mut unclaimed: BTreeMap<_, _> = stored.iter().collect();
    for (id, outcome, concern) in &concerns {
        let evidence = evidence(id, outcome, concern);
        let change = match unclaimed.remove(id) {
            Some(row) => lifecycle::follow(&row.alert, evidence, now),
            None => lifecycle::fire(evidence, now),
        };
        changes.extend(change.map(|change| (Some(outcome.session), change)));
    }
    let outcome_of = |row: &AlertRow| row.session.and_then(|session| affected.get(&session));
    for row in unclaimed.into_values() {
        if outcome_of(row).is_some_and(|outcome| is_in_view(&row.alert, outcome)) {
            let change = lifecycle::resolve(row.alert.clone(), Resolution::Vanished, now);
            changes.push((row.session, change));
        }
    }
    let mut recorded = Changes::default();
    stored.extend(by_id(recorded.record(service, tx, changes, now).await?));

    // This is a second step, so that damage which arrives with the end is still told.
    let expired = stored
        .into_values()
        .filter(|row| row.alert.is_open() && outcome_of(row).is_some_and(|it| it.overview.ended))
        .map(|row| (row.session, lifecycle::resolve(row.alert, Resolution::Expired, now)));
    recorded.record(service, tx, expired.collect(), now).await?;
    Ok(recorded)
}

fn by_id(rows: Vec<AlertRow>) -> BTreeMap<String, AlertRow> {
    rows.into_iter().map(|row| (row.alert.id.clone(), row)).collect()
}

fn alert_id(outcome: &Outcome, concern: &Concern) -> String {
    let key = &outcome.overview.key;
    lifecycle::alert_id(&["session", &key.agent, &key.session, &concern.subject.to_string()])
}

/// Whether the outcome's concerns would include the alert's, if it still had one.
fn is_in_view(alert: &Alert, outcome: &Outcome) -> bool {
    outcome.concerns.is_some()
        && alert.generation.is_none_or(|generation| generation >= outcome.first_generation)
}

fn evidence<'a>(id: &'a str, outcome: &'a Outcome, concern: &'a Concern) -> Evidence<'a> {
    let overview = &outcome.overview;
    Evidence {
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
        is_live: concern.notify && outcome.may_notify,
    }
}
