//! The size of a session's context or memory, event by event, with its boundaries marked.
//!
//! Points are evenly spaced, since on an axis of time one night's pause would flatten a day's work.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::event::Payload;
use seamwatch_model::forgetting::Observation;
use seamwatch_model::log::Entry;
use seamwatch_model::text::compact;
use seamwatch_model::time::Timestamp;

use crate::http::pages::elements::{Tone, along};
use crate::http::pages::phrases::clock_time;
use crate::http::pages::{boundaries, harm, links};
use crate::store::excerpts::Sample;

/// The plot's top edge and height, in pixels. The boundaries' markers sit above it.
const TOP: u32 = 30;
const HEIGHT: u32 = 180;
/// Past this many boundaries, their numbers no longer fit.
const NUMBERED: usize = 12;
/// An unobserved window is drawn at least this wide, as a share of the plot.
const NARROWEST_WINDOW: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Context,
    Memory,
}

struct Point {
    order: (Timestamp, u64),
    size: u64,
    tail: u64,
}

impl Point {
    fn of(entry: &Entry) -> Option<Self> {
        let (size, tail) = match &entry.payload {
            Payload::Turn(turn) => turn
                .usage
                .map(|usage| (usage.prompt(), usage.tail()))
                .filter(|sizes| sizes.0 > 0)?,
            Payload::Memory(reading) => (reading.records, 0),
            _ => return None,
        };
        Some(Self { order: entry.order(), size, tail })
    }
}

struct Plot {
    /// At least two.
    points: Vec<Point>,
    ceiling: u64,
}

impl Plot {
    /// From 0 at the first point to 1 at the last.
    fn across(&self, index: f64) -> f64 {
        (index / (self.points.len() - 1) as f64).clamp(0.0, 1.0)
    }

    /// Halfway between the points on either side of it.
    fn place(&self, boundary: &Boundary) -> f64 {
        let order = (boundary.timestamp, boundary.position);
        self.across(self.points.partition_point(|point| point.order < order) as f64 - 0.5)
    }

    fn series(&self, class: &str, value: impl Fn(&Point) -> u64) -> Markup {
        let vertex = |(index, point)| {
            let y = 1.0 - value(point) as f64 / self.ceiling as f64;
            format!("{:.1},{:.1}", self.across(index as f64) * 1e3, y * 1e3)
        };
        let line = self.points.iter().enumerate().map(vertex).join(" ");
        html! {
            g.(class) {
                polygon points={ "0,1000 " (line) " 1000,1000" } {} polyline points=(line) {}
            }
        }
    }

    fn window(&self, boundary: &Boundary) -> Markup {
        let half = self.across(1.0).max(NARROWEST_WINDOW) / 2.0;
        let place = self.place(boundary);
        let (left, right) = ((place - half).max(0.0), (place + half).min(1.0));
        html! {
            rect.unobserved x=(along(left)) y=(TOP) width=(along(right - left)) height=(HEIGHT)
                fill="url(#hatching)" {}
        }
    }

    fn marker(&self, boundary: &Boundary, is_numbered: bool) -> Markup {
        let (x, tone) = (along(self.place(boundary)), boundaries::tone(boundary));
        let label = format!("Boundary {}: {}", boundary.generation, harm::in_brief(boundary));
        html! {
            // The table of boundaries has the same links, so the keyboard passes over these.
            a.(tone) href=(links::boundary(&boundary.id)) tabindex="-1" {
                title { (label) }
                // In a crowd, a line for each would hide both the sizes and the trouble.
                @if is_numbered || tone >= Tone::Warning {
                    line x1=(x) x2=(x) y1="16" y2=(TOP + HEIGHT) {}
                }
                circle cx=(x) cy="12" r=(if is_numbered { 10 } else { 4 }) {}
                @if is_numbered { text x=(x) y="16" text-anchor="middle" { (boundary.generation) } }
            }
        }
    }
}

/// The least round number that is at least `peak`, and has a whole half.
fn ceiling(peak: u64) -> u64 {
    let power = 10_u64.pow(peak.max(10).ilog10() - 1);
    let steps = [10, 12, 16, 20, 30, 40, 50, 60, 80, 100].map(|step| power.saturating_mul(step));
    steps.into_iter().find(|step| *step >= peak).unwrap_or(peak)
}

/// `None` unless the sample has two sizes to draw a line between.
pub fn chart(measure: Measure, sample: &Sample, boundaries: &[Boundary]) -> Option<Markup> {
    let points: Vec<_> = sample.entries.iter().filter_map(Point::of).collect();
    let [first, .., last] = &points[..] else { return None };
    let (from, to) = (first.order.0, last.order.0);
    let peak = points.iter().map(|point| point.size).max()?;
    let plot = Plot { points, ceiling: ceiling(peak) };
    let is_unobserved =
        |boundary: &&Boundary| boundary.audit.observation == Observation::Unobserved;
    let unobserved: Vec<_> = boundaries.iter().filter(is_unobserved).collect();
    let (title, series, step) = match measure {
        Measure::Context => ("Context size, in tokens", "Context", "turn"),
        Measure::Memory => ("Memory size, in records", "Records", "reading"),
    };
    Some(html! {
        figure.card.stack {
            figcaption.row {
                h3 { (title) }
                ul.legend.end {
                    li.size { (series) }
                    @if measure == Measure::Context { li.tail { "Uncached tail" } }
                    @if !boundaries.is_empty() { li.boundary { "Boundary" } }
                    @if !unobserved.is_empty() { li.hatched { "Unobserved" } }
                }
            }
            .chart {
                svg width="100%" height=(TOP + HEIGHT + 4) role="img"
                    aria-label={ (title) ", with a peak of " (compact(peak)) }
                {
                    @for half in 0..=2 {
                        @let y = TOP + HEIGHT - HEIGHT * half / 2;
                        line x2="100%" y1=(y) y2=(y) {}
                        text x="-8" y=(y + 4) text-anchor="end" {
                            (compact(plot.ceiling / 2 * u64::from(half)))
                        }
                    }
                    svg y=(TOP) height=(HEIGHT) viewBox="0 0 1000 1000" preserveAspectRatio="none" {
                        (plot.series("size", |point| point.size))
                        @if measure == Measure::Context {
                            (plot.series("tail", |point| point.tail))
                        }
                    }
                    @for boundary in &unobserved { (plot.window(boundary)) }
                    @for boundary in boundaries {
                        (plot.marker(boundary, boundaries.len() <= NUMBERED))
                    }
                }
                .axis.note {
                    span { (clock_time(from)) }
                    span.wide {
                        @if sample.is_whole {
                            "One step a " (step)
                        } @else {
                            "An even sample of " (step) "s"
                        }
                    }
                    span { (clock_time(to)) }
                }
            }
        }
    })
}

/// The pattern that fills unobserved windows, once for all the charts of a page.
pub fn hatching() -> Markup {
    html! {
        svg.hatching width="0" height="0" aria-hidden="true" {
            pattern #hatching width="7" height="7" patternUnits="userSpaceOnUse"
                patternTransform="rotate(45)" { line x1="1" x2="1" y2="7" {} }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_ends_on_a_round_number() {
        let peaks = [0, 7, 11, 41_882, 100_000, 181_000, u64::MAX];
        assert_eq!(peaks.map(ceiling), [10, 10, 12, 50_000, 100_000, 200_000, u64::MAX]);
    }
}
