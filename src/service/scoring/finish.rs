//! Stores what the lanes have analysed, and answers those who wait for it. Whatever comes during
//! one commit shares the next.

use std::collections::BTreeSet;
use std::slice;

use itertools::Itertools;
use tokio::sync::mpsc;

use super::commit::commit;
use super::inbox::ROUND_SESSIONS;
use super::task::Analysed;
use crate::service::{Result, Service};
use crate::store::SessionId;

/// With this many events still to score, the session goes on at once.
const LONG_BACKLOG: u64 = 1_000;

pub async fn run(service: Service, mut results: mpsc::UnboundedReceiver<Vec<Analysed>>) {
    while let Some(mut group) = results.recv().await {
        while group.len() < ROUND_SESSIONS
            && let Ok(more) = results.try_recv()
        {
            group.extend(more);
        }
        finish(&service, group).await;
    }
}

/// Commits the sessions together or, if one of them is at fault, each by itself.
async fn finish(service: &Service, group: Vec<Analysed>) {
    match store(service, &group).await {
        Ok(stored) => group.into_iter().for_each(|one| conclude(service, one, &stored)),
        Err(error) if error.is_passing() => {
            service.scorer.note_failure(error);
            group.into_iter().for_each(|one| one.task.put_back());
        }
        Err(_) => {
            for one in group {
                match store(service, slice::from_ref(&one)).await {
                    Ok(stored) => conclude(service, one, &stored),
                    Err(error) => one.task.fail(service, error).await,
                }
            }
        }
    }
}

/// If this commit is undone, so is the cursor's move, and the same results and alerts are found
/// again. No delivery has gone out by then, since each is claimed in a commit that syncs.
async fn store(service: &Service, group: &[Analysed]) -> Result<BTreeSet<SessionId>> {
    let sessions = group.iter().filter_map(|one| one.scored.as_ref()).collect_vec();
    if sessions.is_empty() {
        return Ok(BTreeSet::new());
    }
    commit(service, service.store.begin_unsynced().await?, &sessions).await
}

fn conclude(service: &Service, analysed: Analysed, stored: &BTreeSet<SessionId>) {
    let Analysed { mut task, active, scored } = analysed;
    if scored.is_some() && !stored.contains(&task.row.id) {
        return task.put_back();
    }
    let reached = active.state.head.events;
    task.job.answer_waiters(reached, active.state.awaits_answers);
    task.job.answer_readers(&active.state);
    service.scorer.cache.put(task.row.id, active);

    if reached < task.row.head.events {
        task.job.is_behind = task.row.head.events >= reached + LONG_BACKLOG;
        task.put_back();
    }
}
