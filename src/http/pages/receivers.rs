//! How each receiver is doing, and what a person can do when it is not taking news.

use std::time::Duration;

use axum::response::Redirect;
use maud::{Markup, html};
use seamwatch_model::alert::{DeliveryChoice, DeliveryState, ReceiverStatus, Requeued};
use seamwatch_model::text::counted;
use serde::Deserialize;

use super::done::Done;
use super::elements::Tone;
use super::form::{Back, Form};
use super::frame::Frame;
use super::links;
use crate::http::error::Result;
use crate::http::extract::Path;
use crate::service::ServiceError;
use crate::service::alerts::Requeue;

/// Longer than grouping usually holds a notification back.
const LATE: Duration = Duration::from_mins(10);

pub async fn all(frame: &Frame) -> Result<Markup> {
    Ok(list(frame, &frame.service.receivers(&frame.caller.agents).await?))
}

/// Those in the config that have missed alerts, are paused, or have long been behind.
pub async fn trouble(frame: &Frame) -> Result<Markup> {
    let mut receivers = frame.service.receivers(&frame.caller.agents).await?;
    receivers
        .retain(|it| it.kind.is_some() && (it.dead > 0 || is_paused(it) || is_late(frame, it)));
    Ok(list(frame, &receivers))
}

fn is_paused(receiver: &ReceiverStatus) -> bool {
    receiver.paused_until.is_some() && receiver.pending > 0
}

fn is_late(frame: &Frame, receiver: &ReceiverStatus) -> bool {
    receiver.oldest_pending.is_some_and(|queued| frame.now.since(queued) > LATE)
}

fn list(frame: &Frame, receivers: &[ReceiverStatus]) -> Markup {
    html! {
        @if !receivers.is_empty() {
            ul.card.list.receivers aria-label="Receivers" {
                @for receiver in receivers { (item(frame, receiver)) }
            }
        }
    }
}

fn item(frame: &Frame, receiver: &ReceiverStatus) -> Markup {
    let ReceiverStatus { name, kind, pending, failing, dead, .. } = receiver;
    let (tone, condition) = match kind {
        None => (Tone::Neutral, "is no longer in the config"),
        _ if *dead > 0 => (Tone::Critical, "did not get every alert"),
        _ if is_paused(receiver) => (Tone::Warning, "is paused"),
        _ if *failing > 0 => (Tone::Warning, "is failing"),
        _ if is_late(frame, receiver) => (Tone::Warning, "is behind"),
        _ if *pending > 0 => (Tone::Good, "has news on its way"),
        _ => (Tone::Good, "is up to date"),
    };
    let button = |how, label| requeue_form(frame, how, "receiver", name, label);
    html! {
        li.(tone) id={ "receiver-" (name) } tabindex="-1" data-place {
            .stack {
                h3 { (name) " " (condition) }
                ul.meta {
                    @if let Some(kind) = kind { li { (kind) } }
                    @if *dead > 0 { li { (link(name, DeliveryState::Dead, *dead)) } }
                    @if let Some(since) = receiver.oldest_pending {
                        li {
                            (link(name, DeliveryState::Pending, *pending))
                            ", the oldest queued " (frame.time(since))
                        }
                    }
                    @if let Some(until) = receiver.paused_until {
                        li { "It asked with Retry-After for a pause, which ends " (frame.time(until)) }
                    }
                    @if kind.is_none() {
                        li { "Put it back to replay these. Otherwise they are discarded in about a day." }
                    }
                }
            }
            .row {
                @if kind.is_some() && (*failing > 0 || is_paused(receiver)) {
                    (button(Requeue::Retry, "Retry now"))
                }
                @if kind.is_some() && *dead > 0 { (button(Requeue::Replay, "Replay all")) }
                @if kind.is_none() || *dead > 0 { (button(Requeue::Discard, "Discard")) }
            }
        }
    }
}

fn link(receiver: &str, state: DeliveryState, count: u64) -> Markup {
    html! {
        a href={ "/deliveries?state=" (state) "&receiver=" (links::encoded(receiver)) } {
            (counted(count, &format!("{state} notification")))
        }
    }
}

/// A button that sets the field `name` of a [`DeliveryChoice`].
pub fn requeue_form(frame: &Frame, how: Requeue, name: &str, value: &str, label: &str) -> Markup {
    html! {
        @if frame.may_act() {
            form.triage method="post" action={ "/deliveries/" (how) } {
                (frame.way_back())
                button name=(name) value=(value) { (label) }
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Chosen {
    id: Option<i64>,
    receiver: Option<String>,
    back: Back,
}

pub async fn requeue(
    frame: Frame,
    Path(how): Path<Requeue>,
    Form(Chosen { id, receiver, back }): Form<Chosen>,
) -> Result<Redirect> {
    let which = DeliveryChoice { id, receiver };
    let requeued = match frame.service.requeue(how, &frame.caller.agents, &which).await {
        // It has gone out or been dealt with since the page was drawn.
        Err(ServiceError::NotFound(_)) => Requeued::default(),
        outcome => outcome?,
    };
    let done = match how {
        Requeue::Replay | Requeue::Retry => Done::Queued(requeued.queued),
        Requeue::Discard => Done::Discarded(requeued.skipped),
    };
    Ok(back.after(&done, "/deliveries"))
}
