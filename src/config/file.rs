//! Reading the TOML file.

use std::path::Path;
use std::{fmt, fs};

use seamwatch_model::text::decode;

use super::Config;

/// One line that names the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(super) String);

impl Config {
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let located =
            |cause: &dyn fmt::Display| ConfigError(format!("{}: {cause}", path.display()));
        let bytes = fs::read(path).map_err(|cause| located(&cause))?;
        let text = decode(&bytes).map_err(|cause| located(&cause))?;
        Self::parse(&text).map_err(|cause| located(&cause))
    }

    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        // The parser's own rendering quotes the line, which may hold a secret.
        toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            ConfigError(format!("line {line}: {}", error.message().replace('\n', "; ")))
        })
    }
}
