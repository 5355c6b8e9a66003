//! What scoring has yet to do.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use itertools::Itertools;
use seamwatch_model::log::Entry;
use tokio::sync::{Notify, oneshot};

use super::state::State;
use crate::store::SessionId;

pub const ROUND_SESSIONS: usize = 128;
/// A reserved session holds its state outside the cache, so with this many no round is taken.
const MOST_RESERVED: usize = 2 * ROUND_SESSIONS;
/// A job with this many bytes of events is worth a commit, and does not wait for more.
const WORTH_A_ROUND: usize = 64 << 10;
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
    /// Its session has a long backlog, so it does not wait for other work.
    pub is_behind: bool,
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

    pub fn is_awaited(&self) -> bool {
        !self.waiters.is_empty() || self.has_readers()
    }

    fn is_ripe(&self) -> bool {
        self.is_behind || self.bytes >= WORTH_A_ROUND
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
    /// The jobs that can be taken, oldest first. Either queue may name a session whose job was taken
    /// from the other.
    order: VecDeque<SessionId>,
    awaited: VecDeque<SessionId>,
    reserved: BTreeSet<SessionId>,
    bytes: usize,
    /// Some job is not to wait for others.
    is_ripe: bool,
}

/// The sole right, in this process, to score a session. Its next job waits until this is dropped.
pub struct Reservation {
    pub session: SessionId,
    inbox: Arc<Inbox>,
}

impl Reservation {
    /// Gives back a job that is not done. Its entries will be read from the log.
    pub fn put_back(self, job: Job) {
        let Job { mut waiters, mut readers, is_behind, .. } = job;
        waiters.retain(|waiter| !waiter.reply.is_closed());
        readers.retain(|reader| !reader.reply.is_closed());
        self.inbox.add(self.session, Job { waiters, readers, is_behind, ..Job::default() });
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let pending = &mut *self.inbox.lock();
        pending.reserved.remove(&self.session);
        if let Some(job) = pending.jobs.get(&self.session) {
            pending.order.push_back(self.session);
            pending.awaited.extend(job.is_awaited().then_some(self.session));
            pending.is_ripe |= job.is_ripe();
        }
        self.inbox.announce(pending);
    }
}

impl Pending {
    fn has_round(&self) -> bool {
        !(self.order.is_empty() && self.awaited.is_empty()) && self.reserved.len() < MOST_RESERVED
    }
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

    /// Waits for work. What is not urgent is left to gather for a moment.
    pub async fn gather(&self) {
        while !self.lock().has_round() {
            self.any.notified().await;
        }
        let urgent = async {
            while !self.is_urgent(&self.lock()) {
                self.urgent.notified().await;
            }
        };
        let _ = tokio::time::timeout(LINGER, urgent).await;
    }

    /// Awaited sessions go first, but leave half of a round to the others so that none starves.
    pub fn take_round(self: &Arc<Self>) -> Vec<(Reservation, Job)> {
        let Pending { jobs, order, awaited, reserved, bytes, is_ripe } = &mut *self.lock();
        let mut round = Vec::new();
        for (queue, size) in [(awaited, ROUND_SESSIONS / 2), (order, ROUND_SESSIONS)] {
            while round.len() < size
                && let Some(session) = queue.pop_front()
            {
                if !reserved.contains(&session)
                    && let Some(job) = jobs.remove(&session)
                {
                    reserved.insert(session);
                    *bytes -= job.bytes;
                    round.push((Reservation { session, inbox: Arc::clone(self) }, job));
                }
            }
        }
        // A full round may have left such a job behind.
        *is_ripe &= round.len() == ROUND_SESSIONS;
        round
    }

    fn add(&self, session: SessionId, more: Job) {
        let pending = &mut *self.lock();
        let is_free = !pending.reserved.contains(&session);
        if is_free && !pending.jobs.contains_key(&session) {
            pending.order.push_back(session);
        }
        if is_free && more.is_awaited() {
            pending.awaited.push_back(session);
        }
        pending.bytes += more.bytes;
        let job = pending.jobs.entry(session).or_default();
        job.entries.extend(more.entries);
        job.bytes += more.bytes;
        job.waiters.extend(more.waiters);
        job.readers.extend(more.readers);
        job.retry |= more.retry;
        job.is_behind |= more.is_behind;
        pending.is_ripe |= is_free && job.is_ripe();
        self.announce(pending);
    }

    fn announce(&self, pending: &Pending) {
        if pending.has_round() {
            self.any.notify_one();
            if self.is_urgent(pending) {
                self.urgent.notify_one();
            }
        }
    }

    fn is_urgent(&self, pending: &Pending) -> bool {
        pending.is_ripe
            || !pending.awaited.is_empty()
            || pending.order.len() >= ROUND_SESSIONS
            || pending.bytes > self.budget / 4
    }

    fn lock(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn sessions(round: &[(Reservation, Job)]) -> Vec<SessionId> {
        round.iter().map(|(reservation, _)| reservation.session).collect()
    }

    #[tokio::test]
    async fn a_session_is_given_out_again_only_once_its_reservation_is_dropped() {
        let (inbox, session) = (Arc::new(Inbox::new(0)), SessionId::numbered(1));
        inbox.retry(session);
        let first = inbox.take_round();

        let _scored = inbox.wait_for(session, 1);
        assert!(inbox.gather().now_or_never().is_none());
        assert!(inbox.take_round().is_empty());

        drop(first);
        assert!(inbox.gather().now_or_never().is_some());
        assert_eq!(sessions(&inbox.take_round()), [session]);
    }

    #[tokio::test]
    async fn awaited_sessions_go_first_and_reservations_are_bounded() {
        let inbox = Arc::new(Inbox::new(0));
        let all = (0..=MOST_RESERVED as i64).map(SessionId::numbered).collect_vec();
        all.iter().for_each(|&session| inbox.retry(session));
        let _scored = inbox.wait_for(all[MOST_RESERVED], 1);

        let (first, _second) = (inbox.take_round(), inbox.take_round());
        assert_eq!(sessions(&first)[..2], [all[MOST_RESERVED], all[0]]);
        let _scored = inbox.wait_for(all[MOST_RESERVED - 1], 1);
        assert!(inbox.gather().now_or_never().is_none());

        drop(first);
        assert!(inbox.gather().now_or_never().is_some());
        assert_eq!(sessions(&inbox.take_round()), [all[MOST_RESERVED - 1]]);
    }

    #[tokio::test]
    async fn little_work_waits_for_more_and_much_does_not() {
        let (inbox, session) = (Inbox::new(usize::MAX), SessionId::numbered(1));
        inbox.offer(session, Vec::new(), WORTH_A_ROUND - 1);
        assert!(inbox.gather().now_or_never().is_none());
        inbox.offer(session, Vec::new(), 1);
        assert!(inbox.gather().now_or_never().is_some());
    }
}
