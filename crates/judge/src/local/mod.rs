//! The model that runs in the process: natural-language inference over the passages that bear on
//! a claim.

mod claim;
mod deberta;
mod decision;
mod files;
pub mod fitting;
mod hub;
mod language;
mod network;
mod premise;
mod reader;
mod search;

use std::io;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

pub use files::Source;
pub use hub::Hub;
use itertools::Itertools;
use network::Network;
use rayon::{ThreadPool, ThreadPoolBuilder};
use reader::Reader;
use seamwatch_model::judgement::{Doubt, Judgement, Tier};

use crate::pause::Pause;
use crate::{Model, http};

/// Raise it with any change that can alter a judgement.
const METHOD: u32 = 1;

/// After a failure to fetch or load the model.
const PAUSE: Duration = Duration::from_secs(5 * 60);

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("cannot use {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write to {}; HF_HOME names another place", folder.display())]
    Write { folder: PathBuf, source: io::Error },
    #[error("cannot fetch {name}")]
    Fetch { name: &'static str, source: io::Error },
    #[error("HF_HUB_OFFLINE forbids fetching it")]
    Offline(#[source] Box<Failure>),
    #[error("there is no home folder to keep it in; set HF_HOME")]
    NoCache,
    #[error(transparent)]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Network(#[from] candle_core::Error),
}

pub struct LocalJudge {
    source: Source,
    loaded: Mutex<Option<Loaded>>,
    pause: Pause,
}

struct Loaded {
    network: Network,
    threads: ThreadPool,
}

impl Model for LocalJudge {
    fn id(&self) -> String {
        format!("{}@{}#{METHOD}", files::REPOSITORY, files::REVISION)
    }

    fn judge(&self, claims: &[&str], text: &str) -> Vec<Judgement> {
        if language::is_foreign(text) {
            return vec![unknown(Doubt::Language); claims.len()];
        }
        let claims = claims.iter().map(|claim| claim::parts(claim)).collect_vec();
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if loaded.is_none() && claims.iter().any(Result::is_ok) {
            *loaded = self.load();
        }
        let Some(Loaded { network, threads }) = loaded.as_ref() else {
            let doubts = claims.into_iter().map(|parts| parts.err());
            return doubts.map(|doubt| unknown(doubt.unwrap_or(Doubt::ModelUnavailable))).collect();
        };
        threads.install(|| {
            let mut reader = Reader::new(network, text);
            let judged = claims.into_iter().map(|parts| judge_parts(&mut reader, &parts?));
            judged.map(|judgement| judgement.unwrap_or_else(unknown)).collect()
        })
    }
}

impl LocalJudge {
    pub fn new(source: Source) -> Self {
        Self { source, loaded: Mutex::default(), pause: Pause::default() }
    }

    fn load(&self) -> Option<Loaded> {
        if self.pause.holds(Instant::now()) {
            return None;
        }
        let report = |failure: &Failure| {
            let error = http::explained(failure);
            tracing::warn!(error, "the judge's model is unavailable, so its pins read unknown");
            self.pause.begin(Instant::now(), PAUSE);
        };
        Loaded::new(&self.source).inspect_err(report).ok()
    }
}

impl Loaded {
    fn new(source: &Source) -> Result<Self, Failure> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        // Candle computes in the pool that it is called from.
        let threads = ThreadPoolBuilder::new()
            .num_threads((cores / 2).max(1))
            .thread_name(|_| "judge".to_owned())
            .build()?;
        Ok(Self { network: threads.install(|| Network::load(source))?, threads })
    }
}

fn judge_parts(reader: &mut Reader<'_>, parts: &[String]) -> Result<Judgement, Doubt> {
    let judge = || parts.iter().map(|part| reader.judge(part)).try_collect();
    // The tokenizer is given arbitrary text, and makes no promise not to panic.
    let judged = catch_unwind(AssertUnwindSafe(judge))
        .unwrap_or_else(|_| Err(candle_core::Error::msg("it panicked")));
    match judged {
        Ok(judgements) => claim::worst(judgements).ok_or(Doubt::Unsure),
        Err(error) => {
            tracing::warn!(%error, "the judge's model could not read a pin");
            Err(Doubt::ModelUnavailable)
        }
    }
}

fn unknown(doubt: Doubt) -> Judgement {
    Judgement::unknown(Tier::LocalModel, doubt)
}
