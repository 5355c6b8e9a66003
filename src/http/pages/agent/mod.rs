//! One agent: what it needs now, what its summaries lose, and whether a deploy made it worse.

mod losses;
mod versions;

use axum::response::Response;
use maud::{Markup, html};
use seamwatch_model::alert::Alert;
use seamwatch_model::drift::Verdict;
use seamwatch_model::finding::Severity;
use seamwatch_model::fleet::{Accounting, AgentTotals};
use seamwatch_model::query::Listing;
use seamwatch_model::text::{counted, grouped};

use super::agents::{count, drift_rate};
use super::elements::{Tone, crumbs, figure};
use super::frame::Frame;
use super::{alerts, attention, findings, harm, links, sessions};
use crate::http::error::Result;
use crate::http::extract::{Path, Query};
use crate::service::ServiceError;
use crate::store::SessionFilter;

const VERSION_ALERTS: usize = 10;

pub async fn page(
    frame: Frame,
    Path(agent): Path<String>,
    listing: Listing,
    Query(filter): Query<SessionFilter>,
) -> Result<Response> {
    let store = &frame.service.store;
    let totals = store.list_agents(&frame.listing(1, Some(&agent), None)).await?.items.pop();
    let totals = totals.ok_or(ServiceError::NotFound("agent"))?;
    let versions = frame.service.versions(&agent, &frame.caller.agents).await?;
    let open = store.count_open_alerts(&frame.caller.agents).await?;
    let attention = attention::section(&frame, &open, Some(&agent)).await?;
    let sessions = sessions::section(&frame, Some(&agent), listing, filter).await?;
    let version_alerts = store.version_alerts(&agent, VERSION_ALERTS).await?;
    let (pressing, past): (Vec<_>, Vec<_>) = version_alerts.iter().partition(|it| it.is_open());
    let losses = losses::section(&frame, &agent).await?;
    let harm = harm::section(&frame, Some(&agent)).await?;
    let has_open = attention::count(&open, Some(&agent), Severity::Info) > pressing.len() as u64;
    let deploy = versions::section(&frame, &versions);
    let content = html! {
        header.hero {
            (crumbs(None, None))
            h1 { (agent) }
            ul.meta {
                li { (counted(totals.events, "event")) }
                li { "Last heard from " (frame.time(totals.last_received_at)) }
                li { a href={ "/alerts?agent=" (links::encoded(&agent)) } { "Alerts" } }
            }
        }
        @for alert in &pressing { (version_alert(&frame, alert).await?) }
        (figures(&totals))
        @if !pressing.is_empty() { (deploy) }
        @if has_open { (attention) }
        (losses)
        (harm)
        @if pressing.is_empty() { (deploy) }
        @for alert in &past { (version_alert(&frame, alert).await?) }
        (sessions)
    };
    Ok(frame.page(&agent, &content))
}

/// Its link leads to this page, so it is here in full however many other alerts there are.
async fn version_alert(frame: &Frame, alert: &Alert) -> Result<Markup> {
    Ok(html! {
        .columns {
            section {
                @if alert.is_open() {
                    h2 { "What to do" }
                    (findings::advice(&alert.recommendation))
                } @else {
                    h2 { "An earlier alert" }
                    p.card { "Its advice was: " (findings::prose(&alert.recommendation.reason)) }
                }
                (alerts::banner(frame, alert).await?)
            }
            section { h2 { (alert.title) } (findings::list(&alert.findings)) }
        }
    })
}

fn figures(totals: &AgentTotals) -> Markup {
    let verdicts = |verdict| grouped(count(&totals.verdicts, verdict));
    let ended = format!("{} ended", grouped(totals.ended_sessions));
    // The totals do not say which of the pending ones are in sessions that have fallen silent.
    let unjudged =
        [Verdict::Pending, Verdict::InsufficientData].map(|it| count(&totals.verdicts, it));
    let unjudged = format!("{} with too little data to judge", grouped(unjudged.iter().sum()));
    let judged =
        format!("{} drifted, {} stable", verdicts(Verdict::Drifted), verdicts(Verdict::Stable));
    html! {
        dl.card.figures {
            (figure("Sessions", Tone::Neutral, grouped(totals.sessions), ended))
            (figure("Boundaries", Tone::Neutral, grouped(totals.boundaries), unjudged))
            (figure("Drift rate", Tone::Neutral, drift_rate(totals), judged))
            (audit(totals))
        }
    }
}

fn audit(totals: &AgentTotals) -> Markup {
    if totals.forgetting.is_empty() {
        return figure("Audit trail", Tone::Neutral, "Not audited", "No record counts");
    }
    let [proven, unproven, unobserved] =
        [Accounting::Proven, Accounting::OrderUnproven, Accounting::Unobserved]
            .map(|state| count(&totals.forgetting, state));
    let tone = if unobserved > 0 { Tone::Critical } else { Tone::Neutral };
    let note = format!(
        "Counts match: {} with order proven, {} without",
        grouped(proven),
        grouped(unproven)
    );
    figure("Audit trail", tone, format!("{} unobserved", grouped(unobserved)), note)
}
