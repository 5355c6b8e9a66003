//! The states of the sessions that were scored last, within one budget of memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use seamwatch_analysis::pattern_bytes;

use super::state::State;
use crate::store::{Cursor, SessionId, SessionRow};

/// A state is measured anew once the events since could have made it this much larger.
const GROWTH_UNMEASURED: usize = 4;

/// What is kept of a session between rounds.
pub struct Active {
    /// Shared with whoever is reading its pins or its briefing.
    pub state: Arc<State>,
    pub fallback: Option<State>,
    pub cursor: Cursor,
    pub usage: Usage,
}

/// What decides when a session is measured, saved or let go.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// The memory that its states took when they were last measured.
    measured: usize,
    /// The size of the events since.
    grown: usize,
    /// The events analysed since it was last saved.
    pub unsaved: u64,
}

impl Usage {
    pub fn bytes(self) -> usize {
        self.measured + self.grown
    }

    /// Measuring walks the whole state, which is too much to do for a few small events.
    pub fn grow(&mut self, bytes: usize, measure: impl FnOnce() -> usize) {
        self.grown = self.grown.saturating_add(bytes);
        if self.grown >= self.measured / GROWTH_UNMEASURED {
            self.measured = measure();
            self.grown = 0;
        }
    }

    /// For a state that was rebuilt.
    pub fn forget_size(&mut self) {
        self.measured = 0;
    }
}

pub struct Cache {
    /// The compiled patterns count towards it too.
    budget: usize,
    held: Mutex<Held>,
}

struct Held {
    sessions: LruCache<SessionId, Active>,
    bytes: usize,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { budget, held: Held { sessions: LruCache::unbounded(), bytes: 0 }.into() }
    }

    /// Takes a session out, unless it is from before a rescore or a return to a backup.
    pub fn take(&self, row: &SessionRow) -> Option<Active> {
        let mut held = self.lock();
        let active = held.sessions.pop(&row.id)?;
        held.bytes -= active.usage.bytes();
        let is_valid =
            active.cursor.epoch == row.cursor.epoch && active.cursor.scored <= row.cursor.scored;
        is_valid.then_some(active)
    }

    /// Puts back a session that was taken out or made anew.
    pub fn put(&self, session: SessionId, active: Active) {
        let mut held = self.lock();
        held.bytes += active.usage.bytes();
        held.sessions.put(session, active);

        // The latest stays even if it alone is too large, or its every event would cost a replay.
        let fewest = usize::from(self.budget > 0);
        while held.bytes > self.budget.saturating_sub(pattern_bytes())
            && held.sessions.len() > fewest
            && let Some((_, oldest)) = held.sessions.pop_lru()
        {
            held.bytes -= oldest.usage.bytes();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
