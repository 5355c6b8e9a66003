//! Which agents have a label of their own. Senders choose the names, so there must be a cap.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, PoisonError, RwLock};

use itertools::Itertools;
use prometheus::proto::MetricFamily;
use seamwatch_model::fleet::AgentTotals;
use seamwatch_model::query::Agents;

use super::agent::AgentCounters;
use crate::config::Config;

/// The label that the agents past the cap share.
pub const OTHERS: &str = "_other";

pub struct Roster {
    cap: usize,
    /// The agents that the config names, which come before all others.
    named: Vec<String>,
    labelled: RwLock<BTreeMap<String, Arc<AgentCounters>>>,
    others: Arc<AgentCounters>,
}

impl Roster {
    pub fn new(config: &Config) -> prometheus::Result<Self> {
        let roster = Self {
            cap: config.metrics.max_agents,
            named: config.agents.keys().cloned().collect(),
            labelled: RwLock::default(),
            others: Arc::new(AgentCounters::new(OTHERS)?),
        };
        roster.follow(&[]);
        Ok(roster)
    }

    /// Gives a new agent a label if there is room.
    pub fn counters(&self, agent: &str) -> Arc<AgentCounters> {
        let labelled = self.labelled.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(counters) = labelled.get(agent) {
            return Arc::clone(counters);
        }
        let has_room = labelled.len() < self.cap && agent != OTHERS;
        drop(labelled);
        has_room.then(|| self.admit(agent)).flatten().unwrap_or_else(|| Arc::clone(&self.others))
    }

    fn admit(&self, agent: &str) -> Option<Arc<AgentCounters>> {
        let counters = Arc::new(AgentCounters::new(agent).ok()?);
        let mut labelled = self.labelled.write().unwrap_or_else(PoisonError::into_inner);
        if labelled.len() < self.cap {
            labelled.entry(agent.to_owned()).or_insert(counters);
        }
        labelled.get(agent).cloned()
    }

    /// Gives the labels to the oldest of the `stored` agents, and returns their names. Replicas
    /// meet agents in different orders, and this is how they come to agree.
    pub fn follow<'a>(&'a self, stored: &'a [AgentTotals]) -> BTreeSet<&'a str> {
        let by_rank = self.named.iter().chain(stored.iter().map(|totals| &totals.agent));
        let names = by_rank.map(String::as_str).filter(|name| *name != OTHERS).unique();
        let chosen: BTreeSet<_> = names.take(self.cap).collect();

        let mut labelled = self.labelled.write().unwrap_or_else(PoisonError::into_inner);
        let missing = chosen.iter().filter(|name| !labelled.contains_key(**name)).collect_vec();
        // The rest may be newer than `stored`, so they make way only when they must.
        if labelled.len() + missing.len() > self.cap {
            labelled.retain(|name, _| chosen.contains(name.as_str()));
        }
        drop(labelled);
        for name in missing {
            self.admit(name);
        }
        chosen
    }

    pub fn gather(&self, visible: &Agents) -> Vec<MetricFamily> {
        let labelled = self.labelled.read().unwrap_or_else(PoisonError::into_inner).clone();
        let shows_others =
            *visible == Agents::All && (labelled.len() >= self.cap || self.others.has_events());
        let own = labelled.iter().filter(|(name, _)| visible.includes(name)).map(|(_, it)| it);
        own.chain(shows_others.then_some(&self.others)).flat_map(|it| it.gather()).collect()
    }
}
