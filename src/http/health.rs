//! Probes for a supervisor or a load balancer.

use axum::extract::State;
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use crate::service::Service;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(healthz)).routes(routes!(readyz))
}

/// Is it alive?
#[utoipa::path(
    get, path = "/healthz", tag = "Service",
    responses((status = OK, description = "The process answers.", body = String)),
)]
async fn healthz() -> &'static str {
    "ok\n"
}

/// Is it ready?
#[utoipa::path(
    get, path = "/readyz", tag = "Service",
    responses((status = OK, description = "The database answers, and no commit has just failed.", body = String)),
)]
async fn readyz(State(service): State<Service>) -> Result<&'static str> {
    service.check_ready().await?;
    Ok("ready\n")
}
