//! Pending deliveries: queueing them, leasing them and recording how an attempt went.

use seamwatch_model::alert::{DeliveryState, Notice, NoticeType};
use seamwatch_model::finding::Severity;
use seamwatch_model::time::Timestamp;

use crate::store::sql::{Sql, batches, sql};
use crate::store::values::Param;
use crate::store::{Result, Store, Tx};

pub struct NewDelivery {
    pub receiver: String,
    pub message_id: String,
    pub notice: Notice,
    pub grouped: bool,
    pub due_at: Timestamp,
}

/// The notices that may be grouped with one another.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Stream {
    pub receiver: String,
    pub agent: String,
    pub r#type: NoticeType,
    pub severity: Severity,
}

impl Stream {
    pub fn of(receiver: &str, Notice { r#type, alert, .. }: &Notice) -> Self {
        let (receiver, agent) = (receiver.to_owned(), alert.agent.clone());
        Self { receiver, agent, r#type: *r#type, severity: alert.severity }
    }

    fn narrow(&self, query: Sql) -> Sql {
        query
            .push(" AND agent = ? AND type = ? AND severity = ?")
            .bind(&self.agent)
            .bind(<&str>::from(self.r#type))
            .bind(<&str>::from(self.severity))
    }
}

/// What a [`Stream`] has carried of late.
#[derive(Debug, Clone, Copy, Default)]
pub struct Traffic {
    pub count: u64,
    pub earliest: Option<Timestamp>,
    /// When the group that is still gathering goes out, if there is one.
    pub group_due_at: Option<Timestamp>,
}

/// A pending delivery whose turn has come.
#[derive(Debug, sqlx::FromRow)]
pub struct Queued {
    pub id: i64,
    pub message_id: String,
    pub grouped: bool,
    pub incident: Option<String>,
    pub claims: i64,
    pub failures: i64,
    notice: Option<String>,
}

impl Queued {
    /// `None` if the record is damaged.
    pub fn notice(&self) -> Option<Notice> {
        serde_json::from_str(self.notice.as_deref()?).ok()
    }
}

/// Which deliveries go out in one message with a given one.
pub enum Grouping<'a> {
    /// Those that it was first tried with.
    SameMessage(&'a str),
    /// Those of a stream that have waited for their group.
    SameStream(&'a Stream),
    /// All that have not been tried.
    Untried,
}

/// The right to send one message, until its deliveries fall due again.
#[derive(Debug, Clone)]
pub struct Lease {
    pub message_id: String,
    /// Goes up with each claim, so a replica that lost the lease changes nothing.
    pub claims: i64,
}

impl Lease {
    fn narrow(&self, update: Sql) -> Sql {
        let update = update.push(" WHERE message_id = ? AND claims = ? AND state = 'pending'");
        update.bind(&self.message_id).bind(self.claims)
    }
}

const QUEUED: &str = "SELECT id, message_id, grouped, incident, claims, failures, notice";

/// The deliveries that are due, and that no earlier one of the same alert is ahead of.
fn ready(select: &'static str, receiver: &str, now: Timestamp) -> Sql {
    sql(select)
        .push(
            " FROM deliveries WHERE state = 'pending' AND receiver = ? AND due_at <= ?
              AND NOT EXISTS (SELECT 1 FROM receivers WHERE name = ? AND paused_until > ?)
              AND NOT EXISTS (SELECT 1 FROM deliveries AS earlier
                  WHERE earlier.alert_id = deliveries.alert_id AND earlier.id < deliveries.id
                  AND earlier.receiver = deliveries.receiver AND earlier.state = 'pending')",
        )
        .bind(receiver)
        .bind(now)
        .bind(receiver)
        .bind(now)
}

impl Store {
    pub async fn has_ready_delivery(&self, receiver: &str, now: Timestamp) -> Result<bool> {
        let query = ready("SELECT id", receiver, now).push(" ORDER BY due_at, id LIMIT 1");
        Ok(query.first::<(i64,)>(self).await?.is_some())
    }
}

impl Tx {
    pub async fn queue(&mut self, deliveries: &[NewDelivery], now: Timestamp) -> Result<()> {
        for deliveries in batches(deliveries) {
            let rows: Vec<_> =
                deliveries.iter().map(|delivery| columns(delivery, now)).collect::<Result<_>>()?;
            sql("INSERT INTO deliveries (alert_id, receiver, message_id, agent, session, type,
                 severity, grouped, created_at, due_at, notice)")
            .values(rows)
            .execute(self)
            .await?;
        }
        Ok(())
    }

    pub async fn traffic(&mut self, stream: &Stream, since: Timestamp) -> Result<Traffic> {
        let query = sql("SELECT COUNT(*), MIN(created_at),
                         MAX(due_at) FILTER (WHERE grouped AND claims = 0 AND state = 'pending')
                         FROM deliveries WHERE receiver = ? AND created_at >= ?");
        let (count, earliest, group_due_at): (i64, Option<i64>, Option<i64>) =
            stream.narrow(query.bind(&stream.receiver).bind(since)).one(self).await?;
        Ok(Traffic {
            count: count.cast_unsigned(),
            earliest: earliest.map(Timestamp::from_micros),
            group_due_at: group_due_at.map(Timestamp::from_micros),
        })
    }

    /// Keeps other replicas from changing the receiver's deliveries until the commit.
    pub async fn lock_receiver(&mut self, name: &str) -> Result<()> {
        self.pause_receiver(name, Timestamp::default()).await
    }

    /// Locks the receiver, and holds its deliveries until `time` at least.
    pub async fn pause_receiver(&mut self, name: &str, time: Timestamp) -> Result<()> {
        let upsert = sql("INSERT INTO receivers (name, paused_until) VALUES (?, ?)
                          ON CONFLICT (name) DO UPDATE SET paused_until = excluded.paused_until
                          WHERE receivers.paused_until < excluded.paused_until");
        upsert.bind(name).bind(time).execute(self).await?;
        Ok(())
    }

    /// The ready delivery that has been due for longest.
    pub async fn next_ready(&mut self, receiver: &str, now: Timestamp) -> Result<Option<Queued>> {
        ready(QUEUED, receiver, now).push(" ORDER BY due_at, id LIMIT 1").first(self).await
    }

    pub async fn ready_together(
        &mut self,
        receiver: &str,
        grouping: Grouping<'_>,
        now: Timestamp,
        limit: usize,
    ) -> Result<Vec<Queued>> {
        let query = match grouping {
            Grouping::SameMessage(id) => sql(QUEUED)
                .push(" FROM deliveries WHERE message_id = ? AND state = 'pending'")
                .bind(id),
            Grouping::SameStream(stream) => {
                stream.narrow(ready(QUEUED, receiver, now).push(" AND claims = 0 AND grouped"))
            }
            Grouping::Untried => ready(QUEUED, receiver, now).push(" AND claims = 0"),
        };
        query.push(" ORDER BY due_at, id LIMIT ?").bind(limit).all(self).await
    }

    /// Makes one message of the deliveries, which nobody else sends before `until`.
    pub async fn lease(
        &mut self,
        ids: &[i64],
        lease: &Lease,
        incident: Option<&str>,
        until: Timestamp,
    ) -> Result<()> {
        sql("UPDATE deliveries SET message_id = ?, claims = ?, incident = ?, due_at = ?")
            .bind(&lease.message_id)
            .bind(lease.claims)
            .bind(incident)
            .bind(until)
            .push(" WHERE id IN ")
            .list(ids.iter().copied())
            .execute(self)
            .await?;
        Ok(())
    }

    pub async fn renew(&mut self, lease: &Lease, until: Timestamp) -> Result<()> {
        lease.narrow(sql("UPDATE deliveries SET due_at = ?").bind(until)).execute(self).await?;
        Ok(())
    }

    /// Counts a failed attempt, and has the message tried again at `time`.
    pub async fn retry_at(&mut self, lease: &Lease, error: &str, time: Timestamp) -> Result<u64> {
        let update = sql("UPDATE deliveries SET failures = failures + 1, error = ?, due_at = ?");
        lease.narrow(update.bind(error).bind(time)).execute(self).await
    }

    pub async fn give_up(&mut self, lease: &Lease, error: &str, now: Timestamp) -> Result<u64> {
        let update = sql("UPDATE deliveries SET state = 'dead', error = ?, finished_at = ?");
        lease.narrow(update.bind(error).bind(now)).execute(self).await
    }

    /// An acceptance counts even if the lease ran out meanwhile.
    pub async fn mark_delivered(&mut self, message_id: &str, now: Timestamp) -> Result<u64> {
        let update = closed(DeliveryState::Delivered, now).push(" WHERE message_id = ?");
        update.bind(message_id).push(" AND state <> 'skipped'").execute(self).await
    }

    pub async fn mark_skipped(&mut self, id: i64, now: Timestamp) -> Result<()> {
        closed(DeliveryState::Skipped, now).push(" WHERE id = ?").bind(id).execute(self).await?;
        Ok(())
    }
}

/// Begins an `UPDATE` of deliveries that will never be sent again.
pub(super) fn closed(state: DeliveryState, now: Timestamp) -> Sql {
    let update = sql("UPDATE deliveries SET state = ?, finished_at = ?, notice = NULL");
    update.bind(<&str>::from(state)).bind(now)
}

fn columns(delivery: &NewDelivery, now: Timestamp) -> Result<[Param; 11]> {
    let alert = &delivery.notice.alert;
    Ok([
        (&alert.id).into(),
        (&delivery.receiver).into(),
        (&delivery.message_id).into(),
        (&alert.agent).into(),
        alert.session.as_ref().into(),
        <&str>::from(delivery.notice.r#type).into(),
        <&str>::from(alert.severity).into(),
        delivery.grouped.into(),
        now.into(),
        delivery.due_at.into(),
        serde_json::to_string(&delivery.notice)?.into(),
    ])
}
