//! The limit on connections. At the limit, the one that was used longest ago makes way.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lru::LruCache;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

const MOST: u32 = 4_096;
/// A connection that is still there this long after its recall is busy, so another is recalled.
const RECALL_PATIENCE: Duration = Duration::from_millis(5);

pub struct Slots {
    count: u32,
    free: Arc<Semaphore>,
    next_number: AtomicU64,
    /// Those that are taken and not yet recalled, by number.
    recallable: Mutex<LruCache<u64, CancellationToken>>,
}

/// One connection's place.
pub struct Slot {
    /// Once it is cancelled, the connection finishes any request under way and closes.
    pub recalled: CancellationToken,
    number: u64,
    slots: Arc<Slots>,
    _permit: OwnedSemaphorePermit,
}

impl Slots {
    pub fn new() -> Arc<Self> {
        let count = descriptors_for_connections();
        Arc::new(Self {
            count,
            free: Semaphore::new(count as usize).into(),
            next_number: AtomicU64::default(),
            recallable: LruCache::unbounded().into(),
        })
    }

    pub async fn take(self: &Arc<Self>) -> Slot {
        let permit = loop {
            if self.free.available_permits() == 0 {
                self.recall_one();
            }
            let freed = timeout(RECALL_PATIENCE, Arc::clone(&self.free).acquire_owned());
            if let Ok(Ok(permit)) = freed.await {
                break permit;
            }
        };
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        let recalled = CancellationToken::new();
        self.recallable().put(number, recalled.clone());
        Slot { recalled, number, slots: Arc::clone(self), _permit: permit }
    }

    /// Resolves once every connection has closed.
    pub async fn recall_all(&self) {
        while self.recall_one() {}
        let _all = self.free.acquire_many(self.count).await;
    }

    fn recall_one(&self) -> bool {
        self.recallable().pop_lru().inspect(|(_, recalled)| recalled.cancel()).is_some()
    }

    fn recallable(&self) -> MutexGuard<'_, LruCache<u64, CancellationToken>> {
        self.recallable.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Slot {
    pub fn mark_used(&self) {
        self.slots.recallable().promote(&self.number);
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.slots.recallable().pop(&self.number);
    }
}

/// Raises the limit on open files as far as is needed and allowed, and leaves some for other uses.
#[cfg(unix)]
fn descriptors_for_connections() -> u32 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// For the database, the receivers and the judge.
    const SPARED: u64 = 256;
    let wanted = u64::from(MOST) + SPARED;
    let allowed = || getrlimit(Resource::Nofile).current.map_or(wanted, |it| it.min(wanted));
    if allowed() < wanted {
        let maximum = getrlimit(Resource::Nofile).maximum;
        let current = Some(maximum.map_or(wanted, |it| it.min(wanted)));
        // If it is refused, the limit below is the old one.
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
    let allowed = allowed();
    (allowed - SPARED.min(allowed / 2)) as u32
}

#[cfg(not(unix))]
fn descriptors_for_connections() -> u32 {
    MOST
}
