//! What the user and the agent said just before a boundary, and just after.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::event::{Fingerprint, Payload, ToolCall, Turn, Weights};
use seamwatch_model::log::Entry;
use seamwatch_model::text::{counted, shortened};

use crate::http::pages::elements::{Tone, badge, empty};
use crate::store::excerpts::Surroundings;

const TEXT_CHARS: usize = 400;
const TARGET_CHARS: usize = 160;
const LISTED: usize = 6;

pub fn section(around: &Surroundings) -> Markup {
    html! {
        @if !around.before.is_empty() || !around.after.is_empty() {
            .columns {
                (side("The last turns before", &around.before))
                (side("What happened after", &around.after))
            }
        }
    }
}

fn side(title: &str, entries: &[Entry]) -> Markup {
    html! {
        section {
            h2 { (title) }
            @if entries.is_empty() {
                (empty("None", "The log holds no turn on this side."))
            } @else {
                ol.card.list.turns {
                    @for entry in entries {
                        @match &entry.payload {
                            Payload::User(message) => li.user {
                                small { "User" }
                                p { (shortened(message.text.trim(), TEXT_CHARS)) }
                            },
                            Payload::Turn(taken) => li { (turn(taken)) },
                            Payload::ToolCall(made) => li { (call(made)) },
                            Payload::Fingerprint(window) => li { (fingerprint(window)) },
                            _ => {},
                        }
                    }
                }
            }
        }
    }
}

fn turn(turn: &Turn) -> Markup {
    let text = turn.text.trim();
    html! {
        @if !text.is_empty() {
            p { (shortened(text, TEXT_CHARS)) }
        } @else if turn.tools.is_empty() && turn.error.is_none() {
            small { "A turn with no text and no calls" }
        }
        @if let Some(error) = &turn.error {
            p { (badge(Tone::Critical, "response failed")) " " (shortened(error, TARGET_CHARS)) }
        }
        @for made in turn.tools.iter().take(LISTED) { (call(made)) }
        @if turn.tools.len() > LISTED {
            small { "And " (counted((turn.tools.len() - LISTED) as u64, "more call")) }
        }
    }
}

fn call(call: &ToolCall) -> Markup {
    html! {
        code {
            strong { (call.name) } " " (shortened(&call.target, TARGET_CHARS))
            @if call.error { " " (badge(Tone::Critical, "failed")) }
        }
    }
}

fn fingerprint(window: &Fingerprint) -> Markup {
    html! {
        small { "A fingerprint of " (counted(window.turns, "turn")) }
        @for (label, weights) in [("tools", &window.tools), ("terms", &window.vocabulary)] {
            @if !weights.is_empty() { code { strong { (label) } " " (heaviest(weights)) } }
        }
    }
}

fn heaviest(weights: &Weights) -> String {
    let heaviest = weights.iter().k_largest_by(LISTED, |a, b| a.1.total_cmp(b.1));
    heaviest.map(|(name, _)| shortened(name, TARGET_CHARS)).join(", ")
}
