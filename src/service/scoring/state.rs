//! A session's analysis at some point of its order, in memory and in the store.

use seamwatch_analysis::Analyzer;
use seamwatch_model::log::Head;

use super::REMOVED;
use crate::service::profiles::Profile;
use crate::service::{Result, Service, ServiceError};
use crate::store::{SavedState, SessionRow, Slot, Store, StoreError};

/// The analysis of the events numbered up to `head.events`, less those that are passed over.
#[derive(Clone)]
pub struct State {
    pub analyzer: Box<Analyzer>,
    /// `newest` is the time of the last event that it has observed.
    pub head: Head,
    /// Events that had arrived, but come later in the session's order.
    pub passed_over: Vec<u64>,
    pub profile: Profile,
    /// It has left a question for a model, and is void once any answer comes. It is never saved.
    pub awaits_answers: bool,
}

impl State {
    pub fn empty(row: &SessionRow, profile: Profile) -> Self {
        let analyzer = Analyzer::new(row.key.clone()).into();
        Self {
            analyzer,
            head: Head::EMPTY,
            passed_over: Vec::new(),
            profile,
            awaits_answers: false,
        }
    }

    /// The latest saved state that was made before event `number` arrived, or else the empty one.
    pub async fn saved_before(
        service: &Service,
        row: &SessionRow,
        profile: Profile,
        number: u64,
    ) -> Result<Self> {
        if number > 1
            && let Some(saved) =
                service.store.state_before(row.id, number, Analyzer::VERSION).await?
        {
            match Analyzer::restore(&saved.body) {
                Ok(analyzer) => {
                    let SavedState { head, passed_over, .. } = saved;
                    return Ok(Self {
                        analyzer: analyzer.into(),
                        head,
                        passed_over,
                        profile,
                        awaits_answers: false,
                    });
                }
                Err(_) => tracing::warn!(session = ?row.key, "a saved state is unreadable"),
            }
        }
        Ok(Self::empty(row, profile))
    }

    pub fn save(&self) -> Result<SavedState> {
        let body =
            self.analyzer.save().map_err(|error| ServiceError::Internal(error.to_string()))?;
        let passed_over = self.passed_over.clone();
        Ok(SavedState { head: self.head, passed_over, version: Analyzer::VERSION, body })
    }

    /// The events up to the number `last` that it has yet to observe, in order. `None` if one of
    /// them belongs before an event that it has observed.
    pub async fn remaining(
        &self,
        store: &Store,
        row: &SessionRow,
        last: u64,
    ) -> Result<Option<Vec<Slot>>> {
        let mut slots = store.order_of(row.id, self.head.events, last).await?;
        if slots.first().is_some_and(|earliest| earliest.timestamp < self.head.newest) {
            return Ok(None);
        }
        slots.extend(store.slots_numbered(row.id, &self.passed_over).await?);
        if slots.len() != (last - self.head.events) as usize + self.passed_over.len() {
            if store.session_rows(&[row.id]).await?.is_empty() {
                return Err(REMOVED);
            }
            let cause = "events are missing from the session's log";
            return Err(StoreError::Damaged(cause.to_owned()).into());
        }
        slots.sort();
        Ok(Some(slots))
    }

    pub fn bytes(&self) -> usize {
        self.analyzer.bytes() + size_of_val(&*self.passed_over)
    }
}
