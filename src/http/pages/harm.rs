//! Boundaries by how much they hurt.

use std::cmp::Reverse;

use axum::response::Response;
use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::harm::{LossKind, harms, losses};
use seamwatch_model::query::Listing;
use seamwatch_model::session::SessionOverview;
use seamwatch_model::text::shortened;

use super::cut::Cut;
use super::elements::{Tone, badge, empty};
use super::findings::prose;
use super::frame::{Frame, ROWS, at_most};
use super::phrases::percent;
use super::{audit, links, sessions};
use crate::http::error::Result;
use crate::store::{BoundaryFilter, Ranking};

const SHOWN: usize = 5;
const LOSS_CHARS: usize = 140;
const MESSAGE_CHARS: usize = 200;

const WORST_FIRST: BoundaryFilter =
    BoundaryFilter { verdict: None, version: None, order: Some(Ranking::Harm) };

pub async fn page(frame: Frame, listing: Listing) -> Result<Response> {
    let listing = at_most(ROWS, listing);
    let page = frame.service.store.list_boundaries(&listing, &WORST_FIRST).await?;
    let list = list(&frame, &page.items).await?;
    let content = html! {
        header.hero {
            h1 { "What hurt most" }
            p.lede { "Boundaries by the harm that followed them, and then by what they lost." }
            (frame.narrowing(&listing))
        }
        section #boundaries {
            @if page.items.is_empty() {
                (empty("None so far", "No boundary is known to have done harm or lost anything."))
            } @else {
                (list)
            }
            (frame.pager("boundaries", &listing, &page))
        }
    };
    Ok(frame.page("What hurt most", &content))
}

/// The few worst boundaries, among all agents or in one.
pub async fn section(frame: &Frame, agent: Option<&str>) -> Result<Markup> {
    let listing = frame.listing(SHOWN, agent, None);
    let page = frame.service.store.list_boundaries(&listing, &WORST_FIRST).await?;
    let list = list(frame, &page.items).await?;
    Ok(html! {
        @if !page.items.is_empty() {
            section #harm {
                header {
                    h2 { "What hurt most" }
                    @if page.next.is_some() {
                        a href={
                            "/boundaries"
                            @if let Some(agent) = agent { "?agent=" (links::encoded(agent)) }
                        } { "The whole ranking" }
                    }
                }
                (list)
            }
        }
    })
}

async fn list(frame: &Frame, boundaries: &[Boundary]) -> Result<Markup> {
    let keys = boundaries.iter().map(|boundary| &boundary.key).collect_vec();
    let overviews = frame.service.store.overviews_named(&keys).await?;
    Ok(html! {
        ol.card.list.ranking {
            @for boundary in boundaries {
                (item(frame, boundary, overviews.iter().find(|it| it.key == boundary.key)))
            }
        }
    })
}

fn item(frame: &Frame, boundary: &Boundary, session: Option<&SessionOverview>) -> Markup {
    let worst = worst(boundary);
    html! {
        li {
            .row {
                h3 { a href=(links::boundary(&boundary.id)) { (in_brief(boundary)) } }
                @if let Some(worst) = worst.filter(|it| it.alerts()) {
                    (badge(tone(boundary), worst.severity.to_string()))
                }
            }
            @if let Some(worst) = worst {
                p { (prose(&shortened(&worst.message, MESSAGE_CHARS))) }
            } @else if let Some(loss) = losses(boundary).next() {
                p { q { (shortened(loss.text, LOSS_CHARS)) } }
            }
            ul.meta {
                li {
                    a href=(links::session(&boundary.key)) {
                        (session.map_or(&*boundary.key.session, sessions::name))
                    }
                }
                li { (session.and_then(|it| it.project.as_ref()).unwrap_or(&boundary.key.agent)) }
                li { "Boundary " (boundary.generation) ", " (frame.time(boundary.timestamp)) }
                @if let Some(share) = boundary.survival.detail_kept {
                    li { (percent(share)) " of details kept" }
                }
            }
        }
    }
}

/// The first of the gravest harms, unless it is too slight to stand above what was lost.
pub fn worst(boundary: &Boundary) -> Option<&Finding> {
    let has_grave_loss = losses(boundary).any(|loss| loss.kind < LossKind::Said);
    let is_news = |finding: &&Finding| {
        finding.alerts() || !has_grave_loss || finding.kind == FindingKind::RequestLost
    };
    harms(boundary).filter(is_news).min_by_key(|finding| Reverse(finding.severity))
}

/// The worst that came of a boundary, or else what it lost.
pub fn in_brief(boundary: &Boundary) -> String {
    let harm = worst(boundary).map(|finding| finding.kind.headline().to_owned());
    harm.or_else(|| what_it_lost(boundary)).unwrap_or_else(|| nothing_found(boundary).to_owned())
}

/// The two gravest kinds of thing.
pub fn what_it_lost(boundary: &Boundary) -> Option<String> {
    let kinds = losses(boundary).map(|loss| loss.kind).sorted().dedup().take(2);
    let kinds = kinds.map(LossKind::in_words).join(", and ");
    (!kinds.is_empty()).then(|| format!("Lost {kinds}"))
}

/// Finding nothing is no news where there was nothing to look in.
pub fn nothing_found(boundary: &Boundary) -> &'static str {
    if boundary.findings.iter().any(|finding| finding.false_alarm) {
        return "A false alarm";
    }
    match Cut::of(boundary) {
        Cut::Read => "No loss found",
        Cut::Unread if boundary.announced => "No summary to read",
        Cut::Unread => "Shrank with no summary",
        Cut::ToolOutput => "Only tool output was cleared",
        Cut::Records => audit::headline(&boundary.audit),
    }
}

/// Grey once nothing stands.
pub fn tone(boundary: &Boundary) -> Tone {
    let standing = harms(boundary).filter(|finding| finding.stands());
    standing.map(|finding| finding.severity).max().map_or(Tone::Neutral, Tone::from)
}
