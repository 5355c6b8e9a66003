//! Keeps each session's results up to date with its log.
//!
//! A replica scores the sessions whose events it took, and sweeps the store for any that have
//! waited too long, which is how it takes over from one that died. Nothing is locked while a
//! session is analysed: results commit only if its cursor has not moved in the meantime.

mod answers;
mod cache;
mod commit;
mod inbox;
mod lane;
mod pass;
mod past;
mod rebuild;
mod state;
#[cfg(test)]
mod tests;
mod work;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::AssertUnwindSafe;
use std::thread::available_parallelism;
use std::time::Duration;

use futures_util::FutureExt;
use seamwatch_analysis::Analyzer;
use seamwatch_model::event::SessionKey;
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Settings;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use self::inbox::{Inbox, Settled};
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

/// The queues of the scoring workers. A session always goes to the same one.
pub(super) struct Lanes {
    inboxes: Vec<Inbox>,
    /// The part of the memory budget that is for states.
    state_budget: usize,
}

impl Lanes {
    /// A quarter of the budget is for events that wait to be scored.
    pub fn new(config: &ScoringConfig) -> Self {
        let budget = config.cache_mib.saturating_mul(1 << 20);
        let waiting = budget / 4;
        let count = available_parallelism().map_or(1, NonZeroUsize::get).min(MOST_LANES);
        let inboxes = (0..count).map(|_| Inbox::new(waiting / count)).collect();
        Self { inboxes, state_budget: budget - waiting }
    }

    fn inbox(&self, session: SessionId) -> &Inbox {
        &self.inboxes[session.shard(self.inboxes.len())]
    }

    /// Hands over entries that were just committed, which saves reading them back.
    pub fn offer(&self, session: SessionId, entries: Vec<Entry>, bytes: usize) {
        self.inbox(session).offer(session, entries, bytes);
    }

    /// Has the session scored, for a reason other than new events.
    pub fn wake(&self, session: SessionId) {
        self.inbox(session).offer(session, Vec::new(), 0);
    }

    async fn settle_events(
        &self,
        targets: &BTreeMap<SessionId, u64>,
        deadline: Instant,
    ) -> BTreeMap<SessionId, Settled> {
        let waits = targets.iter().map(|(&id, &number)| (id, self.inbox(id).wait_for(id, number)));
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
    for index in 0..workers.service().scorer.inboxes.len() {
        workers.spawn_on_own_thread(|service, stop| lane::run(service, index, stop));
    }
    workers.every(SWEEP_EVERY, "sweep for unscored sessions", sweep);
}

async fn sweep(service: Service) -> Result<()> {
    let overdue = service.clock.latest() - TAKEOVER_AFTER;
    for session in service.store.sessions_due(overdue, SWEEP_SESSIONS).await? {
        service.scorer.inbox(session).retry(session);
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
        let state = self.scorer.inbox(row.id).read_at(row.id, row.head.events);
        let state = timeout(READ_PATIENCE, state).await.or(Err(ServiceError::Overloaded))?;
        let Ok(state) = state else {
            let failure = self.session_row(key).await?.failure;
            let cause = failure.as_deref().unwrap_or("its log cannot be analysed");
            return Err(ServiceError::Internal(format!("the session is not scored: {cause}")));
        };
        Ok(spawn_blocking(move || read(&state.analyzer, &state.profile.settings)).await?)
    }
}
