//! Boundaries by the version of the agent that crossed them.

use std::collections::BTreeMap;

use seamwatch_model::fleet::{SessionMeasures, VersionSpan};
use seamwatch_model::time::Timestamp;

use crate::store::sql::sql;
use crate::store::{Result, Store};

/// How many of a version's latest boundaries it is measured on.
const SAMPLED_BOUNDARIES: usize = 1_000;

type SpanRow = (String, String, i64, i64, i64, i64, i64);
type MeasuresRow = (i64, i64, i64, Option<f64>, Option<f64>, Option<f64>, Option<f64>);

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

    /// One for each session among the version's latest boundaries.
    pub async fn session_measures(
        &self,
        agent: &str,
        version: &str,
    ) -> Result<Vec<SessionMeasures>> {
        let query = sql("SELECT COUNT(*) FILTER (WHERE verdict = 'drifted'),
                         COUNT(*) FILTER (WHERE verdict = 'stable'),
                         COUNT(*) FILTER (WHERE verdict = 'pending'),
                         AVG(detail_kept), AVG(CAST(summary_length AS DOUBLE PRECISION)),
                         SUM(cost_tokens) / SUM(turns),
                         CASE WHEN COUNT(cost) = COUNT(turns) THEN SUM(cost) / SUM(turns) END
                         FROM (
                           SELECT session_id, verdict, detail_kept, summary_length, turns,
                           cost_tokens, cost FROM boundaries WHERE agent = ? AND version = ?
                           ORDER BY timestamp DESC, session_id DESC LIMIT ?
                         ) AS latest GROUP BY session_id ORDER BY session_id");
        let rows: Vec<MeasuresRow> =
            query.bind(agent).bind(version).bind(SAMPLED_BOUNDARIES).all(self).await?;
        let measures = |row: MeasuresRow| SessionMeasures {
            drifted: row.0.cast_unsigned(),
            stable: row.1.cast_unsigned(),
            pending: row.2.cast_unsigned(),
            detail_kept: row.3,
            summary_length: row.4,
            tokens_per_turn: row.5,
            money_per_turn: row.6,
        };
        Ok(rows.into_iter().map(measures).collect())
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
