//! Takes rounds of jobs from the inbox, reads their sessions' rows, and queues them for the lanes.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::inbox::{Job, ROUND_SESSIONS, Reservation};
use super::task::Task;
use crate::service::Service;

const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);

/// `lanes` has room for one round, so while they are busy, new work gathers in the inbox.
pub async fn run(service: Service, lanes: mpsc::Sender<Task>) {
    let scorer = &service.scorer;
    while let Ok(places) = lanes.reserve_many(ROUND_SESSIONS).await {
        scorer.inbox.gather().await;
        if let Some(error) = scorer.take_failure() {
            tracing::warn!(%error, "scoring failed and will be tried again");
            sleep(PAUSE_AFTER_FAILURE).await;
        }
        let tasks = tasks(&service, scorer.inbox.take_round()).await;
        places.zip(tasks).for_each(|(place, task)| place.send(task));
    }
}

/// The jobs that call for analysis. The others are answered or dropped here.
async fn tasks(service: &Service, round: Vec<(Reservation, Job)>) -> Vec<Task> {
    let ids = round.iter().map(|(reservation, _)| reservation.session).collect_vec();
    let mut rows: BTreeMap<_, _> = match service.store.session_rows(&ids).await {
        Ok(rows) => rows.into_iter().map(|row| (row.id, row)).collect(),
        Err(error) => {
            service.scorer.note_failure(error.into());
            round.into_iter().for_each(|(reservation, job)| reservation.put_back(job));
            return Vec::new();
        }
    };
    let task = |(reservation, mut job): (Reservation, Job)| {
        let row =
            rows.remove(&reservation.session).filter(|row| row.failure.is_none() || job.retry)?;
        if row.cursor.judged == row.answers {
            job.answer_waiters(row.cursor.scored, row.awaits_answers);
        }
        (row.is_due() || job.has_readers()).then_some(Task { job, row, reservation })
    };
    round.into_iter().filter_map(task).collect()
}
