//! Pins and the briefing.

use axum::Json;
use axum::extract::State;
use seamwatch_model::recommendation::Briefing;
use seamwatch_model::survival::{BriefedPins, StandingPin};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use super::extract::{Path, Query, SessionPath};
use crate::service::Service;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_pins))
        .routes(routes!(promote_pin))
        .routes(routes!(get_briefing))
}

/// A session follows few enough pins for one answer.
#[derive(Serialize, ToSchema)]
struct PinList {
    items: Vec<StandingPin>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct PinPath {
    /// The pin's key, percent-encoded.
    key: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct BriefingParams {
    /// Which pins to restate.
    #[serde(default)]
    #[param(inline, required = false)]
    pins: BriefedPins,
    /// The most characters, if fewer than the config's `text_budget`.
    budget: Option<usize>,
}

/// List a session's pins
#[utoipa::path(
    get, path = "/v1/sessions/{agent}/{session}/pins", tag = "Pins", params(SessionPath),
    responses((status = OK, description = "The pins in force, suggested ones last.", body = PinList)),
)]
async fn list_pins(State(service): State<Service>, path: SessionPath) -> Result<Json<PinList>> {
    Ok(Json(PinList { items: service.pins(&path.key()).await? }))
}

/// Promote a suggested pin
///
/// From now on its loss alerts. Promoting a pin twice changes nothing.
#[utoipa::path(
    post, path = "/v1/sessions/{agent}/{session}/pins/{key}/promote", tag = "Pins",
    params(SessionPath, PinPath),
    responses((status = OK, description = "The pin, no longer suggested.", body = StandingPin)),
)]
async fn promote_pin(
    State(service): State<Service>,
    session: SessionPath,
    Path(pin): Path<PinPath>,
) -> Result<Json<StandingPin>> {
    Ok(Json(service.promote_pin(&session.key(), &pin.key).await?))
}

/// Read a session's briefing
#[utoipa::path(
    get, path = "/v1/sessions/{agent}/{session}/briefing", tag = "Pins",
    params(SessionPath, BriefingParams),
    responses((status = OK, description = "The text to put back in the agent's context.", body = Briefing)),
)]
async fn get_briefing(
    State(service): State<Service>,
    path: SessionPath,
    Query(params): Query<BriefingParams>,
) -> Result<Json<Briefing>> {
    Ok(Json(service.briefing(&path.key(), params.pins, params.budget).await?))
}
