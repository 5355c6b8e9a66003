//! Reading alerts, and what a person does to them.

use seamwatch_model::alert::{Acknowledge, Alert, AlertState, Resolution, Resolve};
use seamwatch_model::query::{Agents, Listing, Page};
use seamwatch_model::time::Timestamp;

use super::lifecycle::{self, Transition};
use super::links::link;
use super::{given, record};
use crate::service::{Result, Service, ServiceError};
use crate::store::alerts::AlertFilter;

const NO_SUCH_ALERT: ServiceError = ServiceError::NotFound("alert");

impl Service {
    pub async fn list_alerts(
        &self,
        listing: &Listing,
        filter: &AlertFilter,
    ) -> Result<Page<Alert>> {
        let mut page = self.store.list_alerts(listing, filter).await?;
        page.items.iter_mut().for_each(|alert| link(&self.config, alert));
        Ok(page)
    }

    pub async fn alert(&self, id: &str, visible: &Agents) -> Result<Alert> {
        let found = self.store.alert(id).await?.filter(|alert| visible.includes(&alert.agent));
        let mut alert = found.ok_or(NO_SUCH_ALERT)?;
        link(&self.config, &mut alert);
        Ok(alert)
    }

    /// Doing it twice changes at most the note.
    pub async fn acknowledge_alert(
        &self,
        id: &str,
        visible: &Agents,
        request: Acknowledge,
    ) -> Result<Alert> {
        self.change_alert(id, visible, request.note, |alert, now| match alert.state {
            AlertState::Firing => Ok(lifecycle::acknowledge(alert, now)),
            AlertState::Acknowledged => {
                Ok(Transition::new(lifecycle::TransitionKind::Amended, alert))
            }
            AlertState::Resolved => {
                Err(ServiceError::Conflict("the alert is resolved already".to_owned()))
            }
        })
        .await
    }

    /// An alert that is resolved already can still be marked as a false alarm, which is often
    /// understood only later. Its receivers are not told again.
    pub async fn resolve_alert(
        &self,
        id: &str,
        visible: &Agents,
        Resolve { resolution, note }: Resolve,
    ) -> Result<Alert> {
        if !Resolution::BY_HAND.contains(&resolution) {
            let cause = "`resolution` must be handled or false_alarm";
            return Err(ServiceError::Invalid(cause.to_owned()));
        }
        let mut is_reclassified = false;
        let changing = self.change_alert(id, visible, note, |mut alert, now| {
            let Some(earlier) = alert.resolution else {
                return Ok(lifecycle::resolve(alert, resolution, now));
            };
            if earlier != resolution && resolution == Resolution::FalseAlarm {
                (alert.resolution, alert.updated_at) = (Some(resolution), now);
                is_reclassified = true;
            }
            Ok(Transition::new(lifecycle::TransitionKind::Amended, alert))
        });
        let alert = changing.await?;
        if is_reclassified {
            self.metrics.alerts.resolved(resolution);
        }
        Ok(alert)
    }

    async fn change_alert(
        &self,
        id: &str,
        visible: &Agents,
        note: Option<String>,
        decide: impl FnOnce(Alert, Timestamp) -> Result<Transition>,
    ) -> Result<Alert> {
        let note = given("note", note)?;
        let mut tx = self.store.begin().await?;
        let found = tx.lock_alerts(&[id]).await?.pop();
        let mut row =
            found.filter(|row| visible.includes(&row.alert.agent)).ok_or(NO_SUCH_ALERT)?;
        row.alert.note = note.or(row.alert.note);
        let now = self.clock.now();
        let transition = decide(row.alert, now)?;
        let stored = record::commit(self, tx, vec![(row.session, transition)], now).await?.pop();
        let mut alert = stored.ok_or(NO_SUCH_ALERT)?.alert;
        link(&self.config, &mut alert);
        Ok(alert)
    }
}
