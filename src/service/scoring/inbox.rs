//! What one scoring worker has yet to do.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use seamwatch_model::log::Entry;
use tokio::sync::{Notify, oneshot};

use crate::store::SessionId;

/// Once this much is held, further entries are dropped and later read back from the log.
const HELD_BYTES: usize = 16 << 20;
const ROUND_SESSIONS: usize = 128;
/// How long work that nobody waits for may gather, since each round costs a commit.
const LINGER: Duration = Duration::from_millis(100);

/// The work on one session.
#[derive(Default)]
pub struct Job {
    /// Newly committed entries, by commit and in the order of arrival. There may be gaps.
    pub entries: Vec<Vec<Entry>>,
    bytes: usize,
    pub waiters: Vec<Waiter>,
    /// Try the session even if it is set aside.
    pub retry: bool,
}

/// Dropping it tells the caller that scoring failed.
pub struct Waiter {
    pub number: u64,
    pub reply: oneshot::Sender<()>,
}

#[derive(Default)]
pub struct Inbox {
    pending: Mutex<Pending>,
    any: Notify,
    urgent: Notify,
}

#[derive(Default)]
struct Pending {
    jobs: BTreeMap<SessionId, Job>,
    /// Oldest first. It may name a session whose job was taken early.
    order: VecDeque<SessionId>,
    awaited: VecDeque<SessionId>,
    bytes: usize,
}

impl Pending {
    fn job(&mut self, session: SessionId) -> &mut Job {
        self.jobs.entry(session).or_insert_with(|| {
            self.order.push_back(session);
            Job::default()
        })
    }

    fn is_urgent(&self) -> bool {
        !self.awaited.is_empty() || self.jobs.len() >= ROUND_SESSIONS || self.bytes > HELD_BYTES / 4
    }

    /// Awaited sessions go first, but leave half of a round to the others so that none starves.
    fn take_round(&mut self) -> BTreeMap<SessionId, Job> {
        let mut round = BTreeMap::new();
        for (queue, size) in
            [(&mut self.awaited, ROUND_SESSIONS / 2), (&mut self.order, ROUND_SESSIONS)]
        {
            while round.len() < size
                && let Some(session) = queue.pop_front()
            {
                round.extend(self.jobs.remove_entry(&session));
            }
        }
        self.bytes -= round.values().map(|job| job.bytes).sum::<usize>();
        round
    }
}

impl Inbox {
    pub fn offer(&self, session: SessionId, entries: Vec<Entry>, bytes: usize) {
        self.change(|pending| {
            // One request is always taken whole, since it is in memory already.
            let fits = pending.bytes <= HELD_BYTES;
            let job = pending.job(session);
            if fits {
                job.entries.push(entries);
                job.bytes += bytes;
                pending.bytes += bytes;
            }
        });
    }

    pub fn retry(&self, session: SessionId) {
        self.change(|pending| pending.job(session).retry = true);
    }

    pub fn wait_for(&self, session: SessionId, number: u64) -> oneshot::Receiver<()> {
        let (reply, answer) = oneshot::channel();
        self.requeue(session, vec![Waiter { number, reply }]);
        answer
    }

    pub fn requeue(&self, session: SessionId, waiters: Vec<Waiter>) {
        self.change(|pending| {
            if !waiters.is_empty() {
                pending.awaited.push_back(session);
            }
            pending.job(session).waiters.extend(waiters);
        });
    }

    /// Waits for work. With `linger`, work that is not urgent is left to gather for a moment.
    pub async fn next_round(&self, linger: bool) -> BTreeMap<SessionId, Job> {
        while self.lock().jobs.is_empty() {
            self.any.notified().await;
        }
        let urgent = async {
            while linger && !self.lock().is_urgent() {
                self.urgent.notified().await;
            }
        };
        let _ = tokio::time::timeout(LINGER, urgent).await;
        self.lock().take_round()
    }

    fn change(&self, change: impl FnOnce(&mut Pending)) {
        let mut pending = self.lock();
        change(&mut pending);
        self.any.notify_one();
        if pending.is_urgent() {
            self.urgent.notify_one();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
