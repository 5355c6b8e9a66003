//! A pin's pattern for tool calls that must not happen.
//!
//! Compiled, a pattern is a thousand times the size of its source, and most sessions of an agent
//! have the same ones. So the process holds each once, for as long as any session uses it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use regex_automata::meta::Regex;
use seamwatch_model::limits::{PATTERN_CACHE_BYTES, compile_forbid};
use serde::{Deserialize, Serialize};

type Shared = HashMap<Arc<str>, Weak<Compiled>>;

static SHARED: LazyLock<Mutex<Shared>> = LazyLock::new(Mutex::default);
static BYTES: AtomicUsize = AtomicUsize::new(0);

/// The memory that all sessions' compiled patterns take together.
pub fn pattern_bytes() -> usize {
    BYTES.load(Ordering::Relaxed)
}

/// Saved as its source, and compiled when the first call is checked.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Forbid {
    source: Arc<str>,
    #[serde(skip)]
    compiled: OnceLock<Option<Arc<Compiled>>>,
}

impl Forbid {
    pub fn new(source: &str) -> Self {
        Self { source: source.into(), compiled: OnceLock::new() }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Ingest and the config refuse a pattern that does not compile. One that did get into the log
    /// forbids nothing.
    pub fn is_found_in(&self, call: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| Compiled::shared(&self.source));
        compiled.as_ref().is_some_and(|compiled| compiled.pattern.is_match(call))
    }
}

#[derive(Debug)]
struct Compiled {
    source: Arc<str>,
    pattern: Regex,
    bytes: usize,
}

impl Compiled {
    fn shared(source: &Arc<str>) -> Option<Arc<Self>> {
        let known = shared().get(source).and_then(Weak::upgrade);
        if known.is_some() {
            return known;
        }
        let pattern = compile_forbid(source).ok()?;
        let bytes = pattern.memory_usage() + PATTERN_CACHE_BYTES;
        BYTES.fetch_add(bytes, Ordering::Relaxed);

        let compiled = Arc::new(Self { source: Arc::clone(source), pattern, bytes });
        shared().insert(Arc::clone(source), Arc::downgrade(&compiled));
        Some(compiled)
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.bytes, Ordering::Relaxed);
        let mut shared = shared();
        // Another thread may have compiled the same source meanwhile.
        if shared.get(&self.source).is_some_and(|current| current.strong_count() == 0) {
            shared.remove(&self.source);
        }
    }
}

fn shared() -> MutexGuard<'static, Shared> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sessions_share_a_pattern_until_the_last_lets_go() {
        let source = r"shred\s+\w+";
        let holders = || shared().get(source).map(Weak::strong_count);
        let sessions = [Forbid::new(source), Forbid::new(source)];
        assert!(sessions.iter().all(|forbid| forbid.is_found_in("Bash shred notes")));
        assert_eq!(holders(), Some(2));

        drop(sessions);
        assert_eq!(holders(), None);
    }
}
