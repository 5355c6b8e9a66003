//! Which PagerDuty incident a message is for, and what it does there.
//!
//! An incident cannot be unacknowledged, and a new trigger on an acknowledged one notifies nobody.
//! Nothing tells us when someone acknowledges there. So an alert that calls for attention anew
//! moves to a new incident, and the one that it leaves is resolved if it was the last.

use itertools::Itertools;
use seamwatch_model::alert::{
    Alert, AlertState, IncidentAction, IncidentEvent, Notice, NoticeType,
};
use seamwatch_model::time::Timestamp;

use super::random_id;
use crate::service::Result;
use crate::store::Tx;
use crate::store::alerts::{Member, NewDelivery, Priority};

/// The key of the incident of one alert. None is used twice, since PagerDuty takes events in its
/// own time, and a late `resolve` would close the next.
pub fn own_key(alert: &Alert) -> String {
    match alert.escalation {
        0 => alert.id.clone(),
        escalation => format!("{}-{escalation}", alert.id),
    }
}

/// One locked receiver's incidents, within a transaction.
pub struct Incidents<'a> {
    pub tx: &'a mut Tx,
    pub receiver: &'a str,
    pub now: Timestamp,
}

impl Incidents<'_> {
    /// The event that a message is to be, if it needs any. Of a group's notices, each with the id of
    /// its delivery, only those stay that the event is for.
    pub async fn plan(
        &mut self,
        message_id: &str,
        notices: &mut Vec<(i64, Notice)>,
    ) -> Result<Option<IncidentEvent>> {
        let ids = notices.iter().map(|(_, notice)| notice.alert.id.as_str()).collect_vec();
        let mut members = self.tx.incident_members(self.receiver, &ids).await?;
        // The first release stored no member for an alert with an incident of its own.
        for (_, Notice { alert, .. }) in
            notices.iter().filter(|it| it.1.r#type != NoticeType::Firing)
        {
            if !members.contains_key(&alert.id) {
                let own = Member { escalation: 0, acknowledged: false, ..member(alert, &alert.id) };
                self.tx.put_incident_members(self.receiver, std::slice::from_ref(&own)).await?;
                members.insert(alert.id.clone(), own);
            }
        }

        let needs_opening = |Notice { r#type, alert, .. }: &Notice| {
            let has_escalated = |known: &Member| alert.escalation.cast_signed() > known.escalation;
            *r#type == NoticeType::Firing
                || alert.state == AlertState::Firing && has_escalated(&members[&alert.id])
        };
        if let [(_, only)] = &notices[..]
            && !needs_opening(only)
        {
            return self.follow(&only.alert, &members[&only.alert.id].incident).await;
        }
        notices.retain(|(_, notice)| needs_opening(notice));
        let key = match &notices[..] {
            [] => return Ok(None),
            [(_, only)] => own_key(&only.alert),
            _ => message_id.to_owned(),
        };
        let notices = notices.iter().map(|(_, notice)| notice).collect_vec();
        let leaving =
            notices.iter().filter_map(|&it| Some((&*members.get(&it.alert.id)?.incident, it)));
        let left = leaving.filter(|&(former, _)| former != key).unique_by(|&(former, _)| former);
        self.open(&key, &notices, &left.collect_vec()).await?;
        Ok(Some(IncidentEvent { action: IncidentAction::Trigger, key }))
    }

    /// Moves the alerts into the incident `key`, out of those `left`, each named with one of them.
    async fn open(
        &mut self,
        key: &str,
        notices: &[&Notice],
        left: &[(&str, &Notice)],
    ) -> Result<()> {
        let mut touched = vec![(key, notices[0], AlertState::Firing)];
        for &(former, notice) in left {
            touched.push((former, notice, self.tx.incident_state(self.receiver, former).await?));
        }
        let members = notices.iter().map(|notice| member(&notice.alert, key)).collect_vec();
        self.tx.put_incident_members(self.receiver, &members).await?;

        // These go out after the trigger, as later news of one of its alerts.
        let mut sequels = Vec::new();
        for (incident, notice, before) in touched {
            if let Some(event) = self.change_since(incident, before).await? {
                sequels.push(self.sequel(notice, event));
            }
        }
        Ok(self.tx.queue(&sequels, self.now).await?)
    }

    /// For an alert that stays in `incident` or is resolved.
    async fn follow(&mut self, alert: &Alert, incident: &str) -> Result<Option<IncidentEvent>> {
        let before = self.tx.incident_state(self.receiver, incident).await?;
        if alert.is_open() {
            self.tx.put_incident_members(self.receiver, &[member(alert, incident)]).await?;
        } else {
            self.tx.leave_incident(self.receiver, &alert.id).await?;
        }
        // An incident of its own shows the alert's details, which a trigger renews.
        if alert.state == AlertState::Firing && incident == own_key(alert) {
            let key = incident.to_owned();
            return Ok(Some(IncidentEvent { action: IncidentAction::Trigger, key }));
        }
        self.change_since(incident, before).await
    }

    async fn change_since(
        &mut self,
        incident: &str,
        before: AlertState,
    ) -> Result<Option<IncidentEvent>> {
        let after = self.tx.incident_state(self.receiver, incident).await?;
        let action = match after {
            AlertState::Firing => IncidentAction::Trigger,
            AlertState::Acknowledged => IncidentAction::Acknowledge,
            AlertState::Resolved => IncidentAction::Resolve,
        };
        Ok((after != before).then(|| IncidentEvent { action, key: incident.to_owned() }))
    }

    fn sequel(&self, notice: &Notice, event: IncidentEvent) -> NewDelivery {
        NewDelivery {
            receiver: self.receiver.to_owned(),
            message_id: random_id("msg"),
            notice: Notice { r#type: NoticeType::Updated, ..notice.clone() },
            priority: Priority::Routine,
            group: None,
            due_at: self.now,
            incident: Some(event),
        }
    }
}

fn member(alert: &Alert, incident: &str) -> Member {
    Member {
        alert_id: alert.id.clone(),
        incident: incident.to_owned(),
        escalation: alert.escalation.cast_signed(),
        acknowledged: alert.state == AlertState::Acknowledged,
    }
}
