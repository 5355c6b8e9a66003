//! Which alerts share the incident that was opened for their group.

use crate::store::sql::{batches, sql};
use crate::store::values::Param;
use crate::store::{Result, Tx};

impl Tx {
    pub async fn open_incident(
        &mut self,
        receiver: &str,
        incident: &str,
        alerts: &[&str],
    ) -> Result<()> {
        for alerts in batches(alerts) {
            let rows = alerts.iter().map(|&alert| [alert, receiver, incident].map(Param::from));
            sql("INSERT INTO incident_members (alert_id, receiver, incident)")
                .values(rows)
                .push(
                    " ON CONFLICT (alert_id, receiver) DO UPDATE SET incident = excluded.incident",
                )
                .execute(self)
                .await?;
        }
        Ok(())
    }

    pub async fn incident_of(&mut self, receiver: &str, alert: &str) -> Result<Option<String>> {
        let query =
            sql("SELECT incident FROM incident_members WHERE alert_id = ? AND receiver = ?");
        Ok(query.bind(alert).bind(receiver).first(self).await?.map(|(incident,)| incident))
    }

    /// Takes an alert out of an incident, and says whether it was the last.
    pub async fn leave_incident(&mut self, incident: &str, alert: &str) -> Result<bool> {
        let delete = sql("DELETE FROM incident_members WHERE alert_id = ? AND incident = ?");
        delete.bind(alert).bind(incident).execute(self).await?;
        let rest = sql("SELECT alert_id FROM incident_members WHERE incident = ? LIMIT 1");
        Ok(rest.bind(incident).first::<(String,)>(self).await?.is_none())
    }
}
