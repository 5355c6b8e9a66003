//! One thread of analysis. It takes whichever session is next, and never waits for a commit.
//!
//! Work that outlasts its turn is paused and goes on between other sessions, so that a long replay
//! holds up nobody else.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use super::contained;
use super::task::{Analysed, Task};
use super::work::Work;
use crate::service::Service;

const TURN: Duration = Duration::from_millis(10);
/// Paused work and results that nobody awaits wait this long at most, while new work keeps coming.
const LONGEST_WAIT: Duration = Duration::from_millis(100);
/// With this much work paused, no more is taken on.
const MOST_PAUSED: usize = 32;

/// What all lanes take from.
pub type Tasks = Arc<Mutex<mpsc::Receiver<Task>>>;

pub async fn run(
    service: Service,
    tasks: Tasks,
    results: mpsc::UnboundedSender<Vec<Analysed>>,
    stop: CancellationToken,
) {
    let mut lane = Lane { service, paused: VecDeque::new(), analysed: Vec::new(), results };
    // A lane that holds the lock is waiting for a task, and takes the next itself.
    let waiting_task = || tasks.try_lock().ok()?.try_recv().ok();
    while !stop.is_cancelled() {
        if lane.paused.is_empty() {
            let Some(task) = tasks.lock().await.recv().await else { return };
            lane.begin(task).await;
        }
        let since = Instant::now();
        while since.elapsed() < LONGEST_WAIT
            && lane.paused.len() < MOST_PAUSED
            && let Some(task) = waiting_task()
        {
            lane.begin(task).await;
        }
        lane.hand_in();
        if let Some((task, work)) = lane.paused.pop_front() {
            lane.advance(task, work).await;
            lane.hand_in();
        }
    }
}

struct Lane {
    service: Service,
    paused: VecDeque<(Task, Work)>,
    /// Held back to share a commit.
    analysed: Vec<Analysed>,
    results: mpsc::UnboundedSender<Vec<Analysed>>,
}

impl Lane {
    async fn begin(&mut self, mut task: Task) {
        let active = self.service.scorer.cache.take(&task.row);
        let (handed, bytes) = task.job.take_entries();
        match contained(Work::begin(&self.service, &task.row, active, handed, bytes)).await {
            Ok(work) => self.advance(task, work).await,
            Err(error) => task.fail(&self.service, error).await,
        }
    }

    async fn advance(&mut self, task: Task, mut work: Work) {
        let service = &self.service;
        // A panic costs only the session's state, which is out of the cache meanwhile.
        let ended = match contained(work.run(service, &task.row, Instant::now() + TURN)).await {
            Ok(true) => contained(work.finish(service, &task.row)).await,
            Ok(false) => return self.paused.push_back((task, work)),
            Err(error) => Err(error),
        };
        let (active, scored) = match ended {
            Ok(ended) => ended,
            Err(error) => return task.fail(service, error).await,
        };
        let is_awaited = task.job.is_awaited();
        self.analysed.push(Analysed { task, active, scored });
        if is_awaited {
            self.hand_in();
        }
    }

    fn hand_in(&mut self) {
        if !self.analysed.is_empty() {
            // Nobody takes them only if the service is stopping.
            let _ = self.results.send(mem::take(&mut self.analysed));
        }
    }
}
