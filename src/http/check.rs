//! The check of a draft summary.

use axum::Json;
use axum::extract::State;
use seamwatch_model::check::{Check, CheckRequest};
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use super::extract::{JsonBody, SessionPath};
use crate::service::Service;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(check_draft))
}

/// Check a draft summary
///
/// Holds it against every event that has been acknowledged, and stores no event. A session with no
/// events is no error.
#[utoipa::path(
    post, path = "/v1/sessions/{agent}/{session}/check", tag = "Pins",
    params(SessionPath), request_body = CheckRequest,
    responses((status = OK, description = "Whether to use the draft, and in what form.", body = Check)),
)]
async fn check_draft(
    State(service): State<Service>,
    path: SessionPath,
    JsonBody(request): JsonBody<CheckRequest>,
) -> Result<Json<Check>> {
    Ok(Json(service.check_draft(&path.key(), request).await?))
}
