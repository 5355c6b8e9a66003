//! What a session has paid for the part of its prompts that the cache did not serve.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::rent::{BustsByCause, Rent};
use seamwatch_model::text::{compact, counted, grouped};

use crate::http::pages::elements::{Tone, figure};
use crate::http::pages::phrases::percent;

pub fn section(rent: &Rent) -> Markup {
    if rent.prompt_tokens == 0 {
        return html! {};
    }
    let share = |part: u64, whole: u64| percent(part as f64 / whole.max(1) as f64);
    let tail = share(rent.tail_tokens, rent.prompt_tokens);
    let avoidable = share(rent.avoidable_tokens, rent.tail_tokens);
    let (cost, unit) = match rent.cost {
        Some(money) => (format!("{money:.2}"), "at the configured prices"),
        None => (compact(rent.cost_tokens.round() as u64), "in uncached input tokens"),
    };
    let figures = [
        ("Rent", cost, unit.to_owned()),
        ("Uncached tail", compact(rent.tail_tokens), format!("{tail} of all prompt tokens")),
        ("Avoidable", compact(rent.avoidable_tokens), format!("{avoidable} of the tail")),
        ("Cache busts", grouped(rent.cache_busts), causes(rent.busts_by_cause)),
    ];
    html! {
        section {
            header {
                h2 { "Tail rent" }
                @if rent.estimated_turns > 0 {
                    small {
                        "Estimated from text for " (counted(rent.estimated_turns, "turn"))
                        " with no usage"
                    }
                }
            }
            dl.card.figures {
                @for (label, value, note) in figures { (figure(label, Tone::Neutral, value, note)) }
            }
        }
    }
}

fn causes(busts: BustsByCause) -> String {
    let causes = [
        (busts.prefix_change, "from a changed prefix"),
        (busts.idle, "after a pause"),
        (busts.model_change, "from a change of model"),
    ];
    let seen = causes.into_iter().filter(|(count, _)| *count > 0);
    seen.map(|(count, cause)| format!("{} {cause}", grouped(count))).join(", ")
}
