//! An alert as an item of a list, and as a banner above its evidence.

use maud::{Markup, html};
use seamwatch_model::alert::{Alert, AlertState, Resolution};
use seamwatch_model::recommendation::Action;
use seamwatch_model::text::shortened;

use crate::http::pages::elements::{Tone, badge, state};
use crate::http::pages::findings::{order, prose};
use crate::http::pages::frame::Frame;
use crate::http::pages::links;
use crate::http::pages::phrases::spaced;

const MESSAGE_CHARS: usize = 240;

/// Only an alert that nobody has answered is in colour.
fn tone(alert: &Alert) -> Tone {
    if alert.state == AlertState::Firing { alert.severity.into() } else { Tone::Neutral }
}

pub fn list(frame: &Frame, alerts: &[Alert]) -> Markup {
    html! { ul.card.list.alerts { @for alert in alerts { (item(frame, alert)) } } }
}

fn item(frame: &Frame, alert: &Alert) -> Markup {
    let lead = alert.standing().chain(&alert.findings).find(|found| found.kind == alert.kind);
    html! {
        li.(tone(alert)) {
            .stack {
                .row {
                    h3 { a href=(links::evidence(alert)) { (alert.title) } }
                    @if alert.is_open() { (state(alert.severity)) }
                }
                @if let Some(lead) = lead {
                    p { (prose(&shortened(&lead.message, MESSAGE_CHARS))) }
                }
                ul.meta {
                    (progress(frame, alert))
                    @if alert.is_open() && alert.recommendation.action != Action::None {
                        li { "Advice: " (order(alert.recommendation.action)) }
                    }
                }
            }
            @if alert.is_open() && frame.may_act() {
                form.row method="post" action=(links::alert(alert, "resolve")) {
                    (frame.way_back())
                    (next_step(alert))
                    @if alert.state == AlertState::Acknowledged { (false_alarm()) }
                }
            }
        }
    }
}

pub fn banner(frame: &Frame, alert: &Alert) -> Markup {
    let may_answer = frame.may_act() && alert.resolution != Some(Resolution::FalseAlarm);
    html! {
        section.card.notice.banner.(tone(alert)) aria-label="Alert" {
            .stack {
                .row {
                    strong { "Alert " (alert.state) }
                    (badge(tone(alert), alert.severity.to_string()))
                }
                ul.meta {
                    (progress(frame, alert))
                    @if alert.is_open() && frame.may_act() {
                        li { a href=(links::silence(alert)) { "Silence…" } }
                    }
                }
            }
            @if may_answer {
                form.row method="post" action=(links::alert(alert, "resolve")) {
                    (frame.way_back())
                    input name="note" placeholder="Note (optional)" aria-label="Note";
                    @if alert.is_open() { (next_step(alert)) }
                    @if alert.state == AlertState::Firing { button { "Resolve" } }
                    (false_alarm())
                }
            }
        }
    }
}

/// The form's first button, which is also what Enter presses.
fn next_step(alert: &Alert) -> Markup {
    html! {
        @if alert.state == AlertState::Firing {
            button.next formaction=(links::alert(alert, "acknowledge")) { "Acknowledge" }
        } @else {
            button.next { "Resolve" }
        }
    }
}

fn false_alarm() -> Markup {
    html! { button name="resolution" value=(Resolution::FalseAlarm) { "False alarm" } }
}

/// What has happened to the alert, and who was told or why nobody was.
fn progress(frame: &Frame, alert: &Alert) -> Markup {
    html! {
        li { "Fired " (frame.time(alert.fired_at)) }
        @if let (Some(time), Some(resolution)) = (alert.resolved_at, alert.resolution) {
            li { "Resolved " (frame.time(time)) ": " (spaced(resolution)) }
        } @else if let Some(time) = alert.acknowledged_at {
            li { "Acknowledged " (frame.time(time)) }
        }
        @if alert.silenced_by.is_some() { li { a href="/silences" { "Silenced" } } }
        @if !alert.notified.is_empty() {
            li {
                a href={ "/deliveries?alert=" (links::encoded(&alert.id)) } {
                    "Routed to " (alert.notified.join(", "))
                }
            }
        } @else if alert.quiet {
            li { "From old or imported events: nobody was told" }
        }
        @if let Some(note) = &alert.note { li { "Note: " (shortened(note, MESSAGE_CHARS)) } }
    }
}
