//! Pending deliveries: queueing them, leasing them and recording how an attempt went.

use std::ops::Range;

use seamwatch_model::alert::{DeliveryState, IncidentEvent, Notice};
use seamwatch_model::time::Timestamp;

use super::Stream;
use crate::store::sql::{Sql, batches, sql};
use crate::store::values::Param;
use crate::store::{Result, Store, Tx};

pub struct NewDelivery {
    pub receiver: String,
    pub message_id: String,
    pub notice: Notice,
    pub priority: Priority,
    pub group: Option<Group>,
    pub due_at: Timestamp,
    /// Without one, any that it needs is worked out at its first attempt.
    pub incident: Option<IncidentEvent>,
}

/// The order in which a receiver's ready deliveries go out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, sqlx::Type)]
#[repr(i64)]
pub enum Priority {
    /// A critical alert that is the first of its agent and kind of late.
    Urgent = 0,
    /// Any other critical alert that is firing.
    Critical = 1,
    Routine = 2,
}

impl From<Priority> for Param {
    fn from(priority: Priority) -> Self {
        (priority as i64).into()
    }
}

/// Whose notices a delivery waits to go out with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    OfAgent,
    AcrossAgents,
}

/// A pending delivery whose turn has come.
#[derive(Debug, sqlx::FromRow)]
pub struct Queued {
    pub id: i64,
    pub message_id: String,
    pub agent: String,
    pub priority: Priority,
    pub claims: i64,
    pub failures: i64,
    grouped: bool,
    across_agents: bool,
    incident: Option<String>,
    incident_action: Option<String>,
    notice: Option<String>,
}

impl Queued {
    /// `None` if the record is damaged.
    pub fn notice(&self) -> Option<Notice> {
        serde_json::from_str(self.notice.as_deref()?).ok()
    }

    pub fn group(&self) -> Option<Group> {
        self.grouped.then_some(if self.across_agents {
            Group::AcrossAgents
        } else {
            Group::OfAgent
        })
    }

    pub fn incident(&self) -> Option<IncidentEvent> {
        let action = self.incident_action.as_deref()?.parse().ok()?;
        Some(IncidentEvent { action, key: self.incident.clone()? })
    }
}

/// Which deliveries go out in one message with a given one.
pub enum Grouping<'a> {
    /// Those that it was first tried with.
    SameMessage(&'a str),
    /// Those of a stream that have waited for this agent's group.
    OfAgent(&'a Stream, &'a str),
    /// Those of a stream and a priority that have waited for a group across agents.
    AcrossAgents(&'a Stream, Priority),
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

const QUEUED: &str = "SELECT id, message_id, agent, priority, claims, failures, grouped,
    across_agents, incident, incident_action, notice";
const IN_TURN: &str = " ORDER BY priority, due_at, id LIMIT ?";
/// Naming each priority lets the index be searched by `due_at` within it.
pub(super) const PENDING_FOR: &str =
    " WHERE state = 'pending' AND priority IN (0, 1, 2) AND receiver = ?";

/// The deliveries that are due, and that no earlier one of the same alert is ahead of.
fn ready(select: &'static str, receiver: &str, now: Timestamp) -> Sql {
    sql(select)
        .push(" FROM deliveries")
        .push(PENDING_FOR)
        .push(
            " AND due_at <= ?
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
        let query = ready("SELECT id", receiver, now).push(IN_TURN).bind(1_i64);
        Ok(query.first::<(i64,)>(self).await?.is_some())
    }
}

impl Tx {
    pub async fn queue(&mut self, deliveries: &[NewDelivery], now: Timestamp) -> Result<()> {
        for deliveries in batches(deliveries) {
            let rows: Vec<_> =
                deliveries.iter().map(|delivery| columns(delivery, now)).collect::<Result<_>>()?;
            sql("INSERT INTO deliveries (alert_id, receiver, message_id, agent, session, type,
                 severity, kind, priority, grouped, across_agents, incident, incident_action,
                 created_at, scheduled_at, due_at, notice)")
            .values(rows)
            .execute(self)
            .await?;
        }
        Ok(())
    }

    /// Keeps other replicas from changing the receiver's deliveries until the commit.
    pub async fn lock_receiver(&mut self, name: &str) -> Result<()> {
        let upsert = sql("INSERT INTO receivers (name) VALUES (?)
                          ON CONFLICT (name) DO UPDATE SET name = excluded.name WHERE FALSE");
        upsert.bind(name).execute(self).await.map(drop)
    }

    /// Of the ready deliveries with the highest priority, the one that has been due for longest.
    pub async fn next_ready(&mut self, receiver: &str, now: Timestamp) -> Result<Option<Queued>> {
        ready(QUEUED, receiver, now).push(IN_TURN).bind(1_i64).first(self).await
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
            Grouping::OfAgent(stream, agent) => stream
                .narrow(ready(QUEUED, receiver, now))
                .push(" AND claims = 0 AND grouped AND NOT across_agents AND agent = ?")
                .bind(agent),
            Grouping::AcrossAgents(stream, priority) => stream
                .narrow(ready(QUEUED, receiver, now))
                .push(" AND claims = 0 AND across_agents AND priority = ?")
                .bind(priority),
            Grouping::Untried => ready(QUEUED, receiver, now).push(" AND claims = 0"),
        };
        query.push(IN_TURN).bind(limit).all(self).await
    }

    /// Makes one message of the deliveries, which nobody else sends during `time`.
    pub async fn lease(
        &mut self,
        ids: &[i64],
        lease: &Lease,
        incident: Option<&IncidentEvent>,
        time: Range<Timestamp>,
    ) -> Result<()> {
        postponed(time)
            .push(", message_id = ?, claims = ?, incident = ?, incident_action = ? WHERE id IN ")
            .bind(&lease.message_id)
            .bind(lease.claims)
            .bind(incident.map(|event| &event.key))
            .bind(incident.map(|event| <&str>::from(event.action)))
            .list(ids.iter().copied())
            .execute(self)
            .await?;
        Ok(())
    }

    pub async fn renew(&mut self, lease: &Lease, time: Range<Timestamp>) -> Result<()> {
        lease.narrow(postponed(time)).execute(self).await.map(drop)
    }

    /// Counts a failed attempt, and has the message tried again after `wait`.
    pub async fn retry_after(
        &mut self,
        lease: &Lease,
        error: &str,
        wait: Range<Timestamp>,
    ) -> Result<u64> {
        let update = postponed(wait).push(", failures = failures + 1, error = ?").bind(error);
        lease.narrow(update).execute(self).await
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

    pub async fn mark_skipped(&mut self, ids: &[i64], now: Timestamp) -> Result<()> {
        let update = closed(DeliveryState::Skipped, now).push(" WHERE id IN ");
        update.list(ids.iter().copied()).execute(self).await.map(drop)
    }
}

/// Begins an `UPDATE` of deliveries that are to wait from now until some time.
pub(super) fn postponed(wait: Range<Timestamp>) -> Sql {
    sql("UPDATE deliveries SET scheduled_at = ?, due_at = ?").bind(wait.start).bind(wait.end)
}

/// Begins an `UPDATE` of deliveries that will never be sent again.
pub(super) fn closed(state: DeliveryState, now: Timestamp) -> Sql {
    let update = sql("UPDATE deliveries SET state = ?, finished_at = ?, notice = NULL");
    update.bind(<&str>::from(state)).bind(now)
}

fn columns(delivery: &NewDelivery, now: Timestamp) -> Result<[Param; 17]> {
    let incident = delivery.incident.as_ref();
    let alert = &delivery.notice.alert;
    Ok([
        (&alert.id).into(),
        (&delivery.receiver).into(),
        (&delivery.message_id).into(),
        (&alert.agent).into(),
        alert.session.as_ref().into(),
        <&str>::from(delivery.notice.r#type).into(),
        <&str>::from(alert.severity).into(),
        <&str>::from(alert.kind).into(),
        delivery.priority.into(),
        delivery.group.is_some().into(),
        (delivery.group == Some(Group::AcrossAgents)).into(),
        incident.map(|event| &event.key).into(),
        incident.map(|event| <&str>::from(event.action)).into(),
        now.into(),
        now.into(),
        delivery.due_at.into(),
        serde_json::to_string(&delivery.notice)?.into(),
    ])
}
