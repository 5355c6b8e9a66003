//! One session: what to do about it now, and how it got here.

mod chart;
mod pins;
mod rent;

use axum::response::Response;
use maud::{Markup, html};
use seamwatch_analysis::wording::counted;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::event::{EventType, SessionKey};
use seamwatch_model::forgetting::Observation;
use seamwatch_model::recommendation::Action;
use seamwatch_model::session::{Session, SessionSummary};

use self::chart::{Measure, chart, hatching};
use super::elements::{crumbs, empty};
use super::frame::Frame;
use super::{alerts, boundaries, findings, links, sessions};
use crate::http::error::Result;
use crate::http::extract::SessionPath;
use crate::store::SessionFilter;

const OPEN_ALERTS: usize = 5;
const SUB_AGENTS: usize = 10;

pub async fn page(frame: Frame, path: SessionPath) -> Result<Response> {
    let session = frame.service.session(&path.key()).await?;
    let Session { summary, boundaries, .. } = &session;
    let charts = charts(&frame, &session).await?;
    let sub_agents = sub_agents(&frame, &summary.key).await?;
    let listing = frame.listing(OPEN_ALERTS, Some(&summary.key.agent), Some(&summary.key.session));
    let open = alerts::open(&frame, &listing).await?;
    let content = html! {
        header.hero {
            (crumbs(Some(&summary.key.agent), None))
            .row { h1 { (summary.key.session) } (sessions::standing(summary)) }
            (circumstances(&frame, summary))
        }
        @if let Some(error) = &summary.scoring_error {
            p.card.notice.critical {
                strong { "Scoring is set aside, so this page may be out of date. " } (error)
            }
        }
        @if let Some(pruned) = &session.pruned {
            p.card { strong { "Earlier events are missing: " } (pruned) "." }
        }
        (what_and_what_next(summary))
        @if !open.is_empty() { section { h2 { "Open alerts" } (alerts::list(&frame, &open)) } }
        section { h2 { "Over time" } (charts) }
        (history(&frame, summary, boundaries))
        (pins::section(boundaries))
        (rent::section(&summary.rent))
        (sub_agents)
    };
    Ok(frame.page(&summary.key.to_string(), &content))
}

fn circumstances(frame: &Frame, summary: &SessionSummary) -> Markup {
    html! {
        ul.meta {
            li { (counted(summary.turns, "turn")) ", " (counted(summary.tool_calls, "tool call")) }
            @if let Some(time) = summary.started_at { li { "Started " (frame.time(time)) } }
            @if let Some(time) = summary.last_event_at {
                li { @if summary.ended { "Ended " } @else { "Last event " } (frame.time(time)) }
            }
            @if let Some(version) = &summary.version { li { "Version: " (version) } }
            @if let Some(parent) = &summary.parent_session {
                // Events do not say which agent the parent belongs to.
                li { "Started by " a href={ "/?session=" (links::encoded(parent)) } { (parent) } }
            }
            li { a href=(links::about("/alerts", &summary.key)) { "Alerts" } }
            li { a href={ "/v1" (links::session(&summary.key)) } { "JSON" } }
        }
    }
}

fn what_and_what_next(summary: &SessionSummary) -> Markup {
    let has_advice = summary.recommendation.action != Action::None;
    html! {
        @if has_advice || !summary.findings.is_empty() {
            .columns {
                @if has_advice {
                    section { h2 { "What to do" } (findings::advice(&summary.recommendation)) }
                }
                @if !summary.findings.is_empty() {
                    section {
                        h2 { "Findings outside any boundary" }
                        (findings::list(&summary.findings))
                    }
                }
            }
        }
    }
}

async fn charts(frame: &Frame, Session { summary, boundaries, .. }: &Session) -> Result<Markup> {
    let row = frame.service.session_row(&summary.key).await?;
    // The charts go back no further than the boundaries that they can mark.
    let oldest = boundaries.first().filter(|oldest| oldest.generation > 1);
    let first = oldest.map_or(1, |oldest| oldest.position);
    let is_audited = |boundary: &Boundary| boundary.audit.observation != Observation::NotApplicable;
    // Looking for a type of event that a session lacks would read its whole log.
    let wanted = [
        (Measure::Context, EventType::Turn, summary.rent.turns > summary.rent.estimated_turns),
        (
            Measure::Memory,
            EventType::Memory,
            summary.turns == 0 || boundaries.iter().any(is_audited),
        ),
    ];
    let mut charts = Vec::new();
    for (measure, kind, _) in wanted.into_iter().filter(|(.., is_likely)| *is_likely) {
        let sample = frame.service.store.sample(&row, kind, first).await?;
        charts.extend(chart(measure, &sample, boundaries));
    }
    Ok(html! {
        (hatching())
        @for chart in &charts { (chart) }
        @if charts.is_empty() {
            (empty("No sizes to chart", html! {
                "That takes two turns with " code { "usage" }
                ", or two " code { "memory" } " readings."
            }))
        }
    })
}

fn history(frame: &Frame, summary: &SessionSummary, recent: &[Boundary]) -> Markup {
    html! {
        section {
            header {
                h2 { "Boundaries" }
                @if summary.generation > recent.len() as u64 {
                    small { "The latest " (recent.len()) " of " (summary.generation) }
                }
            }
            @if recent.is_empty() {
                (empty("No boundary yet", "Nothing has been compacted so far."))
            } @else {
                (boundaries::list(frame, recent.iter().rev()))
            }
        }
    }
}

async fn sub_agents(frame: &Frame, key: &SessionKey) -> Result<Markup> {
    let filter = SessionFilter { parent_session: Some(key.session.clone()), ..Default::default() };
    let listing = frame.listing(SUB_AGENTS, None, None);
    let page = frame.service.store.list_sessions(&listing, &filter).await?;
    Ok(html! {
        @if !page.items.is_empty() {
            section {
                header {
                    h2 { "Sub-agents" }
                    @if page.next.is_some() {
                        a href={ "/?parent_session=" (links::encoded(&key.session)) } { "See all" }
                    }
                }
                (sessions::list(frame, &page.items))
            }
        }
    })
}
