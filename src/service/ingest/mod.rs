//! From a valid batch to an acknowledgement.

mod commit;
mod writer;

use std::collections::BTreeMap;
use std::time::Duration;

use seamwatch_analysis::scrub::scrub;
use seamwatch_model::event::{Event, SessionKey};
use seamwatch_model::limits;
use seamwatch_model::recommendation::Recommendation;
use seamwatch_sources::events::{Batch, BatchError, Problem};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use utoipa::{IntoParams, ToSchema};

use self::commit::Submission;
pub(super) use self::writer::{Queue, start};
use super::{Result, Service};
use crate::store::{SessionId, StoredBody};

/// How long `wait=true` waits for scores.
const WAIT_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct IngestOptions {
    /// Answer once the request's sessions are scored and their pins judged, with their recommendations.
    #[param(required = false, default = false)]
    pub wait: bool,
    /// With `false`, alerts that the events raise are stored and nobody is told.
    #[param(required = false, default = true)]
    pub notify: bool,
}

impl Default for IngestOptions {
    fn default() -> Self {
        Self { wait: false, notify: true }
    }
}

/// Says that the events are on disk.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Acknowledgement {
    pub accepted: u64,
    /// Events whose `id` their session holds already.
    pub duplicates: u64,
    pub warnings: Vec<String>,
    /// A token for each compaction that has an id, by that id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub receipts: BTreeMap<String, String>,
    /// With `wait=true`: one for each of the request's sessions whose action is not `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommendations: Option<Vec<SessionRecommendation>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SessionRecommendation {
    #[serde(flatten)]
    pub key: SessionKey,
    #[serde(flatten)]
    pub recommendation: Recommendation,
}

/// A batch that is scrubbed and encoded, ready for [`Service::append`].
pub struct Prepared {
    events: Vec<Event>,
    bodies: Vec<StoredBody>,
    warnings: Vec<String>,
}

impl Service {
    /// Stores every event of the batch, or none.
    pub async fn ingest(&self, batch: Batch, options: IngestOptions) -> Result<Acknowledgement> {
        self.append(self.prepare(batch)?, options).await
    }

    /// The part of [`Self::ingest`] that only computes, for a caller with a large batch to run
    /// off the async threads.
    pub fn prepare(&self, batch: Batch) -> Result<Prepared> {
        self.refuse_the_future(&batch.events)?;
        let Batch { mut events, warnings } = batch;
        let mut bodies = Vec::with_capacity(events.len());
        let mut buffer = Vec::new();
        for event in &mut events {
            scrub(event, self.config.prose_for(&event.key.agent));
            bodies.push(StoredBody::of(event, &mut buffer)?);
        }
        Ok(Prepared { events, bodies, warnings })
    }

    pub async fn append(&self, batch: Prepared, options: IngestOptions) -> Result<Acknowledgement> {
        let Prepared { events, bodies, warnings } = batch;
        let committed =
            self.log.append(Submission { events, bodies, notify: options.notify }).await?;
        let mut acknowledgement = Acknowledgement {
            accepted: committed.accepted,
            duplicates: committed.duplicates,
            warnings,
            receipts: committed.receipts,
            recommendations: None,
        };
        if options.wait {
            let sessions = committed.heads.len();
            let deadline = Instant::now() + WAIT_PATIENCE;
            let scored = self.scorer.settle(committed.heads, deadline).await;
            let ready = scored.values().filter(|session| !session.awaits_answers).count();
            let recommendations = self.recommendations(&Vec::from_iter(scored.into_keys())).await;
            // The events are committed. An error now would invite a retry that stores them twice.
            if ready < sessions || recommendations.is_err() {
                let warning = "the events are stored, but some scores are not ready";
                acknowledgement.warnings.push(warning.to_owned());
            }
            acknowledgement.recommendations = Some(recommendations.unwrap_or_default());
        }
        Ok(acknowledgement)
    }

    /// Fails unless the database answers and, as far as is known, takes writes.
    pub async fn check_ready(&self) -> Result<()> {
        self.store.ping().await?;
        self.log.recent_failure().map_or(Ok(()), |error| Err(error.into()))
    }

    async fn recommendations(&self, sessions: &[SessionId]) -> Result<Vec<SessionRecommendation>> {
        let mut advice = self.store.recommendations(sessions).await?;
        advice.sort_by(|a, b| a.0.cmp(&b.0));
        let advice = advice
            .into_iter()
            .map(|(key, recommendation)| SessionRecommendation { key, recommendation });
        Ok(advice.collect())
    }

    /// One such event would make every later event of its session a late one.
    fn refuse_the_future(&self, events: &[Event]) -> Result<(), BatchError> {
        let latest = self.clock.latest() + limits::FUTURE;
        let problems: Vec<_> = (events.iter().enumerate())
            .filter_map(|(index, event)| {
                Some((index, event.timestamp.filter(|&time| time > latest)?))
            })
            .map(|(index, time)| Problem {
                index,
                field: "timestamp".to_owned(),
                message: format!(
                    "{time} is more than {} ahead of the server's clock",
                    humantime::format_duration(limits::FUTURE)
                ),
            })
            .take(limits::PROBLEMS_LISTED)
            .collect();
        if problems.is_empty() { Ok(()) } else { Err(BatchError::Invalid(problems)) }
    }
}
