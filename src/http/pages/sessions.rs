//! Lists of sessions.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::query::Listing;
use seamwatch_model::recommendation::Action;
use seamwatch_model::session::SessionOverview;
use seamwatch_model::text::grouped;
use strum::VariantArray;

use super::elements::{Tone, badge, empty, table};
use super::findings::order;
use super::frame::{Frame, ROWS, at_most};
use super::{harm, links};
use crate::http::error::Result;
use crate::store::{Ranking, SessionFilter};

/// What a person knows it by.
pub fn name(session: &SessionOverview) -> &str {
    session.title.as_deref().filter(|title| !title.is_empty()).unwrap_or(&session.key.session)
}

/// What the session asks for, if anything. Having no findings is not shown as health.
pub fn standing(session: &SessionOverview) -> Markup {
    let tone = session.severity.map_or(Tone::Neutral, Tone::from);
    match session.recommendation.action {
        _ if session.scoring_error.is_some() => badge(Tone::Critical, "not scored"),
        Action::None => html! {},
        action => badge(tone, order(action)),
    }
}

/// A page of sessions, under a form that searches them. `agent` is the one whose page this is.
pub async fn section(
    frame: &Frame,
    agent: Option<&str>,
    listing: Listing,
    mut filter: SessionFilter,
) -> Result<Markup> {
    filter.search =
        filter.search.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let narrowing = frame.narrowing(&listing);
    let agent = agent.map(str::to_owned).or(listing.agent);
    let listing = at_most(ROWS, Listing { agent, ..listing });
    let page = frame.service.store.list_sessions(&listing, &filter).await?;
    let list = list(frame, &page.items).await?;
    let path = frame.uri.path();
    Ok(html! {
        section #sessions {
            header {
                h2 { "Sessions" }
                form.row role="search" action={ (path) "#sessions" } {
                    (frame.other_filters("search"))
                    @if filter.search.is_some() {
                        a href={ (links::varied(&frame.uri, "search", None)) "#sessions" } { "Clear" }
                    }
                    input type="search" name="search" value=[&filter.search]
                        placeholder="Title, project or name" aria-label="Search sessions";
                    button { "Search" }
                }
            }
            (narrowing)
            header {
                (frame.choices("action", "sessions", Action::VARIANTS, filter.action))
                (orders(frame, filter.order.unwrap_or_default()))
            }
            @if page.items.is_empty() {
                (empty("No session matches", "A search looks in titles, projects and names."))
            } @else {
                (list)
            }
            (frame.pager("sessions", &listing, &page))
        }
    })
}

fn orders(frame: &Frame, chosen: Ranking) -> Markup {
    let orders = [(Ranking::Newest, None, "Newest"), (Ranking::Harm, Some("harm"), "Most harm")];
    html! {
        nav.choices aria-label="Order" {
            @for (order, value, label) in orders {
                a href={ (links::varied(&frame.uri, "order", value)) "#sessions" }
                    aria-current=[(order == chosen).then_some("true")] { (label) }
            }
        }
    }
}

pub async fn list(frame: &Frame, sessions: &[SessionOverview]) -> Result<Markup> {
    let keys = sessions.iter().map(|session| &session.key).collect_vec();
    let worst = frame.service.store.worst_boundaries(&keys).await?;
    let headings = html! {
        th { "Session" } th { "At its worst" }
        th.number.wide { "Turns" } th.number.wide { "Boundaries" } th.number.wide { "Last event" }
    };
    let rows = html! {
        @for session in sessions {
            (row(frame, session, worst.iter().find(|boundary| boundary.key == session.key)))
        }
    };
    Ok(table("Sessions", &headings, &rows))
}

fn row(frame: &Frame, session: &SessionOverview, worst: Option<&Boundary>) -> Markup {
    html! {
        tr {
            th scope="row" {
                a href=(links::session(&session.key)) { (name(session)) }
                small {
                    @if let Some(project) = &session.project {
                        a.quiet href=(links::project(project)) { (project) } " · "
                    }
                    (session.key.agent)
                    @if let Some(version) = &session.version { " " (version) }
                    @if name(session) != session.key.session { span.wide { " · " (session.key.session) } }
                    @if session.parent_session.is_some() { " · sub-agent" }
                    @if session.forked_from.is_some() { " · fork" }
                    @if session.ended { " · ended" }
                }
            }
            td {
                .row {
                    @match worst {
                        Some(worst) => a.quiet.finding.(harm::tone(worst)) href=(links::boundary(&worst.id)) {
                            (harm::in_brief(worst))
                        },
                        None => small { "No boundary yet" },
                    }
                    (standing(session))
                }
            }
            td.number.wide { (grouped(session.turns)) }
            td.number.wide { (grouped(session.generation)) }
            td.number.wide { @if let Some(time) = session.last_event_at { (frame.time(time)) } }
        }
    }
}
