//! The front page: what needs attention now, then agents and sessions.

use axum::http::HeaderMap;
use axum::response::Response;
use maud::html;

use super::frame::Frame;
use super::{sessions, welcome};
use crate::http::error::Result;
use crate::http::extract::Query;
use crate::model::query::Listing;
use crate::store::SessionFilter;

pub async fn page(
    frame: Frame,
    headers: HeaderMap,
    listing: Listing,
    Query(filter): Query<SessionFilter>,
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
    let sessions = sessions::section(&frame, listing, filter).await?;
    Ok(frame.page("Overview", &html! { header.hero { h1 { "Overview" } } (sessions) }))
}
