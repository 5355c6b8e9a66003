//! How each pin came through each of the latest boundaries.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::survival::{PinReport, PinStatus};
use seamwatch_model::text::shortened;

use crate::http::pages::elements::{state, table};
use crate::http::pages::links;

const GENERATIONS: usize = 10;
const TEXT_CHARS: usize = 140;

pub fn section(boundaries: &[Boundary]) -> Markup {
    let shown = &boundaries[boundaries.len().saturating_sub(GENERATIONS)..];
    let newest_first = shown.iter().rev().flat_map(|boundary| boundary.survival.pins.iter());
    let pins = newest_first.unique_by(|pin| &pin.key).sorted_by_key(|pin| pin.suggested);
    if pins.len() == 0 {
        return html! {};
    }
    let headings = html! {
        th { "Pin" }
        @for boundary in shown {
            th { a href=(links::boundary(&boundary.id)) { "Gen. " (boundary.generation) } }
        }
    };
    let rows = html! { @for pin in pins { (row(pin, shown)) } };
    html! {
        section.generations {
            header {
                h2 { "Pins by generation" }
                @if shown.len() < boundaries.len() { small { "The latest " (GENERATIONS) } }
            }
            (table("Pins by generation", &headings, &rows))
        }
    }
}

fn row(pin: &PinReport, boundaries: &[Boundary]) -> Markup {
    html! {
        tr {
            th scope="row" {
                @if pin.suggested { "Suggested" } @else { (pin.key) }
                small { (shortened(&pin.text, TEXT_CHARS)) }
            }
            @for boundary in boundaries {
                td {
                    @match boundary.survival.pins.iter().find(|report| report.key == pin.key) {
                        Some(report) => (cell(report)),
                        None => small { "not set" },
                    }
                }
            }
        }
    }
}

fn cell(report: &PinReport) -> Markup {
    html! {
        span title=[report.sentence.as_deref()] { (state(report.status)) }
        @if let Some(grounds) = report.grounds() { small { (grounds) } }
        @if let (PinStatus::Kept, Some(fate @ (PinStatus::Lost | PinStatus::Changed))) =
            (report.status, report.rationale)
        {
            small { "rationale " (fate) }
        }
    }
}
