//! The two sides of a boundary compared, and how unusual the difference is.

use maud::{Markup, html};
use seamwatch_model::drift::{Behaviour, Comparison, ToolShare};
use seamwatch_model::text::grouped;

use crate::http::pages::elements::{Tone, along};
use crate::http::pages::phrases::{chance, percent};

/// The scale runs from a chance of 1 down to one of 1 in 10 to this power.
const DECADES: u32 = 4;

pub fn section(behaviour: &Behaviour) -> Markup {
    let Some(comparison) = &behaviour.comparison else { return html! {} };
    html! {
        section {
            h2 { "Behaviour before and after" }
            .columns.close {
                (tool_mix(&comparison.tools))
                (terms(comparison))
            }
            @if let Some(p_value) = behaviour.p_value {
                (among_placebos(behaviour, p_value, comparison.false_alarm_rate))
            }
        }
    }
}

fn tool_mix(tools: &[ToolShare]) -> Markup {
    let widest = tools.iter().map(|tool| tool.before.max(tool.after)).fold(0.01, f64::max);
    html! {
        figure.card.stack {
            figcaption.row {
                h3 { "Tool mix" }
                ul.legend.end { li.before { "Before" } li.after { "After" } }
            }
            @if tools.is_empty() { p.note { "No tool was called on either side." } }
            ul.mix {
                @for tool in tools {
                    li {
                        code { (tool.name) }
                        svg width="100%" height="16" aria-hidden="true" {
                            rect.before width=(along(tool.before / widest)) height="7" rx="2" {}
                            rect.after width=(along(tool.after / widest)) y="9" height="7" rx="2" {}
                        }
                        small { (percent(tool.before)) " → " (percent(tool.after)) }
                    }
                }
            }
        }
    }
}

fn terms(comparison: &Comparison) -> Markup {
    let sides = [
        ("Terms that went", "before", &comparison.terms_lost),
        ("Terms that came", "after", &comparison.terms_gained),
    ];
    html! {
        .card.stack {
            @for (title, side, terms) in sides {
                h3 { (title) }
                @if terms.is_empty() {
                    p.note { "None stands out." }
                } @else {
                    ul.terms.(side) { @for term in terms { li { (term) } } }
                }
            }
        }
    }
}

/// From 0 for a certainty to 1 at the end of the scale.
fn rarity(probability: f64) -> f64 {
    (probability.recip().log10() / f64::from(DECADES)).clamp(0.0, 1.0)
}

/// The anchor that keeps a label at `place` inside the picture.
fn anchor(place: f64) -> &'static str {
    match place {
        ..0.2 => "start",
        0.8.. => "end",
        _ => "middle",
    }
}

fn among_placebos(behaviour: &Behaviour, p_value: f64, false_alarm_rate: f64) -> Markup {
    let (here, alarm) = (rarity(p_value), rarity(false_alarm_rate));
    let label = format!("This boundary ({})", chance(p_value));
    let scores = behaviour.scores;
    let scores =
        [("tools", scores.tools), ("vocabulary", scores.vocabulary), ("topic", scores.topic)];
    html! {
        figure.card.stack {
            figcaption {
                h3 { "Among placebos" }
                p.note {
                    "Each tick is a hundredth of the placebos: points where nothing was compacted, "
                    "scored the same way. From " (chance(false_alarm_rate)) " on, it is drift."
                }
            }
            svg.placebos.(Tone::from(behaviour.verdict)) width="100%" height="72" role="img"
                aria-label=(label)
            {
                rect x=(along(alarm)) y="22" width=(along(1.0 - alarm)) height="28" rx="3" {}
                line x2="100%" y1="50" y2="50" {}
                @for percentile in 1..=100 {
                    @let x = along(rarity(f64::from(percentile) / 100.0));
                    line x1=(x) x2=(x) y1="28" y2="44" {}
                }
                @for decade in 0..=DECADES {
                    @let place = f64::from(decade) / f64::from(DECADES);
                    text.wide[decade % 2 == 1] x=(along(place)) y="68" text-anchor=(anchor(place)) {
                        @if decade == 0 { "Common" } @else { "1 in " (grouped(10_u64.pow(decade))) }
                    }
                }
                circle cx=(along(here)) cy="36" r="8" {}
                text.here x=(along(here)) y="13" text-anchor=(anchor(here)) { (label) }
            }
            ul.meta {
                @for (name, score) in scores {
                    @if let Some(score) = score {
                        li { "Divergence of " (name) ": " (format!("{score:.2}")) }
                    }
                }
                li { "Calibration: " (behaviour.calibration) }
            }
        }
    }
}
