//! One session: what to do about it now, and how it got here.

mod chart;
mod pins;
mod rent;

use axum::response::Response;
use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::event::{EventType, SessionKey};
use seamwatch_model::forgetting::Observation;
use seamwatch_model::recommendation::Action;
use seamwatch_model::session::{Session, SessionOverview};
use seamwatch_model::text::counted;

use self::chart::{Measure, chart, hatching};
use super::elements::{crumbs, empty};
use super::frame::Frame;
use super::pins::if_at_hand;
use super::{alerts, boundaries, findings, links, sessions};
use crate::http::error::Result;
use crate::http::extract::SessionPath;
use crate::store::SessionFilter;

const OPEN_ALERTS: usize = 5;
const SUB_AGENTS: usize = 10;
const NAMESAKES: usize = 100;

pub async fn page(frame: Frame, path: SessionPath) -> Result<Response> {
    let mut session = frame.service.session(&path.key()).await?;
    session.boundaries.iter_mut().for_each(|it| session.overview.present(it, frame.now));
    let Session { overview, boundaries, .. } = &session;
    let charts = charts(&frame, &session).await?;
    let sub_agents = sub_agents(&frame, &overview.key).await?;
    let parent = parent(&frame, overview).await?;
    let standing = if_at_hand(frame.service.pins(&overview.key)).await;
    let listing =
        frame.listing(OPEN_ALERTS, Some(&overview.key.agent), Some(&overview.key.session));
    let open = alerts::open(&frame, &listing).await?;
    let content = html! {
        header.hero {
            (crumbs(Some(&overview.key.agent), None))
            .row { h1 { (sessions::name(overview)) } (sessions::standing(overview)) }
            (circumstances(&frame, overview, &parent))
        }
        @if let Some(error) = &overview.scoring_error {
            p.card.notice.critical {
                strong { "Scoring is set aside, so this page may be out of date. " } (error)
            }
        }
        @if let Some(pruned) = &session.pruned {
            p.card { strong { "Earlier events are missing: " } (pruned) "." }
        }
        (what_and_what_next(overview))
        @if !open.is_empty() { section { h2 { "Open alerts" } (alerts::list(&frame, &open).await?) } }
        (history(&frame, overview, boundaries))
        section { h2 { "Over time" } (charts) }
        (pins::section(&frame, &overview.key, standing.as_deref(), boundaries))
        (rent::section(&overview.rent))
        (sub_agents)
    };
    Ok(frame.page(&overview.key.to_string(), &content))
}

fn circumstances(frame: &Frame, overview: &SessionOverview, parent: &Markup) -> Markup {
    html! {
        ul.meta {
            @if let Some(project) = &overview.project {
                li { "Project: " a href=(links::project(project)) { (project) } }
            }
            @if sessions::name(overview) != overview.key.session {
                li { "Session: " (overview.key.session) }
            }
            li { (counted(overview.turns, "turn")) ", " (counted(overview.tool_calls, "tool call")) }
            @if let Some(time) = overview.started_at { li { "Started " (frame.time(time)) } }
            @if let Some(time) = overview.last_event_at {
                li { @if overview.ended { "Ended " } @else { "Last event " } (frame.time(time)) }
            }
            @if let Some(version) = &overview.version { li { "Version: " (version) } }
            (parent)
            @if let Some(origin) = &overview.forked_from {
                @let key = SessionKey::new(&overview.key.agent, origin);
                li { "Forked from " a href=(links::session(&key)) { (origin) } " after turn " (overview.inherited_turns) }
            }
            li { a href=(links::about("/alerts", &overview.key)) { "Alerts" } }
            li { a href={ "/v1" (links::session(&overview.key)) } { "JSON" } }
        }
    }
}

fn what_and_what_next(overview: &SessionOverview) -> Markup {
    let has_advice = overview.recommendation.action != Action::None;
    html! {
        @if has_advice || !overview.findings.is_empty() {
            .columns {
                @if has_advice {
                    section { h2 { "What to do" } (findings::advice(&overview.recommendation)) }
                }
                @if !overview.findings.is_empty() {
                    section {
                        h2 { "Findings outside any boundary" }
                        (findings::list(&overview.findings))
                    }
                }
            }
        }
    }
}

async fn charts(frame: &Frame, Session { overview, boundaries, .. }: &Session) -> Result<Markup> {
    let row = frame.service.session_row(&overview.key).await?;
    // The charts go back no further than the boundaries that they can mark.
    let oldest = boundaries.first().filter(|oldest| oldest.generation > 1);
    let first = oldest.map_or(1, |oldest| oldest.position);
    let is_audited = |boundary: &Boundary| boundary.audit.observation != Observation::NotApplicable;
    // Looking for a type of event that a session lacks would read its whole log.
    let wanted = [
        (Measure::Context, EventType::Turn, overview.rent.turns > overview.rent.estimated_turns),
        (
            Measure::Memory,
            EventType::Memory,
            overview.turns == 0 || boundaries.iter().any(is_audited),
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

fn history(frame: &Frame, overview: &SessionOverview, recent: &[Boundary]) -> Markup {
    html! {
        section {
            header {
                h2 { "Boundaries" }
                @if overview.generation > recent.len() as u64 {
                    small { "The latest " (recent.len()) " of " (overview.generation) }
                }
            }
            @if recent.is_empty() {
                (empty("No boundary yet", "Nothing has been compacted so far."))
            } @else {
                (boundaries::list(frame, recent))
            }
        }
    }
}

/// Events name a parent's session and not its agent, so the link may have to offer several.
async fn parent(frame: &Frame, child: &SessionOverview) -> Result<Markup> {
    let Some(name) = &child.parent_session else { return Ok(html! {}) };
    let listing = frame.listing(NAMESAKES, None, Some(name));
    let page = frame.service.store.list_sessions(&listing, &SessionFilter::default()).await?;
    let namesakes = page.items.iter().filter(|it| it.parent_session.as_ref() != Some(name));
    let own = namesakes.clone().find(|session| session.key.agent == child.key.agent);
    Ok(html! {
        li {
            "Started by "
            @match own.or(namesakes.exactly_one().ok()) {
                Some(parent) => a href=(links::session(&parent.key)) { (sessions::name(parent)) },
                None => a href={ "/?session=" (links::encoded(name)) "#sessions" } { (name) },
            }
        }
    })
}

async fn sub_agents(frame: &Frame, key: &SessionKey) -> Result<Markup> {
    let filter = SessionFilter {
        parent_session: Some(key.session.clone()),
        parent_agent: Some(key.agent.clone()),
        ..SessionFilter::default()
    };
    let listing = frame.listing(SUB_AGENTS, None, None);
    let page = frame.service.store.list_sessions(&listing, &filter).await?;
    let list = sessions::list(frame, &page.items).await?;
    Ok(html! {
        @if !page.items.is_empty() {
            section {
                header {
                    h2 { "Sub-agents" }
                    @if page.next.is_some() {
                        a href={
                            "/?parent_session=" (links::encoded(&key.session))
                            "&parent_agent=" (links::encoded(&key.agent)) "#sessions"
                        } { "See all" }
                    }
                }
                (list)
            }
        }
    })
}
