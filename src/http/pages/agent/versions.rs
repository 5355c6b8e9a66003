//! An agent's versions side by side, each figure with its interval.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::fleet::{
    CostUnit, Estimate, FEWEST_SESSIONS, Interval, Measure, Measurement, Trend, Version, Versions,
};
use seamwatch_model::text::grouped;
use strum::VariantArray;

use crate::http::pages::elements::{Tone, along, empty, state, table};
use crate::http::pages::frame::Frame;

impl From<Trend> for Tone {
    fn from(trend: Trend) -> Self {
        match trend {
            Trend::Worse => Self::Warning,
            Trend::Better => Self::Good,
            Trend::Changed | Trend::Unclear | Trend::InsufficientData => Self::Neutral,
        }
    }
}

pub fn section(frame: &Frame, versions: &Versions) -> Markup {
    html! {
        section #versions {
            h2 { "Did the deploy make it worse?" }
            @if let Some((new, old)) = versions.latest_pair() {
                p.lede { (answer(new, old)) }
                @if let Some(newest) = versions.versions.first().filter(|newest| *newest != new) {
                    p { "The newest, " (newest.version) ", has too few sessions to compare." }
                }
                .columns.close {
                    @for (after, before) in new.measures.iter().zip(&old.measures) {
                        (comparison([(old, before), (new, after)], versions.cost_unit))
                    }
                }
                p.note { "A dot is the mean over sessions, and its bar the 95% interval." }
            } @else {
                (empty("Nothing to compare yet", html! {
                    "That takes two values of " code { "version" } " in the events, each with "
                    (FEWEST_SESSIONS) " sessions that have crossed a boundary."
                }))
            }
            @if !versions.versions.is_empty() { (list(frame, versions)) }
        }
    }
}

fn answer(new: &Version, old: &Version) -> Markup {
    let trending = |trend| {
        let measures = new.measures.iter().filter(|found| found.trend == trend);
        measures.map(|found| found.measure.title().to_lowercase()).join(" and ")
    };
    let better = trending(Trend::Better);
    html! {
        @if new.regressed {
            strong { "Yes. " } (new.version) " is clearly worse than " (old.version) " in "
            (trending(Trend::Worse)) "."
        } @else {
            strong { "Nothing shows it so far. " } "No measure of " (new.version)
            " is clearly worse than that of " (old.version) "."
        }
        @if !better.is_empty() { " It is better in " (better) "." }
    }
}

fn comparison(sides: [(&Version, &Measurement); 2], unit: CostUnit) -> Markup {
    let [_, (_, &Measurement { measure, trend, .. })] = sides;
    let top = |estimate: Estimate| estimate.interval.map_or(estimate.mean, |range| range.high);
    let tops = sides.iter().filter_map(|(_, side)| side.estimate.map(top));
    let scale = tops.fold(f64::MIN_POSITIVE, f64::max);
    html! {
        figure.card.stack {
            figcaption.row { h3 { (measure.title()) } (state(trend)) }
            ul.mix.intervals {
                @for ((version, side), class) in sides.into_iter().zip(["before", "after"]) {
                    li {
                        code { (version.version) }
                        svg.(class) width="100%" height="14" aria-hidden="true" {
                            line.track x2="100%" y1="7" y2="7" {}
                            @if let Some(Estimate { mean, interval, .. }) = side.estimate {
                                @if let Some(Interval { low, high }) = interval {
                                    line x1=(along(low / scale)) x2=(along(high / scale))
                                        y1="7" y2="7" {}
                                }
                                circle cx=(along(mean / scale)) cy="7" r="5" {}
                            }
                        }
                        span.number { (mean(side, unit)) }
                    }
                }
            }
        }
    }
}

fn mean(found: &Measurement, unit: CostUnit) -> String {
    found.estimate.map_or("No data".to_owned(), |estimate| found.measure.show(estimate.mean, unit))
}

fn list(frame: &Frame, versions: &Versions) -> Markup {
    let headings = html! {
        th { "Version" } th.number { "Sessions" }
        @for measure in Measure::VARIANTS { th.number { (measure.title()) } }
    };
    let rows = html! {
        @for version in &versions.versions {
            tr {
                th scope="row" {
                    (version.version)
                    small { "First seen " (frame.time(version.first_boundary_at)) }
                }
                td.number { (grouped(version.sessions)) }
                @for found in &version.measures { td.number { (cell(found, versions.cost_unit)) } }
            }
        }
    };
    table("Versions", &headings, &rows)
}

fn cell(found: &Measurement, unit: CostUnit) -> Markup {
    let show = |value| found.measure.show(value, unit);
    let interval = found.estimate.and_then(|estimate| estimate.interval);
    html! {
        @if matches!(found.trend, Trend::Worse | Trend::Better) { (state(found.trend)) " " }
        (mean(found, unit))
        @if let Some(Interval { low, high }) = interval {
            // The unit is written once, after the upper end.
            small { (show(low).split(' ').next().unwrap_or_default()) " to " (show(high)) }
        }
    }
}
