//! The form that acts on one alert or many, and the page that explains a refusal.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use itertools::Itertools;
use maud::html;
use seamwatch_model::alert::{Seen, Triage, TriageMany, Triaged};
use seamwatch_model::text::counted;

use super::view;
use crate::http::error::{ApiError, Result};
use crate::http::pages::done::{Done, seen_from_text};
use crate::http::pages::findings::prose;
use crate::http::pages::form::{Back, Form};
use crate::http::pages::frame::Frame;
use crate::service::ServiceError;

/// Why a form was not carried out in full.
struct Refused {
    status: StatusCode,
    heading: String,
    causes: Vec<String>,
    /// To be shown as they now are.
    ids: Vec<String>,
}

impl Refused {
    fn outright(cause: String, alerts: &[Seen]) -> Self {
        Self {
            status: StatusCode::UNPROCESSABLE_ENTITY,
            heading: "Nothing was changed".to_owned(),
            causes: vec![cause],
            ids: alerts.iter().map(|seen| seen.id.clone()).collect(),
        }
    }

    fn in_part(Triaged { changed, refused }: &Triaged) -> Self {
        Self {
            status: StatusCode::CONFLICT,
            heading: match changed.len() {
                0 => "Nothing was changed".to_owned(),
                _ => format!("{} could not be changed", counted(refused.len() as u64, "alert")),
            },
            causes: refused.iter().map(|refusal| refusal.error.clone()).unique().collect(),
            ids: refused.iter().map(|refusal| refusal.id.clone()).collect(),
        }
    }
}

/// The field `alert` comes once for each alert, which no derived reader of forms takes.
pub async fn triage(frame: Frame, Form(fields): Form<Vec<(String, String)>>) -> Result<Response> {
    let mut fields = fields.into_iter().into_group_map();
    let alerts = fields.remove("alert").unwrap_or_default();
    let alerts =
        alerts.iter().filter_map(|text| seen_from_text(text)).take(super::ROWS).collect_vec();
    let mut field =
        |name: &str| fields.remove(name).and_then(|mut all| all.pop()).unwrap_or_default();
    let action = field("action").parse::<Triage>();
    let action = action.or(Err(ApiError::BadRequest("the form names no action".to_owned())))?;
    let note = field("note");
    let back = Back::from(field("back"));

    let mut frame = Frame { uri: back.page_or("/alerts"), ..frame };
    if alerts.is_empty() {
        let cause = "no alert was selected. Go back and tick at least one".to_owned();
        return explain(&frame, Refused::outright(cause, &alerts), &note).await;
    }
    let request = TriageMany { action, alerts: alerts.clone(), note: Some(note.clone()) };
    let refused = match frame.service.triage_alerts(&frame.caller.agents, request).await {
        Ok(Triaged { changed, refused }) if refused.is_empty() => {
            return Ok(back.after(&Done::Triaged(action, changed), "/alerts").into_response());
        }
        Ok(triaged) => {
            if !triaged.changed.is_empty() {
                frame.done = Some(Done::Triaged(action, triaged.changed.clone()));
            }
            Refused::in_part(&triaged)
        }
        Err(ServiceError::Invalid(cause)) => Refused::outright(cause, &alerts),
        Err(error) => return Err(error.into()),
    };
    explain(&frame, refused, &note).await
}

/// Keeps the note that was typed, in forms for the alerts as they now are.
async fn explain(frame: &Frame, refused: Refused, note: &str) -> Result<Response> {
    let mut alerts = Vec::new();
    for id in &refused.ids {
        match frame.service.alert(id, &frame.caller.agents).await {
            Ok(alert) => alerts.push(alert),
            Err(ServiceError::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    let list = view::list_in_full(frame, &alerts, note).await?;
    let content = html! {
        header.hero {
            h1 { (refused.heading) }
            @for cause in &refused.causes { p.lede.cause role="alert" { (prose(cause)) "." } }
            p { a href=(frame.uri) { "Go back" } }
        }
        @if !alerts.is_empty() {
            section { h2 { "As things stand" } (list) }
        } @else if !note.trim().is_empty() {
            section { h2 { "Your note" } pre { (note) } }
        }
    };
    Ok((refused.status, frame.page(&refused.heading, &content)).into_response())
}
