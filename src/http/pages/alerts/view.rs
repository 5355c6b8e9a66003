//! An alert as an item of a list, and as a banner above its evidence.

use std::slice;

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::alert::{Alert, AlertState, Resolution, Seen, Triage};
use seamwatch_model::event::SessionKey;
use seamwatch_model::finding::Finding;
use seamwatch_model::recommendation::Action;
use seamwatch_model::session::SessionOverview;
use seamwatch_model::text::shortened;

use super::progress::Progress;
use crate::http::error::Result;
use crate::http::pages::done::seen_as_text;
use crate::http::pages::elements::{Tone, badge, state};
use crate::http::pages::findings::{order, prose};
use crate::http::pages::frame::Frame;
use crate::http::pages::links;

const MESSAGE_CHARS: usize = 240;
/// The id of the form that acts on the selected alerts.
const BULK: &str = "bulk";

/// How the items of a list are shown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style<'a> {
    Brief,
    Selectable,
    /// With every standing finding, and a note that is yet to be saved.
    InFull {
        note: &'a str,
    },
}

/// Only an alert that nobody has answered is in colour.
fn tone(alert: &Alert) -> Tone {
    if alert.state == AlertState::Firing { alert.severity.into() } else { Tone::Neutral }
}

pub async fn list(frame: &Frame, alerts: &[Alert]) -> Result<Markup> {
    items(frame, alerts, Style::Brief).await
}

pub async fn list_in_full(frame: &Frame, alerts: &[Alert], note: &str) -> Result<Markup> {
    items(frame, alerts, Style::InFull { note }).await
}

/// `extent` says how many of how many alerts it has.
pub async fn selectable_list(frame: &Frame, alerts: &[Alert], extent: &str) -> Result<Markup> {
    let list = items(frame, alerts, Style::Selectable).await?;
    Ok(html! {
        @if frame.may_act() {
            form.card.triage.bulk id=(BULK) method="post" action=(links::TRIAGE) data-place {
                (way_back(frame, "alerts"))
                label.all hidden { input type="checkbox" data-select-all; "Select all" }
                span.note aria-live="polite" { span data-selected {} (extent) }
                (note_field("Note for the selected alerts", ""))
                .buttons {
                    (button(Triage::Acknowledge, "Acknowledge"))
                    (button(Triage::Resolve, "Resolve"))
                    (button(Triage::FalseAlarm, "False alarm"))
                }
            }
        } @else {
            p.note { (extent) }
        }
        (list)
    })
}

async fn items(frame: &Frame, alerts: &[Alert], style: Style<'_>) -> Result<Markup> {
    let progress = Progress::of(frame, alerts).await?;
    let key_of = |alert: &Alert| Some(SessionKey::new(&alert.agent, alert.session.as_ref()?));
    let keys = alerts.iter().filter_map(key_of).collect_vec();
    let sessions = frame.service.store.overviews_named(&keys.iter().collect_vec()).await?;
    Ok(html! {
        ul.card.list.alerts {
            @for alert in alerts {
                @let session = key_of(alert).and_then(|key| sessions.iter().find(|it| it.key == key));
                (item(frame, alert, session, &progress, style))
            }
        }
    })
}

fn item(
    frame: &Frame,
    alert: &Alert,
    session: Option<&SessionOverview>,
    progress: &Progress,
    style: Style,
) -> Markup {
    let lead = alert.standing().chain(&alert.findings).find(|found| found.kind == alert.kind);
    let (findings, draft): (Vec<&Finding>, _) = match style {
        Style::InFull { note } => (alert.standing().collect(), Some(note)),
        _ => (lead.into_iter().collect(), None),
    };
    let description = html! {
        .row {
            @if style == Style::Selectable && frame.may_act() {
                input type="checkbox" form=(BULK) name="alert" value=(seen_as_text(&Seen::of(alert)))
                    aria-label={ "Select " (alert.title) };
            }
            h3 { a href=(links::evidence(alert)) { (alert.title) } }
            @if alert.is_open() { (state(alert.severity)) } @else { (badge(Tone::Neutral, "resolved")) }
        }
        @for finding in findings { p { (prose(&shortened(&finding.message, MESSAGE_CHARS))) } }
        ul.meta {
            // The alert's own title has only the session's id.
            @if let Some(SessionOverview { key, title: Some(title), .. }) = session {
                li { a.quiet href=(links::session(key)) { (title) } }
            }
            (progress.items(frame, alert))
            @if alert.is_open() && alert.recommendation.action != Action::None {
                li { "Advice: " (order(alert.recommendation.action)) }
            }
        }
    };
    html! {
        li.(tone(alert)) id=(alert.id) tabindex="-1" data-place {
            (with_controls(frame, alert, &description, draft))
        }
    }
}

pub async fn banner(frame: &Frame, alert: &Alert) -> Result<Markup> {
    let progress = Progress::of(frame, slice::from_ref(alert)).await?;
    let description = html! {
        .row {
            strong { "Alert " (alert.state) }
            (badge(tone(alert), alert.severity.to_string()))
        }
        ul.meta { (progress.items(frame, alert)) }
    };
    Ok(html! {
        section.card.notice.alert.(tone(alert)) id=(alert.id) tabindex="-1" data-place aria-label="Alert" {
            (with_controls(frame, alert, &description, None))
        }
    })
}

fn with_controls(
    frame: &Frame,
    alert: &Alert,
    description: &Markup,
    draft: Option<&str>,
) -> Markup {
    let notes = html! {
        @if !alert.notes.is_empty() {
            ul.notes aria-label="Notes" {
                @for note in &alert.notes {
                    li { (note.text) " " small { (frame.time(note.written_at)) } }
                }
            }
        }
    };
    if !frame.may_act() {
        return html! { .stack { (description) (notes) } };
    }
    html! {
        form.triage method="post" action=(links::TRIAGE) {
            .stack {
                (description)
                (notes)
                .tools {
                    details open[draft.is_some_and(|draft| !draft.is_empty())] {
                        summary { "Add a note" }
                        (note_field("Note", draft.unwrap_or_default()))
                    }
                    @if alert.is_open() { a href=(links::silence(alert)) { "Silence…" } }
                    @if alert.is_triaged() { (button(Triage::Undo, undo_label(alert))) }
                }
            }
            // Each has a column of its own, so that none lands where another was just clicked.
            .buttons {
                @if alert.state == AlertState::Firing { (button(Triage::Acknowledge, "Acknowledge")) }
                @if alert.is_open() { (button(Triage::Resolve, "Resolve")) }
                @if alert.resolution != Some(Resolution::FalseAlarm) {
                    (button(Triage::FalseAlarm, "False alarm"))
                }
            }
            input type="hidden" name="alert" value=(seen_as_text(&Seen::of(alert)));
            (way_back(frame, &alert.id))
        }
    }
}

/// Its button must be the form's first, since that is what Enter presses.
fn note_field(label: &str, draft: &str) -> Markup {
    html! {
        .note-field {
            input name="note" value=(draft) aria-label=(label) placeholder="Note" autocomplete="off";
            (button(Triage::Note, "Save note"))
        }
    }
}

fn button(action: Triage, label: &str) -> Markup {
    html! { button name="action" value=(action) { (label) } }
}

fn undo_label(alert: &Alert) -> &'static str {
    match alert.resolution {
        None => "Unacknowledge",
        Some(Resolution::FalseAlarm) => "Undo false alarm",
        Some(_) => "Reopen",
    }
}

fn way_back(frame: &Frame, id: &str) -> Markup {
    html! { input type="hidden" name="back" value={ (frame.uri) "#" (id) }; }
}
