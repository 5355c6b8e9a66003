//! When a notice goes out, and with which others.

use std::time::Duration;

use seamwatch_model::alert::{AlertState, Notice};
use seamwatch_model::finding::Severity;
use seamwatch_model::time::Timestamp;

use crate::config::alerting::AlertsConfig;
use crate::store::alerts::{Group, Priority, Traffic};

const FEWEST_AGENTS_APART: u64 = 10;

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub priority: Priority,
    pub group: Option<Group>,
    pub due_at: Timestamp,
}

/// With notices about more agents than this, a storm is grouped across them.
pub fn most_agents_apart(config: &AlertsConfig) -> u64 {
    config.group_after.max(FEWEST_AGENTS_APART)
}

/// Adds a notice to its stream's traffic. It is due at once, unless it is part of a storm.
pub fn join(
    traffic: &mut Traffic,
    Notice { alert, .. }: &Notice,
    may_group: bool,
    config: &AlertsConfig,
    now: Timestamp,
) -> Timing {
    traffic.agents.insert(alert.agent.clone());
    let began = *traffic.earliest.get_or_insert(now);
    let own = traffic.by_agent.entry(alert.agent.clone()).or_default();
    let own_began = *own.earliest.get_or_insert(now);
    own.count += 1;

    let is_first_of_kind = own.kinds.insert(alert.kind.to_string());
    let priority = match (alert.severity, alert.state) {
        (Severity::Critical, AlertState::Firing) if is_first_of_kind => Priority::Urgent,
        (Severity::Critical, AlertState::Firing) => Priority::Critical,
        _ => Priority::Routine,
    };
    let is_urgent = priority == Priority::Urgent;

    if may_group && traffic.agents.len() as u64 > most_agents_apart(config) {
        let wait = if is_urgent { config.group_wait } else { wait(now.since(began), config) };
        let due_at = *traffic.groups_due_at.entry(priority).or_insert(now + wait);
        return Timing { priority, group: Some(Group::AcrossAgents), due_at };
    }
    let stands_out = is_urgent && own.count > 1;
    if may_group && own.count > config.group_after && !stands_out {
        let due_at = *own.group_due_at.get_or_insert(now + wait(now.since(own_began), config));
        return Timing { priority, group: Some(Group::OfAgent), due_at };
    }
    Timing { priority, group: None, due_at: now }
}

/// A group waits twice as long as the storm has lasted, so the number of messages grows with the
/// logarithm of its length until the wait reaches the window.
fn wait(age: Duration, config: &AlertsConfig) -> Duration {
    (age * 2).max(config.group_wait).min(config.group_window)
}
