//! Keeps each session's results up to date with its log.
//!
//! A replica scores the sessions whose events it took, and sweeps the store for any that have
//! waited too long, which is how it takes over from one that died. Nothing is locked while a
//! session is analysed: results commit only if its cursor has not moved in the meantime.
//!
//! A session goes from the `inbox` through `dispatch` to a `lane`, which analyses it, and on to
//! `finish`, which stores it. Each stage works on while the next waits for the database.

mod answers;
mod cache;
mod commit;
mod dispatch;
mod finish;
mod inbox;
mod lane;
mod pass;
mod past;
mod rebuild;
mod state;
mod task;
#[cfg(test)]
mod tests;
mod work;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::available_parallelism;
use std::time::Duration;

use futures_util::FutureExt;
use seamwatch_analysis::Analyzer;
use seamwatch_model::event::SessionKey;
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Settings;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use self::cache::Cache;
use self::inbox::{Inbox, ROUND_SESSIONS, Settled};
use super::{Result, Service, ServiceError, Workers};
use crate::config::ScoringConfig;
use crate::store::SessionId;

/// A session that has been due this long is taken to have no replica looking after it.
const TAKEOVER_AFTER: Duration = Duration::from_secs(2);
const SWEEP_EVERY: Duration = Duration::from_secs(1);
const SWEEP_SESSIONS: usize = 2_000;
/// How long a reader waits for a state that has to be rebuilt.
const READ_PATIENCE: Duration = Duration::from_secs(60);
const ANSWER_POLL: Duration = Duration::from_millis(100);
/// One writer cannot feed more.
const MOST_LANES: usize = 4;
/// For a session that went while it was being analysed.
const REMOVED: ServiceError = ServiceError::NotFound("session");

pub(super) struct Pipeline {
    inbox: Arc<Inbox>,
    cache: Cache,
    /// The latest error that is no one session's fault. Scoring pauses after it.
    failure: Mutex<Option<ServiceError>>,
}

impl Pipeline {
    /// A quarter of the budget is for events that wait to be scored.
    pub fn new(config: &ScoringConfig) -> Self {
        let budget = config.cache_mib.saturating_mul(1 << 20);
        let waiting = budget / 4;
        Self {
            inbox: Inbox::new(waiting).into(),
            cache: Cache::new(budget - waiting),
            failure: Mutex::default(),
        }
    }

    fn note_failure(&self, error: ServiceError) {
        *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
    }

    fn take_failure(&self) -> Option<ServiceError> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Hands over entries that were just committed, which saves reading them back.
    pub fn offer(&self, session: SessionId, entries: Vec<Entry>, bytes: usize) {
        self.inbox.offer(session, entries, bytes);
    }

    /// Has the session scored, for a reason other than new events.
    pub fn wake(&self, session: SessionId) {
        self.inbox.offer(session, Vec::new(), 0);
    }

    async fn settle_events(
        &self,
        targets: &BTreeMap<SessionId, u64>,
        deadline: Instant,
    ) -> BTreeMap<SessionId, Settled> {
        let waits = targets.iter().map(|(&id, &number)| (id, self.inbox.wait_for(id, number)));
        let mut settled = BTreeMap::new();
        for (session, scored) in Vec::from_iter(waits) {
            if let Ok(Ok(state)) = timeout_at(deadline, scored).await {
                settled.insert(session, state);
            }
        }
        settled
    }

    /// Waits until each session is scored up to the given number and has no pin pending, and gives
    /// those that are scored.
    pub async fn settle(
        &self,
        mut targets: BTreeMap<SessionId, u64>,
        deadline: Instant,
    ) -> BTreeMap<SessionId, Settled> {
        let mut settled = self.settle_events(&targets, deadline).await;
        loop {
            targets.retain(|session, _| settled.get(session).is_some_and(|it| it.awaits_answers));
            if targets.is_empty() || Instant::now() >= deadline {
                return settled;
            }
            // Any replica may be the one to answer.
            sleep(ANSWER_POLL).await;
            settled.extend(self.settle_events(&targets, deadline).await);
        }
    }
}

pub(super) fn start(workers: &mut Workers) {
    let (to_lanes, tasks) = mpsc::channel(ROUND_SESSIONS);
    let (to_finish, results) = mpsc::unbounded_channel();
    workers.spawn(async |service, stop| {
        stop.run_until_cancelled(dispatch::run(service, to_lanes)).await;
    });
    let tasks = lane::Tasks::new(tasks.into());
    for _ in 0..available_parallelism().map_or(1, NonZeroUsize::get).min(MOST_LANES) {
        let (tasks, to_finish) = (Arc::clone(&tasks), to_finish.clone());
        workers.spawn_on_own_thread(|service, stop| lane::run(service, tasks, to_finish, stop));
    }
    // It ends after the lanes do. Its queue is bounded by the reservations that the inbox gives out.
    workers.spawn_on_own_thread(|service, _| finish::run(service, results));
    workers.every(SWEEP_EVERY, "sweep for unscored sessions", sweep);
}

async fn sweep(service: Service) -> Result<()> {
    let overdue = service.clock.latest() - TAKEOVER_AFTER;
    for session in service.store.sessions_due(overdue, SWEEP_SESSIONS).await? {
        service.scorer.inbox.retry(session);
    }
    Ok(())
}

/// Turns a panic in the analysis of one session into an error about that session.
async fn contained<T>(analysis: impl Future<Output = Result<T>>) -> Result<T> {
    let ended = AssertUnwindSafe(analysis).catch_unwind().await;
    ended.unwrap_or_else(|_| Err(ServiceError::panicked()))
}

impl Service {
    /// Answers from the session's live analysis, as of its latest event, what is not stored.
    pub(super) async fn read_analysis<T: Send + 'static>(
        &self,
        key: &SessionKey,
        read: impl FnOnce(&Analyzer, &Settings) -> T + Send + 'static,
    ) -> Result<T> {
        let row = self.session_row(key).await?;
        let state = self.scorer.inbox.read_at(row.id, row.head.events);
        let state = timeout(READ_PATIENCE, state).await.or(Err(ServiceError::Overloaded))?;
        let Ok(state) = state else {
            let failure = self.session_row(key).await?.failure;
            let cause = failure.as_deref().unwrap_or("its log cannot be analysed");
            return Err(ServiceError::Internal(format!("the session is not scored: {cause}")));
        };
        Ok(spawn_blocking(move || read(&state.analyzer, &state.profile.settings)).await?)
    }
}
