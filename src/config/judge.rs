//! Who judges the pins that the rules cannot settle.

use std::str::FromStr;

use serde::Deserialize;

use super::alerting::Secret;
use super::{Config, WebUrl};

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub enum JudgeChoice {
    Local,
    Off,
    Endpoint(WebUrl),
}

impl FromStr for JudgeChoice {
    type Err = String;

    /// The error leaves the value out, since a URL may hold a secret.
    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            "local" => Ok(Self::Local),
            "off" => Ok(Self::Off),
            url => url.parse().map(Self::Endpoint).map_err(|_| {
                "the judge is `local`, `off`, or the http(s) URL of an OpenAI-compatible API".into()
            }),
        }
    }
}

impl TryFrom<String> for JudgeChoice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl Config {
    /// The demo downloads nothing unless it is told to.
    pub fn judge(&self) -> JudgeChoice {
        self.judge.clone().unwrap_or(if self.demo { JudgeChoice::Off } else { JudgeChoice::Local })
    }
}

pub(super) fn validate(config: &Config) -> Result<(), String> {
    if matches!(config.judge_key, Some(Secret::Inline(_))) {
        return Err(r#"`judge_key` must be { env = "NAME" } or { file = "PATH" }"#.to_owned());
    }
    Ok(())
}
