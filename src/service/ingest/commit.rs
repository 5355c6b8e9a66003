//! One commit of the log, which holds the events of several requests.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use itertools::Itertools;
use seamwatch_model::event::{Event, Payload};
use seamwatch_model::log::{Admission, number_in};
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
    added: usize,
}

/// Those of a commit's ids that are taken in one log, each with its receipt.
type Taken<'a> = HashMap<Cow<'a, str>, Option<String>>;

/// How a commit finds the events that are stored already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Duplicates {
    /// It looks up every id first.
    Expected,
    /// It starts again if an insert meets one. Most commits have none, and are spared the lookups.
    Unexpected,
}

impl Commit {
    /// Stores the events, and gives a result for each request.
    pub async fn make(
        service: &Service,
        submissions: &[&Submission],
        mut duplicates: Duplicates,
    ) -> Result<(Self, Vec<Committed>), Failure> {
        let started = Instant::now();
        let (tx, commit, results) = loop {
            let begun = service.store.begin().await;
            let mut tx = begun.map_err(|error| Failure { error, is_divisible: false })?;
            match Self::write(&mut tx, service, submissions, duplicates).await {
                Ok((commit, results)) => break (tx, commit, results),
                Err(StoreError::IdTaken) if duplicates == Duplicates::Unexpected => {
                    duplicates = Duplicates::Expected;
                }
                Err(error) => return Err(Failure { error, is_divisible: true }),
            }
        };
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
            let types = entries.iter().map(|entry| entry.payload.event_type()).sorted_unstable();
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
        duplicates: Duplicates,
    ) -> store::Result<(Self, Vec<Committed>)> {
        let mut commit = Self { logs: lock_logs(tx, submissions).await?, admissions: Vec::new() };
        let mut taken = commit.taken_ids(tx, submissions, duplicates).await?;
        // A time that is too late would pass to every later event of its session.
        let arrival = service.clock.earliest();
        let admitted = submissions.iter().map(|it| commit.admit(it, &mut taken, arrival));
        let results = admitted.collect();

        tx.append(&commit.rows(submissions)).await?;
        let moved = commit.logs.iter().filter(|log| log.added > 0);
        let heads = moved.map(|log| (log.end.id, log.end.head)).collect_vec();
        // One that is too early would make the session look idle.
        tx.move_heads(&heads, service.clock.latest()).await?;
        Ok((commit, results))
    }

    fn log_of(&self, event: &Event) -> usize {
        let found = self.logs.binary_search_by(|log| log.end.key.cmp(&event.key));
        found.expect("every session of the commit is locked")
    }

    /// One for each log.
    async fn taken_ids<'a>(
        &self,
        tx: &mut Tx,
        submissions: &[&'a Submission],
        duplicates: Duplicates,
    ) -> store::Result<Vec<Taken<'a>>> {
        let events = submissions.iter().flat_map(|request| &request.events);
        let ids = events.filter_map(|event| {
            // No insert can meet a made-up id, since the event that it names was stored with none.
            let is_sought =
                |id: &&str| duplicates == Duplicates::Expected || number_in(id).is_some();
            let id = event.id.as_deref().filter(is_sought)?;
            let end = &self.logs[self.log_of(event)].end;
            (end.head.events > 0).then_some((end.id, id))
        });
        let mut known = tx.known_ids(&ids.collect_vec()).await?;
        let taken = |log: &Log| {
            let known = known.remove(&log.end.id).into_iter().flatten();
            known.map(|(id, receipt)| (id.into(), receipt)).collect()
        };
        Ok(self.logs.iter().map(taken).collect())
    }

    /// Numbers the new events of one request, and passes over its duplicates.
    fn admit<'a>(
        &mut self,
        submission: &'a Submission,
        taken: &mut [Taken<'a>],
        arrival: Timestamp,
    ) -> Committed {
        let mut committed = Committed::default();
        let mut commit_numbers = BTreeMap::new();
        for event in &submission.events {
            let index = self.log_of(event);
            let (log, taken) = (&mut self.logs[index], &mut taken[index]);
            if let Some(id) = &event.id
                && let Some(receipt) = taken.get(id.as_str())
            {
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
                    taken.insert(id.into(), admission.receipt.clone());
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
    let keys = submissions.iter().flat_map(|request| &request.events).map(|event| &event.key);
    let mut ends = tx.lock_or_create(&keys.dedup().sorted_unstable().dedup().collect_vec()).await?;
    ends.sort_unstable_by(|one, other| one.key.cmp(&other.key));
    Ok(ends.into_iter().map(|end| Log { end, added: 0 }).collect())
}

/// Random, so that quoting it proves that the commit came first.
fn new_receipt() -> String {
    format!("r_{:032x}", rand::random::<u128>())
}
