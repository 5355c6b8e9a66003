//! Alerts.

use axum::Json;
use axum::extract::State;
use seamwatch_model::access::Caller;
use seamwatch_model::alert::{
    Alert, AlertCount, NewNote, Resolution, Resolve, Triage, TriageMany, TriageOne, Triaged,
};
use seamwatch_model::query::{Listing, Page};
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use super::extract::{JsonBody, ListParams, Path, Query};
use crate::service::{Service, ServiceError};
use crate::store::alerts::AlertFilter;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_alerts))
        .routes(routes!(get_alert))
        .routes(routes!(acknowledge_alert))
        .routes(routes!(resolve_alert))
        .routes(routes!(undo_triage))
        .routes(routes!(add_note))
        .routes(routes!(count_alerts))
        .routes(routes!(triage_alerts))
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

/// Count alerts
#[utoipa::path(
    get, path = "/v1/alerts/counts", tag = "Alerts",
    params(("agent" = Option<String>, Query), ("session" = Option<String>, Query)),
    responses((status = OK, description = "By agent, state and severity.", body = Page<AlertCount>)),
)]
async fn count_alerts(
    State(service): State<Service>,
    listing: Listing,
) -> Result<Json<Page<AlertCount>>> {
    Ok(Json(Page::whole(service.store.count_alerts(&listing).await?)))
}

/// Acknowledge an alert
#[utoipa::path(
    post, path = "/v1/alerts/{id}/acknowledge", tag = "Alerts", params(("id" = String, Path)),
    request_body = TriageOne,
    responses((status = OK, description = "The alert as it now is.", body = Alert)),
)]
async fn acknowledge_alert(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
    JsonBody(request): JsonBody<TriageOne>,
) -> Result<Json<Alert>> {
    Ok(Json(service.triage_alert(&id, &caller.agents, Triage::Acknowledge, request).await?))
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
    JsonBody(Resolve { resolution, note, revision }): JsonBody<Resolve>,
) -> Result<Json<Alert>> {
    let action = match resolution {
        Resolution::Handled => Triage::Resolve,
        Resolution::FalseAlarm => Triage::FalseAlarm,
        _ => {
            let cause = "`resolution` must be handled or false_alarm";
            return Err(ServiceError::Invalid(cause.to_owned()).into());
        }
    };
    let request = TriageOne { note, revision };
    Ok(Json(service.triage_alert(&id, &caller.agents, action, request).await?))
}

/// Undo what was last done to an alert
#[utoipa::path(
    post, path = "/v1/alerts/{id}/undo", tag = "Alerts", params(("id" = String, Path)),
    request_body = TriageOne,
    responses((status = OK, description = "The alert as it now is.", body = Alert)),
)]
async fn undo_triage(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
    JsonBody(request): JsonBody<TriageOne>,
) -> Result<Json<Alert>> {
    Ok(Json(service.triage_alert(&id, &caller.agents, Triage::Undo, request).await?))
}

/// Add a note to an alert
#[utoipa::path(
    post, path = "/v1/alerts/{id}/notes", tag = "Alerts", params(("id" = String, Path)),
    request_body = NewNote,
    responses((status = OK, description = "The alert as it now is.", body = Alert)),
)]
async fn add_note(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
    JsonBody(NewNote { note }): JsonBody<NewNote>,
) -> Result<Json<Alert>> {
    let request = TriageOne { note: Some(note), revision: None };
    Ok(Json(service.triage_alert(&id, &caller.agents, Triage::Note, request).await?))
}

/// Do the same to many alerts
#[utoipa::path(
    post, path = "/v1/alerts/triage", tag = "Alerts", request_body = TriageMany,
    responses((status = OK, description = "Those that changed, and those that were refused.", body = Triaged)),
)]
async fn triage_alerts(
    State(service): State<Service>,
    caller: Caller,
    JsonBody(request): JsonBody<TriageMany>,
) -> Result<Json<Triaged>> {
    Ok(Json(service.triage_alerts(&caller.agents, request).await?))
}
