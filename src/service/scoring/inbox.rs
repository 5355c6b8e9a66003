//! What one scoring worker has yet to do.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use itertools::Itertools;
use seamwatch_model::log::Entry;
use tokio::sync::{Notify, oneshot};

use super::state::State;
use crate::store::SessionId;

const ROUND_SESSIONS: usize = 128;
/// How long work that nobody waits for may gather, since each round costs a commit.
const LINGER: Duration = Duration::from_millis(100);

/// The work on one session. Dropping it tells those who wait that scoring failed.
#[derive(Default)]
pub struct Job {
    /// Newly committed entries, by commit and in the order of arrival. There may be gaps.
    entries: Vec<Vec<Entry>>,
    bytes: usize,
    waiters: Vec<Waiter<Settled>>,
    readers: Vec<Waiter<Arc<State>>>,
    /// Try the session even if it is set aside.
    pub retry: bool,
}

/// How a session stands once it is scored.
#[derive(Clone, Copy)]
pub struct Settled {
    pub awaits_answers: bool,
}

/// Wants an answer once the event of this number is scored.
struct Waiter<T> {
    number: u64,
    reply: oneshot::Sender<T>,
}

impl Job {
    /// The entries that were handed over, and their size.
    pub fn take_entries(&mut self) -> (Vec<Entry>, usize) {
        (mem::take(&mut self.entries).into_iter().concat(), mem::take(&mut self.bytes))
    }

    pub fn has_readers(&self) -> bool {
        !self.readers.is_empty()
    }

    pub fn answer_waiters(&mut self, scored: u64, awaits_answers: bool) {
        answer(&mut self.waiters, scored, &Settled { awaits_answers });
    }

    pub fn answer_readers(&mut self, state: &Arc<State>) {
        answer(&mut self.readers, state.head.events, state);
    }

    fn is_awaited(&self) -> bool {
        !self.waiters.is_empty() || self.has_readers()
    }
}

fn answer<T: Clone>(waiters: &mut Vec<Waiter<T>>, scored: u64, answer: &T) {
    let is_over = |waiter: &mut Waiter<T>| waiter.number <= scored || waiter.reply.is_closed();
    for waiter in waiters.extract_if(.., is_over) {
        // A caller that has gone away needs no answer.
        let _ = waiter.reply.send(answer.clone());
    }
}

pub struct Inbox {
    /// Once this much is held, further entries are dropped and later read back from the log.
    budget: usize,
    pending: Mutex<Pending>,
    any: Notify,
    urgent: Notify,
}

#[derive(Default)]
struct Pending {
    jobs: BTreeMap<SessionId, Job>,
    /// Oldest first. Either queue may name a session whose job was taken from the other.
    order: VecDeque<SessionId>,
    awaited: VecDeque<SessionId>,
    bytes: usize,
}

impl Inbox {
    pub fn new(budget: usize) -> Self {
        Self { budget, pending: Mutex::default(), any: Notify::new(), urgent: Notify::new() }
    }

    pub fn offer(&self, session: SessionId, entries: Vec<Entry>, bytes: usize) {
        // One request is always taken whole, since it is in memory already.
        let fits = self.lock().bytes <= self.budget;
        let job = Job { entries: vec![entries], bytes, ..Job::default() };
        self.add(session, if fits { job } else { Job::default() });
    }

    pub fn retry(&self, session: SessionId) {
        self.add(session, Job { retry: true, ..Job::default() });
    }

    pub fn wait_for(&self, session: SessionId, number: u64) -> oneshot::Receiver<Settled> {
        let (reply, answer) = oneshot::channel();
        self.add(session, Job { waiters: vec![Waiter { number, reply }], ..Job::default() });
        answer
    }

    pub fn read_at(&self, session: SessionId, number: u64) -> oneshot::Receiver<Arc<State>> {
        let (reply, answer) = oneshot::channel();
        self.add(session, Job { readers: vec![Waiter { number, reply }], ..Job::default() });
        answer
    }

    /// Takes back a job that is not done. Its entries will be read from the log.
    pub fn put_back(&self, session: SessionId, mut job: Job) {
        job.waiters.retain(|waiter| !waiter.reply.is_closed());
        job.readers.retain(|reader| !reader.reply.is_closed());
        self.add(session, Job { waiters: job.waiters, readers: job.readers, ..Job::default() });
    }

    /// Waits for work. With `linger`, work that is not urgent is left to gather for a moment.
    pub async fn gather(&self, linger: bool) {
        while self.lock().jobs.is_empty() {
            self.any.notified().await;
        }
        let urgent = async {
            while linger && !self.is_urgent(&self.lock()) {
                self.urgent.notified().await;
            }
        };
        let _ = tokio::time::timeout(LINGER, urgent).await;
    }

    /// Awaited sessions go first, but leave half of a round to the others so that none starves.
    pub fn take_round(&self, is_busy: impl Fn(SessionId) -> bool) -> BTreeMap<SessionId, Job> {
        let Pending { jobs, order, awaited, bytes } = &mut *self.lock();
        let mut round = BTreeMap::new();
        for (queue, size) in [(awaited, ROUND_SESSIONS / 2), (order, ROUND_SESSIONS)] {
            let mut busy = Vec::new();
            while round.len() < size
                && let Some(session) = queue.pop_front()
            {
                if is_busy(session) {
                    busy.push(session);
                } else {
                    round.extend(jobs.remove_entry(&session));
                }
            }
            queue.extend(busy.into_iter().unique());
        }
        *bytes -= round.values().map(|job| job.bytes).sum::<usize>();
        round
    }

    fn add(&self, session: SessionId, more: Job) {
        let pending = &mut *self.lock();
        if more.is_awaited() {
            pending.awaited.push_back(session);
        }
        pending.bytes += more.bytes;
        let job = pending.jobs.entry(session).or_insert_with(|| {
            pending.order.push_back(session);
            Job::default()
        });
        job.entries.extend(more.entries);
        job.bytes += more.bytes;
        job.waiters.extend(more.waiters);
        job.readers.extend(more.readers);
        job.retry |= more.retry;

        self.any.notify_one();
        if self.is_urgent(pending) {
            self.urgent.notify_one();
        }
    }

    fn is_urgent(&self, pending: &Pending) -> bool {
        !pending.awaited.is_empty()
            || pending.jobs.len() >= ROUND_SESSIONS
            || pending.bytes > self.budget / 4
    }

    fn lock(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
