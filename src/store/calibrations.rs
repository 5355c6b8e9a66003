//! Calibrations, by agent and name.

use seamwatch_model::calibration::Calibration;
use seamwatch_model::time::Timestamp;

use super::sql::sql;
use super::{Result, Store, Tx};

impl Store {
    /// The name and creation time of the agent's calibration called `name`, or else of its newest.
    pub async fn find_calibration(
        &self,
        agent: &str,
        name: Option<&str>,
    ) -> Result<Option<(String, Timestamp)>> {
        let query = sql("SELECT name, created_at FROM calibrations WHERE agent")
            .equals(agent)
            .filter(" AND name = ?", name)
            .push(" ORDER BY created_at DESC LIMIT 1");
        Ok(query
            .first(self.lookup())
            .await?
            .map(|(name, time)| (name, Timestamp::from_micros(time))))
    }

    pub async fn calibration(&self, agent: &str, name: &str) -> Result<Option<Calibration>> {
        let query = sql("SELECT body FROM calibrations WHERE agent = ? AND name = ?");
        let row: Option<(String,)> = query.bind(agent).bind(name).first(self).await?;
        Ok(row.map(|(body,)| serde_json::from_str(&body)).transpose()?)
    }
}

impl Tx {
    pub async fn put_calibration(
        &mut self,
        agent: &str,
        calibration: &Calibration,
        now: Timestamp,
    ) -> Result<()> {
        sql("INSERT INTO calibrations (agent, name, created_at, body) VALUES (?, ?, ?, ?)
             ON CONFLICT (agent, name) DO UPDATE SET created_at = excluded.created_at, body = excluded.body")
        .bind(agent)
        .bind(&calibration.name)
        .bind(now)
        .bind(serde_json::to_string(calibration)?)
        .execute(self)
        .await
        .map(drop)
    }
}
