//! Brings a session's analysis forward, going back first if an event came late.

use seamwatch_model::log::Entry;

use super::state::State;
use crate::service::profiles::Profile;
use crate::service::{Result, Service};
use crate::store::{SessionRow, Slot, StoreError, pages};

pub struct Progress {
    pub state: State,
    /// Set if the order of scored events changed, so that nothing stored from this generation on
    /// can be kept.
    pub rewrite_from: Option<u64>,
    /// Whether any newly scored event may notify.
    pub may_notify: bool,
    /// How many events had to be analysed again.
    pub replayed: u64,
}

/// Scores some or all of the events past the cursor. `handed` holds any that need not be read.
pub async fn advance(
    service: &Service,
    row: &SessionRow,
    cached: Option<State>,
    handed: Vec<Entry>,
) -> Result<Progress> {
    let mut state = starting_state(service, row, cached).await?;
    if state.head.events < row.cursor.scored {
        return to_head(service, row, Some(state)).await;
    }
    let mut entries = next_in_line(handed, row.cursor.scored);
    if entries.is_empty() {
        entries = service.store.entries_after(row.id, row.cursor.scored).await?;
        if entries.last().is_none_or(|last| last.number != row.cursor.scored + entries.len() as u64)
        {
            return Err(missing_events().into());
        }
    }
    entries.sort_unstable_by_key(Entry::order);
    if entries.first().is_some_and(|first| first.timestamp < state.head.newest) {
        return to_head(service, row, Some(state)).await;
    }
    let may_notify = entries.iter().any(|entry| !entry.quiet);
    state.observe(entries);
    Ok(Progress { state, rewrite_from: None, may_notify, replayed: 0 })
}

/// Replays to the end of the log from the latest state that no later event belongs before.
pub async fn to_head(
    service: &Service,
    row: &SessionRow,
    known: Option<State>,
) -> Result<Progress> {
    let mut state = starting_state(service, row, known).await?;
    let order = loop {
        let order = service.store.order_of(row.id, state.head.events, row.head.events).await?;
        if order.first().is_none_or(|earliest| earliest.timestamp >= state.head.newest) {
            break order;
        }
        state = State::before(service, row, state.profile, state.head.events).await?;
    };
    if state.head.events + order.len() as u64 != row.head.events {
        return Err(missing_events().into());
    }

    let replayed = row.cursor.scored - state.head.events;
    let (old, new) = order.split_at(replayed as usize);
    let mut progress = Progress { state, rewrite_from: None, may_notify: false, replayed };
    if old.iter().all(|slot| slot.number <= row.cursor.scored) {
        // The replay passes through the very state that the stored results describe.
        progress = feed(service, row, progress, old).await?;
        progress.state.analyzer.mark_saved();
        feed(service, row, progress, new).await
    } else {
        progress.rewrite_from = Some(progress.state.analyzer.first_held_generation());
        progress.state.analyzer.mark_all_changed();
        feed(service, row, progress, &order).await
    }
}

/// Replays the scored part of the log, trusting no saved state. The rest is left to the workers,
/// who notify.
pub async fn from_start(service: &Service, row: &SessionRow, profile: Profile) -> Result<Progress> {
    let mut unscored = row.clone();
    (unscored.head.events, unscored.cursor.scored) = (row.cursor.scored, 0);
    let progress = to_head(service, &unscored, Some(State::empty(row, profile))).await?;
    Ok(Progress { rewrite_from: Some(1), may_notify: false, ..progress })
}

async fn starting_state(
    service: &Service,
    row: &SessionRow,
    known: Option<State>,
) -> Result<State> {
    // A state ahead of the cursor is from before the database was restored from a backup.
    match known.filter(|state| state.head.events <= row.cursor.scored) {
        Some(state) => Ok(state),
        None => {
            State::before(service, row, service.profile_of(row).await?, row.cursor.scored + 1).await
        }
    }
}

/// The handed-over entries that follow the cursor with no gap.
fn next_in_line(mut handed: Vec<Entry>, scored: u64) -> Vec<Entry> {
    handed.retain(|entry| entry.number > scored);
    let numbered = handed.iter().zip(scored + 1..);
    handed.truncate(numbered.take_while(|(entry, expected)| entry.number == *expected).count());
    handed
}

async fn feed(
    service: &Service,
    row: &SessionRow,
    mut progress: Progress,
    order: &[Slot],
) -> Result<Progress> {
    for numbers in pages(order) {
        let entries = service.store.entries_numbered(row.id, &numbers).await?;
        progress.may_notify |=
            entries.iter().any(|entry| entry.number > row.cursor.scored && !entry.quiet);
        progress.state.observe(entries);
    }
    Ok(progress)
}

fn missing_events() -> StoreError {
    StoreError::Damaged("events are missing from the session's log".to_owned())
}
