//! One commit of the log, which holds the events of several requests.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use itertools::Itertools;
use seamwatch_model::event::{Event, Payload};
use seamwatch_model::log::Admission;
use seamwatch_model::time::Timestamp;

use crate::service::Service;
use crate::store::{self, LogEnd, NewEvent, SessionId, StoreError, StoredBody, Tx};

/// What an event takes in memory besides its text.
const EVENT_OVERHEAD: usize = 256;
/// An event this old on arrival is history, and wakes nobody.
const HISTORY_AGE: Duration = Duration::from_hours(24);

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

pub(super) struct Failure {
    pub error: StoreError,
    /// Nothing was stored, and some of the requests might have succeeded without the others.
    pub is_divisible: bool,
}

pub(super) fn weight(body: &StoredBody) -> usize {
    body.bytes() + EVENT_OVERHEAD
}

/// What a commit stores. It only refers to the events, so a commit that fails leaves them whole.
pub(super) struct Commit {
    /// In the order of their keys.
    logs: Vec<Log>,
    /// For each event of each request, the index of its log and its place there. `None` for a
    /// duplicate.
    admissions: Vec<Option<(usize, Admission)>>,
}

/// The end of one session's log, locked for this commit.
struct Log {
    end: LogEnd,
    /// Those of the commit's ids that are taken, each with its receipt.
    taken: HashMap<String, Option<String>>,
    added: usize,
}

impl Commit {
    /// Stores the events, and gives a result for each request.
    pub async fn make(
        service: &Service,
        submissions: &[&Submission],
    ) -> Result<(Self, Vec<Committed>), Failure> {
        let started = Instant::now();
        let begun = service.store.begin().await;
        let mut tx = begun.map_err(|error| Failure { error, is_divisible: false })?;
        let written = Self::write(&mut tx, service, submissions).await;
        let (commit, results) = written.map_err(|error| Failure { error, is_divisible: true })?;
        tx.commit().await.map_err(|error| {
            // If the connection was lost, the commit may have gone through.
            let is_divisible = !matches!(error, StoreError::Unavailable(_));
            Failure { error, is_divisible }
        })?;
        let duplicates = results.iter().map(|request| request.duplicates).sum();
        service.metrics.log_committed(duplicates, started.elapsed());
        Ok((commit, results))
    }

    /// Gives the stored events to scoring, which saves reading them back.
    pub fn hand_over(self, service: &Service, submissions: Vec<Submission>) {
        let mut entries = Vec::from_iter(self.logs.iter().map(|log| Vec::with_capacity(log.added)));
        let mut bytes = vec![0; self.logs.len()];
        let events = submissions.into_iter().flat_map(|it| it.events.into_iter().zip(it.bodies));
        for ((event, body), admitted) in events.zip(self.admissions) {
            if let Some((log, admission)) = admitted {
                entries[log].push(admission.of(event));
                bytes[log] += weight(&body);
            }
        }
        for (log, entries, bytes) in itertools::izip!(self.logs, entries, bytes) {
            let types = entries.iter().map(|entry| entry.payload.event_type());
            for (count, kind) in types.dedup_with_count() {
                service.metrics.events_stored(&log.end.key.agent, kind, count as u64);
            }
            if log.added > 0 {
                service.scorer.offer(log.end.id, entries, bytes);
            }
        }
    }

    async fn write(
        tx: &mut Tx,
        service: &Service,
        submissions: &[&Submission],
    ) -> store::Result<(Self, Vec<Committed>)> {
        let mut commit = Self { logs: lock_logs(tx, submissions).await?, admissions: Vec::new() };
        // A time that is too late would pass to every later event of its session.
        let arrival = service.clock.earliest();
        let results = submissions.iter().map(|request| commit.admit(request, arrival)).collect();

        tx.append(&commit.rows(submissions)).await?;
        let moved = commit.logs.iter().filter(|log| log.added > 0);
        let heads = moved.map(|log| (log.end.id, log.end.head)).collect_vec();
        // One that is too early would make the session look idle.
        tx.move_heads(&heads, service.clock.latest()).await?;
        Ok((commit, results))
    }

    /// Numbers the new events of one request, and passes over its duplicates.
    fn admit(&mut self, submission: &Submission, arrival: Timestamp) -> Committed {
        let mut committed = Committed::default();
        let mut commit_numbers = BTreeMap::new();
        for event in &submission.events {
            let found = self.logs.binary_search_by(|log| log.end.key.cmp(&event.key));
            let index = found.expect("every session of the commit is locked");
            let log = &mut self.logs[index];
            let taken = event.id.as_ref().and_then(|id| log.taken.get_key_value(id));
            if let Some((id, receipt)) = taken {
                committed.duplicates += 1;
                if let Some(receipt) = receipt {
                    committed.receipts.entry(id.clone()).or_insert_with(|| receipt.clone());
                }
                self.admissions.push(None);
            } else {
                let mut admission = log.end.head.place(event, arrival);
                admission.commit = *commit_numbers.entry(index).or_insert(admission.number);
                admission.quiet =
                    !submission.notify || arrival.since(admission.timestamp) > HISTORY_AGE;
                if let Some(id) = &event.id {
                    if matches!(event.payload, Payload::Compaction(_)) {
                        // The reply has one token for an id, even if two sessions use that id.
                        let receipt = committed.receipts.entry(id.clone());
                        admission.receipt = Some(receipt.or_insert_with(new_receipt).clone());
                    }
                    log.taken.insert(id.clone(), admission.receipt.clone());
                }
                committed.accepted += 1;
                log.added += 1;
                self.admissions.push(Some((index, admission)));
            }
            committed.heads.insert(log.end.id, log.end.head.events);
        }
        committed
    }

    /// A session's rows lie together.
    fn rows<'a>(&'a self, submissions: &[&'a Submission]) -> Vec<NewEvent<'a>> {
        let events = submissions.iter().flat_map(|it| it.events.iter().zip(&it.bodies));
        let rows = events.zip(&self.admissions).filter_map(|((event, body), admitted)| {
            let (log, admission) = admitted.as_ref()?;
            Some(NewEvent { session: self.logs[*log].end.id, admission, event, body })
        });
        let mut rows = rows.collect_vec();
        rows.sort_by_key(|row| row.session);
        rows
    }
}

async fn lock_logs(tx: &mut Tx, submissions: &[&Submission]) -> store::Result<Vec<Log>> {
    let events = || submissions.iter().flat_map(|request| &request.events);
    let mut counts = BTreeMap::new();
    for (count, key) in events().map(|event| &event.key).dedup_with_count() {
        *counts.entry(key).or_default() += count;
    }
    let mut ends = tx.lock_or_create(&counts.keys().copied().collect_vec()).await?;
    ends.sort_unstable_by(|one, other| one.key.cmp(&other.key));

    let begun: BTreeMap<_, _> =
        ends.iter().filter(|end| end.head.events > 0).map(|end| (&end.key, end.id)).collect();
    let ids = events().filter_map(|event| Some((*begun.get(&event.key)?, event.id.as_deref()?)));
    let mut known = tx.known_ids(&ids.collect_vec()).await?;

    let logs = ends.into_iter().map(|end| {
        let mut taken = known.remove(&end.id).unwrap_or_default();
        taken.reserve(counts[&end.key]);
        Log { end, taken, added: 0 }
    });
    Ok(logs.collect())
}

/// Random, so that quoting it proves that the commit came first.
fn new_receipt() -> String {
    format!("r_{:032x}", rand::random::<u128>())
}
