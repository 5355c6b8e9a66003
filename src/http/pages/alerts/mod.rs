//! The list of alerts.

mod actions;
mod progress;
mod view;

use axum::response::Response;
use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::alert::{Alert, AlertCount, AlertState};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::{Finding, Severity};
use seamwatch_model::query::Listing;
use seamwatch_model::text::{counted, grouped, shortened};
use strum::VariantArray;

pub use self::actions::triage;
pub use self::view::{banner, list};
use super::elements::empty;
use super::frame::{Frame, at_most};
use crate::http::error::Result;
use crate::http::extract::Query;
use crate::store::alerts::AlertFilter;

/// As many as one bulk action takes, since the address that offers to undo it names them all.
const ROWS: usize = 100;
const NAME_CHARS: usize = 40;

pub async fn page(
    frame: Frame,
    listing: Listing,
    Query(filter): Query<AlertFilter>,
) -> Result<Response> {
    let listing = at_most(ROWS, listing);
    let page = frame.service.list_alerts(&listing, &filter).await?;
    let counts = counts_of_every_agent(&frame, &listing).await?;
    let is_listed =
        |it: &&AlertCount| listing.agent.as_ref().is_none_or(|agent| *agent == it.agent);
    let total = |filter: &AlertFilter| -> u64 {
        counts.iter().filter(is_listed).filter(|it| filter.admits(it)).map(|it| it.count).sum()
    };
    let by_state = AlertState::VARIANTS.iter().map(|&state| {
        let count = total(&AlertFilter { state: Some(state), ..AlertFilter::default() });
        format!("{} {state}", grouped(count))
    });
    let by_state = by_state.collect_vec().join(", ");
    let extent = match (page.items.len() as u64, total(&filter)) {
        (shown, all) if shown < all => format!("{shown} of {}", counted(all, "alert")),
        (shown, _) => counted(shown, "alert"),
    };
    let list = view::selectable_list(&frame, &page.items, &extent).await?;
    let content = html! {
        header.hero {
            h1 { "Alerts" }
            @if !counts.is_empty() { p.lede { (by_state) "." } }
            (frame.narrowing(&listing))
        }
        section #alerts {
            header.controls {
                (frame.choices("state", "alerts", AlertState::VARIANTS, filter.state))
                (frame.choices("severity", "alerts", &[Severity::Warning, Severity::Critical], filter.severity))
                (agent_filter(&frame, &listing, &counts))
            }
            @if !page.items.is_empty() {
                (list)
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

pub async fn counts_of_every_agent(frame: &Frame, listing: &Listing) -> Result<Vec<AlertCount>> {
    let every_agent = Listing { agent: None, ..listing.clone() };
    Ok(frame.service.store.count_alerts(&every_agent).await?)
}

/// A choice among the agents that have alerts. `counts` are in the order of their agents.
pub fn agent_filter(frame: &Frame, listing: &Listing, counts: &[AlertCount]) -> Markup {
    let agents = counts.chunk_by(|one, next| one.agent == next.agent).map(|own| {
        let open = own.iter().filter(|it| it.state != AlertState::Resolved);
        (&own[0].agent, open.map(|it| it.count).sum::<u64>())
    });
    html! {
        @if !counts.is_empty() {
            form.row method="get" action=(frame.uri.path()) {
                (frame.other_filters("agent"))
                select name="agent" aria-label="Agent" {
                    option value="" { "Any agent" }
                    @for (agent, open) in agents {
                        option value=(agent) selected[listing.agent.as_ref() == Some(agent)] {
                            (shortened(agent, NAME_CHARS)) " (" (grouped(open)) " open)"
                        }
                    }
                }
                button { "Filter" }
            }
        }
    }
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
