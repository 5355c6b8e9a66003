//! Lists of sessions.

use maud::{Markup, html};
use seamwatch_model::query::Listing;
use seamwatch_model::recommendation::Action;
use seamwatch_model::session::SessionOverview;
use seamwatch_model::text::grouped;

use super::elements::{Tone, badge, empty, table};
use super::findings::order;
use super::frame::{Frame, ROWS, at_most};
use super::links;
use crate::http::error::Result;
use crate::store::SessionFilter;

/// What the session asks for. Having no findings is not shown as health: it may be too early.
pub fn standing(session: &SessionOverview) -> Markup {
    let tone = session.severity.map_or(Tone::Neutral, Tone::from);
    match session.recommendation.action {
        _ if session.scoring_error.is_some() => badge(Tone::Critical, "not scored"),
        Action::None => html! { small { "No action" } },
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
                        placeholder="Agent or session" aria-label="Search sessions";
                    button { "Search" }
                }
            }
            (narrowing)
            (frame.choices("action", "sessions", filter.action))
            @if page.items.is_empty() {
                (empty("No session matches", "A search looks in agents' and sessions' names."))
            } @else {
                (list(frame, &page.items))
            }
            (frame.pager("sessions", &listing, &page))
        }
    })
}

pub fn list(frame: &Frame, sessions: &[SessionOverview]) -> Markup {
    let headings = html! {
        th { "Session" } th { "Recommendation" } th.wide { "Version" }
        th.number.wide { "Turns" } th.number.wide { "Boundaries" } th.number.wide { "Last event" }
    };
    let rows = html! {
        @for session in sessions {
            tr {
                th scope="row" {
                    a href=(links::session(&session.key)) { (session.key.session) }
                    small { (session.key.agent) @if session.ended { " · ended" } }
                }
                td { (standing(session)) }
                td.text.wide { (session.version.as_deref().unwrap_or("–")) }
                td.number.wide { (grouped(session.turns)) }
                td.number.wide { (grouped(session.generation)) }
                td.number.wide { @if let Some(time) = session.last_event_at { (frame.time(time)) } }
            }
        }
    };
    table("Sessions", &headings, &rows)
}
