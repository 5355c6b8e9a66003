//! What writes a summary: a command, or a prompt and the user's own model.

mod command;
mod dependencies;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use seamwatch_analysis::check::glance;
use seamwatch_analysis::scrub::mask;
use seamwatch_judge::Endpoint;
use seamwatch_model::text::decode;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::command::end_commands_on_interrupt;
use self::dependencies::Dependencies;
use super::cache::{Cache, Key};
use crate::config::WebUrl;
use crate::config::alerting::Secret;

/// A key has no flag, which would show in the list of processes.
const KEY_VARIABLE: &str = "SEAMWATCH_REPLAY_KEY";
/// Where a prompt takes the history. Without it, the prompt is the system message.
const SLOT: &str = "{history}";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("candidate").required(true))]
pub struct SummariserFlags {
    /// The candidate: a shell command that reads a history and prints its summary
    #[arg(long, alias = "summariser", value_name = "COMMAND", group = "candidate")]
    summarizer: Option<String>,
    /// Or a prompt for the endpoint
    #[arg(long, value_name = "FILE", group = "candidate", requires = "endpoint")]
    prompt: Option<PathBuf>,
    /// A command to compare it with [default: the recorded summaries]
    #[arg(long, value_name = "COMMAND")]
    baseline: Option<String>,
    /// Or a prompt to compare it with
    #[arg(long, value_name = "FILE", conflicts_with = "baseline", requires = "endpoint")]
    baseline_prompt: Option<PathBuf>,
    /// An OpenAI-compatible API. Its key is read from SEAMWATCH_REPLAY_KEY
    // Parsed later, since clap would repeat a bad value with any secret in it.
    #[arg(long, env = "SEAMWATCH_REPLAY_ENDPOINT", value_name = "URL", hide_env_values = true)]
    endpoint: Option<String>,
    /// The model to ask the endpoint for
    #[arg(long, env = "SEAMWATCH_REPLAY_MODEL", value_name = "NAME")]
    model: Option<String>,
    /// How long one summary may take, such as 90s
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = time_limit)]
    timeout: Duration,
}

fn time_limit(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
    let seconds = text.parse().map(Duration::from_secs);
    let limit =
        seconds.or_else(|_| humantime::parse_duration(text)).map_err(|it| it.to_string())?;
    let is_usable = !limit.is_zero() && limit <= LONGEST;
    is_usable.then_some(limit).ok_or_else(|| "it must be above zero, and at most a day".to_owned())
}

impl SummariserFlags {
    pub fn candidate(&self) -> anyhow::Result<Summariser> {
        let candidate = self.choose(self.summarizer.as_deref(), self.prompt.as_deref())?;
        candidate.context("add --summarizer or --prompt")
    }

    pub fn baseline(&self) -> anyhow::Result<Option<Summariser>> {
        self.choose(self.baseline.as_deref(), self.baseline_prompt.as_deref())
    }

    fn choose(
        &self,
        line: Option<&str>,
        file: Option<&Path>,
    ) -> anyhow::Result<Option<Summariser>> {
        let Some(file) = file else {
            let timeout = self.timeout;
            return Ok(line.map(|line| Summariser::Command { line: line.to_owned(), timeout }));
        };
        let unreadable = || format!("cannot read the prompt {}", file.display());
        let bytes = fs::read(file).with_context(unreadable)?;
        let text = decode(&bytes).map_err(anyhow::Error::msg).with_context(unreadable)?;
        let text = mask(&text).into_owned();
        Ok(Some(Summariser::Prompt { file: file.to_owned(), text, endpoint: self.endpoint()? }))
    }

    fn endpoint(&self) -> anyhow::Result<Box<Endpoint>> {
        let url = self.endpoint.as_deref().unwrap_or_default().parse::<WebUrl>();
        let url = url.map_err(anyhow::Error::msg).context("--endpoint")?;
        let key = Secret::Variable { env: KEY_VARIABLE.to_owned() }.read().ok();
        let endpoint = Endpoint::new((*url).clone(), self.model.clone().unwrap_or_default(), key);
        Ok(Box::new(Endpoint { timeout: self.timeout, ..endpoint }))
    }
}

pub enum Summariser {
    Command { line: String, timeout: Duration },
    Prompt { file: PathBuf, text: String, endpoint: Box<Endpoint> },
}

/// A summary, masked.
pub struct Written {
    pub text: String,
    pub is_cached: bool,
}

#[derive(Serialize, Deserialize)]
struct Cached {
    text: String,
    dependencies: Dependencies,
}

impl Summariser {
    pub fn name(&self) -> String {
        match self {
            Self::Command { line, .. } => mask(line).into_owned(),
            Self::Prompt { file, endpoint, .. } => {
                format!("{} {}", file.display(), endpoint.model).trim_end().to_owned()
            }
        }
    }

    /// The error says in a few words why there is no summary.
    pub fn summarise(&self, history: &str, cache: &Cache) -> Result<Written, String> {
        let key = self.key(history);
        let before = self.dependencies();
        if let Some(cached) = cache.read::<Cached>(&key)
            && cached.dependencies.still_hold(&before)
        {
            return Ok(Written { text: cached.text, is_cached: true });
        }
        let text = self.ask(history).map_err(|cause| mask(&cause).into_owned())?;
        let text = mask(&text).into_owned();
        // An error in place of a summary may pass.
        if glance(&text).faults.is_empty() {
            let dependencies = before.less_outputs(&self.dependencies());
            cache.write(&key, &Cached { text: text.clone(), dependencies });
        }
        Ok(Written { text, is_cached: false })
    }

    fn key(&self, history: &str) -> Key {
        match self {
            Self::Command { line, .. } => Key::of(&["command", line, history]),
            Self::Prompt { text, endpoint, .. } => {
                Key::of(&["prompt", endpoint.url.as_str(), &endpoint.model, text, history])
            }
        }
    }

    fn dependencies(&self) -> Dependencies {
        match self {
            Self::Command { line, .. } => Dependencies::of(line),
            Self::Prompt { .. } => Dependencies::default(),
        }
    }

    fn ask(&self, history: &str) -> Result<String, String> {
        match self {
            Self::Command { line, timeout } => command::run(line, history, *timeout),
            Self::Prompt { text, endpoint, .. } if text.contains(SLOT) => {
                endpoint.complete(json!([{"role": "user", "content": text.replace(SLOT, history)}]))
            }
            Self::Prompt { text, endpoint, .. } => endpoint.complete(json!([
                {"role": "system", "content": text},
                {"role": "user", "content": history},
            ])),
        }
    }
}
