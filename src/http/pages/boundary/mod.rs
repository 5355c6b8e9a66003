//! One boundary, where an alert's link leads: what happened and what to do, then the evidence.

mod behaviour;
mod dropped;
mod summary;
mod turns;
mod verdict;

use axum::response::Response;
use maud::{Markup, html};
use seamwatch_analysis::boundary_id;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::Verdict;
use seamwatch_model::event::Payload;
use seamwatch_model::log::Entry;
use seamwatch_model::recommendation::{Action, Recommendation};
use seamwatch_model::text::grouped;

use super::elements::{crumbs, empty};
use super::frame::Frame;
use super::phrases::clock_time;
use super::{alerts, findings, links};
use crate::http::error::Result;
use crate::http::extract::NamedBoundary;
use crate::store::excerpts::Surroundings;

const TURNS_EACH_SIDE: usize = 6;

pub async fn page(frame: Frame, NamedBoundary(mut boundary): NamedBoundary) -> Result<Response> {
    let store = &frame.service.store;
    let row = frame.service.session_row(&boundary.key).await?;
    let opens_it = |entry: &Entry| boundary_id(&boundary.key, entry) == boundary.id;
    let opener = store.entry_at(&row, boundary.position, opens_it).await?;
    let around = match &opener {
        Some(entry) => {
            store.surroundings(row.id, entry, boundary.position, TURNS_EACH_SIDE).await?
        }
        None => Surroundings::default(),
    };
    let compaction = opener.as_ref().and_then(|entry| match &entry.payload {
        Payload::Compaction(compaction) => Some(&**compaction),
        _ => None,
    });
    let dropped = dropped::section(&frame, &boundary, compaction).await?;
    let overview = store.overview(row.id).await?;
    if let Some(overview) = &overview {
        overview.present(&mut boundary, frame.now);
    }
    let advice = overview.map(|session| session.recommendation);

    let alerts = alerts::of_boundary(&frame, &boundary).await?;

    let behaviour = html! { (behaviour::section(&boundary.behaviour)) (turns::section(&around)) };
    let mut evidence = [behaviour, html! { (summary::section(&boundary, compaction)) (dropped) }];
    // Where behaviour did not change, any news is in what the boundary kept.
    if boundary.behaviour.verdict != Verdict::Drifted {
        evidence.reverse();
    }
    let headline = verdict::headline(&boundary);
    let content = html! {
        header.hero {
            (crumbs(Some(&boundary.key.agent), Some(&boundary.key)))
            h1 { (headline) }
            p.lede { (verdict::lede(&boundary)) }
            (circumstances(&frame, &boundary))
        }
        .stack {
            @for alert in &alerts { (alerts::banner(&frame, alert).await?) }
            (verdict::figures(&boundary, compaction))
        }
        (what_and_what_next(&boundary, &advice.unwrap_or_default()))
        @for part in &evidence { (part) }
    };
    Ok(frame.page(&format!("{headline} · {}", boundary.key), &content))
}

fn circumstances(frame: &Frame, boundary: &Boundary) -> Markup {
    html! {
        ul.meta {
            li { "Boundary " (boundary.generation) ", after turn " (grouped(boundary.turn)) }
            li { (frame.time(boundary.timestamp)) ", " (clock_time(boundary.timestamp)) }
            @if !boundary.announced { li { "Inferred: no compaction event announced it" } }
            @if let Some(trigger) = &boundary.trigger { li { "Trigger: " (trigger) } }
            @if let Some(version) = &boundary.version { li { "Version: " (version) } }
            li { a href={ "/v1" (links::boundary(&boundary.id)) } { "JSON" } }
        }
    }
}

/// The recommendation is the session's, so it is shown only where this boundary is a ground for it.
fn what_and_what_next(boundary: &Boundary, advice: &Recommendation) -> Markup {
    let is_pressing = findings::gravest(&boundary.findings).is_some();
    html! {
        @if !boundary.findings.is_empty() {
            .columns {
                section { h2 { "What happened" } (findings::list(&boundary.findings)) }
                section {
                    h2 { "What to do" }
                    @if advice.action == Action::None {
                        (empty("Nothing", "No finding in this session calls for action now."))
                    } @else if is_pressing {
                        (findings::advice(advice))
                    } @else {
                        (empty("Nothing about this boundary", html! {
                            "But " a href=(links::session(&boundary.key)) { "its session" }
                            " needs attention for another reason."
                        }))
                    }
                }
            }
        }
    }
}
