//! A session's analysis as it was before one of its events. Nothing is stored for this, so that it
//! costs only those who ask.

use std::collections::VecDeque;

use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Entry;
use tokio::task::spawn_blocking;

use super::state::State;
use crate::service::{Result, Service};
use crate::store::{SessionRow, take_page};

/// The most events that are analysed again for one reader.
const MOST_REPLAYED: u64 = 100_000;

impl Service {
    /// The state just before `entry`, which lies at `position` in the session's order. No model's
    /// answers go into it. `None` if that would take too long.
    pub(in crate::service) async fn state_before(
        &self,
        row: &SessionRow,
        entry: &Entry,
        position: u64,
    ) -> Result<Option<State>> {
        let profile = self.profile_of(row).await?;
        // If it lies where it arrived, the rest of the log need not be sorted.
        let last = if entry.number == position { position } else { row.cursor.scored };
        let mut before = entry.number;
        let (mut state, slots) = loop {
            let state = State::saved_before(self, row, profile.clone(), before).await?;
            if position.saturating_sub(state.head.events) > MOST_REPLAYED {
                return Ok(None);
            }
            match state.remaining(&self.store, row, last.max(entry.number)).await? {
                Some(slots) => break (state, slots),
                None => before = state.head.events,
            }
        };

        let earlier = slots.into_iter().take_while(|slot| slot.number != entry.number);
        let mut unread: VecDeque<_> = earlier.collect();
        while !unread.is_empty() {
            let entries = self.store.entries_numbered(row.id, &take_page(&mut unread)).await?;
            let analysis = spawn_blocking(move || {
                let (settings, judgements) = (&state.profile.settings, Judgements::default());
                entries.iter().for_each(|it| state.analyzer.observe(it, settings, &judgements));
                // This lets go of the boundaries that are final.
                state.analyzer.skip_changes();
                state
            });
            state = analysis.await?;
        }
        Ok(Some(state))
    }
}
