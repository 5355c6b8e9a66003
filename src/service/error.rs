//! Why the service could not do what was asked.

use std::sync::Arc;

use seamwatch_sources::events::BatchError;

use crate::store::StoreError;

pub type Result<T, E = ServiceError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    #[error(transparent)]
    Batch(#[from] BatchError),
    /// The request is well formed, but asks for something that makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// Holds the kind of thing, such as "session".
    #[error("no such {0}")]
    NotFound(&'static str),
    /// It was there, and was removed.
    #[error("{0}")]
    Gone(String),
    /// The thing is not in a state that allows this.
    #[error("{0}")]
    Conflict(String),
    #[error("the service is overloaded; nothing was stored, so send it again shortly")]
    Overloaded,
    #[error("the service is shutting down")]
    Stopping,
    /// Shared, since one failure can be that of many requests.
    #[error(transparent)]
    Store(#[from] Arc<StoreError>),
    #[error("{0}")]
    Internal(String),
}

impl From<StoreError> for ServiceError {
    fn from(error: StoreError) -> Self {
        Self::Store(Arc::new(error))
    }
}

impl From<tokio::task::JoinError> for ServiceError {
    fn from(error: tokio::task::JoinError) -> Self {
        if error.is_panic() { Self::panicked() } else { Self::Stopping }
    }
}

impl ServiceError {
    /// A panic's message can quote recorded text, and is in the log already.
    pub(super) fn panicked() -> Self {
        Self::Internal("a task panicked".to_owned())
    }

    /// Whether the same work may succeed later with nothing changed.
    pub fn is_passing(&self) -> bool {
        match self {
            Self::Overloaded | Self::Stopping => true,
            Self::Store(error) => error.is_passing(),
            _ => false,
        }
    }
}
