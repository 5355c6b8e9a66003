//! The pages. They are drawn on the server, and work without scripts.

mod assets;
mod boundaries;
mod boundary;
mod elements;
mod failure;
mod findings;
mod frame;
mod layout;
mod links;
mod overview;
mod phrases;
mod session;
mod sessions;
mod welcome;

use axum::Router;
use axum::middleware::map_response;
use axum::routing::get;

pub(super) use self::layout::plain_page;
use super::App;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/", get(overview::page))
        .route("/sessions/{agent}/{session}", get(session::page))
        .route("/boundaries/{id}", get(boundary::page))
        .route_layer(map_response(failure::as_page))
        .merge(assets::routes())
}
