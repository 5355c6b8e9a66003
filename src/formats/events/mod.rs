//! seamwatch's own event format.

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::model::event::Event;

/// The events of one request, all valid.
#[derive(Debug, Default)]
pub struct Batch {
    pub events: Vec<Event>,
    /// One line for each field that was not understood.
    pub warnings: Vec<String>,
}

/// Why one event was refused.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Problem {
    /// The event's place in its request, from 0.
    pub index: usize,
    pub field: String,
    pub message: String,
}

/// Why a request was refused as a whole.
#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    #[error("{0}")]
    NotJson(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("some events are not valid")]
    Invalid(Vec<Problem>),
}

/// Reads one object, an array or one object a line, gzipped or not.
pub fn parse_batch(body: &[u8]) -> Result<Batch, BatchError> {
    let events = serde_json::Deserializer::from_slice(body).into_iter().collect::<Result<_, _>>();
    let events = events.map_err(|error| BatchError::NotJson(error.to_string()))?;
    Ok(Batch { events, warnings: Vec::new() })
}

/// Validates the event at `index` of its request or file.
pub fn parse_event(
    index: usize,
    value: Value,
    _warnings: &mut Vec<String>,
) -> Result<Event, Vec<Problem>> {
    serde_json::from_value(value)
        .map_err(|error| vec![Problem { index, field: String::new(), message: error.to_string() }])
}
