//! The scoring of one session in a lane, from what was in memory to what is stored.

use std::sync::Arc;
use std::time::Instant;

use seamwatch_analysis::Analyzer;
use seamwatch_model::log::Entry;

use super::cache::{Active, Usage};
use super::commit::Scored;
use super::pass::{Pass, Starts};
use super::state::State;
use crate::service::{Result, Service};
use crate::store::{Cursor, SessionRow};

/// A larger state is saved less often, so that saving costs an old session's event about what it
/// costs a new one's.
const STATE_BYTES_AN_EVENT: usize = 128;
const FEWEST_EVENTS_UNSAVED: u64 = 1_000;
const MOST_EVENTS_UNSAVED: u64 = 10_000;
/// A session that keeps falling out of the cache is saved sooner, which shortens its replays.
const SAVE_AFTER_REPLAYING: u64 = 100;
/// A fallback with more events still to come is a poor place to start from.
const MOST_PASSED_OVER: usize = 1_000;

pub struct Work {
    pass: Pass,
    usage: Usage,
    /// Its stored results are an earlier release's. They are rebuilt before new events count.
    is_upgrade: bool,
}

impl Work {
    pub async fn begin(
        service: &Service,
        row: &SessionRow,
        active: Option<Active>,
        handed: Vec<Entry>,
        bytes: usize,
    ) -> Result<Self> {
        if row.cursor.scored > 0 && row.is_due() && row.analysis != Analyzer::VERSION {
            let starts = Starts::afresh(service.profile_of(row).await?);
            let pass = Pass::replay(service, row, starts, row.cursor.scored).await?;
            return Ok(Self { pass, usage: Usage::default(), is_upgrade: true });
        }

        let usage = active.as_ref().map(|active| active.usage).unwrap_or_default();
        let starts = match active {
            Some(Active { state, fallback, cursor, .. }) => Starts {
                profile: state.profile.clone(),
                state: (!state.awaits_answers || cursor.judged == row.answers)
                    .then(|| Arc::unwrap_or_clone(state)),
                fallback,
                trust_saved: true,
            },
            None => Starts { trust_saved: true, ..Starts::afresh(service.profile_of(row).await?) },
        };
        let pass = Pass::onward(service, row, starts, handed, bytes).await?;
        Ok(Self { pass, usage, is_upgrade: false })
    }

    /// Says whether it is ready for [`Self::finish`].
    pub async fn run(
        &mut self,
        service: &Service,
        row: &SessionRow,
        deadline: Instant,
    ) -> Result<bool> {
        self.pass.run(service, row, Some(deadline)).await
    }

    /// What to keep in memory, and what to store first unless the state was only being read.
    pub async fn finish(
        self,
        service: &Service,
        row: &SessionRow,
    ) -> Result<(Active, Option<Scored>)> {
        let Self { mut pass, mut usage, is_upgrade } = self;
        let epoch = row.cursor.epoch + u64::from(is_upgrade);
        let to = Cursor { scored: pass.state.head.events, judged: row.answers, epoch };

        let mut scored = None;
        if row.is_due() {
            scored = Some(Scored::of(service, row, &mut pass, to).await?);
        } else {
            pass.state.analyzer.take_changes(&pass.state.profile.settings);
        }
        if let Some(fallback) = &mut pass.fallback {
            fallback.analyzer.skip_changes();
        }

        if let Some(scored) = &mut scored {
            usage.unsaved += to.scored - row.cursor.scored;
            if is_worth_saving(&pass, usage) {
                scored.state = best_start(&mut pass).map(State::save).transpose()?;
                usage.unsaved = 0;
            }
        }
        let Pass { state, fallback, is_replay, bytes, .. } = pass;
        if is_replay {
            usage.forget_size();
        }
        usage.grow(bytes, || state.bytes() + fallback.as_ref().map_or(0, State::bytes));
        Ok((Active { state: state.into(), fallback, cursor: to, usage }, scored))
    }
}

fn is_worth_saving(pass: &Pass, usage: Usage) -> bool {
    let interval = (usage.bytes() / STATE_BYTES_AN_EVENT) as u64;
    usage.unsaved >= interval.clamp(FEWEST_EVENTS_UNSAVED, MOST_EVENTS_UNSAVED)
        || pass.replayed >= SAVE_AFTER_REPLAYING
}

/// The state that a replay is likeliest to go on from, if there is a new one.
fn best_start(pass: &mut Pass) -> Option<&State> {
    let is_old = |fallback: &State| fallback.head.events < pass.state.head.events;
    if pass.state.awaits_answers {
        return pass.fallback.as_ref().filter(|fallback| !is_old(fallback));
    }
    pass.fallback.take_if(|fallback| is_old(fallback));
    // While events keep coming late, the next can follow only the fallback.
    let fallback = pass.fallback.as_ref().filter(|it| it.passed_over.len() <= MOST_PASSED_OVER);
    fallback.or(Some(&pass.state))
}
