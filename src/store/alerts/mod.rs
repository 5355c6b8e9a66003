//! Alerts, silences and the outbox.
//!
//! Locks are taken in the order session, alert, receiver. A sweep over many alerts passes over
//! those that are locked, so it cannot deadlock with scoring.

mod delivery_log;
mod incidents;
mod outbox;
mod removal;
mod schedule;
mod silences;
mod traffic;

use seamwatch_model::alert::{Alert, AlertCount, AlertState, Note};
use seamwatch_model::finding::Severity;
use seamwatch_model::query::{Agents, Listing, Page};
use seamwatch_model::time::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

pub use self::delivery_log::DeliveryFilter;
pub use self::incidents::Member;
pub use self::outbox::{Group, Grouping, Lease, NewDelivery, Priority, Queued};
pub use self::traffic::{Stream, Traffic};
use super::paging::Order;
use super::sql::{Sql, batches, sql};
use super::values::{Param, variant};
use super::{NewEvent, Result, SessionId, Store, Tx};

/// The most alerts that one step of a sweep takes.
pub const SWEEP_STEP: usize = 256;

#[derive(Debug, Clone)]
pub struct AlertRow {
    /// `None` for an alert about an agent as a whole, and once its session is removed.
    pub session: Option<SessionId>,
    pub alert: Alert,
}

impl AlertRow {
    /// Its session is gone. It is hidden, and stays only until its receivers have been told.
    pub fn is_removed(&self) -> bool {
        self.session.is_none() && self.alert.session.is_some()
    }
}

const NOT_REMOVED: &str = " AND (session_id IS NOT NULL OR session IS NULL)";

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AlertFilter {
    #[param(inline)]
    pub state: Option<AlertState>,
    /// True for those that are firing or acknowledged, false for the rest.
    pub open: Option<bool>,
    #[param(inline)]
    pub severity: Option<Severity>,
}

impl AlertFilter {
    /// Whether a list with this filter has the alerts that are counted.
    pub fn admits(&self, counted: &AlertCount) -> bool {
        self.state.is_none_or(|state| state == counted.state)
            && self.open.is_none_or(|open| open == (counted.state != AlertState::Resolved))
            && self.severity.is_none_or(|severity| severity == counted.severity)
    }
}

/// How many alerts are firing or acknowledged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OpenAlerts {
    pub agent: String,
    pub severity: Severity,
    pub count: u64,
}

/// Open alerts that the passing of time has made due for a change.
#[derive(Debug, Clone, Copy)]
pub enum Overdue {
    /// Their session has sent nothing since this time.
    IdleSince(Timestamp),
    /// The silence that held them had ended by this time.
    SilenceOverBy(Timestamp),
}

impl Overdue {
    fn select(self, columns: &'static str) -> Sql {
        let query = sql("SELECT ").push(columns).push(" FROM alerts WHERE ");
        let query = match self {
            Self::IdleSince(time) => query
                .push("state <> 'resolved' AND EXISTS (SELECT 1 FROM sessions")
                .push(" WHERE sessions.id = alerts.session_id AND received_at <= ?)")
                .bind(time),
            Self::SilenceOverBy(time) => query
                .push("silenced_by IS NOT NULL")
                .push(" AND silenced_by NOT IN (SELECT id FROM silences WHERE ends_at > ?)")
                .bind(time),
        };
        query.push(" LIMIT ?").bind(SWEEP_STEP)
    }
}

fn decode((body,): (String,)) -> Result<Alert> {
    let mut alert: Alert = serde_json::from_str(&body)?;
    // The first release kept one note, with no time.
    if let Some(text) = alert.note.clone().filter(|_| alert.notes.is_empty()) {
        alert.notes.push(Note { text, written_at: alert.updated_at });
    }
    Ok(alert)
}

/// A damaged alert must not stop its session's scoring. It is written afresh if it still stands.
fn readable(rows: Vec<(Option<SessionId>, String)>) -> Vec<AlertRow> {
    let row = |(session, body)| Some(AlertRow { session, alert: decode((body,)).ok()? });
    rows.into_iter().filter_map(row).collect()
}

impl Store {
    pub async fn alert(&self, id: &str) -> Result<Option<Alert>> {
        let query = sql("SELECT body FROM alerts WHERE id = ?").bind(id).push(NOT_REMOVED);
        query.first(self).await?.map(decode).transpose()
    }

    /// Those that fired last come first.
    pub async fn list_alerts(
        &self,
        listing: &Listing,
        filter: &AlertFilter,
    ) -> Result<Page<Alert>> {
        type Row = (i64, String, String);
        let query = sql("SELECT fired_at, id, body FROM alerts WHERE TRUE")
            .push(NOT_REMOVED)
            .narrowed(listing)
            .filter(" AND state = ?", filter.state.map(<&str>::from))
            .filter(" AND severity = ?", filter.severity.map(<&str>::from))
            .push(match filter.open {
                Some(true) => " AND state IN ('firing', 'acknowledged')",
                Some(false) => " AND state = 'resolved'",
                None => "",
            });
        let order = Order::Descending(&["fired_at", "id"]);
        let sort_key = |row: &Row| (row.0, row.1.clone());
        query.page(self, listing, order, sort_key, |row| decode((row.2,))).await
    }

    pub async fn count_alerts(&self, listing: &Listing) -> Result<Vec<AlertCount>> {
        let query = sql("SELECT agent, state, severity, COUNT(*) FROM alerts WHERE TRUE")
            .push(NOT_REMOVED)
            .narrowed(listing)
            .push(" GROUP BY agent, state, severity ORDER BY agent, state, severity");
        let counted = |(agent, state, severity, count): (String, String, String, i64)| {
            Ok(AlertCount {
                agent,
                state: variant(&state)?,
                severity: variant(&severity)?,
                count: count.cast_unsigned(),
            })
        };
        query.all(self).await?.into_iter().map(counted).collect()
    }

    pub async fn sessions_of_alerts(&self, ids: &[&str]) -> Result<Vec<SessionId>> {
        let query = sql("SELECT DISTINCT session_id FROM alerts WHERE session_id IS NOT NULL");
        let rows = query.push(" AND id IN ").list(ids.iter().copied()).all(self).await?;
        Ok(rows.into_iter().map(|(id,)| id).collect())
    }

    pub async fn count_open_alerts(&self, visible: &Agents) -> Result<Vec<OpenAlerts>> {
        let query = sql("SELECT agent, severity, COUNT(*) FROM alerts WHERE state <> 'resolved'")
            .visible_to(visible)
            .push(" GROUP BY agent, severity ORDER BY agent, severity");
        let counted = |(agent, severity, count): (String, String, i64)| {
            Ok(OpenAlerts { agent, severity: variant(&severity)?, count: count.cast_unsigned() })
        };
        query.all(self).await?.into_iter().map(counted).collect()
    }

    /// The next few open alerts that any receiver was told of, in the order of their ids.
    pub async fn notified_alerts_after(&self, id: &str) -> Result<Vec<Alert>> {
        let query = sql("SELECT body FROM alerts WHERE notified AND state <> 'resolved'
                         AND id > ? ORDER BY id LIMIT ?");
        Ok(query.bind(id).bind(SWEEP_STEP).all(self).await?.into_iter().flat_map(decode).collect())
    }

    /// The open alerts that are about an agent as a whole.
    pub async fn open_agent_alerts(&self) -> Result<Vec<Alert>> {
        let query = sql("SELECT body FROM alerts WHERE session_id IS NULL AND state <> 'resolved'");
        Ok(query.all(self).await?.into_iter().flat_map(decode).collect())
    }

    pub async fn has_overdue_alerts(&self, overdue: Overdue) -> Result<bool> {
        Ok(overdue.select("session_id").first::<(Option<SessionId>,)>(self).await?.is_some())
    }
}

impl Tx {
    pub async fn lock_alerts(&mut self, ids: &[&str]) -> Result<Vec<AlertRow>> {
        let mut rows = Vec::new();
        for ids in batches(ids) {
            let query = sql("SELECT session_id, body FROM alerts WHERE id IN ");
            let query =
                query.list(ids.iter().copied()).push(" ORDER BY id").push(self.for_update());
            rows.extend(readable(query.all(&mut *self).await?));
        }
        Ok(rows)
    }

    pub async fn lock_open_alerts(&mut self, sessions: &[SessionId]) -> Result<Vec<AlertRow>> {
        if sessions.is_empty() {
            return Ok(Vec::new());
        }
        let query = sql("SELECT session_id, body FROM alerts WHERE session_id IN ")
            .list(sessions.iter().copied())
            .push(" AND state <> 'resolved'")
            .push(self.for_update());
        Ok(readable(query.all(self).await?))
    }

    /// Locks up to [`SWEEP_STEP`] of them.
    pub async fn lock_overdue_alerts(&mut self, overdue: Overdue) -> Result<Vec<AlertRow>> {
        let query = overdue.select("session_id, body").push(self.skip_locked());
        Ok(readable(query.all(self).await?))
    }

    /// Adds one event at the end of a locked session's log. The agent did not send it, so the session
    /// counts as idle for as long as it did.
    pub async fn append_own(&mut self, event: NewEvent<'_>, now: Timestamp) -> Result<()> {
        let update =
            sql("UPDATE sessions SET events = ?, due_at = COALESCE(due_at, ?) WHERE id = ?");
        update.bind(event.admission.number).bind(now).bind(event.session).execute(self).await?;
        self.append(&[event]).await
    }

    /// Stores an alert unless one has its id, and says whether it did.
    pub async fn add_alert(&mut self, row: &AlertRow) -> Result<bool> {
        Ok(insert(&[row])?.push(" ON CONFLICT (id) DO NOTHING").execute(self).await? == 1)
    }

    pub async fn put_alerts(&mut self, rows: &[&AlertRow]) -> Result<()> {
        for rows in batches(rows) {
            let upsert = insert(rows)?.push(
                " ON CONFLICT (id) DO UPDATE SET session_id = excluded.session_id,
                  state = excluded.state, severity = excluded.severity,
                  fired_at = excluded.fired_at, notified = excluded.notified,
                  silenced_by = excluded.silenced_by, body = excluded.body",
            );
            upsert.execute(self).await?;
        }
        Ok(())
    }
}

fn insert(rows: &[&AlertRow]) -> Result<Sql> {
    let rows: Vec<_> = rows.iter().copied().map(columns).collect::<Result<_>>()?;
    let insert = sql("INSERT INTO alerts (id, session_id, agent, session, state, severity,
                      fired_at, notified, silenced_by, body)");
    Ok(insert.values(rows))
}

fn columns(AlertRow { session, alert }: &AlertRow) -> Result<[Param; 10]> {
    Ok([
        (&alert.id).into(),
        session.map(|id| id.0).into(),
        (&alert.agent).into(),
        alert.session.as_ref().into(),
        <&str>::from(alert.state).into(),
        <&str>::from(alert.severity).into(),
        alert.fired_at.into(),
        (!alert.notified.is_empty()).into(),
        alert.silenced_by.as_ref().into(),
        serde_json::to_string(alert)?.into(),
    ])
}
