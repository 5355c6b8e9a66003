//! Extractors that refuse in the API's own format, and keep callers to the agents they may see.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use seamwatch_model::access::Caller;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::event::SessionKey;
use seamwatch_model::query::{Listing, PageSize};
use seamwatch_model::text::decode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Deserializer;
use utoipa::IntoParams;

use super::App;
use super::body::RawBody;
use super::error::{ApiError, Result};
use crate::service::ServiceError;

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        Ok(Self(query.map_err(|cause| ApiError::BadRequest(cause.body_text()))?.0))
    }
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, app).await;
        Ok(Self(path.map_err(|cause| ApiError::BadRequest(cause.body_text()))?.0))
    }
}

/// A JSON body, whatever its `Content-Type`. An empty one reads as `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned + Send + 'static> FromRequest<App> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        RawBody::from_request(request, app).await?.parse(|bytes| parse_json(bytes).map(Self)).await
    }
}

fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let not_json = |cause: String| ApiError::BadRequest(format!("the body is not JSON: {cause}"));
    let text = decode(bytes).map_err(not_json)?;
    let mut json = Deserializer::from_str(if text.trim().is_empty() { "{}" } else { &text });
    let value = serde_path_to_error::deserialize(&mut json).map_err(|cause| {
        if cause.inner().is_data() {
            ServiceError::Invalid(cause.to_string()).into()
        } else {
            not_json(cause.inner().to_string())
        }
    })?;
    json.end().map_err(|cause| not_json(cause.to_string()))?;
    Ok(value)
}

/// The `{agent}` and `{session}` of a route, if the caller may see that agent.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct SessionPath {
    /// The agent's name, percent-encoded.
    agent: String,
    /// The session's name, percent-encoded.
    session: String,
}

impl SessionPath {
    pub fn key(self) -> SessionKey {
        SessionKey::new(self.agent, self.session)
    }
}

impl FromRequestParts<App> for SessionPath {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let caller = Caller::from_request_parts(parts, app).await?;
        let Path(path) = Path::<Self>::from_request_parts(parts, app).await?;
        // Whether a session exists is itself something that the caller may not learn.
        let visible = caller.agents.includes(&path.agent);
        Ok(visible.then_some(path).ok_or(ServiceError::NotFound("session"))?)
    }
}

/// The boundary that a route's `{id}` names, if the caller may see its agent.
pub struct NamedBoundary(pub Boundary);

impl FromRequestParts<App> for NamedBoundary {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let caller = Caller::from_request_parts(parts, app).await?;
        let Path(id) = Path::<String>::from_request_parts(parts, app).await?;
        let found = app.service.store.boundary(&id).await?;
        let visible = found.filter(|boundary| caller.agents.includes(&boundary.key.agent));
        Ok(Self(visible.ok_or(ServiceError::NotFound("boundary"))?))
    }
}

/// The query parameters behind a [`Listing`].
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListParams {
    agent: Option<String>,
    session: Option<String>,
    /// The `next` of the page before.
    cursor: Option<String>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<PageSize>,
}

impl FromRequestParts<App> for Listing {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let caller = Caller::from_request_parts(parts, app).await?;
        let Query(params) = Query::<ListParams>::from_request_parts(parts, app).await?;
        // A form sends a field that was left blank as an empty string.
        let given = |value: Option<String>| value.filter(|value| !value.is_empty());
        Ok(Self {
            visible: caller.agents,
            agent: given(params.agent),
            session: given(params.session),
            cursor: given(params.cursor),
            limit: params.limit.unwrap_or_default(),
        })
    }
}
