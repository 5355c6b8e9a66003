//! Boundaries by the version of the agent that crossed them.

use std::collections::{BTreeMap, BTreeSet};

use seamwatch_model::alert::Alert;
use seamwatch_model::fleet::{BoundaryMeasures, FEWEST_SESSIONS, VersionSpan};
use seamwatch_model::time::Timestamp;

use crate::store::sql::sql;
use crate::store::values::variant;
use crate::store::{Result, Store};

/// How many of a version's latest boundaries it is measured on.
const SAMPLED_BOUNDARIES: usize = 1_000;

type SpanRow = (String, String, i64, i64, i64, i64, i64);

#[derive(sqlx::FromRow)]
struct MeasuresRow {
    session_id: i64,
    generation: i64,
    verdict: String,
    detail_kept: Option<f64>,
    summary_length: Option<i64>,
    turns: Option<i64>,
    cost_tokens: Option<f64>,
    cost: Option<f64>,
}

impl Store {
    /// The versions of one agent or of all, by agent and then newest first.
    pub async fn version_spans(
        &self,
        agent: Option<&str>,
    ) -> Result<BTreeMap<String, Vec<VersionSpan>>> {
        let query = sql("SELECT agent, version, MIN(timestamp), MAX(timestamp), COUNT(*),
                         COUNT(*) FILTER (WHERE verdict = 'pending'),
                         COUNT(*) FILTER (WHERE verdict = 'drifted')
                         FROM boundaries WHERE version IS NOT NULL")
        .filter(" AND agent = ?", agent)
        .push(
            " GROUP BY agent, version ORDER BY MIN(timestamp) DESC, MIN(session_id) DESC, version",
        );
        let rows: Vec<SpanRow> = query.all(self).await?;
        let mut spans = BTreeMap::<_, Vec<_>>::new();
        for (agent, version, first, last, boundaries, pending, drifted) in rows {
            spans.entry(agent).or_default().push(VersionSpan {
                version,
                first: Timestamp::from_micros(first),
                last: Timestamp::from_micros(last),
                boundaries: boundaries.cast_unsigned(),
                pending: pending.cast_unsigned(),
                drifted: drifted.cast_unsigned(),
            });
        }
        Ok(spans)
    }

    /// The agent's versions that have enough sessions to be compared.
    pub async fn established_versions(&self, agent: &str) -> Result<BTreeSet<String>> {
        let query = sql("SELECT version FROM boundaries WHERE agent = ? AND version IS NOT NULL
                         GROUP BY version HAVING COUNT(DISTINCT session_id) >= ?");
        let rows: Vec<(String,)> = query.bind(agent).bind(FEWEST_SESSIONS).all(self).await?;
        Ok(rows.into_iter().map(|(version,)| version).collect())
    }

    /// The version's latest boundaries, with those of one session together.
    pub async fn boundary_measures(
        &self,
        agent: &str,
        version: &str,
    ) -> Result<Vec<BoundaryMeasures>> {
        let query = sql("SELECT * FROM (
                           SELECT session_id, generation, verdict, detail_kept, summary_length,
                           turns, cost_tokens, cost FROM boundaries WHERE agent = ? AND version = ?
                           ORDER BY timestamp DESC, session_id DESC, generation DESC LIMIT ?
                         ) AS latest ORDER BY session_id, generation");
        let rows = query.bind(agent).bind(version).bind(SAMPLED_BOUNDARIES).all(self).await?;
        let measures = |row: MeasuresRow| {
            Ok(BoundaryMeasures {
                session: row.session_id,
                generation: row.generation.cast_unsigned(),
                verdict: variant(&row.verdict)?,
                detail_kept: row.detail_kept,
                summary_length: row.summary_length.map(|length| length as f64),
                turns: row.turns.map(|turns| turns as f64),
                cost_tokens: row.cost_tokens,
                cost: row.cost,
            })
        };
        rows.into_iter().map(measures).collect()
    }

    /// The agent's alerts about its versions, newest first.
    pub async fn version_alerts(&self, agent: &str, most: usize) -> Result<Vec<Alert>> {
        let query = sql("SELECT body FROM alerts WHERE session_id IS NULL AND agent = ?
                         ORDER BY fired_at DESC, id DESC LIMIT ?");
        let rows: Vec<(String,)> = query.bind(agent).bind(most).all(self).await?;
        rows.into_iter().map(|(body,)| Ok(serde_json::from_str(&body)?)).collect()
    }

    /// Whether the session of the version's latest boundary last sent an event that may notify.
    pub async fn version_is_live(&self, agent: &str, version: &str) -> Result<bool> {
        let query = sql("SELECT quiet FROM events WHERE session_id = (
                           SELECT session_id FROM boundaries WHERE agent = ? AND version = ?
                           ORDER BY timestamp DESC, session_id DESC LIMIT 1
                         ) ORDER BY number DESC LIMIT 1");
        Ok(query.bind(agent).bind(version).first::<(bool,)>(self).await? == Some((false,)))
    }
}
