//! One agent: whether its latest deploy made it worse, and what it needs now.

mod versions;

use axum::response::Response;
use maud::{Markup, html};
use seamwatch_model::drift::Verdict;
use seamwatch_model::fleet::{Accounting, AgentTotals};
use seamwatch_model::query::Listing;
use seamwatch_model::text::{counted, grouped};

use super::agents::{count, drift_rate};
use super::elements::{Tone, crumbs, figure};
use super::frame::Frame;
use super::{attention, links, sessions};
use crate::http::error::Result;
use crate::http::extract::{Path, Query};
use crate::service::ServiceError;
use crate::store::SessionFilter;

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
        (figures(&totals))
        (versions::section(&frame, &versions))
        (attention)
        (sessions)
    };
    Ok(frame.page(&agent, &content))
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
    let note = format!("{} proven, {} with order unproven", grouped(proven), grouped(unproven));
    figure("Audit trail", tone, format!("{} unobserved", grouped(unobserved)), note)
}
