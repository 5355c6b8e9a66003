//! Sessions and their boundaries.

use axum::Json;
use axum::extract::State;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::query::{Listing, Page};
use seamwatch_model::session::{Session, SessionOverview};
use seamwatch_model::tombstone::Tombstone;
use utoipa_axum::routes;

use super::Routes;
use super::error::{ErrorBody, Result};
use super::extract::{ListParams, NamedBoundary, Query, SessionPath};
use crate::service::Service;
use crate::store::{BoundaryFilter, SessionFilter};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_sessions))
        .routes(routes!(get_session, erase_session))
        .routes(routes!(list_tombstones))
        .routes(routes!(list_boundaries))
        .routes(routes!(get_boundary))
}

/// List sessions
#[utoipa::path(
    get, path = "/v1/sessions", tag = "Sessions", params(ListParams, SessionFilter),
    responses((status = OK, description = "Those that started last come first.", body = Page<SessionOverview>)),
)]
async fn list_sessions(
    State(service): State<Service>,
    listing: Listing,
    Query(filter): Query<SessionFilter>,
) -> Result<Json<Page<SessionOverview>>> {
    Ok(Json(service.store.list_sessions(&listing, &filter).await?))
}

/// Read a session
#[utoipa::path(
    get, path = "/v1/sessions/{agent}/{session}", tag = "Sessions", params(SessionPath),
    responses(
        (status = OK, description = "The session and its latest boundaries.", body = Session),
        (status = GONE, description = "It was removed by retention, or erased.", body = ErrorBody),
    ),
)]
async fn get_session(State(service): State<Service>, path: SessionPath) -> Result<Json<Session>> {
    Ok(Json(service.session(&path.key()).await?))
}

/// Erase a session
///
/// Removes its events, results and alerts for good, and leaves a tombstone.
#[utoipa::path(
    delete, path = "/v1/sessions/{agent}/{session}", tag = "Sessions", params(SessionPath),
    responses((status = OK, description = "It is gone. On SQLite, so is every trace of its text in the file.", body = Tombstone)),
)]
async fn erase_session(
    State(service): State<Service>,
    path: SessionPath,
) -> Result<Json<Tombstone>> {
    Ok(Json(service.erase(&path.key()).await?))
}

/// List removed sessions
#[utoipa::path(
    get, path = "/v1/tombstones", tag = "Sessions", params(ListParams),
    responses((status = OK, description = "One for each removal, the latest first.", body = Page<Tombstone>)),
)]
async fn list_tombstones(
    State(service): State<Service>,
    listing: Listing,
) -> Result<Json<Page<Tombstone>>> {
    Ok(Json(service.store.list_tombstones(&listing).await?))
}

/// List boundaries
#[utoipa::path(
    get, path = "/v1/boundaries", tag = "Sessions", params(ListParams, BoundaryFilter),
    responses((status = OK, description = "Newest first.", body = Page<Boundary>)),
)]
async fn list_boundaries(
    State(service): State<Service>,
    listing: Listing,
    Query(filter): Query<BoundaryFilter>,
) -> Result<Json<Page<Boundary>>> {
    Ok(Json(service.store.list_boundaries(&listing, &filter).await?))
}

/// Read a boundary
#[utoipa::path(
    get, path = "/v1/boundaries/{id}", tag = "Sessions", params(("id" = String, Path)),
    responses((status = OK, description = "The boundary.", body = Boundary)),
)]
async fn get_boundary(NamedBoundary(boundary): NamedBoundary) -> Json<Boundary> {
    Json(boundary)
}
