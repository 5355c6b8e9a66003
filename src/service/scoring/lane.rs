//! One scoring worker: it takes a round of sessions, analyses each, and commits them together.
//!
//! Work that outlasts its round is paused and goes on in later ones, so that a long replay holds
//! up nobody else.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::time::{Duration, Instant};

use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::cache::{Active, Cache};
use super::commit::{Scored, commit};
use super::contained;
use super::inbox::{Inbox, Job};
use super::work::Work;
use crate::service::{Result, Service, ServiceError};
use crate::store::{SessionId, SessionRow};

const ROUND_TIME: Duration = Duration::from_millis(100);
/// Each session gets this long, even in a round that has used up its time.
const SHORTEST_TURN: Duration = Duration::from_millis(5);
/// Paused work holds its state outside the cache, so with this much no more is taken on.
const MOST_PAUSED: usize = 32;
/// With this many events still to score, the next round starts at once.
const LONG_BACKLOG: u64 = 1_000;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);
const RETRY_SET_ASIDE_AFTER: Duration = Duration::from_mins(5);

pub async fn run(service: Service, index: usize, stop: CancellationToken) {
    let inboxes = &service.scorer.inboxes;
    let mut lane = Lane {
        service: &service,
        inbox: &inboxes[index],
        cache: Cache::new(service.scorer.state_budget, inboxes.len()),
        paused: VecDeque::new(),
        is_behind: false,
        failure: None,
    };
    while let Some(jobs) = stop.run_until_cancelled(lane.next_jobs()).await {
        lane.round(jobs).await;
        if let Some(error) = lane.failure.take() {
            tracing::warn!(%error, "scoring failed and will be tried again");
            stop.run_until_cancelled(tokio::time::sleep(PAUSE_AFTER_FAILURE)).await;
        }
    }
}

struct Lane<'a> {
    service: &'a Service,
    inbox: &'a Inbox,
    cache: Cache,
    paused: VecDeque<(Task, Work)>,
    is_behind: bool,
    /// An error of this round that is no one session's fault.
    failure: Option<ServiceError>,
}

/// A job, and its session as the job found it.
struct Task {
    job: Job,
    row: SessionRow,
}

struct Finished {
    task: Task,
    active: Active,
    scored: Option<Scored>,
}

impl Lane<'_> {
    async fn next_jobs(&mut self) -> BTreeMap<SessionId, Job> {
        if self.paused.len() >= MOST_PAUSED {
            return BTreeMap::new();
        }
        if self.paused.is_empty() {
            self.inbox.gather(!mem::take(&mut self.is_behind)).await;
        }
        self.inbox.take_round(|session| self.paused.iter().any(|(task, _)| task.row.id == session))
    }

    async fn round(&mut self, jobs: BTreeMap<SessionId, Job>) {
        let deadline = Instant::now() + ROUND_TIME;
        let resumed = self.paused.pop_front();

        let mut finished = Vec::new();
        for mut task in self.tasks(jobs).await {
            let active = self.cache.take(&task.row);
            let (handed, bytes) = task.job.take_entries();
            match contained(Work::begin(self.service, &task.row, active, handed, bytes)).await {
                Ok(work) => finished.extend(self.advance(task, work, deadline).await),
                Err(error) => self.fail(task, error).await,
            }
        }
        self.store(finished).await;

        if let Some((task, work)) = resumed {
            let finished = self.advance(task, work, deadline).await;
            self.store(Vec::from_iter(finished)).await;
        }
    }

    /// The jobs that call for analysis. The others are answered or dropped here.
    async fn tasks(&mut self, mut jobs: BTreeMap<SessionId, Job>) -> Vec<Task> {
        let ids = jobs.keys().copied().collect_vec();
        let rows = match self.service.store.session_rows(&ids).await {
            Ok(rows) => rows,
            Err(error) => {
                self.failure = Some(error.into());
                jobs.into_iter().for_each(|(session, job)| self.inbox.put_back(session, job));
                return Vec::new();
            }
        };
        let mut tasks = Vec::new();
        for row in rows {
            let Some(mut job) = jobs.remove(&row.id) else { continue };
            if row.failure.is_none() || job.retry {
                if row.cursor.judged == row.answers {
                    job.answer_waiters(row.cursor.scored, row.awaits_answers);
                }
                if row.is_due() || job.has_readers() {
                    tasks.push(Task { job, row });
                }
            }
        }
        tasks
    }

    async fn advance(&mut self, task: Task, mut work: Work, deadline: Instant) -> Option<Finished> {
        let deadline = deadline.max(Instant::now() + SHORTEST_TURN);
        // A panic costs only the session's state, which is out of the cache meanwhile.
        let ended = match contained(work.run(self.service, &task.row, deadline)).await {
            Ok(true) => contained(work.finish(self.service, &task.row)).await,
            Ok(false) => {
                self.paused.push_back((task, work));
                return None;
            }
            Err(error) => Err(error),
        };
        match ended {
            Ok((active, scored)) => Some(Finished { task, active, scored }),
            Err(error) => {
                self.fail(task, error).await;
                None
            }
        }
    }

    /// Commits the sessions together or, if one of them is at fault, each by itself.
    async fn store(&mut self, finished: Vec<Finished>) {
        match self.commit(&finished).await {
            Ok(stored) => finished.into_iter().for_each(|one| self.conclude(one, &stored)),
            Err(error) if error.is_passing() => {
                self.failure = Some(error);
                finished.into_iter().for_each(|one| self.put_back(one.task));
            }
            Err(_) => {
                for one in finished {
                    match self.commit(std::slice::from_ref(&one)).await {
                        Ok(stored) => self.conclude(one, &stored),
                        Err(error) => self.fail(one.task, error).await,
                    }
                }
            }
        }
    }

    /// If this commit is undone, so is the cursor's move, and the same results and alerts are found
    /// again. No delivery has gone out by then, since each is claimed in a commit that syncs.
    async fn commit(&self, finished: &[Finished]) -> Result<BTreeSet<SessionId>> {
        let sessions = finished.iter().filter_map(|one| one.scored.as_ref()).collect_vec();
        if sessions.is_empty() {
            return Ok(BTreeSet::new());
        }
        commit(self.service, self.service.store.begin_unsynced().await?, &sessions).await
    }

    fn conclude(&mut self, finished: Finished, stored: &BTreeSet<SessionId>) {
        let Finished { mut task, active, scored } = finished;
        let session = task.row.id;
        if scored.is_some() && !stored.contains(&session) {
            return self.put_back(task);
        }
        let reached = active.state.head.events;
        task.job.answer_waiters(reached, active.state.awaits_answers);
        task.job.answer_readers(&active.state);
        self.cache.put(session, active);

        if reached < task.row.head.events {
            self.is_behind |= task.row.head.events >= reached + LONG_BACKLOG;
            self.put_back(task);
        }
    }

    fn put_back(&self, task: Task) {
        self.inbox.put_back(task.row.id, task.job);
    }

    /// Takes a session out of the way of the others, unless its error is one that they all share.
    async fn fail(&mut self, task: Task, error: ServiceError) {
        if error.is_passing() {
            self.failure = Some(error);
            return self.put_back(task);
        }
        let row = &task.row;
        tracing::error!(session = ?row.key, %error, "a session's scoring failed, so it is set aside");
        if let Err(error) = set_aside(self.service, row, &error).await {
            self.failure = Some(error);
        }
    }
}

async fn set_aside(service: &Service, row: &SessionRow, error: &ServiceError) -> Result<()> {
    let mut tx = service.store.begin().await?;
    let locked = tx.lock_sessions(&[row.id]).await?;
    if locked.first().is_some_and(|now| now.cursor == row.cursor && now.is_due()) {
        let retry_at = service.clock.now() + RETRY_SET_ASIDE_AFTER;
        tx.set_aside(row.id, &error.to_string(), retry_at).await?;
        if row.cursor.scored == 0 {
            tx.put_overview(row.id, &service.empty_overview(row)).await?;
        }
    }
    Ok(tx.commit().await?)
}
