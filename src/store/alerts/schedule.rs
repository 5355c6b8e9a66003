//! Moving the times at which a locked receiver's pending deliveries go out.

use std::ops::Range;

use seamwatch_model::alert::DeliveryChoice;
use seamwatch_model::query::Agents;
use seamwatch_model::time::Timestamp;

use super::NewDelivery;
use super::outbox::{PENDING_FOR, postponed};
use crate::store::sql::{Sql, sql};
use crate::store::{Result, Store, Tx};

impl Store {
    /// The receivers that are paused at `now`, each with the end of its pause.
    pub async fn pauses(&self, now: Timestamp) -> Result<Vec<(String, Timestamp)>> {
        let query =
            sql("SELECT name, paused_until FROM receivers WHERE paused_until > ?").bind(now);
        let pauses = query.all::<(String, i64)>(self).await?.into_iter();
        Ok(pauses.map(|(name, until)| (name, Timestamp::from_micros(until))).collect())
    }

    /// Whether any of the receiver's waits was set when the clock read later than `time`.
    pub async fn has_waits_set_after(&self, receiver: &str, time: Timestamp) -> Result<bool> {
        let query = sql("SELECT EXISTS (SELECT 1 FROM deliveries
                           WHERE state = 'pending' AND receiver = ? AND scheduled_at > ?)
                         OR EXISTS (SELECT 1 FROM receivers WHERE name = ? AND paused_at > ?)");
        let (found,) = query.bind(receiver).bind(time).bind(receiver).bind(time).one(self).await?;
        Ok(found)
    }
}

/// An attempt out of turn is not counted against a delivery's retries.
fn due_out_of_turn(receiver: &str, now: Timestamp) -> Sql {
    postponed(now..now)
        .push(", failures = failures - 1")
        .push(PENDING_FOR)
        .bind(receiver)
        .push(" AND failures > 0")
}

impl Tx {
    /// Holds the receiver's deliveries for `time` at least.
    pub async fn pause_receiver(&mut self, name: &str, time: Range<Timestamp>) -> Result<()> {
        let update = sql("UPDATE receivers SET paused_at = ?, paused_until = ?
                          WHERE name = ? AND paused_until < ?");
        update.bind(time.start).bind(time.end).bind(name).bind(time.end).execute(self).await?;
        Ok(())
    }

    pub async fn lift_pause(&mut self, name: &str) -> Result<()> {
        let update = sql("UPDATE receivers SET paused_at = 0, paused_until = 0 WHERE name = ?");
        update.bind(name).execute(self).await.map(drop)
    }

    /// Starts again from `now` each wait that was set when the clock read later.
    pub async fn restart_waits(&mut self, receiver: &str, now: Timestamp) -> Result<()> {
        let pause = sql("UPDATE receivers SET paused_until = paused_until - paused_at + ?,
                         paused_at = ? WHERE name = ? AND paused_at > ?");
        pause.bind(now).bind(now).bind(receiver).bind(now).execute(self).await?;
        sql("UPDATE deliveries SET due_at = due_at - scheduled_at + ?, scheduled_at = ?,
             created_at = CASE WHEN created_at > ? THEN ? ELSE created_at END
             WHERE state = 'pending' AND receiver = ? AND scheduled_at > ?")
        .bind(now)
        .bind(now)
        .bind(now)
        .bind(now)
        .bind(receiver)
        .bind(now)
        .execute(self)
        .await
        .map(drop)
    }

    /// Makes the chosen deliveries due that are waiting for a retry, and counts them.
    pub async fn retry_now(
        &mut self,
        receiver: &str,
        which: &DeliveryChoice,
        visible: &Agents,
        now: Timestamp,
    ) -> Result<u64> {
        due_out_of_turn(receiver, now).chosen(which, visible).execute(self).await
    }

    /// The same for those that would wait until after `time`. Only a delivery whose every attempt
    /// was counted is taken, so one that the receiver always refuses still ends up dead.
    pub async fn retry_once_early(
        &mut self,
        receiver: &str,
        time: Timestamp,
        now: Timestamp,
    ) -> Result<()> {
        let update = due_out_of_turn(receiver, now).push(" AND claims = failures AND due_at > ?");
        update.bind(time).execute(self).await.map(drop)
    }

    /// News of an alert goes out in order, so what is ahead of `delivery` must not wait longer.
    pub async fn clear_the_way(&mut self, delivery: &NewDelivery) -> Result<()> {
        sql("UPDATE deliveries SET priority = ?,
             due_at = CASE WHEN claims = 0 AND due_at > ? THEN ? ELSE due_at END
             WHERE alert_id = ? AND receiver = ? AND state = 'pending' AND priority > ?")
        .bind(delivery.priority)
        .bind(delivery.due_at)
        .bind(delivery.due_at)
        .bind(&delivery.notice.alert.id)
        .bind(&delivery.receiver)
        .bind(delivery.priority)
        .execute(self)
        .await
        .map(drop)
    }
}
