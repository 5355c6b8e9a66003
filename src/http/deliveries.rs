//! Receivers and their deliveries.

use axum::Json;
use axum::extract::State;
use seamwatch_model::access::Caller;
use seamwatch_model::alert::{Delivery, DeliveryChoice, ReceiverStatus, Requeued};
use seamwatch_model::query::{Listing, Page};
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use super::extract::{JsonBody, ListParams, Query};
use crate::service::Service;
use crate::service::alerts::Requeue;
use crate::store::alerts::DeliveryFilter;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_receivers))
        .routes(routes!(list_deliveries))
        .routes(routes!(replay_deliveries))
        .routes(routes!(retry_deliveries))
        .routes(routes!(discard_deliveries))
}

/// List receivers
#[utoipa::path(
    get, path = "/v1/receivers", tag = "Alerts",
    responses((status = OK, description = "With what each has not accepted.", body = Page<ReceiverStatus>)),
)]
async fn list_receivers(
    State(service): State<Service>,
    caller: Caller,
) -> Result<Json<Page<ReceiverStatus>>> {
    Ok(Json(Page::whole(service.receivers(&caller.agents).await?)))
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
    post, path = "/v1/deliveries/replay", tag = "Alerts", request_body = DeliveryChoice,
    responses((status = OK, description = "How many were queued.", body = Requeued)),
)]
async fn replay_deliveries(
    State(service): State<Service>,
    caller: Caller,
    JsonBody(which): JsonBody<DeliveryChoice>,
) -> Result<Json<Requeued>> {
    Ok(Json(service.requeue(Requeue::Replay, &caller.agents, &which).await?))
}

/// Retry failed deliveries now, and end a pause
#[utoipa::path(
    post, path = "/v1/deliveries/retry", tag = "Alerts", request_body = DeliveryChoice,
    responses((status = OK, description = "How many are now due.", body = Requeued)),
)]
async fn retry_deliveries(
    State(service): State<Service>,
    caller: Caller,
    JsonBody(which): JsonBody<DeliveryChoice>,
) -> Result<Json<Requeued>> {
    Ok(Json(service.requeue(Requeue::Retry, &caller.agents, &which).await?))
}

/// Discard dead deliveries
#[utoipa::path(
    post, path = "/v1/deliveries/discard", tag = "Alerts", request_body = DeliveryChoice,
    responses((status = OK, description = "How many were skipped.", body = Requeued)),
)]
async fn discard_deliveries(
    State(service): State<Service>,
    caller: Caller,
    JsonBody(which): JsonBody<DeliveryChoice>,
) -> Result<Json<Requeued>> {
    Ok(Json(service.requeue(Requeue::Discard, &caller.agents, &which).await?))
}
