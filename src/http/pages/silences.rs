//! The silences in force, and a form that starts one.

use std::time::Duration;

use axum::response::{Redirect, Response};
use maud::{Markup, html};
use seamwatch_model::alert::{NewSilence, Silence};
use seamwatch_model::finding::FindingKind;
use serde::Deserialize;
use strum::VariantArray;

use super::elements::{empty, table};
use super::form::Form;
use super::frame::Frame;
use super::links::encoded;
use crate::http::error::{ApiError, Result};
use crate::http::extract::{Path, Query};

const DURATIONS: [&str; 6] = ["1 hour", "2 hours", "4 hours", "12 hours", "1 day", "7 days"];

/// The form's fields, which a link can fill in. A blank one matches anything.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    agent: String,
    session: String,
    kind: String,
    #[serde(with = "humantime_serde")]
    duration: Duration,
    note: String,
}

pub async fn page(frame: Frame, Query(draft): Query<Draft>) -> Result<Response> {
    let silences = frame.service.silences(&frame.caller.agents).await?;
    let content = html! {
        header.hero {
            h1 { "Silences" }
            p.lede {
                "A silence holds back notifications. What still fires when it ends goes out then."
            }
        }
        @if frame.may_act() { section { h2 { "Start one" } (form(&draft)) } }
        section {
            h2 { "In force" }
            @if silences.is_empty() {
                (empty("No silences", "Nothing is being held back."))
            } @else {
                (list(&frame, &silences))
            }
        }
    };
    Ok(frame.page("Silences", &content))
}

fn form(draft: &Draft) -> Markup {
    html! {
        form.card.stack method="post" action="/silences" {
            .fields {
                label { "Agent" input name="agent" value=(draft.agent) placeholder="Any"; }
                label { "Session" input name="session" value=(draft.session) placeholder="Any"; }
                label {
                    "Finding"
                    select name="kind" {
                        option value="" { "Any" }
                        @for kind in FindingKind::VARIANTS {
                            option value=(kind) selected[draft.kind == <&str>::from(kind)] {
                                (kind.headline())
                            }
                        }
                    }
                }
                label {
                    "For"
                    select name="duration" { @for duration in DURATIONS { option { (duration) } } }
                }
                label { "Note" input name="note" value=(draft.note) placeholder="Optional"; }
            }
            .row {
                button.primary { "Silence" }
                small { "Name at least one of agent, session and finding." }
            }
        }
    }
}

fn list(frame: &Frame, silences: &[Silence]) -> Markup {
    let headings = html! { th { "Covers" } th.wide { "Started" } th { "Ends" } td {} };
    let rows = html! {
        @for silence in silences {
            tr {
                th scope="row" {
                    (silence.kind.map_or("Every finding", FindingKind::headline)) " in "
                    (silence.agent.as_deref().unwrap_or("any agent"))
                    @if let Some(session) = &silence.session { ", session " (session) }
                    @if let Some(note) = &silence.note { small { (note) } }
                }
                td.wide { (frame.time(silence.created_at)) }
                td { (frame.time(silence.ends_at)) }
                td.number {
                    @if frame.may_act() {
                        @let action = format!("/silences/{}/expire", encoded(&silence.id));
                        form method="post" action=(action) { button { "End now" } }
                    }
                }
            }
        }
    };
    table("Silences in force", &headings, &rows)
}

pub async fn start(frame: Frame, Form(draft): Form<Draft>) -> Result<Redirect> {
    let given = |text: String| (!text.trim().is_empty()).then_some(text);
    let kind = given(draft.kind).map(|kind| {
        kind.parse().or(Err(ApiError::BadRequest(format!("{kind:?} is not a kind of finding"))))
    });
    let silence = NewSilence {
        agent: given(draft.agent),
        session: given(draft.session),
        kind: kind.transpose()?,
        duration: draft.duration,
        note: given(draft.note),
    };
    frame.service.start_silence(&frame.caller.agents, silence).await?;
    Ok(Redirect::to("/silences"))
}

pub async fn expire(frame: Frame, Path(id): Path<String>) -> Result<Redirect> {
    frame.service.end_silence(&id, &frame.caller.agents).await?;
    Ok(Redirect::to("/silences"))
}
