//! Every boundary of every session.

use std::mem;
use std::sync::Arc;

use itertools::Itertools;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::Verdict;
use seamwatch_model::event::SessionKey;
use seamwatch_model::fleet::Accounting;
use seamwatch_model::harm::Harm;
use seamwatch_model::query::{Listing, Page};
use seamwatch_model::session::RECENT_BOUNDARIES;
use seamwatch_model::survival::PinReport;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use utoipa::IntoParams;

use super::paging::{Order, Ranking};
use super::sql::{Sql, batches, sql};
use super::values::Param;
use super::{Result, SessionId, Store, Tx};

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BoundaryFilter {
    #[param(inline)]
    pub verdict: Option<Verdict>,
    /// Only boundaries crossed by this version of the agent.
    pub version: Option<String>,
    /// With `harm`, only those that did harm or lost something.
    #[param(inline)]
    pub order: Option<Ranking>,
}

/// The reports on pins of a row of `boundaries`.
pub(super) const PIN_REPORTS: &str = "(SELECT body FROM pin_reports AS reports
    WHERE reports.session_id = boundaries.session_id AND digest = boundaries.pin_reports)";

/// Its body, its reports on pins, and its session's turns.
type Parts = (String, Option<String>, Option<i64>);

/// Selects `leading` and then the [`Parts`], to be continued with `AND`.
fn select(leading: &'static str) -> Sql {
    sql("SELECT ").push(leading).push("body, ").push(PIN_REPORTS).push(
        ", (SELECT turns FROM overviews WHERE overviews.session_id = boundaries.session_id)
         FROM boundaries WHERE TRUE",
    )
}

pub(super) fn decode((body, pin_reports, session_turns): Parts) -> Result<Boundary> {
    let mut boundary: Boundary = serde_json::from_str(&body)?;
    if let Some(reports) = pin_reports {
        boundary.survival.pins = serde_json::from_str(&reports)?;
    }
    if let Some(turns) = session_turns {
        boundary.count_turns_after(turns.cast_unsigned());
    }
    Ok(boundary)
}

impl Store {
    pub async fn boundary(&self, id: &str) -> Result<Option<Boundary>> {
        select("").push(" AND id = ?").bind(id).first(self).await?.map(decode).transpose()
    }

    /// All of a session's boundaries, oldest first.
    pub async fn boundaries_of(&self, session: SessionId) -> Result<Vec<Boundary>> {
        let query = select("").push(" AND session_id = ? ORDER BY generation");
        query.bind(session).all(self).await?.into_iter().map(decode).collect()
    }

    /// The boundaries that are shown with a session at the generation `last`, oldest first.
    pub async fn recent_boundaries(&self, session: SessionId, last: u64) -> Result<Vec<Boundary>> {
        let query = select("")
            .push(" AND session_id")
            .equals(session)
            .push(" AND generation > ? AND generation <= ? ORDER BY generation")
            .bind(last.saturating_sub(RECENT_BOUNDARIES as u64))
            .bind(last);
        query.all(self.lookup()).await?.into_iter().map(decode).collect()
    }

    /// For each of a page's worth of sessions, the boundary that hurt most, or else its latest.
    pub async fn worst_boundaries(&self, keys: &[&SessionKey]) -> Result<Vec<Boundary>> {
        let query = select("").push(
            " AND id IN (SELECT COALESCE(
                (SELECT id FROM boundaries AS own WHERE own.session_id = overviews.session_id
                 AND harm > 0 ORDER BY harm DESC, generation DESC LIMIT 1),
                (SELECT id FROM boundaries AS own WHERE own.session_id = overviews.session_id
                 ORDER BY generation DESC LIMIT 1)
              ) FROM overviews WHERE TRUE",
        );
        query.among(keys).push(")").all(self).await?.into_iter().map(decode).collect()
    }

    /// Newest first by default.
    pub async fn list_boundaries(
        &self,
        listing: &Listing,
        filter: &BoundaryFilter,
    ) -> Result<Page<Boundary>> {
        type Row = (i64, i64, String, String, Option<String>, Option<i64>);
        let (query, order) = match filter.order.unwrap_or_default() {
            Ranking::Newest => (
                select("timestamp, generation, id, "),
                Order::Descending(&["timestamp", "generation", "id"]),
            ),
            Ranking::Harm => (
                select("harm, timestamp, id, ").push(" AND harm > 0"),
                Order::Descending(&["harm", "timestamp", "id"]),
            ),
        };
        let query = query
            .narrowed(listing)
            .filter(" AND verdict = ?", filter.verdict.map(<&str>::from))
            .filter(" AND version = ?", filter.version.as_ref());
        let sort_key = |row: &Row| (row.0, row.1, row.2.clone());
        query.page(self, listing, order, sort_key, |row| decode((row.3, row.4, row.5))).await
    }
}

/// Boundaries to be written, with each run of equal reports on pins encoded once.
#[derive(Default)]
pub(super) struct BoundaryRows {
    boundaries: Vec<[Param; 18]>,
    pin_reports: Vec<[Param; 3]>,
    /// The reports that were encoded last, and their digest.
    latest: Option<(Arc<[PinReport]>, String)>,
}

impl BoundaryRows {
    pub fn add(&mut self, session: SessionId, boundary: &Boundary) -> Result<()> {
        let harm = Harm::of(boundary);
        let mut boundary = boundary.clone();
        let reports = mem::take(&mut boundary.survival.pins);
        let digest = if reports.is_empty() { None } else { Some(self.digest(session, reports)?) };
        self.boundaries.push(columns(session, &boundary, harm, digest)?);
        Ok(())
    }

    fn digest(&mut self, session: SessionId, reports: Arc<[PinReport]>) -> Result<String> {
        if let Some((_, digest)) = self.latest.as_ref().filter(|(latest, _)| *latest == reports) {
            return Ok(digest.clone());
        }
        let body = serde_json::to_string(&reports)?;
        let digest = hex::encode(&Sha256::digest(&body)[..16]);
        self.pin_reports.push([session.into(), (&digest).into(), body.into()]);
        self.latest = Some((reports, digest.clone()));
        Ok(digest)
    }
}

impl Tx {
    /// Removes a session's boundaries after the generation `last`.
    pub(super) async fn withdraw_boundaries(
        &mut self,
        session: SessionId,
        last: u64,
    ) -> Result<()> {
        let delete = sql("DELETE FROM boundaries WHERE session_id = ? AND generation > ?");
        if delete.bind(session).bind(last).execute(self).await? > 0 {
            let unused = sql("DELETE FROM pin_reports WHERE session_id = ? AND digest NOT IN (
                SELECT pin_reports FROM boundaries WHERE session_id = ? AND pin_reports IS NOT NULL)");
            unused.bind(session).bind(session).execute(self).await?;
        }
        Ok(())
    }

    /// Adds the new boundaries. Of one that is there, it sets what an amendment can change.
    /// If that lacks the reports on pins, they stay as they were, and so does what was lost.
    pub(super) async fn put_boundaries(&mut self, sessions: &[&BoundaryRows]) -> Result<()> {
        for rows in batches(&sessions.iter().flat_map(|it| &it.pin_reports).collect_vec()) {
            sql("INSERT INTO pin_reports (session_id, digest, body)")
                .values(rows.iter().copied().cloned())
                .push(" ON CONFLICT DO NOTHING")
                .execute(self)
                .await?;
        }
        for rows in batches(&sessions.iter().flat_map(|it| &it.boundaries).collect_vec()) {
            sql("INSERT INTO boundaries
                 (id, session_id, agent, session, generation, timestamp, version, verdict,
                  accounting, detail_kept, summary_length, turns, cost_tokens, cost, pin_reports,
                  harm, lost, body)")
            .values(rows.iter().copied().cloned())
            .push(
                " ON CONFLICT (id) DO UPDATE SET verdict = excluded.verdict,
                  accounting = excluded.accounting, body = excluded.body,
                  pin_reports = COALESCE(excluded.pin_reports, boundaries.pin_reports),
                  lost = CASE WHEN excluded.pin_reports IS NULL
                      THEN boundaries.lost ELSE excluded.lost END,
                  harm = CASE WHEN excluded.pin_reports IS NULL
                      THEN excluded.harm - excluded.lost + boundaries.lost ELSE excluded.harm END",
            )
            .execute(self)
            .await?;
        }
        Ok(())
    }
}

fn columns(
    session: SessionId,
    boundary: &Boundary,
    harm: Harm,
    pin_reports: Option<String>,
) -> Result<[Param; 18]> {
    // An estimate set against reported usage would read as a change in cost.
    let rent = Some(&boundary.rent).filter(|rent| rent.estimated_turns * 2 < rent.turns);
    Ok([
        (&boundary.id).into(),
        session.into(),
        (&boundary.key.agent).into(),
        (&boundary.key.session).into(),
        boundary.generation.into(),
        boundary.timestamp.into(),
        boundary.version.as_ref().into(),
        <&str>::from(boundary.behaviour.verdict).into(),
        Accounting::of(&boundary.audit).map(<&str>::from).into(),
        boundary.survival.detail_kept.into(),
        boundary.survival.summary_length.into(),
        rent.map(|rent| rent.turns).into(),
        rent.map(|rent| rent.cost_tokens).into(),
        rent.and_then(|rent| rent.cost).into(),
        pin_reports.into(),
        harm.rank().into(),
        Harm { lost: harm.lost, ..Harm::default() }.rank().into(),
        serde_json::to_string(boundary)?.into(),
    ])
}
