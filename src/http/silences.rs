//! Silences.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use seamwatch_model::access::Caller;
use seamwatch_model::alert::{NewSilence, Silence, SilencePreview, SilenceScope};
use seamwatch_model::query::Page;
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use super::extract::{JsonBody, Path, Query};
use crate::service::Service;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_silences, start_silence))
        .routes(routes!(preview_silence))
        .routes(routes!(end_silence))
}

/// List the silences in force
#[utoipa::path(
    get, path = "/v1/silences", tag = "Alerts",
    responses((status = OK, description = "All of them, those that end last first.", body = Page<Silence>)),
)]
async fn list_silences(
    State(service): State<Service>,
    caller: Caller,
) -> Result<Json<Page<Silence>>> {
    Ok(Json(Page::whole(service.silences(&caller.agents).await?)))
}

/// Start a silence
#[utoipa::path(
    post, path = "/v1/silences", tag = "Alerts", request_body = NewSilence,
    responses((status = CREATED, description = "The silence.", body = Silence)),
)]
async fn start_silence(
    State(service): State<Service>,
    caller: Caller,
    JsonBody(request): JsonBody<NewSilence>,
) -> Result<(StatusCode, Json<Silence>)> {
    Ok((StatusCode::CREATED, Json(service.start_silence(&caller.agents, request).await?)))
}

/// End a silence
#[utoipa::path(
    delete, path = "/v1/silences/{id}", tag = "Alerts", params(("id" = String, Path)),
    responses((status = OK, description = "The silence, which has ended.", body = Silence)),
)]
async fn end_silence(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Silence>> {
    Ok(Json(service.end_silence(&id, &caller.agents).await?))
}

/// See what a silence would match
#[utoipa::path(
    get, path = "/v1/silences/preview", tag = "Alerts", params(SilenceScope),
    responses((status = OK, description = "What it would match now.", body = SilencePreview)),
)]
async fn preview_silence(
    State(service): State<Service>,
    caller: Caller,
    Query(scope): Query<SilenceScope>,
) -> Result<Json<SilencePreview>> {
    Ok(Json(service.preview_silence(&caller.agents, scope).await?))
}
