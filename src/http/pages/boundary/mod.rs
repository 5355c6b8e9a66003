//! One boundary, where an alert's link leads: what to do, what the summary kept and lost, and what
//! happened after.

mod behaviour;
mod dropped;
mod figures;
mod ledger;
mod summary;
mod turns;
mod verdict;

use axum::response::Response;
use maud::{Markup, html};
use seamwatch_analysis::boundary_id;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::Verdict;
use seamwatch_model::event::{Compaction, Payload, Trigger};
use seamwatch_model::log::Entry;
use seamwatch_model::recommendation::Action;
use seamwatch_model::session::SessionOverview;
use seamwatch_model::survival::BriefedPins;
use seamwatch_model::text::grouped;

use self::ledger::Ledger;
use super::cut::Cut;
use super::elements::{copyable, crumbs, empty};
use super::frame::Frame;
use super::phrases::clock_time;
use super::pins::if_at_hand;
use super::{alerts, findings, links};
use crate::http::error::Result;
use crate::http::extract::NamedBoundary;
use crate::store::SessionRow;
use crate::store::excerpts::Surroundings;

const TURNS_EACH_SIDE: usize = 6;

pub async fn page(frame: Frame, NamedBoundary(mut boundary): NamedBoundary) -> Result<Response> {
    let store = &frame.service.store;
    let row = frame.service.session_row(&boundary.key).await?;
    let session = frame.service.overview(&row).await?;
    session.present(&mut boundary, frame.now);

    let opens_it = |entry: &Entry| boundary_id(&boundary.key, entry) == boundary.id;
    let opener = store.entry_at(&row, boundary.position, opens_it).await?;
    let around = match &opener {
        Some(entry) => {
            store.surroundings(row.id, entry, boundary.position, TURNS_EACH_SIDE).await?
        }
        None => Surroundings::default(),
    };
    let compaction = opener.as_ref().and_then(compaction_of);
    let (ledger, pins, advice) = tokio::join!(
        ledger_of(&frame, &row, &boundary, opener.as_ref()),
        if_at_hand(frame.service.pins(&boundary.key)),
        advice(&frame, &boundary, &session),
    );
    let (ledger, pins) = (ledger?, pins.unwrap_or_default());
    let dropped = dropped::section(&frame, &boundary, compaction).await?;
    let alerts = alerts::of_boundary(&frame, &boundary).await?;

    let kept = html! {
        (summary::pins(&frame, &boundary, &pins))
        (ledger::sections(&frame, &boundary.key, &ledger, &pins))
    };
    let after = html! { (turns::section(&around)) (behaviour::section(&boundary.behaviour)) };
    let mut evidence = [kept, after];
    // Where behaviour changed, that is the news.
    if boundary.behaviour.verdict == Verdict::Drifted {
        evidence.reverse();
    }
    let is_summarised = matches!(Cut::of(&boundary), Cut::Read | Cut::Unread);
    let has_texts = |cut: &&Compaction| is_summarised || cut.retained_text.is_some();
    let headline = verdict::headline(&boundary, &ledger);
    let content = html! {
        header.hero {
            (crumbs(Some(&boundary.key.agent), Some(&session)))
            h1 { (headline) }
            (verdict::lede(&boundary, &ledger))
        }
        .opening {
            @if advice.is_some() || !alerts.is_empty() || !boundary.findings.is_empty() {
                .columns {
                    @if let Some(advice) = &advice { section { h2 { "What to do" } (advice) } }
                    @if !alerts.is_empty() || !boundary.findings.is_empty() {
                        section {
                            h2 { "What happened" }
                            @for alert in &alerts { (alerts::banner(&frame, alert).await?) }
                            @if !boundary.findings.is_empty() { (findings::list(&boundary.findings)) }
                        }
                    }
                }
            }
            (circumstances(&frame, &boundary, opener.as_ref()))
            (figures::list(&boundary, &ledger, compaction, &around))
        }
        @for part in &evidence { (part) }
        @if let Some(compaction) = compaction.filter(has_texts) {
            (summary::texts(compaction, &boundary.survival.pins))
        }
        (dropped)
    };
    Ok(frame.page(&format!("{headline} · {}", boundary.key), &content))
}

fn compaction_of(opener: &Entry) -> Option<&Compaction> {
    match &opener.payload {
        Payload::Compaction(compaction) => Some(compaction),
        _ => None,
    }
}

async fn ledger_of(
    frame: &Frame,
    row: &SessionRow,
    boundary: &Boundary,
    opener: Option<&Entry>,
) -> Result<Ledger> {
    let compaction = opener.and_then(compaction_of).cloned().unwrap_or_default();
    let is_read = match Cut::of(boundary) {
        // The ledger had no seam to cross.
        Cut::ToolOutput | Cut::Records => {
            return Ok(Ledger { entries: Vec::new(), is_whole: true, is_read: true });
        }
        Cut::Read => true,
        Cut::Unread => {
            compaction.known_trigger() == Some(Trigger::Eviction)
                && compaction.retained_text.is_some()
        }
    };
    let account = match opener {
        Some(entry) => frame.service.ledger_at(row, entry, boundary.position, compaction).await?,
        None => None,
    };
    Ok(match account {
        Some(account) => Ledger { entries: account.entries, is_whole: true, is_read },
        None => Ledger::of_lacks(&boundary.survival.lacks, is_read),
    })
}

fn circumstances(frame: &Frame, boundary: &Boundary, opener: Option<&Entry>) -> Markup {
    let is_gap = opener.is_some_and(|entry| matches!(entry.payload, Payload::Gap(_)));
    html! {
        ul.meta {
            li { "Boundary " (boundary.generation) ", after turn " (grouped(boundary.turn)) }
            li { (frame.time(boundary.timestamp)) ", " (clock_time(boundary.timestamp)) }
            @if is_gap {
                li { "A gap in the events, which may hide a compaction" }
            } @else if !boundary.announced {
                li { "Inferred: no compaction event announced it" }
            }
            @if let Some(trigger) = &boundary.trigger { li { "Trigger: " (trigger) } }
            @if let Some(version) = &boundary.version { li { "Version: " (version) } }
            li { a href={ "/v1" (links::boundary(&boundary.id)) } { "JSON" } }
        }
    }
}

/// The recommendation is the session's, so it is shown only where this boundary is a ground for it.
async fn advice(frame: &Frame, boundary: &Boundary, session: &SessionOverview) -> Option<Markup> {
    if session.recommendation.action != Action::None {
        return Some(match findings::gravest(&boundary.findings) {
            Some(_) => findings::advice(&session.recommendation),
            None => empty(
                "Nothing about this boundary",
                html! {
                    "But " a href=(links::session(&boundary.key)) { "its session" }
                    " needs attention for another reason."
                },
            ),
        });
    }
    if boundary.generation != session.generation || session.ended {
        return None;
    }
    let briefing =
        if_at_hand(frame.service.briefing(&boundary.key, BriefedPins::Doubtful, None)).await?;
    (!briefing.text.is_empty()).then(|| {
        html! {
            .card.stack.advice {
                h3 { "If the session goes on, put this back" }
                (copyable("advice", "Text for its context", &briefing.text))
            }
        }
    })
}
