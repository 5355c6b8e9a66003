//! The alerts of a removed session, which stay without their text until their receivers are told.

use seamwatch_model::alert::Notice;

use super::{AlertRow, readable};
use crate::store::sql::{Sql, batches, sql};
use crate::store::{Result, SessionId, Store, Tx};

const HAS_UNSENT: &str = "EXISTS (SELECT 1 FROM deliveries
    WHERE alert_id = alerts.id AND deliveries.state IN ('pending', 'dead'))";

fn told_of_removal(start: &'static str) -> Sql {
    sql(start)
        .push(" FROM alerts WHERE session_id IS NULL AND session IS NOT NULL AND NOT ")
        .push(HAS_UNSENT)
}

impl Store {
    pub async fn has_removed_alerts_to_drop(&self) -> Result<bool> {
        let query = told_of_removal("SELECT id").push(" LIMIT 1");
        Ok(query.first::<(String,)>(self).await?.is_some())
    }
}

impl Tx {
    /// The sessions' alerts that some receiver may take to be open.
    pub async fn lock_unclosed_alerts(&mut self, sessions: &[SessionId]) -> Result<Vec<AlertRow>> {
        let query = sql("SELECT session_id, body FROM alerts WHERE session_id IN ")
            .list(sessions.iter().copied())
            .push(" AND (notified AND state <> 'resolved' OR ")
            .push(HAS_UNSENT)
            .push(")")
            .push(self.for_update());
        Ok(readable(query.all(self).await?))
    }

    /// Each alert with each receiver for which it has a delivery that is pending or dead.
    pub async fn unsent_to(&mut self, alerts: &[&str]) -> Result<Vec<(String, String)>> {
        let mut pairs = Vec::new();
        for alerts in batches(alerts) {
            let query = sql("SELECT DISTINCT alert_id, receiver FROM deliveries
                             WHERE state IN ('pending', 'dead') AND alert_id IN ");
            pairs.extend(query.list(alerts.iter().copied()).all(&mut *self).await?);
        }
        Ok(pairs)
    }

    /// Deletes the deliveries of an alert. Those that have yet to wind an incident down stay, with
    /// `notice` in place of their own.
    pub async fn clear_deliveries(&mut self, notice: &Notice) -> Result<()> {
        let delete = sql("DELETE FROM deliveries WHERE alert_id = ? AND (
                          notice IS NULL OR COALESCE(incident_action, 'trigger') = 'trigger')");
        delete.bind(&notice.alert.id).execute(self).await?;
        let update = sql("UPDATE deliveries SET notice = ? WHERE alert_id = ?");
        update.bind(serde_json::to_string(notice)?).bind(&notice.alert.id).execute(self).await?;
        Ok(())
    }

    pub async fn drop_removed_alerts(&mut self) -> Result<()> {
        told_of_removal("DELETE").execute(self).await.map(drop)
    }
}
