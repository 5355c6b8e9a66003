//! The pages. They are drawn on the server, and work without scripts.

mod agent;
mod agents;
mod alerts;
mod assets;
mod attention;
mod boundaries;
mod boundary;
mod deliveries;
mod elements;
mod failure;
mod findings;
mod form;
mod frame;
mod layout;
mod links;
mod overview;
mod phrases;
mod session;
mod sessions;
mod silences;
mod welcome;

use axum::Router;
use axum::middleware::map_response;
use axum::routing::{get, post};

pub(super) use self::failure::errors_for_browsers;
pub(super) use self::form::Back;
pub(super) use self::layout::plain_page;
use super::App;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/", get(overview::page))
        .route("/sessions/{agent}/{session}", get(session::page))
        .route("/boundaries/{id}", get(boundary::page))
        .route("/agents/{agent}", get(agent::page))
        .route("/alerts", get(alerts::page))
        .route("/alerts/{id}/acknowledge", post(alerts::acknowledge))
        .route("/alerts/{id}/resolve", post(alerts::resolve))
        .route("/silences", get(silences::page).post(silences::start))
        .route("/silences/{id}/expire", post(silences::expire))
        .route("/deliveries", get(deliveries::page))
        .route("/deliveries/replay", post(deliveries::replay))
        .route_layer(map_response(failure::as_page))
        .merge(assets::routes())
}
