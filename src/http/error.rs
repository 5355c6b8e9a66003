//! Every error gets its status here.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use seamwatch_sources::events::{BatchError, Problem};
use serde::Serialize;
use utoipa::ToSchema;

use crate::service::ServiceError;
use crate::store::StoreError;

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error(transparent)]
    Service(#[from] ServiceError),
    #[error("{0}")]
    BadRequest(String),
    #[error("{0}")]
    Unauthorized(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("no such route; /openapi.json lists them")]
    NoRoute,
    #[error("this route does not take that method")]
    WrongMethod,
    #[error("{0}")]
    UnsupportedMediaType(String),
    #[error("the body arrived too slowly")]
    SlowBody,
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        Self::Service(error.into())
    }
}

impl From<BatchError> for ApiError {
    fn from(error: BatchError) -> Self {
        Self::Service(error.into())
    }
}

/// The body of every error.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ErrorBody {
    pub error: String,
    /// With 422: which events were refused, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Problem>,
}

impl ApiError {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Service(error) => service_status(error),
            Self::BadRequest(_) => StatusCode::BAD_REQUEST,
            Self::Unauthorized(_) => StatusCode::UNAUTHORIZED,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::NoRoute => StatusCode::NOT_FOUND,
            Self::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Self::UnsupportedMediaType(_) => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::SlowBody => StatusCode::REQUEST_TIMEOUT,
        }
    }

    /// What the caller is told. A driver's text may hold row data, so it is only logged.
    fn public_message(&self) -> String {
        let hidden = match self {
            Self::Service(ServiceError::Store(error)) => match **error {
                StoreError::BadInput(_) => return self.to_string(),
                StoreError::Unavailable(_) => {
                    "the database is locked or out of reach; try again shortly"
                }
                StoreError::Full => "the database's disk is full; try again once there is room",
                StoreError::Damaged(_) => "the database is damaged; the server's log says more",
                StoreError::IdTaken | StoreError::Schema(_) | StoreError::Other(_) => {
                    "internal error"
                }
            },
            Self::Service(ServiceError::Internal(_)) => "internal error",
            _ => return self.to_string(),
        };
        tracing::error!(error = %self, "a request failed");
        hidden.to_owned()
    }
}

fn service_status(error: &ServiceError) -> StatusCode {
    match error {
        ServiceError::Batch(BatchError::NotJson(_)) => StatusCode::BAD_REQUEST,
        ServiceError::Batch(BatchError::TooLarge(_)) => StatusCode::PAYLOAD_TOO_LARGE,
        ServiceError::Batch(BatchError::Invalid(_)) | ServiceError::Invalid(_) => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
        ServiceError::NotFound(_) => StatusCode::NOT_FOUND,
        ServiceError::Gone(_) => StatusCode::GONE,
        ServiceError::Conflict(_) => StatusCode::CONFLICT,
        ServiceError::Overloaded => StatusCode::TOO_MANY_REQUESTS,
        ServiceError::Stopping => StatusCode::SERVICE_UNAVAILABLE,
        ServiceError::Store(error) => match **error {
            StoreError::BadInput(_) => StatusCode::BAD_REQUEST,
            // Senders keep their events and retry on 503, where a 500 may make them give up.
            StoreError::Unavailable(_) | StoreError::Full | StoreError::Damaged(_) => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            StoreError::IdTaken | StoreError::Schema(_) | StoreError::Other(_) => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
        },
        ServiceError::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

/// The [`ErrorBody`] also rides along as an extension, for routes that answer in another format.
impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let (status, error) = (self.status(), self.public_message());
        let events = match self {
            Self::Service(ServiceError::Batch(BatchError::Invalid(problems))) => problems,
            _ => Vec::new(),
        };
        let body = ErrorBody { error, events };
        let mut response = (status, Json(&body)).into_response();
        response.extensions_mut().insert(body);
        let (name, value) = match status {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                (header::RETRY_AFTER, "1")
            }
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
