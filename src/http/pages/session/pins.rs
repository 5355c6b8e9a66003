//! A session's pins: how each stands now, and how it came through the latest boundaries.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::event::SessionKey;
use seamwatch_model::survival::{PinReport, PinStatus, StandingPin};
use seamwatch_model::text::{grouped, shortened};

use crate::http::pages::elements::{Tone, badge, empty, folded, passage, state, table};
use crate::http::pages::frame::Frame;
use crate::http::pages::links;
use crate::http::pages::pins::{choices, later_words};

const GENERATIONS: usize = 10;
const TEXT_CHARS: usize = 140;
const SUGGESTIONS_SHOWN: usize = 6;

/// `standing` is `None` if the pins in force could not be read.
pub fn section(
    frame: &Frame,
    key: &SessionKey,
    standing: Option<&[StandingPin]>,
    boundaries: &[Boundary],
) -> Markup {
    let pins = standing.unwrap_or_default();
    // What the user said last comes first, unless something is lost.
    let suggested = pins.iter().rev().filter(|pin| pin.suggested);
    let suggested = suggested.sorted_by_key(|pin| !pin.status.is_damage());
    let suggested = suggested.map(|pin| suggestion(frame, key, pin)).collect_vec();
    html! {
        (by_generation(standing, boundaries))
        @if !suggested.is_empty() {
            section #suggested {
                header {
                    h2 { "Suggested pins" }
                    small { "These are put back when in doubt. Once promoted, their loss alerts." }
                }
                (folded("suggestions", &suggested, SUGGESTIONS_SHOWN))
            }
        }
    }
}

fn by_generation(standing: Option<&[StandingPin]>, boundaries: &[Boundary]) -> Markup {
    let shown = &boundaries[boundaries.len().saturating_sub(GENERATIONS)..];
    let in_force = standing.unwrap_or_default().iter().filter(|pin| !pin.suggested);
    let reported = shown.iter().rev().flat_map(|boundary| boundary.survival.pins.iter());
    let earlier = reported.filter(|pin| !pin.suggested).map(|pin| (&pin.key, &pin.text));
    let pins = in_force.map(|pin| (&pin.key, &pin.text)).chain(earlier);
    let pins = pins.unique_by(|(key, _)| *key).collect_vec();

    let headings = html! {
        th { "Pin" }
        @if standing.is_some() { th { "Now" } }
        @for boundary in shown.iter().rev() {
            th { a href=(links::boundary(&boundary.id)) { "Boundary " (boundary.generation) } }
        }
    };
    let rows = html! {
        @for (key, text) in &pins {
            tr {
                th scope="row" { (shortened(text, TEXT_CHARS)) small { (key) } }
                @if let Some(standing) = standing {
                    td { (now(standing.iter().find(|pin| pin.key == **key))) }
                }
                @for boundary in shown.iter().rev() {
                    td { (then(boundary.survival.pins.iter().find(|pin| pin.key == **key))) }
                }
            }
        }
    };
    html! {
        section #pins .generations {
            header {
                h2 { "Pins" }
                @if shown.len() < boundaries.len() { small { "The latest " (GENERATIONS) " boundaries" } }
            }
            @if !pins.is_empty() {
                (table("Pins", &headings, &rows))
            } @else if standing.is_some() {
                p.note { "None is set. A pin is a fact or a rule whose loss raises an alert." }
            } @else {
                (empty("The pins in force could not be read", "Try again in a moment."))
            }
        }
    }
}

fn now(pin: Option<&StandingPin>) -> Markup {
    html! {
        @match pin {
            Some(pin) => (state(pin.status)),
            None => small { "retired" },
        }
    }
}

fn then(report: Option<&PinReport>) -> Markup {
    let Some(report) = report else { return html! { small { "not set" } } };
    html! {
        span title=[report.sentence.as_deref()] { (state(report.status)) }
        @if let Some(grounds) = report.grounds() { small { (grounds) } }
        @if let (PinStatus::Kept, Some(fate)) = (report.status, report.rationale) {
            @if fate.is_damage() { small { "rationale " (fate) } }
        }
    }
}

fn suggestion(frame: &Frame, key: &SessionKey, pin: &StandingPin) -> Markup {
    html! {
        li {
            (passage(if pin.text.is_empty() { &pin.key } else { &pin.text }))
            (later_words(&pin.later))
            .row {
                @match pin.status {
                    PinStatus::Kept => (badge(Tone::Good, "in context")),
                    PinStatus::Lost | PinStatus::Changed => (badge(Tone::Warning, pin.status.to_string())),
                    PinStatus::Unknown | PinStatus::Pending => (badge(Tone::Neutral, "unsure")),
                }
                @if let Some(turn) = pin.turn { small { "The user, at turn " (grouped(turn)) } }
                .end { (choices(frame, key, pin, "suggested")) }
            }
        }
    }
}
