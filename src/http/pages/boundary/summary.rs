//! A boundary's pins, and its summary with the sentences that speak of them marked.

use std::ops::Range;

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::event::Compaction;
use seamwatch_model::harm::is_cleared;
use seamwatch_model::survival::{PinReport, PinStatus, StandingPin};
use seamwatch_model::text::{clip, counted};

use crate::http::pages::elements::{self, Tone, badge, empty, folded, state};
use crate::http::pages::frame::Frame;
use crate::http::pages::pins::choices;

const SHOWN_CHARS: usize = 50_000;
const PINS_SHOWN: usize = 8;

/// `standing` are the pins in force now.
pub fn pins(frame: &Frame, boundary: &Boundary, standing: &[StandingPin]) -> Markup {
    let worst_first = boundary.survival.pins.iter();
    let worst_first = worst_first.sorted_by_key(|pin| (!pin.status.is_damage(), pin.suggested));
    let now = |key: &str| standing.iter().find(|pin| pin.key == key);
    let rows = worst_first.map(|pin| report(frame, boundary, pin, now(&pin.key)));
    let rows = rows.collect_vec();
    html! {
        @if !rows.is_empty() {
            section #pins {
                h2 { "What was pinned" }
                (folded("pins", &rows, PINS_SHOWN))
                @if boundary.survival.pins_dropped > 0 {
                    p.note {
                        "The session has too many pins, and no longer follows "
                        (counted(boundary.survival.pins_dropped, "older pin")) "."
                    }
                }
            }
        }
    }
}

fn report(
    frame: &Frame,
    boundary: &Boundary,
    pin: &PinReport,
    now: Option<&StandingPin>,
) -> Markup {
    html! {
        li.pair {
            .stack {
                (elements::passage(&pin.text))
                .row {
                    small { (pin.key) }
                    @if pin.suggested {
                        @let is_promoted = now.is_some_and(|now| !now.suggested);
                        small { @if is_promoted { "Promoted to a pin" } @else { "Suggested" } }
                    }
                    @if let Some(now) = now { (choices(frame, &boundary.key, now, "pins")) }
                }
            }
            .stack.fate.(Tone::from(pin.status)) {
                .row {
                    (state(pin.status))
                    @if is_cleared(boundary, &pin.key) { (badge(Tone::Neutral, "false alarm")) }
                    @if let Some(rationale) = pin.rationale.filter(|it| *it != pin.status) {
                        (badge(rationale.into(), format!("rationale {rationale}")))
                    }
                    @if let Some(grounds) = pin.grounds() { small.cause { (grounds) } }
                }
                @match &pin.sentence {
                    Some(sentence) => p { (sentence) },
                    None if pin.status == PinStatus::Lost => p.note { "Not found in the summary" },
                    None => {},
                }
            }
        }
    }
}

pub fn texts(compaction: &Compaction, pins: &[PinReport]) -> Markup {
    html! {
        section {
            h2 { "What was left" }
            @match compaction.summary_text.as_deref() {
                None => (empty(
                    "No summary to read",
                    "The agent wrote none, its harness encrypts it, or this server keeps no prose.",
                )),
                Some(text) if text.trim().is_empty() => (empty(
                    "The summary failed",
                    "The agent went on with no account of its earlier work.",
                )),
                Some(text) => (passage("Summary", text, pins)),
            }
            @if let Some(text) = &compaction.retained_text {
                (passage("Kept beside the summary", text, pins))
            }
        }
    }
}

fn passage(title: &str, text: &str, pins: &[PinReport]) -> Markup {
    let shown = clip(text, SHOWN_CHARS);
    let marks = marks(shown, pins);
    let starts = [0].into_iter().chain(marks.iter().map(|(range, _)| range.end));
    let rest = marks.last().map_or(0, |(range, _)| range.end);
    html! {
        .card.stack {
            .row {
                h3 { (title) }
                small.end {
                    @if shown.len() < text.len() { "The start of " }
                    (counted(text.chars().count() as u64, "character"))
                }
            }
            pre tabindex="0" {
                @for (start, (range, pin)) in starts.zip(&marks) {
                    (shown[start..range.start])
                    mark.(Tone::from(pin.status)) title={ (pin.key) ": " (pin.status) } {
                        (shown[range.clone()])
                    }
                }
                (shown[rest..].trim_end())
            }
        }
    }
}

/// Where each pin's sentence is, in order and without overlap. Where several pins share a
/// sentence, the one that fared worst colours it.
fn marks<'a>(text: &str, pins: &'a [PinReport]) -> Vec<(Range<usize>, &'a PinReport)> {
    let locate = |pin: &'a PinReport| {
        let sentence = pin.sentence.as_deref()?.trim_end_matches('…');
        let start = text.find(sentence).filter(|_| !sentence.is_empty())?;
        Some((start..start + sentence.len(), pin))
    };
    let mut marks: Vec<_> = pins.iter().filter_map(locate).collect();
    marks.sort_by_key(|(range, pin)| (range.start, std::cmp::Reverse(Tone::from(pin.status))));
    marks.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    marks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pin(key: &str, status: PinStatus, sentence: &str) -> PinReport {
        let (key, sentence) = (key.to_owned(), Some(sentence.to_owned()));
        PinReport {
            key,
            text: String::new(),
            suggested: false,
            status,
            rationale: None,
            sentence,
            tier: None,
            doubt: None,
        }
    }

    #[test]
    fn marks_never_overlap_and_show_the_worse_news() {
        let pins = [
            pin("last", PinStatus::Kept, "Prices are in…"),
            pin("kept", PinStatus::Kept, "Tokens last 9 días."),
            pin("changed", PinStatus::Changed, "Tokens last 9 días."),
            pin("within", PinStatus::Kept, "9 días"),
            pin("elsewhere", PinStatus::Kept, "Not in this text."),
        ];
        let text = "Tokens last 9 días. Prices are in €.";
        let found = marks(text, &pins).into_iter().map(|(range, pin)| (&text[range], &*pin.key));
        let expected = [("Tokens last 9 días.", "changed"), ("Prices are in", "last")];
        assert_eq!(Vec::from_iter(found), expected);
    }
}
