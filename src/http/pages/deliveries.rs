//! The delivery log: whether the news got out, and a second try where it did not.

use axum::response::Response;
use maud::{Markup, html};
use seamwatch_model::alert::{Delivery, DeliveryState};
use seamwatch_model::event::SessionKey;
use seamwatch_model::query::Listing;
use seamwatch_model::text::grouped;
use strum::VariantArray;

use super::elements::{Tone, empty, state, table};
use super::frame::{Frame, ROWS, at_most};
use super::receivers::{self, requeue_form};
use super::{alerts, links};
use crate::http::error::Result;
use crate::http::extract::Query;
use crate::service::alerts::Requeue;
use crate::store::alerts::DeliveryFilter;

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
    let receivers = receivers::all(&frame).await?;
    let counts = alerts::counts_of_every_agent(&frame, &listing).await?;
    let content = html! {
        header.hero { h1 { "Deliveries" } (frame.narrowing(&listing)) }
        (receivers)
        section #deliveries {
            header.controls {
                (frame.choices("state", "deliveries", DeliveryState::VARIANTS, filter.state))
                (alerts::agent_filter(&frame, &listing, &counts))
            }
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
    let receivers = frame.service.config.all_receivers();
    let is_configured = receivers.iter().any(|receiver| receiver.name == delivery.receiver);
    let button = |how, label| requeue_form(frame, how, "id", &delivery.id.to_string(), label);
    html! {
        tr id={ "delivery-" (delivery.id) } tabindex="-1" data-place {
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
                @if is_configured && delivery.state == DeliveryState::Dead {
                    (button(Requeue::Replay, "Replay"))
                } @else if is_configured && delivery.due_at.is_some() && delivery.error.is_some() {
                    (button(Requeue::Retry, "Retry"))
                }
            }
        }
    }
}
