//! The open incidents at a receiver that keeps them, and the alerts in each.

use std::collections::HashMap;

use seamwatch_model::alert::AlertState;

use crate::store::sql::{batches, sql};
use crate::store::values::Param;
use crate::store::{Result, Tx};

/// An alert in an incident, as the receiver last heard of it.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Member {
    pub alert_id: String,
    pub incident: String,
    pub escalation: i64,
    pub acknowledged: bool,
}

impl Tx {
    /// By alert.
    pub async fn incident_members(
        &mut self,
        receiver: &str,
        alerts: &[&str],
    ) -> Result<HashMap<String, Member>> {
        let query = sql("SELECT alert_id, incident, escalation, acknowledged
                         FROM incident_members WHERE receiver = ? AND alert_id IN ");
        let members: Vec<Member> =
            query.bind(receiver).list(alerts.iter().copied()).all(self).await?;
        Ok(members.into_iter().map(|member| (member.alert_id.clone(), member)).collect())
    }

    /// An alert is in one incident at a time, so this takes it out of any other.
    pub async fn put_incident_members(&mut self, receiver: &str, members: &[Member]) -> Result<()> {
        let columns = |member: &Member| -> [Param; 5] {
            [
                (&member.alert_id).into(),
                receiver.into(),
                (&member.incident).into(),
                member.escalation.into(),
                member.acknowledged.into(),
            ]
        };
        for members in batches(members) {
            sql("INSERT INTO incident_members
                 (alert_id, receiver, incident, escalation, acknowledged)")
            .values(members.iter().map(columns))
            .push(
                " ON CONFLICT (alert_id, receiver) DO UPDATE SET incident = excluded.incident,
                  escalation = excluded.escalation, acknowledged = excluded.acknowledged",
            )
            .execute(self)
            .await?;
        }
        Ok(())
    }

    pub async fn leave_incident(&mut self, receiver: &str, alert: &str) -> Result<()> {
        let delete = sql("DELETE FROM incident_members WHERE alert_id = ? AND receiver = ?");
        delete.bind(alert).bind(receiver).execute(self).await.map(drop)
    }

    /// An incident fires while any of its alerts does, and is resolved once it has none.
    pub async fn incident_state(&mut self, receiver: &str, incident: &str) -> Result<AlertState> {
        let query = sql("SELECT acknowledged FROM incident_members
                         WHERE incident = ? AND receiver = ? ORDER BY acknowledged LIMIT 1");
        Ok(match query.bind(incident).bind(receiver).first(self).await? {
            Some((false,)) => AlertState::Firing,
            Some((true,)) => AlertState::Acknowledged,
            None => AlertState::Resolved,
        })
    }
}
