//! Silences.

use seamwatch_model::alert::Silence;
use seamwatch_model::query::Listing;
use seamwatch_model::time::Timestamp;

use crate::store::sql::{On, sql};
use crate::store::{Result, Store, Tx};

async fn ending_after(time: Timestamp, on: On<'_>) -> Result<Vec<Silence>> {
    let query = sql("SELECT body FROM silences WHERE ends_at > ? ORDER BY ends_at DESC, id");
    let bodies: Vec<(String,)> = query.bind(time).all(on).await?;
    // A silence that cannot be read holds nothing back.
    Ok(bodies.iter().flat_map(|(body,)| serde_json::from_str(body)).collect())
}

impl Store {
    /// Those that end last come first.
    pub async fn silences_ending_after(&self, time: Timestamp) -> Result<Vec<Silence>> {
        ending_after(time, self.into()).await
    }

    pub async fn count_sessions(&self, listing: &Listing) -> Result<u64> {
        let query = sql("SELECT COUNT(*) FROM sessions WHERE TRUE").narrowed(listing);
        Ok(query.one::<(i64,)>(self).await?.0.cast_unsigned())
    }
}

impl Tx {
    /// Keeps other replicas from changing silences until the commit.
    pub async fn lock_silences(&mut self) -> Result<()> {
        if matches!(self, Self::Postgres(_)) {
            sql("LOCK TABLE silences IN EXCLUSIVE MODE").execute(self).await?;
        }
        Ok(())
    }

    /// Those that end last come first.
    pub async fn silences_ending_after(&mut self, time: Timestamp) -> Result<Vec<Silence>> {
        ending_after(time, self.into()).await
    }

    pub async fn put_silence(&mut self, silence: &Silence) -> Result<()> {
        sql("INSERT INTO silences (id, ends_at, body) VALUES (?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET ends_at = excluded.ends_at, body = excluded.body")
        .bind(&silence.id)
        .bind(silence.ends_at)
        .bind(serde_json::to_string(silence)?)
        .execute(self)
        .await?;
        Ok(())
    }

    pub async fn drop_silences_ended_by(&mut self, time: Timestamp) -> Result<()> {
        sql("DELETE FROM silences WHERE ends_at <= ?").bind(time).execute(self).await?;
        Ok(())
    }
}
