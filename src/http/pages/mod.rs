//! The pages. They are drawn on the server, and work without scripts.

mod agent;
mod agents;
mod alerts;
mod assets;
mod attention;
mod audit;
mod boundaries;
mod boundary;
mod cut;
mod deliveries;
mod done;
mod elements;
mod failure;
mod findings;
mod form;
mod frame;
mod harm;
mod layout;
mod links;
mod lists;
mod overview;
mod phrases;
mod pins;
mod receivers;
mod session;
mod sessions;
mod silences;
mod telemetry;
mod welcome;

use axum::Router;
use axum::extract::Request;
use axum::middleware::{from_fn_with_state, map_request};
use axum::response::Redirect;
use axum::routing::{get, post};

pub(super) use self::failure::errors_for_browsers;
pub(super) use self::form::Back;
pub(super) use self::layout::plain_page;
pub(super) use self::links::sign_in as sign_in_link;
use super::App;
use crate::service::Service;

pub fn routes(service: &Service) -> Router<App> {
    Router::new()
        .route("/", get(overview::page))
        .route("/sessions", get(async || Redirect::to("/#sessions")))
        .route("/agents", get(async || Redirect::to("/#agents")))
        .route("/sessions/{agent}/{session}", get(session::page))
        .route("/sessions/{agent}/{session}/pins/promote", post(pins::promote))
        .route("/sessions/{agent}/{session}/pins/dismiss", post(pins::dismiss))
        .route("/boundaries", get(harm::page))
        .route("/boundaries/{id}", get(boundary::page))
        .route("/agents/{agent}", get(agent::page))
        .route("/alerts", get(alerts::page))
        .route(links::TRIAGE, post(alerts::triage))
        .route("/silences", get(silences::page).post(silences::start))
        .route("/silences/{id}/expire", post(silences::expire))
        .route("/deliveries", get(deliveries::page))
        .route("/deliveries/{how}", post(receivers::requeue))
        .route_layer(map_request(drop_blank_parameters))
        .route_layer(from_fn_with_state(service.clone(), failure::as_page))
        .merge(assets::routes())
}

/// A form sends a field that was left blank as an empty string, which no filter takes.
async fn drop_blank_parameters(mut request: Request) -> Request {
    if let Ok(uri) = links::without_blanks(request.uri()).parse() {
        *request.uri_mut() = uri;
    }
    request
}
