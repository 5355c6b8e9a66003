//! The list of alerts, and what a person does to them.

mod view;

use axum::response::{Redirect, Response};
use maud::html;
use seamwatch_model::alert::{Acknowledge, Alert, Resolution, Resolve};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::Finding;
use seamwatch_model::query::Listing;
use serde::Deserialize;

pub use self::view::{banner, list};
use super::elements::empty;
use super::form::{Back, Form};
use super::frame::{Frame, ROWS, at_most};
use crate::http::error::Result;
use crate::http::extract::{Path, Query};
use crate::store::alerts::AlertFilter;

pub async fn page(
    frame: Frame,
    listing: Listing,
    Query(filter): Query<AlertFilter>,
) -> Result<Response> {
    let listing = at_most(ROWS, listing);
    let page = frame.service.list_alerts(&listing, &filter).await?;
    let content = html! {
        header.hero { h1 { "Alerts" } (frame.narrowing(&listing)) }
        section #alerts {
            header {
                (frame.choices("state", "alerts", filter.state))
                (frame.choices("severity", "alerts", filter.severity))
            }
            @if !page.items.is_empty() {
                (list(&frame, &page.items))
            } @else if frame.uri.query().is_some() {
                (empty("No alert matches", html! { a href="/alerts" { "See all alerts" } }))
            } @else {
                (empty("No alerts yet", "A finding of warning or above raises one."))
            }
            (frame.pager("alerts", &listing, &page))
        }
    };
    Ok(frame.page("Alerts", &content))
}

/// The newest alerts that are not resolved.
pub async fn open(frame: &Frame, listing: &Listing) -> Result<Vec<Alert>> {
    let filter = AlertFilter { open: Some(true), ..AlertFilter::default() };
    Ok(frame.service.list_alerts(listing, &filter).await?.items)
}

/// A boundary's own alert, and that of an earlier one if the two saw the same drift.
pub async fn of_boundary(frame: &Frame, boundary: &Boundary) -> Result<Vec<Alert>> {
    let listing = frame.listing(1_000, Some(&boundary.key.agent), Some(&boundary.key.session));
    let mut alerts = frame.service.list_alerts(&listing, &AlertFilter::default()).await?.items;
    let is_own = |finding: &Finding| finding.kind.is_drift() && boundary.findings.contains(finding);
    alerts.retain(|alert| {
        alert.boundary.as_ref() == Some(&boundary.id) || alert.findings.iter().any(is_own)
    });
    Ok(alerts)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    resolution: Resolution,
    note: Option<String>,
    back: Back,
}

pub async fn acknowledge(
    frame: Frame,
    Path(id): Path<String>,
    Form(Answer { note, back, .. }): Form<Answer>,
) -> Result<Redirect> {
    frame.service.acknowledge_alert(&id, &frame.caller.agents, Acknowledge { note }).await?;
    Ok(back.or("/alerts"))
}

pub async fn resolve(
    frame: Frame,
    Path(id): Path<String>,
    Form(Answer { resolution, note, back }): Form<Answer>,
) -> Result<Redirect> {
    frame.service.resolve_alert(&id, &frame.caller.agents, Resolve { resolution, note }).await?;
    Ok(back.or("/alerts"))
}
