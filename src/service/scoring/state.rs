//! A session's analysis at some point of its log, in memory and in the store.

use lru::LruCache;
use seamwatch_analysis::Analyzer;
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::{Entry, Head};
use seamwatch_model::session::SessionOverview;
use tokio::task::block_in_place;

use crate::service::profiles::Profile;
use crate::service::{Result, Service, ServiceError};
use crate::store::{SavedState, SessionId, SessionRow};

const SAVED_BYTES_AN_EVENT: u64 = 128;

/// The analysis of a session's first `head.events` events.
pub struct State {
    pub analyzer: Analyzer,
    pub head: Head,
    pub profile: Profile,
    pub epoch: u64,
    /// The overview that was stored with its results, which saves reading that back.
    pub stored_overview: Option<SessionOverview>,
    /// How many events the latest saved copy covers, and its size.
    saved: (u64, usize),
}

impl State {
    pub fn empty(row: &SessionRow, profile: Profile) -> Self {
        let analyzer = Analyzer::new(row.key.clone());
        Self {
            analyzer,
            head: Head::EMPTY,
            profile,
            epoch: row.cursor.epoch,
            stored_overview: None,
            saved: (0, 0),
        }
    }

    /// The latest saved state that covers fewer than `events` events, or else the empty one.
    pub async fn before(
        service: &Service,
        row: &SessionRow,
        profile: Profile,
        events: u64,
    ) -> Result<Self> {
        let mut state = Self::empty(row, profile);
        if events > 1
            && let Some(saved) =
                service.store.state_before(row.id, events, Analyzer::STATE_VERSION).await?
        {
            match Analyzer::restore(&saved.body) {
                Ok(analyzer) => {
                    state.analyzer = analyzer;
                    state.head = saved.head;
                    state.saved = (saved.head.events, saved.body.len());
                }
                Err(_) => {
                    tracing::warn!(session = ?row.key, "a saved state is unreadable; replaying")
                }
            }
        }
        Ok(state)
    }

    /// Analyses entries that come next in the session's order.
    pub fn observe(&mut self, entries: Vec<Entry>) {
        block_in_place(|| {
            for entry in entries {
                self.analyzer.observe(&entry, &self.profile.settings, &Judgements::default());
                self.head = Head { events: self.head.events + 1, newest: entry.timestamp };
            }
        });
    }

    /// A larger state is saved less often, so that saving costs an old session's event about what
    /// it costs a new one's.
    pub fn is_due_to_be_saved(&self) -> bool {
        let (events, bytes) = self.saved;
        self.head.events - events >= (bytes as u64 / SAVED_BYTES_AN_EVENT).clamp(1_000, 5_000)
    }

    pub fn save(&mut self) -> Result<SavedState> {
        let body =
            self.analyzer.save().map_err(|error| ServiceError::Internal(error.to_string()))?;
        self.saved = (self.head.events, body.len());
        Ok(SavedState { head: self.head, version: Analyzer::STATE_VERSION, body })
    }

    /// A guess at its size in memory: it grows with a session's first few hundred events, and
    /// takes about twice the room that it does when saved.
    fn weight(&self) -> usize {
        let usual = 24_576 + 352 * self.head.events.min(400) as usize;
        (usual + self.analyzer.wording_bytes()).max(2 * self.saved.1)
    }
}

/// The states of the sessions that were scored last, within a memory budget.
pub struct StateCache {
    /// Each with its weight.
    states: LruCache<SessionId, (State, usize)>,
    weight: usize,
    budget: usize,
}

impl StateCache {
    pub fn new(budget: usize) -> Self {
        Self { states: LruCache::unbounded(), weight: 0, budget }
    }

    /// Takes the session's state out, unless a rescore has made it worthless.
    pub fn take(&mut self, row: &SessionRow) -> Option<State> {
        let (state, weight) = self.states.pop(&row.id)?;
        self.weight -= weight;
        (state.epoch == row.cursor.epoch).then_some(state)
    }

    /// Puts back a state that was taken out or made anew.
    pub fn put(&mut self, session: SessionId, state: State) {
        let weight = state.weight();
        self.weight += weight;
        self.states.put(session, (state, weight));
        while self.weight > self.budget
            && let Some((_, (_, oldest))) = self.states.pop_lru()
        {
            self.weight -= oldest;
        }
    }
}
