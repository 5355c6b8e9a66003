//! What needs a person now, among all agents or in one.

use maud::{Markup, html};
use seamwatch_model::alert::AlertState;
use seamwatch_model::finding::Severity;
use seamwatch_model::text::grouped;

use super::elements::empty;
use super::frame::Frame;
use super::{alerts, links};
use crate::http::error::Result;
use crate::store::alerts::{AlertFilter, OpenAlerts};

const SHOWN: usize = 6;

/// How many alerts of at least a severity are open.
pub fn count(open: &[OpenAlerts], agent: Option<&str>, least: Severity) -> u64 {
    let is_counted = |group: &&OpenAlerts| {
        group.severity >= least && agent.is_none_or(|agent| agent == group.agent)
    };
    open.iter().filter(is_counted).map(|group| group.count).sum()
}

/// Firing alerts ahead of acknowledged ones, then the gravest, then the newest.
pub async fn section(frame: &Frame, open: &[OpenAlerts], agent: Option<&str>) -> Result<Markup> {
    let total = count(open, agent, Severity::Info);
    let mut shown = Vec::new();
    for state in [AlertState::Firing, AlertState::Acknowledged] {
        for severity in [Severity::Critical, Severity::Warning] {
            if shown.len() < SHOWN && count(open, agent, severity) > 0 {
                let listing = frame.listing(SHOWN - shown.len(), agent, None);
                let filter =
                    AlertFilter { state: Some(state), severity: Some(severity), open: None };
                shown.extend(frame.service.list_alerts(&listing, &filter).await?.items);
            }
        }
    }
    Ok(html! {
        section {
            header {
                h2 { "Needs attention" }
                @if total > shown.len() as u64 {
                    a href={
                        "/alerts?open=true"
                        @if let Some(agent) = agent { "&agent=" (links::encoded(agent)) }
                    } { "All " (grouped(total)) " open alerts" }
                }
            }
            @if shown.is_empty() {
                (empty("No open alerts", "Boundaries that are still pending may yet raise one."))
            } @else {
                (alerts::list(frame, &shown).await?)
            }
        }
    })
}
