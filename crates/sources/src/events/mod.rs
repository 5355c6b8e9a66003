//! seamwatch's own event format.
//!
//! A body is split into events (`stream`, `tape`), serde fills the model's types from each
//! (`event`), and the model validates them. In between, `lenient`, `scalar` and `timestamp` take any
//! spelling that can mean only one thing, and refuse the rest with the cause.

mod dialect;
mod event;
mod gzip;
mod lenient;
mod scalar;
mod stream;
mod tape;
#[cfg(test)]
mod tests;
mod timestamp;

use std::borrow::Cow;
use std::sync::LazyLock;
use std::{fmt, mem};

use regex::bytes::Regex;
use seamwatch_model::event::Event;
use seamwatch_model::limits::{self, PROBLEMS_LISTED};
use seamwatch_model::text;
use seamwatch_model::validation::{Invalid, Patterns};
use serde::Serialize;
use serde::de::DeserializeSeed;
use serde_json::Value;
use utoipa::ToSchema;

pub(crate) use self::dialect::strict;
pub(crate) use self::gzip::decompress;
pub use self::gzip::is_gzipped;
use self::lenient::Warnings;
pub(crate) use self::scalar::{Scalar, error_of_failure};
use self::stream::Tapes;
use self::tape::Tape;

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
    let text = text::decode(&body).map_err(BatchError::NotJson)?;
    // Few bodies need mending, and the search for what does would slow them all.
    read_batch(&text).or_else(|refusal| match (&refusal, strict(&text)) {
        (BatchError::NotJson(_), Cow::Owned(mended)) => read_batch(&mended),
        _ => Err(refusal),
    })
}

fn read_batch(text: &str) -> Result<Batch, BatchError> {
    let mut events = Vec::new();
    let mut problems = Vec::new();
    let mut patterns = Patterns::default();
    let mut values = 0;
    let warnings = Warnings::default();
    let mut tapes = Tapes::new(text)?;
    while let Some(tape) = tapes.advance()? {
        let index = events.len() + problems.len();
        values += tape.values();
        check_total(index + 1, limits::EVENTS, "events")?;
        check_total(values, limits::REQUEST_VALUES, "JSON values")?;
        match event::read(tape, &warnings, &mut patterns) {
            Ok(event) => events.push(event),
            Err(Invalid { field, message, past_limit }) => {
                let problem = Problem { index, field, message };
                if past_limit {
                    return Err(BatchError::TooLarge(problem.to_string()));
                }
                problems.push(problem);
            }
        }
        if problems.len() == PROBLEMS_LISTED {
            break;
        }
    }
    if !problems.is_empty() {
        return Err(BatchError::Invalid(problems));
    }
    Ok(Batch { events, warnings: warnings.0.take() })
}

/// Whether a plain body could hold a `forbid`, which may take milliseconds to compile however
/// short it is. The name could be hidden by an escaped letter, or by the zeros of UTF-16.
pub fn may_hold_patterns(body: &[u8]) -> bool {
    static SIGNS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)forbid|\\u00[4-7]").expect("a literal pattern"));
    body.contains(&0) || SIGNS.is_match(body)
}

/// Reads one record of a file, adding to the warnings that were `given` before.
pub(crate) fn parse_event(record: &Value, given: &mut Vec<String>) -> Result<Event, Invalid> {
    let mut tape = Tape::default();
    (&mut tape).deserialize(record).map_err(Invalid::new)?;
    let warnings = Warnings(mem::take(given).into());
    let event = event::read(&tape, &warnings, &mut Patterns::default());
    *given = warnings.0.take();
    event
}

/// Refuses a request that holds more than `limit` of `what`.
pub(crate) fn check_total(total: usize, limit: usize, what: &str) -> Result<(), BatchError> {
    if total > limit {
        let cause = format!("the request holds more than {limit} {what}; send it in parts");
        return Err(BatchError::TooLarge(cause));
    }
    Ok(())
}
