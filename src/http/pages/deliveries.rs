//! The delivery log: whether the news got out, and a second try where it did not.

use std::time::Duration;

use axum::response::{Redirect, Response};
use maud::{Markup, html};
use seamwatch_model::alert::{Delivery, DeliveryState, Replay};
use seamwatch_model::event::SessionKey;
use seamwatch_model::query::{Agents, Listing};
use seamwatch_model::text::{counted, grouped};
use seamwatch_model::time::Timestamp;
use serde::Deserialize;

use super::elements::{Tone, empty, state, table};
use super::form::{Back, Form};
use super::frame::{Frame, ROWS, at_most};
use super::links;
use crate::http::error::Result;
use crate::http::extract::Query;
use crate::store::alerts::{Backlog, DeliveryFilter};

/// Longer than grouping usually holds a notification back.
const LATE: Duration = Duration::from_mins(10);

impl From<DeliveryState> for Tone {
    fn from(state: DeliveryState) -> Self {
        match state {
            DeliveryState::Delivered => Self::Good,
            DeliveryState::Pending => Self::Warning,
            DeliveryState::Dead => Self::Critical,
            DeliveryState::Skipped => Self::Neutral,
        }
    }
}

pub async fn page(
    frame: Frame,
    listing: Listing,
    Query(filter): Query<DeliveryFilter>,
) -> Result<Response> {
    let listing = at_most(ROWS, listing);
    let page = frame.service.store.list_deliveries(&listing, &filter).await?;
    let trouble = trouble(&frame).await?;
    let content = html! {
        header.hero { h1 { "Deliveries" } (frame.narrowing(&listing)) }
        (trouble)
        section #deliveries {
            (frame.choices("state", "deliveries", filter.state))
            @if !page.items.is_empty() {
                (list(&frame, &page.items))
            } @else if frame.service.config.all_receivers().is_empty() {
                (empty("No receiver is set up, so nobody is told of alerts", html! {
                    "Start the server with " code { "--webhook URL" } ", or add "
                    code { "[[receivers]]" } " to its config file."
                }))
            } @else if frame.uri.query().is_some() {
                (empty("No delivery matches", html! { a href="/deliveries" { "See them all" } }))
            } @else {
                (empty("Nothing sent yet", html! {
                    code { "seamwatch receivers test" } " tries each receiver."
                }))
            }
            (frame.pager("deliveries", &listing, &page))
        }
    };
    Ok(frame.page("Deliveries", &content))
}

/// A notice for each receiver that has missed alerts, or has long been failing to take them.
pub async fn trouble(frame: &Frame) -> Result<Markup> {
    // The counts cover every agent.
    if frame.caller.agents != Agents::All {
        return Ok(html! {});
    }
    let backlogs = frame.service.store.backlogs().await?;
    let is_late = |queued: &Timestamp| frame.now.since(*queued) > LATE;
    Ok(html! {
        @for backlog in &backlogs {
            @if let Some(since) = backlog.oldest_pending.filter(is_late) {
                p.card.notice.warning {
                    strong { (backlog.receiver) " is behind. " }
                    (link(backlog, DeliveryState::Pending, backlog.pending))
                    ", the oldest queued " (frame.time(since))
                }
            }
        }
        @for backlog in backlogs.iter().filter(|backlog| backlog.dead > 0) {
            .card.notice.banner.critical {
                p {
                    strong { (backlog.receiver) " did not get every alert. " }
                    (link(backlog, DeliveryState::Dead, backlog.dead))
                }
                (replay_form(frame, "receiver", &backlog.receiver, "Replay all"))
            }
        }
    })
}

fn link(backlog: &Backlog, state: DeliveryState, count: u64) -> Markup {
    html! {
        a href={ "/deliveries?state=" (state) "&receiver=" (links::encoded(&backlog.receiver)) } {
            (counted(count, &format!("{state} notification")))
        }
    }
}

fn replay_form(frame: &Frame, name: &str, value: &str, label: &str) -> Markup {
    html! {
        @if frame.may_act() {
            form method="post" action="/deliveries/replay" {
                (frame.way_back())
                button name=(name) value=(value) { (label) }
            }
        }
    }
}

fn list(frame: &Frame, deliveries: &[Delivery]) -> Markup {
    let headings = html! {
        th { "About" } th { "State" }
        th.number.wide { "Attempts" } th.number.wide { "Queued" } td {}
    };
    let rows = html! { @for delivery in deliveries { (row(frame, delivery)) } };
    table("Deliveries", &headings, &rows)
}

fn row(frame: &Frame, delivery: &Delivery) -> Markup {
    let session = delivery.session.as_ref().map(|name| SessionKey::new(&delivery.agent, name));
    html! {
        tr {
            th scope="row" {
                @match &session {
                    Some(key) => a href=(links::about("/alerts", key)) { (key) },
                    None => a href=(links::agent(&delivery.agent)) { (delivery.agent) },
                }
                small { (delivery.r#type) " to " (delivery.receiver) }
            }
            td.text {
                (state(delivery.state))
                @if delivery.state != DeliveryState::Delivered {
                    @if let Some(error) = &delivery.error { small { (error) } }
                    @if let Some(time) = delivery.due_at { small { "Due " (frame.time(time)) } }
                }
            }
            td.number.wide { (grouped(delivery.attempts)) }
            td.number.wide { (frame.time(delivery.created_at)) }
            td.number {
                @if delivery.state == DeliveryState::Dead {
                    (replay_form(frame, "id", &delivery.id.to_string(), "Replay"))
                }
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Retry {
    id: Option<i64>,
    receiver: Option<String>,
    back: Back,
}

pub async fn replay(
    frame: Frame,
    Form(Retry { id, receiver, back }): Form<Retry>,
) -> Result<Redirect> {
    frame.service.replay_deliveries(&frame.caller.agents, &Replay { id, receiver }).await?;
    Ok(back.or("/deliveries"))
}
