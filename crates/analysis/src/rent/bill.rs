//! One turn's reported usage, set against the turn before.

use std::time::Duration;

use seamwatch_model::event::Usage;
use seamwatch_model::log::Entry;
use seamwatch_model::rent::{BustCause, Price};
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};

/// How long an unused prompt cache commonly lives.
const CACHE_LIFETIME: Duration = Duration::from_secs(5 * 60);
/// The same for what was written with `cache_write_1h_tokens`.
const LONG_CACHE_LIFETIME: Duration = Duration::from_secs(60 * 60);
/// A miss must be larger than this to be a bust.
const BUST_TOKENS: u64 = 10_000;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Baseline {
    pub usage: Usage,
    /// `None` if the sender gave no time: the time of arrival says nothing about a pause.
    sent_at: Option<Timestamp>,
    /// How much of the start of its prompt is cached for an hour.
    lasting: u64,
}

impl Baseline {
    pub fn new(usage: Usage, entry: &Entry, previous: Option<Self>) -> Self {
        // What is cached for an hour must come first, so all that was read before such a write is.
        let lasting = match usage.cache_write_1h_tokens {
            0 => previous.map_or(0, |previous| previous.lasting.min(usage.cache_read_tokens)),
            written => usage.cache_read_tokens.saturating_add(written),
        };
        Self { usage, sent_at: entry.timed.then_some(entry.timestamp), lasting }
    }

    /// Whether enough of the cache for a bust had time to expire before `entry`.
    fn expired_by(&self, entry: &Entry) -> bool {
        let is_lasting = self.lasting > self.usage.prompt() / 2;
        let lifetime = if is_lasting { LONG_CACHE_LIFETIME } else { CACHE_LIFETIME };
        self.sent_at.is_some_and(|then| entry.timed && entry.timestamp.since(then) >= lifetime)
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
        let paused = baseline.is_some_and(|baseline| baseline.expired_by(entry));
        let cause = match (paused, switched_model) {
            (true, _) => BustCause::Idle,
            (false, true) => BustCause::ModelChange,
            (false, false) => BustCause::PrefixChange,
        };
        let bust = (avoidable > BUST_TOKENS.max(last_prompt / 2)).then_some(cause);
        Self { usage, price, previous, paused, avoidable, bust }
    }
}
