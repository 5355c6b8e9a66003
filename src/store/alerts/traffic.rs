//! What a receiver has been sent of late, from which a storm is told.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use seamwatch_model::alert::{Notice, NoticeType};
use seamwatch_model::finding::Severity;
use seamwatch_model::time::Timestamp;

use super::Priority;
use crate::store::sql::{Sql, batches, sql};
use crate::store::{Result, Tx};

/// The notices that may be grouped with one another.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Stream {
    pub receiver: String,
    pub r#type: NoticeType,
    pub severity: Severity,
}

impl Stream {
    pub fn of(receiver: &str, notice: &Notice) -> Self {
        Self {
            receiver: receiver.to_owned(),
            r#type: notice.r#type,
            severity: notice.alert.severity,
        }
    }

    pub(super) fn narrow(&self, query: Sql) -> Sql {
        query
            .push(" AND receiver = ? AND type = ? AND severity = ?")
            .bind(&self.receiver)
            .bind(<&str>::from(self.r#type))
            .bind(<&str>::from(self.severity))
    }
}

/// What a [`Stream`] has carried within some time.
#[derive(Debug, Default)]
pub struct Traffic {
    pub earliest: Option<Timestamp>,
    /// The agents that it was about, or enough of them to show that they are many.
    pub agents: BTreeSet<String>,
    /// When the groups across agents that are still gathering go out.
    pub groups_due_at: BTreeMap<Priority, Timestamp>,
    /// Only for the agents that were asked about.
    pub by_agent: BTreeMap<String, AgentTraffic>,
}

#[derive(Debug, Default)]
pub struct AgentTraffic {
    pub count: u64,
    pub earliest: Option<Timestamp>,
    /// The names of the kinds of alert.
    pub kinds: BTreeSet<String>,
    /// When the agent's group that is still gathering goes out.
    pub group_due_at: Option<Timestamp>,
}

impl Tx {
    /// The traffic within `times`, in detail for `agents`. It names up to `most_agents`.
    pub async fn traffic(
        &mut self,
        stream: &Stream,
        times: RangeInclusive<Timestamp>,
        agents: &[&str],
        most_agents: u64,
    ) -> Result<Traffic> {
        let recent = |select: &'static str| {
            let query = sql(select).push(" FROM deliveries WHERE created_at BETWEEN ? AND ?");
            stream.narrow(query.bind(*times.start()).bind(*times.end()))
        };
        let (earliest,): (Option<i64>,) = recent("SELECT MIN(created_at)").one(&mut *self).await?;
        let Some(earliest) = earliest else { return Ok(Traffic::default()) };
        let named = recent("SELECT DISTINCT agent").push(" LIMIT ?").bind(most_agents);
        let mut traffic = Traffic {
            earliest: Some(Timestamp::from_micros(earliest)),
            agents: named.all(&mut *self).await?.into_iter().map(|(agent,)| agent).collect(),
            groups_due_at: self.groups_across_agents(stream).await?,
            by_agent: BTreeMap::new(),
        };

        for agents in batches(agents) {
            let query = recent(
                "SELECT agent, kind, COUNT(*), MIN(created_at), MAX(due_at) FILTER (
                 WHERE grouped AND NOT across_agents AND claims = 0 AND state = 'pending')",
            );
            let query = query.push(" AND agent IN ").list(agents.iter().copied());
            let rows: Vec<(String, String, i64, i64, Option<i64>)> =
                query.push(" GROUP BY agent, kind").all(&mut *self).await?;
            for (agent, kind, count, earliest, group_due_at) in rows {
                let own = traffic.by_agent.entry(agent).or_default();
                let earliest = Timestamp::from_micros(earliest);
                own.count += count.cast_unsigned();
                own.earliest = Some(own.earliest.map_or(earliest, |known| known.min(earliest)));
                own.kinds.insert(kind);
                own.group_due_at = own.group_due_at.max(group_due_at.map(Timestamp::from_micros));
            }
        }
        Ok(traffic)
    }

    async fn groups_across_agents(
        &mut self,
        stream: &Stream,
    ) -> Result<BTreeMap<Priority, Timestamp>> {
        let mut groups = BTreeMap::new();
        for priority in [Priority::Urgent, Priority::Critical, Priority::Routine] {
            let query = sql("SELECT due_at FROM deliveries
                             WHERE state = 'pending' AND priority = ? AND across_agents AND claims = 0");
            let query = stream.narrow(query.bind(priority)).push(" ORDER BY due_at LIMIT 1");
            if let Some((due_at,)) = query.first(&mut *self).await? {
                groups.insert(priority, Timestamp::from_micros(due_at));
            }
        }
        Ok(groups)
    }
}
