//! One scoring worker: it takes a round of sessions, analyses each, and commits them together.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use std::{mem, slice};

use itertools::Itertools;
use seamwatch_model::log::Entry;
use tokio_util::sync::CancellationToken;

use super::commit::{Outcome, commit};
use super::inbox::Job;
use super::state::{State, StateCache};
use super::{contained, replay};
use crate::service::{Result, Service, ServiceError};
use crate::store::{SessionId, SessionRow};

/// With this many events still to score, the next round starts at once.
const LONG_BACKLOG: u64 = 1_000;
/// A session that keeps falling out of the cache is saved sooner, which shortens its replays.
const SAVE_AFTER_REPLAYING: u64 = 100;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);
const RETRY_SET_ASIDE_AFTER: Duration = Duration::from_mins(5);

pub async fn run(service: Service, index: usize, stop: CancellationToken) {
    let budget =
        service.config.scoring.cache_mib.saturating_mul(1 << 20) / service.scorer.inboxes.len();
    let inbox = &service.scorer.inboxes[index];
    let mut lane = Lane { service: &service, cache: StateCache::new(budget) };
    let mut behind = false;
    while let Some(mut jobs) = stop.run_until_cancelled(inbox.next_round(!behind)).await {
        behind = match lane.round(&mut jobs).await {
            Ok(behind) => behind,
            Err(error) => {
                tracing::warn!(%error, "scoring failed and will be tried again");
                stop.run_until_cancelled(tokio::time::sleep(PAUSE_AFTER_FAILURE)).await;
                false
            }
        };
        for (session, mut job) in jobs {
            job.waiters.retain(|waiter| !waiter.reply.is_closed());
            inbox.requeue(session, job.waiters);
        }
    }
}

struct Lane<'a> {
    service: &'a Service,
    cache: StateCache,
}

type Jobs = BTreeMap<SessionId, Job>;

impl Lane<'_> {
    /// Leaves in `jobs` whatever is not finished, and says whether a long backlog remains.
    async fn round(&mut self, jobs: &mut Jobs) -> Result<bool> {
        let rows = self.service.store.session_rows(&jobs.keys().copied().collect_vec()).await?;
        let mut rows: BTreeMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();
        jobs.retain(|id, job| rows.get(id).is_some_and(|row| row.failure.is_none() || job.retry));
        rows.retain(|id, _| jobs.contains_key(id));

        let (mut outcomes, mut states) = (Vec::new(), Vec::new());
        for row in rows.values().filter(|row| row.cursor.scored < row.head.events) {
            let handed =
                jobs.get_mut(&row.id).map(|job| mem::take(&mut job.entries).into_iter().concat());
            // A panic costs only the session's state, which is out of the cache meanwhile.
            match contained(self.analyse(row, handed.unwrap_or_default())).await {
                Ok((outcome, state)) => {
                    outcomes.push(outcome);
                    states.push(state);
                }
                Err(error) => self.set_aside(row, error, jobs).await?,
            }
        }

        let stored = self.store(&outcomes, &rows, jobs).await?;
        for (Outcome { session, overview, .. }, mut state) in outcomes.into_iter().zip(states) {
            if stored.contains(&session) {
                rows.entry(session).and_modify(|row| row.cursor.scored = state.head.events);
                state.stored_overview = Some(overview);
                self.cache.put(session, state);
            }
        }
        Ok(finish(jobs, &rows))
    }

    async fn analyse(&mut self, row: &SessionRow, handed: Vec<Entry>) -> Result<(Outcome, State)> {
        let mut cached = self.cache.take(row);
        let current = cached.as_mut().filter(|state| state.head.events == row.cursor.scored);
        let replaces = current.and_then(|state| state.stored_overview.take());
        let progress = replay::advance(self.service, row, cached, handed).await?;
        let mut outcome = Outcome::new(row, &progress);
        outcome.replaces = replaces;
        let mut state = progress.state;
        state.analyzer.mark_saved();
        if state.is_due_to_be_saved() || progress.replayed >= SAVE_AFTER_REPLAYING {
            outcome.state = Some(state.save()?);
        }
        Ok((outcome, state))
    }

    /// Commits the outcomes together or, if one of them is at fault, each by itself.
    async fn store(
        &self,
        outcomes: &[Outcome],
        rows: &BTreeMap<SessionId, SessionRow>,
        jobs: &mut Jobs,
    ) -> Result<BTreeSet<SessionId>> {
        let mut stored = BTreeSet::new();
        if outcomes.is_empty() {
            return Ok(stored);
        }
        match commit(self.service, outcomes).await {
            Err(error) if !error.is_passing() => {}
            together => return together,
        }
        for outcome in outcomes {
            match commit(self.service, slice::from_ref(outcome)).await {
                Ok(one) => stored.extend(one),
                Err(error) => self.set_aside(&rows[&outcome.session], error, jobs).await?,
            }
        }
        Ok(stored)
    }

    /// Takes a session out of the way of the others, unless its error is one that they all share.
    async fn set_aside(
        &self,
        row: &SessionRow,
        error: ServiceError,
        jobs: &mut Jobs,
    ) -> Result<()> {
        if error.is_passing() {
            return Err(error);
        }
        tracing::error!(session = ?row.key, %error, "a session's scoring failed, so it is set aside");
        jobs.remove(&row.id);
        let service = self.service;
        let mut tx = service.store.begin().await?;
        let locked = tx.lock_sessions(&[row.id]).await?;
        if locked.first().is_some_and(|now| now.cursor == row.cursor) {
            let retry_at = service.clock.now() + RETRY_SET_ASIDE_AFTER;
            tx.set_aside(row.id, &error.to_string(), retry_at).await?;
            if row.cursor.scored == 0 {
                tx.put_overviews(&[(row.id, &service.empty_overview(row))]).await?;
            }
        }
        Ok(tx.commit().await?)
    }
}

/// Answers the waiters whose events are scored and drops the jobs that are done. Says whether
/// any job that remains is far behind.
fn finish(jobs: &mut Jobs, rows: &BTreeMap<SessionId, SessionRow>) -> bool {
    let mut behind = false;
    jobs.retain(|id, job| {
        let Some(row) = rows.get(id) else { return false };
        for waiter in job.waiters.extract_if(.., |waiter| waiter.number <= row.cursor.scored) {
            let _ = waiter.reply.send(());
        }
        behind |= row.head.events >= row.cursor.scored + LONG_BACKLOG;
        row.cursor.scored < row.head.events
    });
    behind
}
