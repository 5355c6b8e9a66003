//! Reads request bodies within limits on their size, their speed and their total in memory.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread::available_parallelism;
use std::time::{Duration, Instant};

use axum::body::{BodyDataStream, Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use futures_util::StreamExt;
use seamwatch_model::limits::BODY_BYTES;
use seamwatch_sources::events::{BatchError, is_gzipped};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::App;
use super::error::{ApiError, Result};
use crate::service::ServiceError;

/// The time allowed for a whole body, and for each next piece of it.
const BODY_PATIENCE: Duration = Duration::from_secs(120);
const PIECE_PATIENCE: Duration = Duration::from_secs(20);
/// An upload has stalled if its latest `STEP_BYTES` came longer ago than this.
const STALL: Duration = Duration::from_millis(500);
const STEP_BYTES: usize = 64 << 10;
/// A body that finds no room asks for some this often, and for longer than a stall takes to show.
const ASKS: usize = 7;
const ASK_EVERY: Duration = Duration::from_millis(100);
/// A body up to this size needs no room. If it is plain, it is parsed in less time than a change of
/// thread is worth.
const SMALL_BYTES: usize = 16 << 10;
/// The most memory that is set aside on the strength of a `Content-Length` alone.
const TRUSTED_BYTES: usize = 128 << 10;

/// What all requests together may hold.
#[derive(Clone)]
pub struct Budget {
    bytes: Arc<Semaphore>,
    /// Tells uploads that have stalled to give up their room.
    crowded: Arc<Notify>,
    parsers: Arc<Semaphore>,
}

impl Budget {
    pub fn new() -> Self {
        let cores = available_parallelism().map_or(1, NonZeroUsize::get);
        Self {
            bytes: Semaphore::new(2 * BODY_BYTES).into(),
            crowded: Arc::default(),
            parsers: Semaphore::new(cores.min(4)).into(),
        }
    }

    async fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit> {
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        if let Ok(room) = Arc::clone(&self.bytes).try_acquire_many_owned(bytes) {
            return Ok(room);
        }
        for _ in 0..ASKS {
            self.crowded.notify_waiters();
            let freed = timeout(ASK_EVERY, Arc::clone(&self.bytes).acquire_many_owned(bytes));
            if let Ok(Ok(room)) = freed.await {
                return Ok(room);
            }
        }
        Err(ServiceError::Overloaded.into())
    }

    /// Resolves when room is wanted, and the upload that last got on at `advanced` has stalled.
    async fn wanted_back(&self, advanced: Instant) {
        loop {
            self.crowded.notified().await;
            if advanced.elapsed() > STALL {
                return;
            }
        }
    }
}

/// A request's body as it was sent, still compressed if it was.
pub struct RawBody {
    bytes: Vec<u8>,
    parsers: Arc<Semaphore>,
    _room: OwnedSemaphorePermit,
}

impl RawBody {
    /// Runs `parse`, whose cost must follow the size of what it reads, on the body.
    pub async fn parse<T: Send + 'static>(
        self,
        parse: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.parse_guarded(|_| false, parse).await
    }

    /// Runs `parse` on the body: off the async threads, a few at a time, unless it is small, plain
    /// and not one that `is_costly` for its size.
    pub async fn parse_guarded<T: Send + 'static>(
        self,
        is_costly: fn(&[u8]) -> bool,
        parse: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let bytes = &self.bytes;
        if bytes.len() <= SMALL_BYTES && !is_gzipped(bytes) && !is_costly(bytes) {
            return parse(bytes);
        }
        let turn =
            Arc::clone(&self.parsers).acquire_owned().await.or(Err(ServiceError::Stopping))?;
        let parsing = tokio::task::spawn_blocking(move || {
            let (_turn, body) = (turn, self);
            parse(&body.bytes)
        });
        parsing.await.map_err(ServiceError::from)?
    }
}

impl FromRequest<App> for RawBody {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let reading = timeout(BODY_PATIENCE, read(request, &app.bodies));
        reading.await.or(Err(ApiError::SlowBody))?
    }
}

async fn read(request: Request, budget: &Budget) -> Result<RawBody> {
    let too_large =
        || BatchError::TooLarge(format!("the body is over the limit of {} MiB", BODY_BYTES >> 20));
    let announced = request.body().size_hint().lower();
    if announced > BODY_BYTES as u64 {
        return Err(too_large().into());
    }
    let mut bytes = Vec::with_capacity((announced as usize).min(TRUSTED_BYTES));
    let mut room = budget.reserve(0).await?;
    let mut pieces = request.into_body().into_data_stream();
    let mut advanced = Instant::now();
    loop {
        let piece = tokio::select! {
            biased;
            piece = next_piece(&mut pieces) => piece?,
            () = budget.wanted_back(advanced), if room.num_permits() > 0 => {
                return Err(ApiError::SlowBody);
            }
        };
        let Some(piece) = piece else {
            return Ok(RawBody { bytes, parsers: Arc::clone(&budget.parsers), _room: room });
        };
        let length = bytes.len() + piece.len();
        if length > BODY_BYTES {
            return Err(too_large().into());
        }
        if length > SMALL_BYTES {
            room.merge(budget.reserve(length - room.num_permits()).await?);
        }
        if length / STEP_BYTES > bytes.len() / STEP_BYTES {
            advanced = Instant::now();
        }
        bytes.extend_from_slice(&piece);
    }
}

async fn next_piece(pieces: &mut BodyDataStream) -> Result<Option<Bytes>> {
    let piece = timeout(PIECE_PATIENCE, pieces.next()).await.or(Err(ApiError::SlowBody))?;
    piece.transpose().map_err(|_| ApiError::BadRequest("the body was cut short".to_owned()))
}

#[cfg(test)]
mod tests {
    use std::thread;

    use seamwatch_sources::events::may_hold_patterns;

    use super::*;

    #[tokio::test]
    async fn with_no_room_only_a_small_body_is_taken() {
        let budget = Budget::new();
        let _all = budget.reserve(2 * BODY_BYTES).await.unwrap();
        let body = |bytes| read(Request::new(vec![b' '; bytes].into()), &budget);
        assert!(body(SMALL_BYTES).await.is_ok());
        assert_eq!(body(SMALL_BYTES + 1).await.err().unwrap().status(), 429);
    }

    #[tokio::test]
    async fn only_a_small_plain_body_without_patterns_is_parsed_on_the_async_thread() {
        let budget = Budget::new();
        for (bytes, is_inline) in [
            (br#"{"type": "turn"}"#.to_vec(), true),
            (br#"{"type": "pin", "forbid": "\w{20}"}"#.to_vec(), false),
            (vec![0x1f, 0x8b], false),
            (vec![b' '; SMALL_BYTES + 1], false),
        ] {
            let body = read(Request::new(bytes.into()), &budget).await.unwrap();
            let parsing = body.parse_guarded(may_hold_patterns, |_| Ok(thread::current().id()));
            assert_eq!(parsing.await.unwrap() == thread::current().id(), is_inline);
        }
    }
}
