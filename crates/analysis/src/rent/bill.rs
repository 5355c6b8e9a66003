//! One turn's reported usage, set against the turn before.

use std::time::Duration;

use seamwatch_model::event::Usage;
use seamwatch_model::log::Entry;
use seamwatch_model::rent::{BustCause, Price};
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};

/// How long an unused prompt cache commonly lives.
const CACHE_LIFETIME: Duration = Duration::from_secs(5 * 60);
/// A miss must be larger than this to be a bust.
const BUST_TOKENS: u64 = 10_000;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Baseline {
    pub usage: Usage,
    /// `None` if the sender gave no time: the time of arrival says nothing about a pause.
    sent_at: Option<Timestamp>,
}

impl Baseline {
    pub fn new(usage: Usage, entry: &Entry) -> Self {
        Self { usage, sent_at: entry.timed.then_some(entry.timestamp) }
    }
}

pub struct Bill {
    pub usage: Usage,
    pub price: Option<Price>,
    /// The usage of the turn before. `None` for the first turn of a context.
    pub previous: Option<Usage>,
    /// Whether the cache had time to expire since then.
    pub paused: bool,
    pub avoidable: u64,
    pub bust: Option<BustCause>,
}

impl Bill {
    pub fn new(
        usage: Usage,
        price: Option<Price>,
        entry: &Entry,
        baseline: Option<Baseline>,
        switched_model: bool,
    ) -> Self {
        let previous = baseline.map(|baseline| baseline.usage);
        let last_prompt = previous.map_or(0, |previous| previous.prompt());
        let avoidable = usage.prompt().min(last_prompt).saturating_sub(usage.cache_read_tokens);
        let paused = (baseline.and_then(|baseline| baseline.sent_at))
            .is_some_and(|then| entry.timed && entry.timestamp.since(then) >= CACHE_LIFETIME);
        let cause = match (paused, switched_model) {
            (true, _) => BustCause::Idle,
            (false, true) => BustCause::ModelChange,
            (false, false) => BustCause::PrefixChange,
        };
        let bust = (avoidable > BUST_TOKENS.max(last_prompt / 2)).then_some(cause);
        Self { usage, price, previous, paused, avoidable, bust }
    }
}
