//! Totals over many sessions.

mod versions;

use std::collections::BTreeMap;

use itertools::Itertools;
use seamwatch_model::fleet::{AgentTotals, ScoringBacklog};
use seamwatch_model::query::{Agents, Listing, Page};
use seamwatch_model::time::Timestamp;

use super::backend::Backend;
use super::paging::Order;
use super::sql::{Sql, sql};
use super::values::variant;
use super::{Result, Store};

/// An agent, its sessions, their events, and when the latest of those arrived.
type AgentRow = (String, i64, i64, i64);

fn select_agents(visible: &Agents) -> Sql {
    sql("SELECT agent, COUNT(*), CAST(SUM(events) AS BIGINT), MAX(received_at)
         FROM sessions WHERE TRUE")
    .visible_to(visible)
}

fn begin_totals((agent, sessions, events, received_at): AgentRow) -> AgentTotals {
    AgentTotals {
        agent,
        sessions: sessions.cast_unsigned(),
        events: events.cast_unsigned(),
        last_received_at: Timestamp::from_micros(received_at),
        ..AgentTotals::default()
    }
}

impl Store {
    /// In the order of their names.
    pub async fn list_agents(&self, listing: &Listing) -> Result<Page<AgentTotals>> {
        let query = select_agents(&listing.visible)
            .filter(" AND agent = ?", listing.agent.as_ref())
            .push(" GROUP BY agent HAVING TRUE");
        let order = Order::Ascending(&["agent"]);
        let name = |row: &AgentRow| row.0.clone();
        let mut page = query.page(self, listing, order, name, |row| Ok(begin_totals(row))).await?;
        let listed = Agents::Only(page.items.iter().map(|totals| totals.agent.clone()).collect());
        self.add_results(&mut page.items, &listed).await?;
        Ok(page)
    }

    /// Every agent, from the one with the oldest session on: an order that replicas agree on.
    pub async fn agents_by_age(&self) -> Result<Vec<AgentTotals>> {
        let query = select_agents(&Agents::All).push(" GROUP BY agent ORDER BY MIN(id)");
        let mut agents = query.all(self).await?.into_iter().map(begin_totals).collect_vec();
        self.add_results(&mut agents, &Agents::All).await?;
        Ok(agents)
    }

    pub async fn has_agent(&self, agent: &str) -> Result<bool> {
        let query = sql("SELECT id FROM sessions WHERE agent = ? LIMIT 1").bind(agent);
        Ok(query.first::<(i64,)>(self).await?.is_some())
    }

    /// Fills in what scoring found for `agents`, all of which are `among` those named.
    async fn add_results(&self, agents: &mut [AgentTotals], among: &Agents) -> Result<()> {
        let boundaries =
            sql("SELECT agent, verdict, accounting, COUNT(*) FROM boundaries WHERE TRUE")
                .visible_to(among)
                .push(" GROUP BY agent, verdict, accounting");
        let advised = sql("SELECT agent, action, COUNT(*) FROM overviews WHERE action <> 'none'")
            .visible_to(among)
            .push(" GROUP BY agent, action");
        let ended = sql("SELECT agent, COUNT(*) FROM overviews WHERE ended")
            .visible_to(among)
            .push(" GROUP BY agent");
        let (boundaries, advised, ended, alerts) = tokio::try_join!(
            boundaries.all::<(String, String, Option<String>, i64)>(self),
            advised.all::<(String, String, i64)>(self),
            ended.all::<(String, i64)>(self),
            self.count_open_alerts(among),
        )?;

        // An agent that has appeared since `agents` was read is passed over.
        let mut by_name: BTreeMap<_, _> =
            agents.iter_mut().map(|totals| (totals.agent.clone(), totals)).collect();
        for (agent, verdict, accounting, count) in boundaries {
            let Some(totals) = by_name.get_mut(&agent) else { continue };
            let count = count.cast_unsigned();
            totals.boundaries += count;
            *totals.verdicts.entry(variant(&verdict)?).or_default() += count;
            if let Some(accounting) = accounting {
                *totals.forgetting.entry(variant(&accounting)?).or_default() += count;
            }
        }
        for (agent, action, count) in advised {
            let Some(totals) = by_name.get_mut(&agent) else { continue };
            totals.recommendations.insert(variant(&action)?, count.cast_unsigned());
        }
        for (agent, count) in ended {
            let Some(totals) = by_name.get_mut(&agent) else { continue };
            totals.ended_sessions = count.cast_unsigned();
        }
        for open in alerts {
            let Some(totals) = by_name.get_mut(&open.agent) else { continue };
            totals.open_alerts.insert(open.severity, open.count);
        }
        Ok(())
    }

    pub async fn scoring_backlog(&self) -> Result<ScoringBacklog> {
        let query = sql("SELECT
                         CAST(SUM(events - scored) FILTER (WHERE failure IS NULL) AS BIGINT),
                         MIN(due_at) FILTER (WHERE failure IS NULL), COUNT(failure)
                         FROM sessions WHERE due_at IS NOT NULL");
        let (events, oldest, set_aside): (Option<i64>, Option<i64>, i64) = query.one(self).await?;
        Ok(ScoringBacklog {
            events: events.unwrap_or(0).cast_unsigned(),
            oldest: oldest.map(Timestamp::from_micros),
            set_aside: set_aside.cast_unsigned(),
        })
    }

    /// Without the write-ahead log.
    pub async fn size_in_bytes(&self) -> Result<u64> {
        let query = sql(match self.0 {
            Backend::Sqlite(_) => {
                "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
            }
            Backend::Postgres(_) => "SELECT pg_database_size(current_database())",
        });
        Ok(query.one::<(i64,)>(self).await?.0.cast_unsigned())
    }
}
