//! The silences in force, and a form that starts one.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use seamwatch_model::alert::{NewSilence, Silence, SilencePreview, SilenceScope};
use seamwatch_model::finding::FindingKind;
use seamwatch_model::query::Agents;
use serde::Deserialize;
use serde_json::json;
use strum::VariantArray;

use super::done::Done;
use super::elements::{Tone, empty, table};
use super::findings::prose;
use super::form::{Back, Form};
use super::frame::Frame;
use super::links::{self, encoded};
use crate::http::error::Result;
use crate::http::extract::{Path, Query};
use crate::service::{self, ServiceError};

const DURATIONS: [&str; 6] = ["1 hour", "2 hours", "4 hours", "12 hours", "1 day", "7 days"];

/// The form's fields as they were typed, which a link can fill in. A blank one matches anything.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    agent: String,
    session: String,
    kind: String,
    duration: String,
    note: String,
    /// The [`Draft::names`] whose matches the person saw, sent by the button that starts it.
    previewed: Option<String>,
}

impl Draft {
    fn names(&self) -> String {
        json!([self.agent, self.session, self.kind]).to_string()
    }

    fn is_blank(&self) -> bool {
        [&self.agent, &self.session, &self.kind].iter().all(|name| name.trim().is_empty())
    }

    fn scope(&self) -> service::Result<SilenceScope> {
        let invalid = |cause: &str| ServiceError::Invalid(cause.to_owned());
        if self.is_blank() {
            return Err(invalid("name at least one of agent, session and finding"));
        }
        let kind = (!self.kind.is_empty()).then(|| self.kind.parse());
        Ok(SilenceScope {
            agent: Some(self.agent.clone()),
            session: Some(self.session.clone()),
            kind: kind.transpose().or(Err(invalid("choose a finding from the list")))?,
        })
    }

    fn request(&self) -> service::Result<NewSilence> {
        let SilenceScope { agent, session, kind } = self.scope()?;
        let duration = humantime::parse_duration(&self.duration)
            .or(Err(ServiceError::Invalid("choose how long it is to last".to_owned())))?;
        Ok(NewSilence { agent, session, kind, duration, note: Some(self.note.clone()) })
    }

    async fn preview(&self, frame: &Frame) -> service::Result<SilencePreview> {
        frame.service.preview_silence(&frame.caller.agents, self.scope()?).await
    }
}

pub async fn page(frame: Frame, Query(draft): Query<Draft>) -> Result<Response> {
    let preview = if draft.is_blank() { None } else { Some(draft.preview(&frame).await) };
    render(&frame, &draft, preview).await
}

/// Starts a silence only once the person has seen what it matches.
pub async fn start(frame: Frame, Form(draft): Form<Draft>) -> Result<Response> {
    if draft.previewed != Some(draft.names()) {
        let preview = draft.preview(&frame).await;
        return render(&frame, &draft, Some(preview)).await;
    }
    let started =
        async { frame.service.start_silence(&frame.caller.agents, draft.request()?).await };
    match started.await {
        Ok(_) => Ok(Back::default().after(&Done::SilenceStarted, "/silences").into_response()),
        Err(error) => render(&frame, &draft, Some(Err(error))).await,
    }
}

pub async fn expire(frame: Frame, Path(id): Path<String>) -> Result<Redirect> {
    match frame.service.end_silence(&id, &frame.caller.agents).await {
        // It may have ended since the page was drawn.
        Ok(_) | Err(ServiceError::NotFound(_)) => {
            Ok(Back::default().after(&Done::SilenceEnded, "/silences"))
        }
        Err(error) => Err(error.into()),
    }
}

async fn render(
    frame: &Frame,
    draft: &Draft,
    outcome: Option<service::Result<SilencePreview>>,
) -> Result<Response> {
    let (preview, slip) = match outcome.transpose() {
        Ok(preview) => (preview, None),
        Err(ServiceError::Invalid(cause) | ServiceError::Conflict(cause)) => (None, Some(cause)),
        Err(error) => return Err(error.into()),
    };
    let silences = frame.service.silences(&frame.caller.agents).await?;
    let content = html! {
        header.hero {
            h1 { "Silences" }
            p.lede {
                "A silence holds back notifications. What is still open when it ends goes out then."
            }
        }
        @if frame.may_act() {
            section {
                h2 { "Start one" }
                form.card.stack.silence method="post" action="/silences" {
                    (fields(draft))
                    @if let Some(cause) = &slip { p.error.cause role="alert" { (prose(cause)) "." } }
                    .row {
                        button.primary[preview.is_none()] { "Check what it matches" }
                        small { "Name at least one of agent, session and finding." }
                    }
                    @if let Some(preview) = &preview { (matches(draft, preview)) }
                }
            }
        }
        section {
            h2 { "In force" }
            @if silences.is_empty() {
                (empty("No silences", "Nothing is being held back."))
            } @else {
                (list(frame, &silences))
            }
        }
    };
    let status = if slip.is_some() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    Ok((status, frame.page("Silences", &content)).into_response())
}

fn fields(draft: &Draft) -> Markup {
    html! {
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
                select name="duration" {
                    @for duration in DURATIONS {
                        option selected[draft.duration == duration] { (duration) }
                    }
                }
            }
            label { "Note" input name="note" value=(draft.note) placeholder="Optional"; }
        }
    }
}

fn matches(draft: &Draft, preview: &SilencePreview) -> Markup {
    let SilenceScope { agent, session, kind } = &preview.scope;
    let tone = if preview.matches_no_session() { Tone::Warning } else { Tone::Neutral };
    html! {
        .card.notice.stack.(tone) role="status" aria-label="What it matches" {
            p {
                strong { (coverage(agent.as_deref(), session.as_deref(), *kind)) "." }
                " " (preview.in_words())
            }
            @if !preview.alerts.is_empty() {
                ul.held {
                    @for alert in &preview.alerts {
                        li { a href=(links::evidence(alert)) { (alert.title) } }
                    }
                }
            }
            .row { button.primary name="previewed" value=(draft.names()) { "Silence" } }
        }
    }
}

fn coverage(agent: Option<&str>, session: Option<&str>, kind: Option<FindingKind>) -> Markup {
    html! {
        (kind.map_or("Every finding", FindingKind::headline)) " in " (agent.unwrap_or("any agent"))
        @if let Some(session) = session { ", session " (session) }
    }
}

fn list(frame: &Frame, silences: &[Silence]) -> Markup {
    let headings = html! { th { "Covers" } th.wide { "Started" } th { "Ends" } td {} };
    let rows = html! {
        @for silence in silences {
            tr id=(silence.id) tabindex="-1" data-place {
                th scope="row" {
                    (coverage(silence.agent.as_deref(), silence.session.as_deref(), silence.kind))
                    @if let Some(note) = &silence.note { small { (note) } }
                }
                td.wide { (frame.time(silence.created_at)) }
                td { span.narrow { "Ends " } (frame.time(silence.ends_at)) }
                td.number {
                    @if frame.may_act() && (silence.agent.is_some() || frame.caller.agents == Agents::All) {
                        @let action = format!("/silences/{}/expire", encoded(&silence.id));
                        form.triage method="post" action=(action) { button { "End now" } }
                    }
                }
            }
        }
    };
    table("Silences in force", &headings, &rows)
}
