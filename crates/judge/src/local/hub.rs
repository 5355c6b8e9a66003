//! Fetches the model from Hugging Face, into the cache that its own clients use.

use std::env;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use secrecy::{ExposeSecret, SecretString};

use super::Failure;
use super::files::{ModelFile, REPOSITORY, REVISION};
use crate::http;

const USUAL_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct Hub {
    endpoint: String,
    cache: Option<PathBuf>,
    token: Option<SecretString>,
    /// For each read, and not for the whole download.
    timeout: Duration,
    is_offline: bool,
    shows_progress: bool,
}

impl Hub {
    pub fn from_environment() -> Self {
        Self::from_variables(|name| env::var(name).ok())
    }

    /// `lookup` gives the value of an environment variable.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let value = |name| lookup(name).filter(|value| !value.is_empty());
        let is_on = |name| {
            value(name).is_some_and(|on| ["1", "ON", "YES", "TRUE"].contains(&&*on.to_uppercase()))
        };
        let folder = |name| {
            let path = PathBuf::from(value(name)?);
            match path.strip_prefix("~") {
                Ok(rest) => Some(env::home_dir()?.join(rest)),
                Err(_) => Some(path),
            }
        };

        let caches = folder("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let home = folder("HF_HOME").or_else(|| Some(caches?.join("huggingface")));
        let seconds = value("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse::<u32>().ok());
        Self {
            endpoint: value("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned()),
            cache: folder("HF_HUB_CACHE").or_else(|| Some(home?.join("hub"))),
            token: value("HF_TOKEN")
                .filter(|_| !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"))
                .map(SecretString::from),
            timeout: seconds.map_or(USUAL_TIMEOUT, |seconds| Duration::from_secs(seconds.into())),
            is_offline: is_on("HF_HUB_OFFLINE"),
            shows_progress: !is_on("HF_HUB_DISABLE_PROGRESS_BARS"),
        }
    }

    /// The path of an intact copy of `file`, fetched if the cache has none.
    pub(super) fn provide(&self, file: &ModelFile) -> Result<PathBuf, Failure> {
        let folder = self.snapshot().ok_or(Failure::NoCache)?;
        let path = folder.join(file.name);
        match file.verify(&path) {
            Ok(()) => return Ok(path),
            Err(failure) if self.is_offline => return Err(Failure::Offline(Box::new(failure))),
            Err(_) => {}
        }

        let cannot_write = |source| Failure::Write { folder: folder.clone(), source };
        // Another process may be fetching the same file. The lock ends with this function.
        let _lock = lock(&folder).map_err(cannot_write)?;
        if file.verify(&path).is_err() {
            // Under one name, what an interrupted download leaves is overwritten by the next.
            let partial = path.with_added_extension("incomplete");
            let target = File::create(&partial).map_err(cannot_write)?;
            if let Err(source) = self.download(file, target, &folder) {
                let _ = fs::remove_file(&partial);
                return Err(Failure::Fetch { name: file.name, source });
            }
            fs::rename(&partial, &path).map_err(cannot_write)?;
        }
        Ok(path)
    }

    fn snapshot(&self) -> Option<PathBuf> {
        let model = format!("models--{}", REPOSITORY.replace('/', "--"));
        Some(self.cache.as_ref()?.join(model).join("snapshots").join(REVISION))
    }

    fn download(&self, file: &ModelFile, target: File, folder: &Path) -> io::Result<()> {
        let reply = self.request(file).map_err(|error| io::Error::other(error.without_url()))?;
        tracing::info!(
            model = REPOSITORY,
            file = file.name,
            megabytes = file.bytes.div_ceil(1_000_000),
            folder = %folder.display(),
            "fetching the judge's model"
        );
        file.copy(self.progress_bar(file).wrap_read(reply), target)
    }

    fn request(&self, file: &ModelFile) -> reqwest::Result<reqwest::blocking::Response> {
        let endpoint = self.endpoint.trim_end_matches('/');
        let url = format!("{endpoint}/{REPOSITORY}/resolve/{REVISION}/{}", file.name);
        let mut request = http::client(self.timeout).build()?.get(url);
        if let Some(token) = &self.token {
            // The client drops it at a redirect to another host.
            request = request.bearer_auth(token.expose_secret());
        }
        request.send()?.error_for_status()
    }

    /// It is drawn on standard error, and only if that is a terminal.
    fn progress_bar(&self, file: &ModelFile) -> ProgressBar {
        if !self.shows_progress {
            return ProgressBar::hidden();
        }
        let template = "Fetching the judge's model {bar:24} {bytes}/{total_bytes}, {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        ProgressBar::new(file.bytes).with_style(style).with_finish(ProgressFinish::AndClear)
    }
}

fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::create(folder.join(".seamwatch.lock"))?;
    file.lock()?;
    Ok(file)
}
