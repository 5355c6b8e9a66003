//! The flags that choose who judges pins.

use std::env;
use std::path::PathBuf;

use anyhow::Context;

use crate::config::Config;
use crate::config::alerting::Secret;

/// A key has no flag, which would show in the list of processes.
const KEY_VARIABLE: &str = "SEAMWATCH_JUDGE_KEY";

#[derive(clap::Args)]
pub struct JudgeFlags {
    /// Who judges the pins that rules cannot: local, off, or an OpenAI-compatible API's URL
    /// [default: local]
    // Parsed later, since clap would repeat a bad value with any secret in it.
    #[arg(long, env = "SEAMWATCH_JUDGE", value_name = "JUDGE", hide_env_values = true)]
    judge: Option<String>,

    /// A folder with the local model's files, so that nothing is downloaded
    #[arg(long, env = "SEAMWATCH_JUDGE_FOLDER", value_name = "FOLDER")]
    judge_folder: Option<PathBuf>,

    /// The model to ask the API for. Its key is read from SEAMWATCH_JUDGE_KEY
    #[arg(long, env = "SEAMWATCH_JUDGE_MODEL", value_name = "NAME")]
    judge_model: Option<String>,
}

impl JudgeFlags {
    pub fn over(self, file: Config) -> anyhow::Result<Config> {
        let judge = self.judge.as_deref().map(str::parse).transpose();
        let key = env::var_os(KEY_VARIABLE).map(|_| Secret::Variable { env: KEY_VARIABLE.into() });
        let config = Config {
            judge: judge.map_err(anyhow::Error::msg).context("--judge")?.or(file.judge),
            judge_folder: self.judge_folder.or(file.judge_folder),
            judge_model: self.judge_model.or(file.judge_model),
            judge_key: key.or(file.judge_key),
            ..file
        };
        config.validate()?;
        Ok(config)
    }
}
