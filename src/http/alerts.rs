//! Alerts, silences and deliveries.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use seamwatch_model::access::Caller;
use seamwatch_model::alert::{
    Acknowledge, Alert, Delivery, NewSilence, Replay, Replayed, Resolve, Silence,
};
use seamwatch_model::query::{Listing, Page};
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use super::extract::{JsonBody, ListParams, Path, Query};
use crate::service::Service;
use crate::store::alerts::{AlertFilter, DeliveryFilter};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_alerts))
        .routes(routes!(get_alert))
        .routes(routes!(acknowledge_alert))
        .routes(routes!(resolve_alert))
        .routes(routes!(list_silences, start_silence))
        .routes(routes!(end_silence))
        .routes(routes!(list_deliveries))
        .routes(routes!(replay_deliveries))
}

/// List alerts
#[utoipa::path(
    get, path = "/v1/alerts", tag = "Alerts", params(ListParams, AlertFilter),
    responses((status = OK, description = "Those that fired last come first.", body = Page<Alert>)),
)]
async fn list_alerts(
    State(service): State<Service>,
    listing: Listing,
    Query(filter): Query<AlertFilter>,
) -> Result<Json<Page<Alert>>> {
    Ok(Json(service.list_alerts(&listing, &filter).await?))
}

/// Read an alert
#[utoipa::path(
    get, path = "/v1/alerts/{id}", tag = "Alerts", params(("id" = String, Path)),
    responses((status = OK, description = "The alert.", body = Alert)),
)]
async fn get_alert(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Alert>> {
    Ok(Json(service.alert(&id, &caller.agents).await?))
}

/// Acknowledge an alert
#[utoipa::path(
    post, path = "/v1/alerts/{id}/acknowledge", tag = "Alerts", params(("id" = String, Path)),
    request_body = Acknowledge,
    responses((status = OK, description = "The alert as it now is.", body = Alert)),
)]
async fn acknowledge_alert(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
    JsonBody(request): JsonBody<Acknowledge>,
) -> Result<Json<Alert>> {
    Ok(Json(service.acknowledge_alert(&id, &caller.agents, request).await?))
}

/// Resolve an alert
#[utoipa::path(
    post, path = "/v1/alerts/{id}/resolve", tag = "Alerts", params(("id" = String, Path)),
    request_body = Resolve,
    responses((status = OK, description = "The alert as it now is.", body = Alert)),
)]
async fn resolve_alert(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
    JsonBody(request): JsonBody<Resolve>,
) -> Result<Json<Alert>> {
    Ok(Json(service.resolve_alert(&id, &caller.agents, request).await?))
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
    Ok(Json(Page { items: service.silences(&caller.agents).await?, next: None, previous: None }))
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

/// List deliveries
#[utoipa::path(
    get, path = "/v1/deliveries", tag = "Alerts", params(ListParams, DeliveryFilter),
    responses((status = OK, description = "Newest first.", body = Page<Delivery>)),
)]
async fn list_deliveries(
    State(service): State<Service>,
    listing: Listing,
    Query(filter): Query<DeliveryFilter>,
) -> Result<Json<Page<Delivery>>> {
    Ok(Json(service.store.list_deliveries(&listing, &filter).await?))
}

/// Send dead deliveries again
#[utoipa::path(
    post, path = "/v1/deliveries/replay", tag = "Alerts", request_body = Replay,
    responses((status = OK, description = "How many were queued.", body = Replayed)),
)]
async fn replay_deliveries(
    State(service): State<Service>,
    caller: Caller,
    JsonBody(request): JsonBody<Replay>,
) -> Result<Json<Replayed>> {
    Ok(Json(service.replay_deliveries(&caller.agents, &request).await?))
}
