//! OpenTelemetry over HTTP.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{FromRequest, FromRequestParts, Request, State};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use seamwatch_model::access::Caller;
use seamwatch_model::limits::FUTURE;
use seamwatch_sources::events::Batch;
use seamwatch_sources::otlp::{self, Conversations, Encoding, RecordCounts, Signal};
use utoipa_axum::routes;

use super::access::allow_events;
use super::body::RawBody;
use super::error::{ApiError, ErrorBody, Result};
use super::extract::Query;
use super::{App, Routes};
use crate::service::Service;
use crate::service::ingest::IngestOptions;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(send_traces))
        .routes(routes!(send_logs))
        .route_layer(middleware::from_fn(errors_as_status))
        .route_layer(Extension(Arc::new(Conversations::default())))
}

/// Send OpenTelemetry spans
///
/// OTLP over HTTP, as protobuf or JSON, gzipped or not. Model calls, tool calls and memory spans
/// become events, and other spans are ignored.
#[utoipa::path(
    post, path = "/v1/traces", tag = "Events", params(IngestOptions),
    request_body(content((Object = "application/json"), (Vec<u8> = "application/x-protobuf"))),
    responses((status = OK, description = "On disk, but for the spans that `partialSuccess` counts.")),
)]
async fn send_traces(State(service): State<Service>, export: Export) -> Result<Response> {
    export.receive(Signal::Traces, service).await
}

/// Send OpenTelemetry log records
///
/// Like `/v1/traces`, for log records that describe a model call or a memory store.
#[utoipa::path(
    post, path = "/v1/logs", tag = "Events", params(IngestOptions),
    request_body(content((Object = "application/json"), (Vec<u8> = "application/x-protobuf"))),
    responses((status = OK, description = "On disk, but for the records that `partialSuccess` counts.")),
)]
async fn send_logs(State(service): State<Service>, export: Export) -> Result<Response> {
    export.receive(Signal::Logs, service).await
}

/// An exporter's request.
struct Export {
    caller: Caller,
    options: IngestOptions,
    conversations: Arc<Conversations>,
    encoding: Encoding,
    body: RawBody,
}

impl FromRequest<App> for Export {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        let caller = Caller::from_request_parts(&mut parts, app).await?;
        let Query(options) = Query::from_request_parts(&mut parts, app).await?;
        let conversations = parts.extensions.remove().unwrap_or_default();
        let encoding = encoding_of(&parts.headers).ok_or_else(|| {
            let cause = "the Content-Type must be application/x-protobuf or application/json";
            ApiError::UnsupportedMediaType(cause.to_owned())
        })?;
        let body = RawBody::from_request(Request::from_parts(parts, body), app).await?;
        Ok(Self { caller, options, conversations, encoding, body })
    }
}

impl Export {
    async fn receive(self, signal: Signal, service: Service) -> Result<Response> {
        let Self { caller, options, conversations, encoding, body } = self;
        let preparer = service.clone();
        let reading = body.parse(move |body| {
            let request = otlp::Request { signal, encoding, body };
            let otlp::Export { events, counts, mut refilings } =
                otlp::read(request, &conversations, preparer.clock.latest() + FUTURE)?;
            allow_events(&caller, &events)?;
            let agents = &caller.agents;
            refilings.retain(|from, to| agents.includes(&from.agent) && agents.includes(&to.agent));
            Ok((preparer.prepare(Batch { events, warnings: Vec::new() })?, counts, refilings))
        });
        let (prepared, counts, refilings) = reading.await?;
        service.append(prepared, options).await?;
        service.refile(&refilings, options).await?;
        let RecordCounts { mapped, ignored, rejected, .. } = counts;
        for (fate, count) in [("mapped", mapped), ("ignored", ignored), ("rejected", rejected)] {
            service.metrics.otlp_received(signal.into(), fate, count);
        }
        let content_type = [(header::CONTENT_TYPE, encoding.content_type())];
        Ok((content_type, encoding.success(signal, counts)).into_response())
    }
}

fn encoding_of(headers: &HeaderMap) -> Option<Encoding> {
    Encoding::of_content_type(headers.get(header::CONTENT_TYPE)?.to_str().ok()?)
}

/// OTLP answers an error with a `Status` message, in the encoding of the request.
async fn errors_as_status(request: Request, next: Next) -> Response {
    let encoding = encoding_of(request.headers()).unwrap_or(Encoding::Json);
    let mut response = next.run(request).await;
    if let Some(ErrorBody { error, .. }) = response.extensions_mut().remove() {
        *response.body_mut() = encoding.failure(error).into();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(encoding.content_type()));
        headers.remove(header::CONTENT_LENGTH);
    }
    response
}
