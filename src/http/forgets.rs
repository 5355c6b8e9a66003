//! What was dropped, and when.

use axum::Json;
use axum::extract::State;
use seamwatch_model::forgetting::{Dropped, Forgotten};
use seamwatch_model::query::{Listing, Page, PageSize};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use super::extract::{ListParams, NamedBoundary, Query};
use crate::service::Service;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_dropped)).routes(routes!(list_forgets))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PageParams {
    /// The `next` of the page before.
    cursor: Option<String>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<PageSize>,
}

/// List what a boundary dropped
#[utoipa::path(
    get, path = "/v1/boundaries/{id}/dropped", tag = "Forgetting",
    params(("id" = String, Path), PageParams),
    responses((status = OK, description = "Messages, then records, oldest first.", body = Page<Dropped>)),
)]
async fn list_dropped(
    State(service): State<Service>,
    NamedBoundary(boundary): NamedBoundary,
    Query(params): Query<PageParams>,
) -> Result<Json<Page<Dropped>>> {
    let cursor = params.cursor.as_deref().filter(|cursor| !cursor.is_empty());
    Ok(Json(service.dropped(&boundary, cursor, params.limit.unwrap_or_default()).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RecordParams {
    /// The record's id.
    record: String,
}

/// Find when a record was forgotten
#[utoipa::path(
    get, path = "/v1/forgets", tag = "Forgetting", params(RecordParams, ListParams),
    responses((status = OK, description = "Newest first.", body = Page<Forgotten>)),
)]
async fn list_forgets(
    State(service): State<Service>,
    listing: Listing,
    Query(params): Query<RecordParams>,
) -> Result<Json<Page<Forgotten>>> {
    Ok(Json(service.forgotten(&params.record, &listing).await?))
}
