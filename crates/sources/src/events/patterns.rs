//! Checks `forbid` patterns, which cost a thousand times more than any other field.

use std::collections::HashSet;

use seamwatch_model::limits::{PATTERN_BYTES, PATTERNS, compile_forbid};

use super::json::Json;
use super::scalar::{self, Fault};

/// The valid patterns of a request so far. Each is compiled once, however many pins repeat it.
#[derive(Default)]
pub struct Patterns(HashSet<String>);

impl Patterns {
    pub fn read(&mut self, json: Json<'_>) -> Result<String, Fault> {
        let pattern = scalar::string(json, PATTERN_BYTES)?;
        if self.0.contains(&pattern) {
            return Ok(pattern);
        }
        if self.0.len() == PATTERNS {
            let cause = format!("is past the limit of {PATTERNS} distinct patterns a request");
            return Err(Fault::TooLarge(cause));
        }
        compile_forbid(&pattern).map_err(Fault::Invalid)?;
        self.0.insert(pattern.clone());
        Ok(pattern)
    }
}
