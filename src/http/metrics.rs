//! Prometheus's scrape, and the counting of requests.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use seamwatch_model::access::Caller;
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use crate::metrics;
use crate::service::Service;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(scrape))
}

/// Read the metrics
#[utoipa::path(
    get, path = "/metrics", tag = "Service",
    responses((status = OK, description = "In Prometheus's text format.", body = String)),
)]
async fn scrape(State(service): State<Service>, caller: Caller) -> Result<Response> {
    let text = service.scrape(&caller.agents).await?;
    Ok(([(CONTENT_TYPE, metrics::CONTENT_TYPE)], text).into_response())
}

/// Counts a request under its route's pattern, since paths are without number.
pub async fn count_request(
    State(service): State<Service>,
    request: Request,
    next: Next,
) -> Response {
    let (route, started) = (request.extensions().get::<MatchedPath>().cloned(), Instant::now());
    let response = next.run(request).await;
    let route = route.as_ref().map_or("none", MatchedPath::as_str);
    service.metrics.request_answered(route, response.status().as_str(), started.elapsed());
    response
}
