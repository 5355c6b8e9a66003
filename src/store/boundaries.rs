//! Every boundary of every session.

use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::Verdict;
use seamwatch_model::fleet::Accounting;
use seamwatch_model::query::{Listing, Page};
use seamwatch_model::session::RECENT_BOUNDARIES;
use serde::Deserialize;
use utoipa::IntoParams;

use super::paging::Order;
use super::sql::{batches, sql};
use super::values::Param;
use super::{Result, SessionId, Store, Tx};

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BoundaryFilter {
    #[param(inline)]
    pub verdict: Option<Verdict>,
    /// Only boundaries crossed by this version of the agent.
    pub version: Option<String>,
}

fn decode((body,): (String,)) -> Result<Boundary> {
    Ok(serde_json::from_str(&body)?)
}

impl Store {
    pub async fn boundary(&self, id: &str) -> Result<Option<Boundary>> {
        let query = sql("SELECT body FROM boundaries WHERE id = ?").bind(id);
        query.first(self).await?.map(decode).transpose()
    }

    /// All of a session's boundaries, oldest first.
    pub async fn boundaries_of(&self, session: SessionId) -> Result<Vec<Boundary>> {
        let query = sql("SELECT body FROM boundaries WHERE session_id = ? ORDER BY generation");
        query.bind(session).all(self).await?.into_iter().map(decode).collect()
    }

    /// The boundaries that are shown with a session at the generation `last`, oldest first.
    pub async fn recent_boundaries(&self, session: SessionId, last: u64) -> Result<Vec<Boundary>> {
        let query = sql("SELECT body FROM boundaries WHERE session_id = ?
                         AND generation > ? AND generation <= ? ORDER BY generation");
        let query = query.bind(session).bind(last.saturating_sub(RECENT_BOUNDARIES as u64));
        query.bind(last).all(self.lookup()).await?.into_iter().map(decode).collect()
    }

    /// Newest first.
    pub async fn list_boundaries(
        &self,
        listing: &Listing,
        filter: &BoundaryFilter,
    ) -> Result<Page<Boundary>> {
        type Row = (i64, i64, String, String);
        let query = sql("SELECT timestamp, generation, id, body FROM boundaries WHERE TRUE")
            .narrowed(listing)
            .filter(" AND verdict = ?", filter.verdict.map(<&str>::from))
            .filter(" AND version = ?", filter.version.as_ref());
        let order = Order::Descending(&["timestamp", "generation", "id"]);
        let sort_key = |row: &Row| (row.0, row.1, row.2.clone());
        query.page(self, listing, order, sort_key, |row| decode((row.3,))).await
    }
}

impl Tx {
    /// Removes a session's boundaries from the generation `first` on, and returns them.
    pub async fn take_boundaries_from(
        &mut self,
        session: SessionId,
        first: u64,
    ) -> Result<Vec<Boundary>> {
        let delete =
            sql("DELETE FROM boundaries WHERE session_id = ? AND generation >= ? RETURNING body");
        Ok(readable(delete.bind(session).bind(first).all(self).await?))
    }

    /// Stores boundaries, and returns those that they replace.
    pub async fn put_boundaries(
        &mut self,
        boundaries: &[(SessionId, &Boundary)],
    ) -> Result<Vec<Boundary>> {
        let mut replaced = Vec::new();
        for boundaries in batches(boundaries) {
            let ids = boundaries.iter().map(|(_, boundary)| &boundary.id);
            let delete =
                sql("DELETE FROM boundaries WHERE id IN ").list(ids).push(" RETURNING body");
            replaced.extend(readable(delete.all(&mut *self).await?));

            let rows: Vec<_> = boundaries.iter().map(columns).collect::<Result<_>>()?;
            sql("INSERT INTO boundaries
                 (id, session_id, agent, session, generation, timestamp, version, verdict,
                 accounting, detail_kept, summary_length, turns, cost_tokens, cost, body)")
            .values(rows)
            .execute(self)
            .await?;
        }
        Ok(replaced)
    }
}

/// A damaged boundary must not stand in the way of the one that replaces it.
fn readable(bodies: Vec<(String,)>) -> Vec<Boundary> {
    bodies.into_iter().flat_map(decode).collect()
}

fn columns(&(session, boundary): &(SessionId, &Boundary)) -> Result<[Param; 15]> {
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
        serde_json::to_string(boundary)?.into(),
    ])
}
