//! Each session's latest overview.

use seamwatch_model::event::SessionKey;
use seamwatch_model::query::{Listing, Page};
use seamwatch_model::recommendation::{Action, Recommendation};
use seamwatch_model::session::SessionOverview;
use serde::Deserialize;
use utoipa::IntoParams;

use super::paging::{Order, Ranking};
use super::sql::{Sql, batches, sql};
use super::values::Param;
use super::{Result, SessionId, Store, Tx};

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SessionFilter {
    /// Only sessions whose name, agent, project or title holds this text, in any letter case.
    pub search: Option<String>,
    pub project: Option<String>,
    /// Only the sub-agents of sessions of this name.
    pub parent_session: Option<String>,
    /// The agent of `parent_session`. A sub-agent's parent is its own agent's session of that name,
    /// or else the only one of that name.
    pub parent_agent: Option<String>,
    /// With `harm`, by each session's worst boundary.
    #[param(inline)]
    pub order: Option<Ranking>,
    /// Only sessions with this recommendation.
    #[param(inline)]
    pub action: Option<Action>,
}

/// The findings of a row of `overviews`.
pub(super) const FINDINGS: &str =
    "(SELECT body FROM session_findings WHERE session_findings.session_id = overviews.session_id)";

/// What a search looks in.
const NAMES: &str =
    "agent || '/' || session || ' ' || COALESCE(project, '') || ' ' || COALESCE(title, '')";

/// What it is ranked by, its id, its body, its findings, and why its scoring is set aside.
type Row = (i64, i64, String, Option<String>, Option<String>);

fn select() -> Sql {
    select_ranked("started_at", "overviews")
}

fn select_ranked(column: &'static str, source: &'static str) -> Sql {
    let query = sql("SELECT ").push(column).push(", session_id, body, ").push(FINDINGS);
    let query = query.push(", (SELECT failure FROM sessions WHERE id = session_id) FROM ");
    query.push(source).push(" WHERE TRUE")
}

/// Keeps, of the sessions that name a parent `session`, those that belong to that of `agent`.
fn children_of(query: Sql, agent: &str, session: &str) -> Sql {
    let query = query.push(" AND (agent <> ? OR session <> ?)").bind(agent).bind(session);
    // A sub-agent may share its parent's name, and is then no rival to it.
    let query = query.push(
        " AND (agent = ? OR NOT EXISTS (
            SELECT 1 FROM overviews AS rival WHERE rival.session = ? AND rival.agent <> ?
            AND COALESCE(rival.parent_session, '') <> rival.session))",
    );
    query.bind(agent).bind(session).bind(agent)
}

fn decode((.., body, findings, scoring_error): Row) -> Result<SessionOverview> {
    Ok(SessionOverview { scoring_error, ..with_findings(&body, findings.as_deref())? })
}

pub(super) fn with_findings(body: &str, findings: Option<&str>) -> Result<SessionOverview> {
    let mut overview: SessionOverview = serde_json::from_str(body)?;
    if let Some(findings) = findings {
        overview.findings = serde_json::from_str(findings)?;
    }
    Ok(overview)
}

impl Store {
    pub async fn overview(&self, session: SessionId) -> Result<Option<SessionOverview>> {
        select()
            .push(" AND session_id = ?")
            .bind(session)
            .first(self.lookup())
            .await?
            .map(decode)
            .transpose()
    }

    /// The sessions' recommendations, other than `none`.
    pub async fn recommendations(
        &self,
        sessions: &[SessionId],
    ) -> Result<Vec<(SessionKey, Recommendation)>> {
        #[derive(Deserialize)]
        struct Advised {
            recommendation: Recommendation,
        }

        let mut found = Vec::new();
        for sessions in batches(sessions) {
            let query = sql("SELECT agent, session, body FROM overviews
                             WHERE action <> 'none' AND session_id IN ");
            let query = query.list(sessions.iter().copied());
            for (agent, session, body) in
                query.all::<(String, String, String)>(self.lookup()).await?
            {
                let Advised { recommendation } = serde_json::from_str(&body)?;
                found.push((SessionKey::new(agent, session), recommendation));
            }
        }
        Ok(found)
    }

    /// The overviews of a page's worth of sessions, and perhaps of a few namesakes.
    pub async fn overviews_named(&self, keys: &[&SessionKey]) -> Result<Vec<SessionOverview>> {
        select().among(keys).all(self).await?.into_iter().map(decode).collect()
    }

    /// Newest first by default, by when they started: an order that holds still while a caller pages.
    pub async fn list_sessions(
        &self,
        listing: &Listing,
        filter: &SessionFilter,
    ) -> Result<Page<SessionOverview>> {
        const WITH_HARM: &str = "(SELECT overviews.*, COALESCE((
            SELECT MAX(harm) FROM boundaries WHERE harm > 0
            AND boundaries.session_id = overviews.session_id), 0) AS harm
            FROM overviews) AS overviews";
        let (query, order) = match filter.order.unwrap_or_default() {
            Ranking::Newest => (select(), Order::Descending(&["started_at", "session_id"])),
            Ranking::Harm => {
                (select_ranked("harm", WITH_HARM), Order::Descending(&["harm", "session_id"]))
            }
        };
        let mut query = query
            .narrowed(listing)
            .filter(" AND project = ?", filter.project.as_ref())
            .filter(" AND parent_session = ?", filter.parent_session.as_ref())
            .filter(" AND action = ?", filter.action.map(<&str>::from))
            .holding(self, NAMES, filter.search.as_deref());
        if let (Some(agent), Some(session)) = (&filter.parent_agent, &filter.parent_session) {
            query = children_of(query, agent, session);
        }
        query.page(self, listing, order, |row: &Row| (row.0, row.1), decode).await
    }
}

/// An overview to be written.
pub(super) struct OverviewRow([Param; 12]);

impl OverviewRow {
    pub fn of(session: SessionId, overview: &SessionOverview) -> Result<Self> {
        Ok(Self([
            session.into(),
            (&overview.key.agent).into(),
            (&overview.key.session).into(),
            overview.parent_session.as_ref().into(),
            overview.version.as_ref().into(),
            overview.started_at.unwrap_or_default().into(),
            overview.ended.into(),
            <&str>::from(overview.recommendation.action).into(),
            overview.turns.into(),
            overview.project.as_ref().into(),
            overview.title.as_ref().into(),
            serde_json::to_string(overview)?.into(),
        ]))
    }
}

impl Tx {
    /// The overview that the session has now. A damaged one counts as none.
    pub async fn overview(&mut self, session: SessionId) -> Result<Option<SessionOverview>> {
        let row = select().push(" AND session_id = ?").bind(session).first(self).await?;
        Ok(row.and_then(|row| decode(row).ok()))
    }

    pub async fn put_overview(
        &mut self,
        session: SessionId,
        overview: &SessionOverview,
    ) -> Result<()> {
        self.put_overviews(&[&OverviewRow::of(session, overview)?]).await
    }

    /// Takes each session's id with its findings.
    pub(super) async fn put_session_findings(&mut self, rows: &[&[Param; 2]]) -> Result<()> {
        for rows in batches(rows) {
            sql("INSERT INTO session_findings (session_id, body)")
                .values(rows.iter().copied().cloned())
                .push(" ON CONFLICT (session_id) DO UPDATE SET body = excluded.body")
                .execute(self)
                .await?;
        }
        Ok(())
    }

    pub(super) async fn put_overviews(&mut self, rows: &[&OverviewRow]) -> Result<()> {
        for rows in batches(rows) {
            sql("INSERT INTO overviews
                 (session_id, agent, session, parent_session, version, started_at, ended, action,
                  turns, project, title, body)")
            .values(rows.iter().map(|row| row.0.clone()))
            .push(
                " ON CONFLICT (session_id) DO UPDATE SET parent_session = excluded.parent_session,
                  version = excluded.version, started_at = excluded.started_at,
                  ended = excluded.ended, action = excluded.action, turns = excluded.turns,
                  project = excluded.project, title = excluded.title, body = excluded.body",
            )
            .execute(self)
            .await?;
        }
        Ok(())
    }
}
