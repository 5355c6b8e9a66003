//! Reading alerts, and storing what a person does to them.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use itertools::Itertools;
use seamwatch_model::alert::{Alert, Refusal, Seen, Triage, TriageMany, TriageOne, Triaged};
use seamwatch_model::query::{Agents, Listing, Page, PageSize};
use tokio::time::Instant;

use super::links::present;
use super::{false_alarms, given_note, record, triage};
use crate::service::{Result, Service, ServiceError};
use crate::store::alerts::{AlertFilter, AlertRow};

const NO_SUCH_ALERT: ServiceError = ServiceError::NotFound("alert");
/// How long a reply waits for the advice to follow a false alarm.
const ADVICE_PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
struct Outcomes {
    changed: Vec<Seen>,
    refused: Vec<(String, ServiceError)>,
}

impl Service {
    pub async fn list_alerts(
        &self,
        listing: &Listing,
        filter: &AlertFilter,
    ) -> Result<Page<Alert>> {
        let mut page = self.store.list_alerts(listing, filter).await?;
        page.items.iter_mut().for_each(|alert| present(&self.config, alert));
        Ok(page)
    }

    pub async fn alert(&self, id: &str, visible: &Agents) -> Result<Alert> {
        let found = self.store.alert(id).await?.filter(|alert| visible.includes(&alert.agent));
        let mut alert = found.ok_or(NO_SUCH_ALERT)?;
        present(&self.config, &mut alert);
        Ok(alert)
    }

    /// Gives the alert as it then is.
    pub async fn triage_alert(
        &self,
        id: &str,
        visible: &Agents,
        action: Triage,
        TriageOne { note, revision }: TriageOne,
    ) -> Result<Alert> {
        let alerts = vec![Seen { id: id.to_owned(), revision }];
        match self.triage(visible, TriageMany { action, alerts, note }).await?.refused.pop() {
            Some((_, error)) => Err(error),
            None => self.alert(id, visible).await,
        }
    }

    /// An alert that is refused does not hold up the others.
    pub async fn triage_alerts(&self, visible: &Agents, request: TriageMany) -> Result<Triaged> {
        let Outcomes { changed, refused } = self.triage(visible, request).await?;
        let refused =
            refused.into_iter().map(|(id, error)| Refusal { id, error: error.to_string() });
        Ok(Triaged { changed, refused: refused.collect() })
    }

    async fn triage(&self, visible: &Agents, request: TriageMany) -> Result<Outcomes> {
        let TriageMany { action, alerts, note } = checked(request)?;
        let ids = alerts.iter().map(|seen| seen.id.as_str()).sorted().collect_vec();
        let session_ids = self.store.sessions_of_alerts(&ids).await?;

        let mut tx = self.store.begin().await?;
        let mut sessions = tx.lock_sessions(&session_ids).await?;
        let rows = tx.lock_alerts(&ids).await?.into_iter();
        let rows = rows.filter(|row| !row.is_removed() && visible.includes(&row.alert.agent));
        let mut rows: HashMap<_, _> = rows.map(|row| (row.alert.id.clone(), row)).collect();

        let now = self.clock.now();
        let mut outcomes = Outcomes::default();
        let mut transitions = Vec::new();
        let mut to_score = BTreeMap::new();
        for Seen { id, revision } in alerts {
            let Some(AlertRow { session, alert }) = rows.remove(&id) else {
                outcomes.refused.push((id, NO_SUCH_ALERT));
                continue;
            };
            let request = triage::Request { action, note: note.as_deref(), seen: revision };
            let transition = match triage::decide(alert.clone(), request, now) {
                Ok(transition) if transition.alert == alert => continue,
                Ok(transition) => transition,
                Err(error) => {
                    outcomes.refused.push((id, error));
                    continue;
                }
            };
            if let Some(mark) = false_alarms::mark(&alert, &transition.alert)
                && let Some(row) = sessions.iter_mut().find(|row| Some(row.id) == session)
            {
                false_alarms::append(&mut tx, row, mark, alert.quiet, now).await?;
                to_score.insert(row.id, row.head.events);
            }
            outcomes.changed.push(Seen::of(&transition.alert));
            transitions.push((session, transition));
        }
        record::commit(self, tx, transitions, now).await?;

        to_score.keys().for_each(|&session| self.scorer.wake(session));
        self.scorer.settle(to_score, Instant::now() + ADVICE_PATIENCE).await;
        Ok(outcomes)
    }
}

fn checked(TriageMany { action, alerts, note }: TriageMany) -> Result<TriageMany> {
    let note = given_note(note)?;
    if action == Triage::Note && note.is_none() {
        return Err(ServiceError::Invalid("the note is blank".to_owned()));
    }
    let most = PageSize::MAX.get();
    if alerts.len() > most {
        return Err(ServiceError::Invalid(format!("a request takes at most {most} alerts")));
    }
    let alerts = alerts.into_iter().unique_by(|seen| seen.id.clone()).collect();
    Ok(TriageMany { action, alerts, note })
}
