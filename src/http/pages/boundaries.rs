//! A boundary in brief: how each of its checks came out, and a table of several.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::harm::{harms, losses};

use super::elements::{Tone, badge, state, table};
use super::findings::{gravest, ranked};
use super::frame::Frame;
use super::phrases::percent;
use super::{audit, harm, links};

/// That of its gravest standing finding, or else of its verdict once nothing stands or is lost.
pub fn tone(boundary: &Boundary) -> Tone {
    match gravest(&boundary.findings) {
        Some(finding) => finding.severity.into(),
        None if harms(boundary).next().is_some() || losses(boundary).next().is_some() => {
            Tone::Neutral
        }
        None => Tone::from(boundary.behaviour.verdict).min(Tone::Neutral),
    }
}

/// `boundaries` are oldest first, and are shown newest first.
pub fn list(frame: &Frame, boundaries: &[Boundary]) -> Markup {
    let is_audited = boundaries.iter().any(|boundary| audit::state(&boundary.audit).is_some());
    let headings = html! {
        th { "Boundary" } th { "Findings and losses" } th.wide { "Behaviour" }
        @if is_audited { th.wide { "Audit trail" } }
        th.number.wide { "Detail kept" } th.number.wide { "When" }
    };
    let rows =
        html! { @for boundary in boundaries.iter().rev() { (row(frame, boundary, is_audited)) } };
    table("Boundaries", &headings, &rows)
}

fn row(frame: &Frame, boundary: &Boundary, is_audited: bool) -> Markup {
    let findings = ranked(&boundary.findings).into_iter().unique_by(|found| found.kind);
    html! {
        tr {
            td.name {
                a href=(links::boundary(&boundary.id)) { "Boundary " (boundary.generation) }
                @if !boundary.announced { small { "inferred" } }
            }
            td {
                @for finding in findings {
                    @if finding.stands() {
                        .finding.(Tone::from(finding.severity)) { (finding.kind.headline()) }
                    } @else {
                        small {
                            (finding.kind.headline())
                            @if finding.false_alarm { " (false alarm)" }
                            @else if finding.repaired { " (repaired)" } @else { " (superseded)" }
                        }
                    }
                }
                @match harm::what_it_lost(boundary) {
                    Some(lost) => div { (lost) },
                    None if boundary.findings.is_empty() => small { (harm::nothing_found(boundary)) },
                    None => {},
                }
            }
            td.wide { (state(boundary.behaviour.verdict)) }
            @if is_audited {
                td.wide {
                    @match audit::state(&boundary.audit) {
                        Some((tone, label)) => (badge(tone, label)),
                        None => small { "No record counts" },
                    }
                }
            }
            td.number.wide { (boundary.survival.detail_kept.map_or("–".to_owned(), percent)) }
            td.number.wide { (frame.time(boundary.timestamp)) }
        }
    }
}
