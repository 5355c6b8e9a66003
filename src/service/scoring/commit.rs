//! Results, alerts, notifications and cursors change in one commit.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::concern::Concern;
use seamwatch_model::session::SessionOverview;

use super::replay::Progress;
use crate::service::{Result, Service, alerts};
use crate::store::{Cursor, SavedState, SessionId, SessionRow};

/// What scoring found for one session, ready to be stored.
pub struct Outcome {
    pub session: SessionId,
    pub overview: SessionOverview,
    /// The boundaries that are new or changed.
    pub boundaries: Vec<Boundary>,
    /// All of the session's concerns, or `None` if no boundary and no finding changed.
    pub concerns: Option<Vec<Concern>>,
    /// Boundaries before this generation are final, and have no part in `concerns`.
    pub first_generation: u64,
    /// False if every newly scored event is old or imported, and in a rescore.
    pub may_notify: bool,
    rewrite_from: Option<u64>,
    /// The cursor that the analysis started from, and the one that it reached.
    from: Cursor,
    to: Cursor,
    settings_id: Arc<str>,
    pub(super) state: Option<SavedState>,
    /// The overview that is stored with the cursor `from`, if that is known.
    pub(super) replaces: Option<SessionOverview>,
}

impl Outcome {
    pub(super) fn new(row: &SessionRow, progress: &Progress) -> Self {
        let (state, analyzer) = (&progress.state, &progress.state.analyzer);
        let changed = analyzer.has_changes() || progress.rewrite_from.is_some();
        Self {
            session: row.id,
            overview: analyzer.overview(&state.profile.settings),
            boundaries: analyzer.changed_boundaries().cloned().collect(),
            concerns: changed.then(|| analyzer.concerns()),
            first_generation: analyzer.first_held_generation(),
            may_notify: progress.may_notify,
            rewrite_from: progress.rewrite_from,
            from: row.cursor,
            to: Cursor { scored: state.head.events, ..row.cursor },
            settings_id: Arc::clone(&state.profile.id),
            state: None,
            replaces: None,
        }
    }

    /// Starts a new epoch, which voids the states that any replica holds.
    pub(super) fn rescored(row: &SessionRow, progress: &Progress) -> Self {
        let mut outcome = Self::new(row, progress);
        outcome.to.epoch += 1;
        outcome
    }

    pub fn is_rescore(&self) -> bool {
        self.to.epoch != self.from.epoch
    }
}

/// Stores the outcomes of the sessions that nobody else has scored meanwhile, and names those.
pub async fn commit(service: &Service, outcomes: &[Outcome]) -> Result<BTreeSet<SessionId>> {
    let ids = outcomes.iter().map(|outcome| outcome.session).collect_vec();
    // If this commit is undone, so is the cursor's move, and the same results and alerts are
    // found again. No delivery has gone out by then, since each is claimed in a commit that syncs.
    let mut tx = match outcomes.iter().any(Outcome::is_rescore) {
        true => service.store.begin().await?,
        false => service.store.begin_unsynced().await?,
    };
    let cursors: HashMap<_, _> =
        tx.lock_sessions(&ids).await?.into_iter().map(|row| (row.id, row.cursor)).collect();
    let current = |outcome: &&Outcome| cursors.get(&outcome.session) == Some(&outcome.from);
    let outcomes = outcomes.iter().filter(current).collect_vec();

    let mut old_boundaries = Vec::new();
    for outcome in &outcomes {
        if let Some(first) = outcome.rewrite_from {
            old_boundaries.extend(tx.take_boundaries_from(outcome.session, first).await?);
        }
        if outcome.is_rescore() {
            tx.drop_states(outcome.session).await?;
        }
        if let Some(state) = &outcome.state {
            tx.put_state(outcome.session, state, service.clock.now()).await?;
        }
    }
    let boundaries = outcomes
        .iter()
        .flat_map(|outcome| outcome.boundaries.iter().map(|boundary| (outcome.session, boundary)));
    old_boundaries.extend(tx.put_boundaries(&boundaries.collect_vec()).await?);

    let unknown = outcomes.iter().filter(|outcome| outcome.replaces.is_none());
    let old_overviews = tx.overviews(&unknown.map(|outcome| outcome.session).collect_vec()).await?;
    let overviews = outcomes.iter().map(|outcome| (outcome.session, &outcome.overview));
    tx.put_overviews(&overviews.collect_vec()).await?;
    let moves = outcomes.iter().map(|outcome| (outcome.session, outcome.to, &*outcome.settings_id));
    tx.move_cursors(&moves.collect_vec()).await?;

    let alerted = alerts::reconcile(service, &mut tx, &outcomes).await?;
    tx.commit().await?;

    alerted.announce(service);
    record_metrics(service, &outcomes, &old_overviews, &old_boundaries);
    Ok(outcomes.iter().map(|outcome| outcome.session).collect())
}

/// Counters move by the difference from what was stored, so a replay counts nothing twice.
fn record_metrics(
    service: &Service,
    outcomes: &[&Outcome],
    old_overviews: &[SessionOverview],
    old_boundaries: &[Boundary],
) {
    let overviews: HashMap<_, _> = old_overviews.iter().map(|old| (&old.key, old)).collect();
    let boundaries: HashMap<_, _> = old_boundaries.iter().map(|old| (&old.id, old)).collect();
    for Outcome { overview, boundaries: changed, replaces, .. } in outcomes {
        let old = replaces.as_ref().or_else(|| overviews.get(&overview.key).copied());
        service.metrics.session_scored(old, overview);
        for boundary in changed {
            service.metrics.boundary_scored(boundaries.get(&boundary.id).copied(), boundary);
        }
    }
}
