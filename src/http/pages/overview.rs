//! The front page: what needs attention now, then agents and sessions.

use axum::http::HeaderMap;
use axum::response::Response;
use maud::{Markup, html};
use seamwatch_model::finding::Severity;
use seamwatch_model::query::Listing;
use seamwatch_model::text::{counted, grouped};

use super::agents::{self, AgentPaging};
use super::frame::Frame;
use super::{attention, harm, receivers, sessions, telemetry, welcome};
use crate::http::error::Result;
use crate::http::extract::Query;
use crate::store::SessionFilter;

pub async fn page(
    frame: Frame,
    headers: HeaderMap,
    listing: Listing,
    Query(filter): Query<SessionFilter>,
    Query(paging): Query<AgentPaging>,
) -> Result<Response> {
    let everything = frame.listing(1, None, None);
    if frame
        .service
        .store
        .list_sessions(&everything, &SessionFilter::default())
        .await?
        .items
        .is_empty()
    {
        let content = html! { (welcome::content(&frame, &headers)) (telemetry::note(&frame)) };
        return Ok(refreshing(&frame, "Overview", &content));
    }
    let agents = agents::section(&frame, paging).await?;
    let sessions = sessions::section(&frame, None, listing, filter).await?;
    let open = frame.service.store.count_open_alerts(&frame.caller.agents).await?;
    let trouble = receivers::trouble(&frame).await?;
    let attention = attention::section(&frame, &open, None).await?;
    let harm = harm::section(&frame, None).await?;
    let [total, critical] =
        [Severity::Info, Severity::Critical].map(|least| attention::count(&open, None, least));
    let content = html! {
        header.hero {
            h1 {
                @if total == 0 { "No open alerts" } @else { (counted(total, "open alert")) }
                @if critical > 0 { ", " span.error { (grouped(critical)) " critical" } }
            }
        }
        (trouble)
        @if total > 0 { (attention) }
        (harm)
        (agents)
        (sessions)
        (telemetry::note(&frame))
    };
    let title = if total == 0 { "Overview".to_owned() } else { format!("({total}) Overview") };
    Ok(refreshing(&frame, &title, &content))
}

/// The script keeps a page with this notice up to date, and shows the notice while it cannot.
fn refreshing(frame: &Frame, title: &str, content: &Markup) -> Response {
    let content = html! {
        p.card.notice.warning.stale data-refresh role="status" hidden {
            strong { "This page has stopped updating. " }
            "The service is out of reach, or you are signed out."
        }
        (content)
    };
    frame.page(title, &content)
}
