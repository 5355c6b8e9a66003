//! An agent's versions side by side, each figure with its interval.

use maud::{Markup, html};
use seamwatch_model::fleet::{
    CostUnit, Estimate, FEWEST_SESSIONS, Interval, Measure, Measurement, Trend, Version, Versions,
};
use seamwatch_model::text::grouped;
use strum::VariantArray;

use crate::http::pages::elements::{Tone, along, empty, state, table};
use crate::http::pages::frame::Frame;
use crate::http::pages::phrases::listed;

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
                    @for found in &new.measures {
                        (comparison(found, new, old, versions.cost_unit))
                    }
                }
                p.note {
                    "A dot is the mean over sessions, and its bar the 95% interval. "
                    "Summaries of summaries keep less, so only like generations are compared."
                }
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
        listed(measures.map(|found| found.measure.title().to_lowercase()))
    };
    let better = trending(Trend::Better);
    let unmeasured = trending(Trend::InsufficientData);
    // A summary's length has no worse side.
    let is_judged = new.measures.iter().any(|found| {
        found.trend != Trend::InsufficientData && found.measure != Measure::SummaryLength
    });
    html! {
        @if new.regressed {
            strong { "Yes. " } (new.version) " is clearly worse than " (old.version) " in "
            (trending(Trend::Worse)) "."
        } @else if is_judged {
            strong { "Nothing shows it so far. " } "No measure of " (new.version)
            " is clearly worse than that of " (old.version) "."
        } @else {
            strong { "It cannot be told. " } "Nothing that could show " (new.version)
            " to be worse than " (old.version) " has been measured in " (FEWEST_SESSIONS)
            " sessions of each. That is no sign of health."
        }
        @if !better.is_empty() { " It is better in " (better) "." }
        @if is_judged && !unmeasured.is_empty() { " There is too little data on " (unmeasured) "." }
    }
}

fn comparison(found: &Measurement, new: &Version, old: &Version, unit: CostUnit) -> Markup {
    let own = old.measures.iter().find(|other| other.measure == found.measure);
    let before = found.baseline.or(own.and_then(|own| own.estimate));
    let sides = [(old, before, "before"), (new, found.estimate, "after")];
    let top = |estimate: Estimate| estimate.interval.map_or(estimate.mean, |range| range.high);
    let scale = before.into_iter().chain(found.estimate).map(top).fold(f64::MIN_POSITIVE, f64::max);
    html! {
        figure.card.stack {
            figcaption.row { h3 { (found.measure.title()) } (state(found.trend)) }
            ul.mix.intervals {
                @for (version, estimate, class) in sides {
                    li {
                        code { (version.version) }
                        svg.(class) width="100%" height="14" aria-hidden="true" {
                            line.track x2="100%" y1="7" y2="7" {}
                            @if let Some(Estimate { mean, interval, .. }) = estimate {
                                @if let Some(Interval { low, high }) = interval {
                                    line x1=(along(low / scale)) x2=(along(high / scale))
                                        y1="7" y2="7" {}
                                }
                                circle cx=(along(mean / scale)) cy="7" r="5" {}
                            }
                        }
                        span.number { (mean(found.measure, estimate, unit)) }
                    }
                }
            }
        }
    }
}

fn mean(measure: Measure, estimate: Option<Estimate>, unit: CostUnit) -> String {
    estimate.map_or("No data".to_owned(), |estimate| measure.show(estimate.mean, unit))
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
        (mean(found.measure, found.estimate, unit))
        @if let Some(Interval { low, high }) = interval {
            // The unit is written once, after the upper end.
            small { (show(low).split(' ').next().unwrap_or_default()) " to " (show(high)) }
        }
        @if let Some(baseline) = found.baseline { small { "against " (show(baseline.mean)) } }
    }
}
