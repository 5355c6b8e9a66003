//! The list of agents.

use std::collections::BTreeMap;

use maud::{Markup, html};
use seamwatch_model::drift::Verdict;
use seamwatch_model::fleet::AgentTotals;
use seamwatch_model::query::Listing;
use seamwatch_model::text::grouped;
use serde::Deserialize;

use super::elements::{badge, table};
use super::frame::{Frame, ROWS};
use super::links;
use super::phrases::percent;
use crate::http::error::Result;

/// Agents are paged apart from the sessions on the same page.
#[derive(Deserialize)]
pub struct AgentPaging {
    agent_cursor: Option<String>,
}

pub fn count<K: Ord>(counts: &BTreeMap<K, u64>, key: K) -> u64 {
    counts.get(&key).copied().unwrap_or(0)
}

/// Among the boundaries that were judged.
pub fn drift_rate(totals: &AgentTotals) -> String {
    let drifted = count(&totals.verdicts, Verdict::Drifted);
    match drifted + count(&totals.verdicts, Verdict::Stable) {
        0 => "No verdicts".to_owned(),
        judged => percent(drifted as f64 / judged as f64),
    }
}

pub async fn section(frame: &Frame, paging: AgentPaging) -> Result<Markup> {
    let listing = Listing { cursor: paging.agent_cursor, ..frame.listing(ROWS, None, None) };
    let page = frame.service.store.list_agents(&listing).await?;
    let headings = html! {
        th { "Agent" } th { "Open alerts" } th.number.wide { "Sessions" }
        th.number.wide { "Boundaries" } th.number { "Drift rate" }
        th.number.wide { "Last heard from" }
    };
    let rows = html! { @for totals in &page.items { (row(frame, totals)) } };
    Ok(html! {
        section #agents {
            h2 { "Agents" }
            (table("Agents", &headings, &rows))
            (frame.pager_by("agent_cursor", "agents", &listing, &page))
        }
    })
}

fn row(frame: &Frame, totals: &AgentTotals) -> Markup {
    html! {
        tr {
            th scope="row" { a href=(links::agent(&totals.agent)) { (totals.agent) } }
            td {
                @for (severity, open) in totals.open_alerts.iter().rev() {
                    (badge((*severity).into(), html! { (grouped(*open)) " " (severity) })) " "
                }
                @if totals.open_alerts.is_empty() { small { "None" } }
            }
            td.number.wide { (grouped(totals.sessions)) }
            td.number.wide { (grouped(totals.boundaries)) }
            td.number { (drift_rate(totals)) }
            td.number.wide { (frame.time(totals.last_received_at)) }
        }
    }
}
