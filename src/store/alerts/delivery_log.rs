//! Reading, replaying and trimming deliveries.

use seamwatch_model::alert::{Delivery, DeliveryChoice, DeliveryState, Requeued};
use seamwatch_model::query::{Agents, Listing, Page};
use seamwatch_model::time::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use super::outbox::{closed, postponed};
use crate::store::paging::Order;
use crate::store::sql::{Sql, sql};
use crate::store::values::variant;
use crate::store::{Result, Store, Tx};

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DeliveryFilter {
    #[param(inline)]
    pub state: Option<DeliveryState>,
    pub receiver: Option<String>,
    /// An alert's id.
    pub alert: Option<String>,
}

/// What a receiver has not accepted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Backlog {
    pub receiver: String,
    pub pending: u64,
    /// Those of the pending deliveries that have failed at least once.
    pub failing: u64,
    pub dead: u64,
    /// When the oldest pending delivery was queued.
    pub oldest_pending: Option<Timestamp>,
}

#[derive(sqlx::FromRow)]
struct Columns {
    id: i64,
    message_id: String,
    receiver: String,
    alert_id: String,
    agent: String,
    session: Option<String>,
    r#type: String,
    state: String,
    claims: i64,
    error: Option<String>,
    created_at: i64,
    due_at: i64,
    finished_at: Option<i64>,
}

const SELECT: &str = "SELECT id, message_id, receiver, alert_id, agent, session, type, state,
    claims, error, created_at, due_at, finished_at FROM deliveries WHERE TRUE";

fn delivery(row: Columns) -> Result<Delivery> {
    let state = variant(&row.state)?;
    Ok(Delivery {
        id: row.id,
        message_id: row.message_id,
        receiver: row.receiver,
        alert: row.alert_id,
        agent: row.agent,
        session: row.session,
        r#type: variant(&row.r#type)?,
        state,
        attempts: row.claims.cast_unsigned(),
        error: row.error,
        created_at: Timestamp::from_micros(row.created_at),
        due_at: (state == DeliveryState::Pending).then(|| Timestamp::from_micros(row.due_at)),
        finished_at: row.finished_at.map(Timestamp::from_micros),
    })
}

impl Sql {
    /// Continues a `WHERE` on `deliveries`.
    pub(super) fn chosen(self, which: &DeliveryChoice, visible: &Agents) -> Self {
        let same_message = " AND message_id = (SELECT message_id FROM deliveries WHERE id = ?)";
        self.visible_to(visible).filter(same_message, which.id)
    }
}

impl Store {
    /// Newest first.
    pub async fn list_deliveries(
        &self,
        listing: &Listing,
        filter: &DeliveryFilter,
    ) -> Result<Page<Delivery>> {
        let query = sql(SELECT)
            .narrowed(listing)
            .filter(" AND state = ?", filter.state.map(<&str>::from))
            .filter(" AND receiver = ?", filter.receiver.as_ref())
            .filter(" AND alert_id = ?", filter.alert.as_ref());
        let order = Order::Descending(&["id"]);
        query.page(self, listing, order, |row: &Columns| row.id, delivery).await
    }

    /// Those of up to 1,000 alerts, newest first.
    pub async fn deliveries_of(&self, alerts: &[&str]) -> Result<Vec<Delivery>> {
        let query = sql(SELECT).push(" AND alert_id IN ").list(alerts.iter().copied());
        query.push(" ORDER BY id DESC").all(self).await?.into_iter().map(delivery).collect()
    }

    /// One for each receiver that has pending or dead deliveries, in the order of their names.
    pub async fn backlogs(&self, visible: &Agents) -> Result<Vec<Backlog>> {
        let query = sql("SELECT receiver, COUNT(*) FILTER (WHERE state = 'pending'),
                         COUNT(error) FILTER (WHERE state = 'pending'),
                         COUNT(*) FILTER (WHERE state = 'dead'),
                         MIN(created_at) FILTER (WHERE state = 'pending')
                         FROM deliveries WHERE state IN ('pending', 'dead')");
        let query = query.visible_to(visible).push(" GROUP BY receiver ORDER BY receiver");
        type Row = (String, i64, i64, i64, Option<i64>);
        let backlog = |(receiver, pending, failing, dead, oldest): Row| Backlog {
            receiver,
            pending: pending.cast_unsigned(),
            failing: failing.cast_unsigned(),
            dead: dead.cast_unsigned(),
            oldest_pending: oldest.map(Timestamp::from_micros),
        };
        Ok(query.all(self).await?.into_iter().map(backlog).collect())
    }

    /// The id of the newest delivery in `state` that is not among the latest `keep`.
    pub async fn newest_surplus(&self, state: DeliveryState, keep: usize) -> Result<Option<i64>> {
        let query =
            sql("SELECT id FROM deliveries WHERE state = ? ORDER BY id DESC LIMIT 1 OFFSET ?");
        Ok(query.bind(<&str>::from(state)).bind(keep).first(self).await?.map(|(id,)| id))
    }
}

impl Tx {
    /// Queues a locked receiver's dead deliveries again, except those that would undo later news.
    pub async fn replay(
        &mut self,
        receiver: &str,
        which: &DeliveryChoice,
        visible: &Agents,
        now: Timestamp,
    ) -> Result<Requeued> {
        let dead = |update: Sql| {
            update
                .push(" WHERE state = 'dead' AND receiver = ?")
                .bind(receiver)
                .chosen(which, visible)
        };
        // News of one incident does not overtake news of another.
        let overtaken = dead(closed(DeliveryState::Skipped, now)).push(
            " AND EXISTS (SELECT 1 FROM deliveries AS later
              WHERE later.alert_id = deliveries.alert_id AND later.id > deliveries.id
              AND later.receiver = deliveries.receiver AND later.state IN ('delivered', 'skipped')
              AND COALESCE(later.incident = deliveries.incident, TRUE))",
        );
        let skipped = overtaken.execute(self).await?;
        let update =
            postponed(now..now).push(", state = 'pending', failures = 0, finished_at = NULL");
        Ok(Requeued { queued: dead(update).execute(self).await?, skipped })
    }

    /// Marks as skipped those of a locked receiver's deliveries that were dead by `time`.
    pub async fn discard_dead(
        &mut self,
        receiver: &str,
        which: &DeliveryChoice,
        visible: &Agents,
        time: Timestamp,
    ) -> Result<u64> {
        let update = sql("UPDATE deliveries SET state = 'skipped', notice = NULL
                          WHERE state = 'dead' AND receiver = ? AND finished_at <= ?");
        update.bind(receiver).bind(time).chosen(which, visible).execute(self).await
    }

    /// Gives up on the deliveries that have been due since `time` for a receiver that is gone.
    pub async fn abandon_due_since(
        &mut self,
        receiver: &str,
        which: &DeliveryChoice,
        visible: &Agents,
        time: Timestamp,
        now: Timestamp,
    ) -> Result<u64> {
        let update = sql("UPDATE deliveries SET state = 'dead', error = ?, finished_at = ?
                          WHERE state = 'pending' AND receiver = ? AND due_at <= ?");
        let update = update.bind("the receiver is no longer in the config").bind(now);
        update.bind(receiver).bind(time).chosen(which, visible).execute(self).await
    }

    /// Removes the deliveries in `state` up to the id `last`. One that overtook a dead delivery
    /// stays, since it is what keeps that from being replayed.
    pub async fn trim_deliveries(&mut self, state: DeliveryState, last: i64) -> Result<()> {
        let delete = sql("DELETE FROM deliveries WHERE state = ? AND id <= ?
                          AND (state = 'dead' OR NOT EXISTS (SELECT 1 FROM deliveries AS earlier
                              WHERE earlier.alert_id = deliveries.alert_id
                              AND earlier.receiver = deliveries.receiver
                              AND earlier.id < deliveries.id AND earlier.state = 'dead'))");
        delete.bind(<&str>::from(state)).bind(last).execute(self).await?;
        Ok(())
    }
}
