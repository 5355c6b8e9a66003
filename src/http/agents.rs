//! Agents as a whole.

use axum::Json;
use axum::extract::State;
use seamwatch_model::access::Caller;
use seamwatch_model::fleet::{AgentTotals, Versions};
use seamwatch_model::query::{Listing, Page};
use utoipa_axum::routes;

use super::Routes;
use super::error::Result;
use super::extract::Path;
use crate::service::Service;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_agents)).routes(routes!(versions))
}

/// List agents
#[utoipa::path(
    get, path = "/v1/agents", tag = "Agents",
    params(
        ("agent" = Option<String>, Query),
        ("cursor" = Option<String>, Query, description = "The `next` of the page before."),
        ("limit" = Option<u32>, Query, minimum = 1, maximum = 1000),
    ),
    responses((status = OK, description = "Each agent's totals, by name.", body = Page<AgentTotals>)),
)]
async fn list_agents(
    State(service): State<Service>,
    listing: Listing,
) -> Result<Json<Page<AgentTotals>>> {
    Ok(Json(service.store.list_agents(&listing).await?))
}

/// Compare an agent's versions
#[utoipa::path(
    get, path = "/v1/agents/{agent}/versions", tag = "Agents",
    params(("agent" = String, Path, description = "The agent's name, percent-encoded.")),
    responses((status = OK, description = "Its latest versions, each set against the one before.", body = Versions)),
)]
async fn versions(
    State(service): State<Service>,
    caller: Caller,
    Path(agent): Path<String>,
) -> Result<Json<Versions>> {
    Ok(Json(service.versions(&agent, &caller.agents).await?))
}
