//! A pin's pattern for tool calls that must not happen.

use std::sync::OnceLock;

use regex::Regex;
use seamwatch_model::limits::compile_forbid;
use serde::{Deserialize, Serialize};

/// Saved as its source, and compiled when the first call is checked.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Forbid {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl Forbid {
    pub fn new(source: &str) -> Self {
        Self { source: source.to_owned(), compiled: OnceLock::new() }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Ingest and the config refuse a pattern that does not compile. One that did get into the log
    /// forbids nothing.
    pub fn is_found_in(&self, call: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| compile_forbid(&self.source).ok());
        compiled.as_ref().is_some_and(|pattern| pattern.is_match(call))
    }
}
