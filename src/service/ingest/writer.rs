//! Group commit: the requests that arrive during one commit share the next, and its one sync.

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::commit::{Commit, Committed, Duplicates, Failure, Submission, weight};
use crate::service::{Result, Service, ServiceError, Workers};
use crate::store::StoreError;

const QUEUED_REQUESTS: usize = 4_096;
const QUEUED_BYTES: u32 = 48 << 20;
/// A commit stops taking in requests at this size, which bounds how long others wait for it.
const GROUP_EVENTS: usize = 4_096;
/// How long the search for the request that fails a commit may hold up the queue.
const DIVISION_PATIENCE: Duration = Duration::from_secs(20);
const FAILURE_LAPSES: Duration = Duration::from_secs(5);

struct Request {
    submission: Submission,
    reply: oneshot::Sender<Result<Committed>>,
    _room: OwnedSemaphorePermit,
}

pub struct Queue {
    sender: mpsc::Sender<Request>,
    receiver: Mutex<mpsc::Receiver<Request>>,
    room: Arc<Semaphore>,
    /// Why and when the database failed, unless a commit has succeeded since.
    failure: watch::Sender<Option<(Arc<StoreError>, Instant)>>,
}

impl Queue {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel(QUEUED_REQUESTS);
        Self {
            sender,
            receiver: receiver.into(),
            room: Semaphore::new(QUEUED_BYTES as usize).into(),
            failure: watch::Sender::default(),
        }
    }

    /// The failure lapses, since a replica that is not ready gets no events to succeed with.
    pub(super) fn recent_failure(&self) -> Option<Arc<StoreError>> {
        let (error, time) = self.failure.borrow().clone()?;
        (time.elapsed() < FAILURE_LAPSES).then_some(error)
    }

    /// Resolves once the events are on disk. A full queue refuses at once.
    pub(super) async fn append(&self, submission: Submission) -> Result<Committed> {
        if submission.events.is_empty() {
            return Ok(Committed::default());
        }
        let bytes: usize = submission.bodies.iter().map(weight).sum();
        // The largest request allowed must still get in beside other traffic.
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX).min(QUEUED_BYTES / 2);
        let room = Arc::clone(&self.room).try_acquire_many_owned(bytes);
        let (reply, answer) = oneshot::channel();
        let request = Request { submission, reply, _room: room.or(Err(ServiceError::Overloaded))? };
        self.sender.try_send(request).map_err(|error| match error {
            mpsc::error::TrySendError::Full(_) => ServiceError::Overloaded,
            mpsc::error::TrySendError::Closed(_) => ServiceError::Stopping,
        })?;
        answer.await.or(Err(ServiceError::Stopping))?
    }
}

pub fn start(workers: &mut Workers) {
    workers.spawn_on_own_thread(run);
}

async fn run(service: Service, stop: CancellationToken) {
    let mut queue = service.log.receiver.lock().await;
    let mut duplicates = Duplicates::Unexpected;
    while let Some(Some(first)) = stop.run_until_cancelled(queue.recv()).await {
        let mut size = first.submission.events.len();
        let mut group = vec![first];
        while size < GROUP_EVENTS
            && let Ok(next) = queue.try_recv()
        {
            size += next.submission.events.len();
            group.push(next);
        }
        store(&service, group, &mut duplicates).await;
    }
    queue.close();
    while queue.try_recv().is_ok() {}
}

/// Answers every request. A group that fails is halved, until what cannot be stored fails alone.
async fn store(service: &Service, group: Vec<Request>, duplicates: &mut Duplicates) {
    let started = Instant::now();
    let mut groups = vec![group];
    while let Some(mut group) = groups.pop() {
        let submissions = group.iter().map(|request| &request.submission).collect_vec();
        match Commit::make(service, &submissions, *duplicates).await {
            Ok((commit, results)) => {
                // They come in runs, as when a file is imported again.
                let had_any = results.iter().any(|request| request.duplicates > 0);
                *duplicates = if had_any { Duplicates::Expected } else { Duplicates::Unexpected };
                acknowledge(service, group, commit, results);
            }
            Err(Failure { is_divisible: true, .. })
                if group.len() > 1 && started.elapsed() < DIVISION_PATIENCE =>
            {
                // The earlier half goes first, which keeps the order of arrival.
                groups.push(group.split_off(group.len() / 2));
                groups.push(group);
            }
            Err(failure) => refuse(service, group, failure.error),
        }
    }
}

fn acknowledge(service: &Service, group: Vec<Request>, commit: Commit, results: Vec<Committed>) {
    service.log.failure.send_replace(None);
    let (submissions, replies): (Vec<_>, Vec<_>) =
        group.into_iter().map(|request| (request.submission, request.reply)).unzip();
    commit.hand_over(service, submissions);
    for (reply, committed) in replies.into_iter().zip(results) {
        // A caller that has gone away needs no reply.
        let _ = reply.send(Ok(committed));
    }
}

fn refuse(service: &Service, group: Vec<Request>, error: StoreError) {
    let error = Arc::new(error);
    // One bad request must not take the replica out of service.
    if error.is_passing() || matches!(*error, StoreError::Damaged(_)) {
        service.log.failure.send_replace(Some((Arc::clone(&error), Instant::now())));
    }
    for request in group {
        let _ = request.reply.send(Err(Arc::clone(&error).into()));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use seamwatch_model::event::{Event, Payload, SessionKey};

    use super::*;
    use crate::config::Config;
    use crate::service::Clock;
    use crate::store::{Store, StoredBody};

    fn submission(session: &str, id: &str) -> Submission {
        let event = Event::new(SessionKey::new("a", session), Payload::SessionEnd);
        let event = Event { id: Some(id.to_owned()), ..event };
        let bodies = vec![StoredBody::of(&event, &mut Vec::new()).unwrap()];
        Submission { events: vec![event], bodies, notify: true }
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_request_that_cannot_be_stored_fails_alone() {
        let (store, _folder) = Store::temporary().await;
        let service = Service::new(Config::default(), store, Clock::System).unwrap();
        let workers = Workers::start_scoring(&service);
        service.log.append(submission("broken", "1")).await.unwrap();
        workers.stop().await;
        service.store.rewind_logs().await;

        // They are all in the queue before the writer starts, and so share a commit.
        let service =
            Service::new(Config::default(), service.store.clone(), Clock::System).unwrap();
        let requests = [("s", "1"), ("s", "2"), ("broken", "2"), ("s", "1"), ("s", "3")];
        let appends = requests.map(|(session, id)| service.log.append(submission(session, id)));
        let mut replies = std::pin::pin!(futures_util::future::join_all(appends));
        assert!(replies.as_mut().now_or_never().is_none());
        let _workers = Workers::start_scoring(&service);

        let accepted = replies.await.into_iter().map(|reply| Some(reply.ok()?.accepted));
        assert_eq!(accepted.collect_vec(), [Some(1), Some(1), None, Some(0), Some(1)]);
        let row = service.session_row(&SessionKey::new("a", "s")).await.unwrap();
        let stored = service.store.entries_after(row.id, 0).await.unwrap();
        assert_eq!(stored.into_iter().flat_map(|entry| entry.id).collect_vec(), ["1", "2", "3"]);
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_duplicate_is_passed_over_whether_or_not_one_was_expected() {
        let (store, _folder) = Store::temporary().await;
        let service = Service::new(Config::default(), store, Clock::System).unwrap();
        let _workers = Workers::start_scoring(&service);

        let mut counts = Vec::new();
        for ids in [["1", "2"], ["3", "1"], ["2", "4"], ["5", "6"], ["6", "7"]] {
            let [mut both, second] = ids.map(|id| submission("s", id));
            both.events.extend(second.events);
            both.bodies.extend(second.bodies);
            let committed = service.log.append(both).await.unwrap();
            counts.push((committed.accepted, committed.duplicates));
        }
        assert_eq!(counts, [(2, 0), (1, 1), (1, 1), (2, 0), (1, 1)]);
        let row = service.session_row(&SessionKey::new("a", "s")).await.unwrap();
        let stored = service.store.entries_after(row.id, 0).await.unwrap();
        assert_eq!(stored.len(), 7);
        assert!(stored.iter().all(|entry| entry.id == Some(entry.number.to_string())));
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_full_queue_refuses_at_once() {
        let queue = Queue::new();
        let submit = || queue.append(submission("s", "1")).now_or_never();
        assert!((0..QUEUED_REQUESTS).all(|_| submit().is_none()));
        assert!(matches!(submit(), Some(Err(ServiceError::Overloaded))));
    }
}
