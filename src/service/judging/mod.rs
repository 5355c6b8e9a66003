//! Asks a model about the pins that the rules cannot settle, off the ingest path.
//!
//! Scoring commits its questions with the results in which their pins are `pending`. A worker
//! answers them, which makes the session due again, and scoring replays it with the answers.

mod queue;
mod worker;

use std::sync::Arc;

use seamwatch_judge::{Endpoint, Judge, Source};
use tokio::sync::Notify;

pub(super) use self::queue::enqueue;
pub(super) use self::worker::judge_apart;
use super::Workers;
use crate::config::{Config, JudgeChoice};

pub(super) struct Judging {
    /// `None` when it is off.
    pub judge: Option<Arc<Judge>>,
    /// Wakes this replica's worker. Other replicas find the work at their next poll.
    pub asked: Notify,
}

impl Judging {
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        Ok(Self { judge: configured_judge(config)?.map(Arc::new), asked: Notify::new() })
    }
}

/// The judge that the config names, unless that is `off`. Nothing is loaded until it is asked.
pub fn configured_judge(config: &Config) -> anyhow::Result<Option<Judge>> {
    Ok(match config.judge() {
        JudgeChoice::Off => None,
        JudgeChoice::Local => {
            Some(Judge::local(config.judge_folder.clone().map_or_else(Source::hub, Source::Folder)))
        }
        JudgeChoice::Endpoint(url) => {
            let model = config.judge_model.clone().unwrap_or_default();
            let key = config.judge_key.as_ref().map(|key| key.read()).transpose();
            let key = key.map_err(|cause| anyhow::anyhow!("`judge_key`: {cause}"))?;
            Some(Judge::endpoint(Endpoint::new((*url).clone(), model, key)))
        }
    })
}

pub(super) fn start(workers: &mut Workers) {
    workers.spawn(worker::run);
}
