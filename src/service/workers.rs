//! The service's background tasks, and their orderly end.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio::time::{self, MissedTickBehavior};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Result, Service, access, alerts, fleet, ingest, judging, scoring, upkeep};

/// Whatever is cut short after this long is picked up from the store at the next start.
const STOP_PATIENCE: Duration = Duration::from_secs(5);

/// Dropping it aborts the tasks.
pub struct Workers {
    service: Service,
    tasks: JoinSet<()>,
    stop: CancellationToken,
    /// Ends the tasks that have threads of their own, which the runtime cannot abort.
    abort: DropGuard,
}

impl Workers {
    pub fn start(service: &Service) -> Self {
        let mut workers = Self::start_scoring(service);
        access::start(&mut workers);
        alerts::start(&mut workers);
        fleet::start(&mut workers);
        upkeep::start(&mut workers);
        workers
    }

    /// Starts ingest, scoring and judging alone: nothing is delivered, and nothing expires.
    pub fn start_scoring(service: &Service) -> Self {
        let mut workers = Self {
            service: service.clone(),
            tasks: JoinSet::new(),
            stop: CancellationToken::new(),
            abort: CancellationToken::new().drop_guard(),
        };
        ingest::start(&mut workers);
        scoring::start(&mut workers);
        judging::start(&mut workers);
        workers
    }

    pub(super) fn service(&self) -> &Service {
        &self.service
    }

    /// Runs a task, which must return soon after its token is cancelled.
    pub(super) fn spawn<F>(&mut self, task: impl FnOnce(Service, CancellationToken) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.tasks.spawn(task(self.service.clone(), self.stop.clone()));
    }

    /// As [`Self::spawn`], for a task that mostly computes or blocks.
    pub(super) fn spawn_on_own_thread<F>(
        &mut self,
        task: impl FnOnce(Service, CancellationToken) -> F,
    ) where
        F: Future<Output = ()> + Send + 'static,
    {
        let task = task(self.service.clone(), self.stop.clone());
        let task = self.abort.token().clone().run_until_cancelled_owned(task);
        self.tasks.spawn_blocking(|| Handle::current().block_on(task).unwrap_or_default());
    }

    /// Runs a job now and then once each `period`. A failure is logged and tried again.
    pub(super) fn every<F>(
        &mut self,
        period: Duration,
        job_name: &'static str,
        job: impl Fn(Service) -> F + Send + 'static,
    ) where
        F: Future<Output = Result<()>> + Send,
    {
        self.spawn(|service, stop| async move {
            let mut ticks = time::interval(period);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            while stop.run_until_cancelled(ticks.tick()).await.is_some() {
                if let Some(Err(error)) = stop.run_until_cancelled(job(service.clone())).await {
                    tracing::warn!(job = job_name, %error, "a background job failed");
                }
            }
        });
    }

    /// Resolves if a task dies. None should, and the process must not run on without it.
    pub async fn failure(&mut self) -> tokio::task::JoinError {
        while let Some(ended) = self.tasks.join_next().await {
            if let Err(error) = ended {
                return error;
            }
        }
        std::future::pending().await
    }

    pub async fn stop(mut self) {
        self.stop.cancel();
        let finished = async { while self.tasks.join_next().await.is_some() {} };
        if time::timeout(STOP_PATIENCE, finished).await.is_err() {
            drop(self.abort);
            self.tasks.shutdown().await;
        }
    }
}
