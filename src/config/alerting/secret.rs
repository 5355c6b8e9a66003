//! Values that must stay out of the config file, logs and errors.

use std::fs;
use std::path::PathBuf;

use seamwatch_model::text::decode;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"expected { env = "NAME" }, { file = "PATH" } or, for a URL, a string"#)]
pub enum Secret {
    Variable { env: String },
    File { file: PathBuf },
    Inline(SecretString),
}

impl Secret {
    /// The value, without the white space around it. An error says where it was looked for.
    pub fn read(&self) -> Result<SecretString, String> {
        let (place, value) = match self {
            Self::Variable { env } => {
                let value = std::env::var(env).or(Err("it is not set".to_owned()));
                (format!("the variable {env}"), value)
            }
            Self::File { file } => {
                let bytes = fs::read(file).map_err(|cause| cause.to_string());
                let value = bytes.and_then(|bytes| decode(&bytes).map(String::from));
                (format!("the file {}", file.display()), value)
            }
            Self::Inline(value) => ("the value".to_owned(), Ok(value.expose_secret().to_owned())),
        };
        match value.map_err(|cause| format!("cannot read {place}: {cause}"))?.trim() {
            "" => Err(format!("{place} is empty")),
            value => Ok(value.into()),
        }
    }
}
