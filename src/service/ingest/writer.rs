//! Group commit: the requests that arrive during one commit share the next, and its one sync.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use seamwatch_model::event::{Event, Payload, SessionKey};
use seamwatch_model::log::{Entry, Head};
use seamwatch_model::time::Timestamp;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use crate::service::{Result, Service, ServiceError, Workers};
use crate::store::{self, NewEvent, SessionId, StoreError, StoredBody, Tx};

const QUEUED_REQUESTS: usize = 4_096;
const QUEUED_BYTES: u32 = 48 << 20;
/// What an event takes in memory besides its text.
const EVENT_OVERHEAD: usize = 256;
/// A commit stops taking in requests at this size, which bounds how long others wait for it.
const GROUP_EVENTS: usize = 4_096;
/// An event this old on arrival is history, and wakes nobody.
const HISTORY_AGE: Duration = Duration::from_hours(24);
const FAILURE_LAPSES: Duration = Duration::from_secs(5);

pub(super) struct Submission {
    pub events: Vec<Event>,
    /// One for each event.
    pub bodies: Vec<StoredBody>,
    pub notify: bool,
}

#[derive(Default)]
pub(super) struct Committed {
    pub accepted: u64,
    pub duplicates: u64,
    pub receipts: BTreeMap<String, String>,
    /// How many events each session of the request holds now.
    pub heads: BTreeMap<SessionId, u64>,
}

struct Request {
    submission: Submission,
    reply: oneshot::Sender<Result<Committed>>,
    room: OwnedSemaphorePermit,
}

pub struct Queue {
    sender: mpsc::Sender<Request>,
    receiver: Mutex<mpsc::Receiver<Request>>,
    room: Arc<Semaphore>,
    /// Why and when the latest commit failed, if it did.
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
        let request = Request { submission, reply, room: room.or(Err(ServiceError::Overloaded))? };
        self.sender.try_send(request).map_err(|error| match error {
            mpsc::error::TrySendError::Full(_) => ServiceError::Overloaded,
            mpsc::error::TrySendError::Closed(_) => ServiceError::Stopping,
        })?;
        answer.await.or(Err(ServiceError::Stopping))?
    }
}

fn weight(body: &StoredBody) -> usize {
    body.bytes() + EVENT_OVERHEAD
}

pub fn start(workers: &mut Workers) {
    workers.spawn_on_own_thread(run);
}

async fn run(service: Service, stop: CancellationToken) {
    let mut queue = service.log.receiver.lock().await;
    while let Some(Some(first)) = stop.run_until_cancelled(queue.recv()).await {
        let mut size = first.submission.events.len();
        let mut group = vec![first];
        while size < GROUP_EVENTS
            && let Ok(next) = queue.try_recv()
        {
            size += next.submission.events.len();
            group.push(next);
        }
        let (submissions, replies, _room): (Vec<_>, Vec<_>, Vec<_>) = group
            .into_iter()
            .map(|request| (request.submission, request.reply, request.room))
            .collect();

        let result = commit(&service, submissions).await.map_err(Arc::new);
        let failure = result.as_ref().err().map(|error| (Arc::clone(error), Instant::now()));
        service.log.failure.send_replace(failure);
        // A caller that has gone away needs no reply, so a failed send is no error.
        match result {
            Ok(committed) => {
                for (reply, committed) in replies.into_iter().zip(committed) {
                    let _ = reply.send(Ok(committed));
                }
            }
            Err(error) => {
                for reply in replies {
                    let _ = reply.send(Err(Arc::clone(&error).into()));
                }
            }
        }
    }
    queue.close();
    while queue.try_recv().is_ok() {}
}

async fn commit(service: &Service, submissions: Vec<Submission>) -> store::Result<Vec<Committed>> {
    let (started, now) = (Instant::now(), service.clock.now());
    let mut tx = service.store.begin().await?;
    let mut logs = lock_logs(&mut tx, &submissions).await?;
    let committed: Vec<_> =
        submissions.into_iter().map(|submission| admit(&mut logs, submission, now)).collect();
    logs.retain(|_, log| !log.entries.is_empty());

    let rows: Vec<_> = logs.values().flat_map(Log::rows).collect();
    tx.append(&rows).await?;
    tx.move_heads(&logs.values().map(|log| (log.id, log.head)).collect_vec(), now).await?;
    tx.commit().await?;

    let duplicates = committed.iter().map(|request| request.duplicates).sum();
    service.metrics.log_committed(duplicates, started.elapsed());
    for (key, log) in logs {
        let types = log.entries.iter().map(|entry| entry.payload.event_type());
        for (count, kind) in types.dedup_with_count() {
            service.metrics.events_stored(&key.agent, kind, count as u64);
        }
        service.scorer.offer(log.id, log.entries, log.bodies.iter().map(weight).sum());
    }
    Ok(committed)
}

/// The end of one session's log, locked for this commit, and what the commit adds to it.
struct Log {
    id: SessionId,
    head: Head,
    /// Those of the commit's ids that are taken, each with its receipt.
    taken: HashMap<String, Option<String>>,
    entries: Vec<Entry>,
    bodies: Vec<StoredBody>,
}

impl Log {
    fn rows(&self) -> impl Iterator<Item = NewEvent<'_>> {
        let pairs = self.entries.iter().zip(&self.bodies);
        pairs.map(|(entry, body)| NewEvent { session: self.id, entry, body })
    }
}

async fn lock_logs(
    tx: &mut Tx,
    submissions: &[Submission],
) -> store::Result<BTreeMap<SessionKey, Log>> {
    let events = || submissions.iter().flat_map(|request| &request.events);
    let mut counts = BTreeMap::new();
    for (count, key) in events().map(|event| &event.key).dedup_with_count() {
        *counts.entry(key).or_default() += count;
    }
    let rows = tx.lock_or_create(&counts.keys().copied().collect_vec()).await?;

    let begun: BTreeMap<_, _> =
        rows.iter().filter(|row| row.head.events > 0).map(|row| (&row.key, row.id)).collect();
    let ids = events().filter_map(|event| Some((*begun.get(&event.key)?, event.id.as_deref()?)));
    let mut known = tx.known_ids(&ids.collect_vec()).await?;

    let logs = rows.into_iter().map(|row| {
        let (count, mut taken) = (counts[&row.key], known.remove(&row.id).unwrap_or_default());
        taken.reserve(count);
        let (entries, bodies) = (Vec::with_capacity(count), Vec::with_capacity(count));
        (row.key, Log { id: row.id, head: row.head, taken, entries, bodies })
    });
    Ok(logs.collect())
}

/// Numbers the new events of one request, and passes over its duplicates.
fn admit(
    logs: &mut BTreeMap<SessionKey, Log>,
    submission: Submission,
    now: Timestamp,
) -> Committed {
    let mut committed = Committed::default();
    let mut commit_numbers = BTreeMap::new();
    for (event, body) in submission.events.into_iter().zip(submission.bodies) {
        let log = logs.get_mut(&event.key).expect("every session of the commit is locked");
        if let Some((id, receipt)) = event.id.as_ref().and_then(|id| log.taken.get_key_value(id)) {
            committed.duplicates += 1;
            if let Some(receipt) = receipt {
                committed.receipts.entry(id.clone()).or_insert_with(|| receipt.clone());
            }
        } else {
            let mut entry = log.head.admit(event, now);
            entry.commit = *commit_numbers.entry(log.id).or_insert(entry.number);
            entry.quiet = !submission.notify || now.since(entry.timestamp) > HISTORY_AGE;
            if let Some(id) = &entry.id {
                if matches!(entry.payload, Payload::Compaction(_)) {
                    // The reply has one token for an id, even if two sessions use that id.
                    let receipt = committed.receipts.entry(id.clone()).or_insert_with(new_receipt);
                    entry.receipt = Some(receipt.clone());
                }
                log.taken.insert(id.clone(), entry.receipt.clone());
            }
            committed.accepted += 1;
            log.entries.push(entry);
            log.bodies.push(body);
        }
        committed.heads.insert(log.id, log.head.events);
    }
    committed
}

/// Random, so that quoting it proves that the commit came first.
fn new_receipt() -> String {
    format!("r_{:032x}", rand::random::<u128>())
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn a_full_queue_refuses_at_once() {
        let (queue, event) =
            (Queue::new(), Event::new(SessionKey::new("a", "s"), Payload::SessionEnd));
        let submit = || {
            let (events, bodies) =
                (vec![event.clone()], vec![StoredBody::of(&event, &mut Vec::new()).unwrap()]);
            queue.append(Submission { events, bodies, notify: true }).now_or_never()
        };
        assert!((0..QUEUED_REQUESTS).all(|_| submit().is_none()));
        assert!(matches!(submit(), Some(Err(ServiceError::Overloaded))));
    }
}
