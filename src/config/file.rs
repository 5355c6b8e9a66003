//! Reading the TOML file.

use std::path::Path;
use std::{fmt, fs};

use seamwatch_model::text::{decode, printable};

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
            ConfigError(format!("line {line}: {}", printable(&error.message().replace('\n', "; "))))
        })
    }
}

#[cfg(test)]
mod tests {
    use seamwatch_fuzz::{Mutator, fuzz};

    use super::*;

    /// The sample file with every key set but `listen`, whose host would be looked up.
    fn every_key() -> String {
        let lines = include_str!("../../deploy/seamwatch.toml").lines();
        let keys = lines.filter_map(|line| line.strip_prefix('#'));
        let keys = keys.filter(|key| !key.starts_with(' ') && !key.starts_with("listen"));
        keys.map(|key| format!("{key}\n")).collect()
    }

    /// Most damage to the whole would end at the syntax, so it is usually to one quoted value.
    fn file(mutator: &mut Mutator) -> Vec<u8> {
        let mut parts = Vec::from_iter(every_key().split('"').map(str::to_owned));
        let at = mutator.below(parts.len());
        parts[at] = mutator.text(&parts[at]);
        let text = parts.join("\"");
        if mutator.one_in(4) { mutator.bytes(text.as_bytes()) } else { text.into() }
    }

    #[test]
    fn fuzz_a_file_is_read_or_refused_in_one_line() {
        Config::parse(&every_key()).unwrap();
        fuzz(300, file, |file| {
            let Ok(text) = decode(file) else { return };
            match Config::parse(&text).and_then(|config| config.validate().map(|()| config)) {
                Ok(config) => _ = (config.settings_for("coder"), config.base_url()),
                Err(error) => assert!(!error.0.contains(['\n', '\r', '\x1b']), "{error:?}"),
            }
        });
    }
}
