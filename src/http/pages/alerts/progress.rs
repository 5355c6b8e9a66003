//! What has happened to an alert, and who has heard of it or why nobody has.

use std::collections::HashMap;

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::alert::{Alert, Delivery, Reception};
use seamwatch_model::time::Timestamp;

use crate::http::error::Result;
use crate::http::pages::frame::Frame;
use crate::http::pages::links;
use crate::http::pages::phrases::spaced;

/// What the outbox knows of some alerts.
pub struct Progress {
    deliveries: Vec<Delivery>,
    /// When each paused receiver's pause ends.
    pauses: HashMap<String, Timestamp>,
}

impl Progress {
    pub async fn of(frame: &Frame, alerts: &[Alert]) -> Result<Self> {
        let store = &frame.service.store;
        let ids = alerts.iter().map(|alert| alert.id.as_str()).collect_vec();
        let (deliveries, pauses) =
            tokio::try_join!(store.deliveries_of(&ids), store.pauses(frame.now))?;
        Ok(Self { deliveries, pauses: pauses.into_iter().collect() })
    }

    /// Items for a `ul.meta`.
    pub fn items(&self, frame: &Frame, alert: &Alert) -> Markup {
        html! {
            li { "Fired " (frame.time(alert.fired_at)) }
            @if let (Some(time), Some(resolution)) = (alert.resolved_at, alert.resolution) {
                li { "Resolved " (frame.time(time)) ": " (spaced(resolution)) }
            } @else if let Some(time) = alert.acknowledged_at {
                li { "Acknowledged " (frame.time(time)) }
            }
            @if alert.silenced_by.is_some() { li { a href="/silences" { "Silenced" } } }
            @for receiver in &alert.notified { li { (self.reception(frame, alert, receiver)) } }
            @if alert.quiet { li { "From old or imported events: nobody was told" } }
        }
    }

    fn reception(&self, frame: &Frame, alert: &Alert, receiver: &str) -> Markup {
        let reception = Reception::of(alert, receiver, &self.deliveries);
        let is_waiting = matches!(reception, Reception::Queued | Reception::Failing);
        let is_amiss = !matches!(reception, Reception::Queued | Reception::Delivered);
        html! {
            a.error[is_amiss] href={ "/deliveries?alert=" (links::encoded(&alert.id)) } {
                (reception.phrase()) " " (receiver)
            }
            @if let Some(&until) = self.pauses.get(receiver).filter(|_| is_waiting) {
                ", which asked for a pause that ends " (frame.time(until))
            }
        }
    }
}
