//! The front page: what needs attention now, then agents and sessions.

use axum::http::HeaderMap;
use axum::response::Response;
use maud::html;
use seamwatch_model::finding::Severity;
use seamwatch_model::query::Listing;
use seamwatch_model::text::{counted, grouped};

use super::agents::{self, AgentPaging};
use super::frame::Frame;
use super::{attention, receivers, sessions, welcome};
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
        return Ok(frame.page("Overview", &welcome::content(&frame, &headers)));
    }
    let agents = agents::section(&frame, paging).await?;
    let sessions = sessions::section(&frame, None, listing, filter).await?;
    let open = frame.service.store.count_open_alerts(&frame.caller.agents).await?;
    let trouble = receivers::trouble(&frame).await?;
    let attention = attention::section(&frame, &open, None).await?;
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
        (agents)
        (sessions)
    };
    Ok(frame.page("Overview", &content))
}
