//! Taking events.

use axum::Json;
use axum::extract::State;
use seamwatch_model::access::Caller;
use seamwatch_model::event::Event;
use seamwatch_sources::events::{may_hold_patterns, parse_batch};
use utoipa_axum::routes;

use super::Routes;
use super::access::allow_events;
use super::body::RawBody;
use super::error::{ErrorBody, Result};
use super::extract::Query;
use crate::service::Service;
use crate::service::ingest::{Acknowledgement, IngestOptions};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(send_events))
}

/// Send events
///
/// Takes one JSON object, an array, or one object a line, gzipped or not, whatever the
/// `Content-Type`. Either every event is stored or none is.
#[utoipa::path(
    post, path = "/v1/events", tag = "Events", params(IngestOptions), request_body = Vec<Event>,
    responses(
        (status = OK, description = "The events are on disk.", body = Acknowledgement),
        (status = PAYLOAD_TOO_LARGE, description = "The body is past a limit.", body = ErrorBody),
        (status = UNPROCESSABLE_ENTITY, description = "An event is not valid.", body = ErrorBody),
    ),
)]
async fn send_events(
    State(service): State<Service>,
    caller: Caller,
    Query(options): Query<IngestOptions>,
    body: RawBody,
) -> Result<Json<Acknowledgement>> {
    let preparer = service.clone();
    let prepared = body.parse_guarded(may_hold_patterns, move |bytes| {
        let batch = parse_batch(bytes)?;
        allow_events(&caller, &batch.events)?;
        Ok(preparer.prepare(batch)?)
    });
    Ok(Json(service.append(prepared.await?, options).await?))
}
