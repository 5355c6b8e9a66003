//! seamwatch's own event format.
//!
//! Bytes become text (`encoding`), text becomes JSON values (`stream`, `json`), and each value
//! becomes an event (`event`, `fields`, `scalar`, `timestamp`). The reader takes any spelling that
//! can mean only one thing, and refuses the rest with the cause.

mod encoding;
mod event;
mod fields;
mod json;
#[cfg(test)]
pub mod mutation;
mod patterns;
mod repair;
mod scalar;
mod stream;
#[cfg(test)]
mod tests;
mod timestamp;

use std::fmt;

use seamwatch_model::event::Event;
use seamwatch_model::limits::{self, PROBLEMS_LISTED};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub use self::encoding::{decode_text, decompress, sniff_encoding, utf8_reader};
use self::fields::Report;
use self::json::Document;
use self::patterns::Patterns;
pub use self::repair::repair_json;
use self::stream::Documents;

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
    /// A path such as `tools[2].name`; empty when the event as a whole is at fault.
    pub field: String,
    /// The cause, worded to follow the field's name.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, field, message } = self;
        match field.as_str() {
            "" => write!(f, "event {index} {message}"),
            _ => write!(f, "event {index}: `{field}` {message}"),
        }
    }
}

/// Why a request was refused as a whole.
#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    #[error("{0}")]
    NotJson(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{}", summarise(.0))]
    Invalid(Vec<Problem>),
}

fn summarise(problems: &[Problem]) -> String {
    match problems {
        [] => "some events are not valid".to_owned(),
        [only] => only.to_string(),
        [first, ..] if problems.len() >= PROBLEMS_LISTED => {
            format!("{first} (and many more problems)")
        }
        [first, rest @ ..] => format!("{first} (and {} more)", rest.len()),
    }
}

/// Reads one object, an array or one object a line, gzipped or not.
pub fn parse_batch(body: &[u8]) -> Result<Batch, BatchError> {
    let body = decompress(body)?;
    let text = decode_text(&body).map_err(BatchError::NotJson)?;
    match read_batch(&text) {
        // Repair is a pass of its own, so only a body that needs it pays for it.
        Err(error @ BatchError::NotJson(_)) => read_batch(&repair_json(&text).ok_or(error)?),
        result => result,
    }
}

/// Validates the event at `index` of its request or file, adding warnings that are new.
pub fn parse_event(
    index: usize,
    value: Value,
    warnings: &mut Vec<String>,
) -> Result<Event, Vec<Problem>> {
    let document = Document::deserialize(&value).map_err(|error| {
        vec![Problem { index, field: String::new(), message: error.to_string() }]
    })?;
    let mut patterns = Patterns::default();
    let mut report = Report::new(index, warnings, &mut patterns);
    event::read(document.json, &mut report).ok_or(report.problems)
}

fn read_batch(text: &str) -> Result<Batch, BatchError> {
    let mut batch = Batch::default();
    let mut problems = Vec::new();
    let mut patterns = Patterns::default();
    let mut values = 0;
    for (index, document) in Documents::new(text)?.enumerate() {
        let document = document?;
        values += document.values;
        check_total(index + 1, limits::EVENTS, "events")?;
        check_total(values, limits::REQUEST_VALUES, "JSON values")?;
        let mut report = Report::new(index, &mut batch.warnings, &mut patterns);
        batch.events.extend(event::read(document.json, &mut report));
        if let Some(problem) = report.past_limit {
            return Err(BatchError::TooLarge(problem.to_string()));
        }
        problems.append(&mut report.problems);
        if problems.len() >= PROBLEMS_LISTED {
            problems.truncate(PROBLEMS_LISTED);
            break;
        }
    }
    if problems.is_empty() { Ok(batch) } else { Err(BatchError::Invalid(problems)) }
}

/// Refuses a request that holds more than `limit` of `what`.
pub fn check_total(total: usize, limit: usize, what: &str) -> Result<(), BatchError> {
    if total > limit {
        let cause = format!("the request holds more than {limit} {what}; send it in parts");
        return Err(BatchError::TooLarge(cause));
    }
    Ok(())
}
