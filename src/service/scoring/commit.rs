//! Results, alerts, notifications and cursors change in one commit.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use itertools::Itertools;
use seamwatch_analysis::{Analyzer, Update};

use super::pass::Pass;
use crate::service::{Result, Service, alerts, judging};
use crate::store::judgements::Inquiry;
use crate::store::{Cursor, CursorMove, ResultRows, SavedState, SessionId, SessionRow, Tx};

/// What scoring found for one session, ready to be stored.
pub struct Scored {
    pub session: SessionId,
    pub update: Update,
    pub state: Option<SavedState>,
    /// Encoded ahead, so that no other writer waits for that.
    rows: ResultRows,
    /// False if every newly scored event is old or imported, and in a rescore.
    may_notify: bool,
    asked: Vec<Inquiry>,
    awaits_answers: bool,
    /// The cursor that the analysis started from, and the one that it reached.
    from: Cursor,
    to: Cursor,
    settings_id: Arc<str>,
}

impl Scored {
    /// Takes the changes out of a pass that has ended.
    pub async fn of(
        service: &Service,
        row: &SessionRow,
        pass: &mut Pass,
        to: Cursor,
    ) -> Result<Self> {
        let analyzer = &mut pass.state.analyzer;
        let profile = &pass.state.profile;
        let update = if pass.is_replay {
            // If these move while they are read, so has the cursor, and nothing is stored.
            let (overview, boundaries) = service.store.results(row.id, &analyzer.reach()).await?;
            analyzer.take_changes_from(overview.as_ref(), boundaries, &profile.settings)
        } else {
            analyzer.take_changes(&profile.settings)
        };
        Ok(Self {
            session: row.id,
            rows: ResultRows::of(row.id, &update)?,
            update,
            state: None,
            may_notify: to.epoch == row.cursor.epoch
                && (pass.may_notify || pass.answers.may_notify),
            asked: mem::take(&mut pass.answers.asked),
            awaits_answers: pass.state.awaits_answers,
            from: row.cursor,
            to,
            settings_id: Arc::clone(&profile.id),
        })
    }

    fn cursor_move(&self) -> CursorMove<'_> {
        CursorMove {
            session: self.session,
            from: self.from,
            to: self.to,
            awaits_answers: self.awaits_answers,
            analysis: Analyzer::VERSION,
            settings_id: &self.settings_id,
        }
    }

    /// Each with whether it is quiet.
    fn inquiries(&self) -> impl Iterator<Item = (&Inquiry, bool)> {
        self.asked.iter().map(|inquiry| (inquiry, !self.may_notify))
    }

    fn for_alerts(&self) -> alerts::Scoring<'_> {
        alerts::Scoring {
            session: self.session,
            update: &self.update,
            may_notify: self.may_notify,
            awaits_answers: self.awaits_answers,
        }
    }
}

/// Stores the results of the sessions that nobody else has scored meanwhile, and names those.
pub async fn commit(
    service: &Service,
    mut tx: Tx,
    sessions: &[&Scored],
) -> Result<BTreeSet<SessionId>> {
    let moved = tx.move_cursors(&sessions.iter().map(|it| it.cursor_move()).collect_vec()).await?;
    let sessions = sessions.iter().filter(|scored| moved.contains(&scored.session)).collect_vec();

    for scored in &sessions {
        if scored.to.epoch != scored.from.epoch {
            tx.drop_states(scored.session).await?;
        }
        if let Some(state) = &scored.state {
            tx.put_state(scored.session, state).await?;
        }
    }
    tx.put_results(&sessions.iter().map(|scored| &scored.rows).collect_vec()).await?;
    let for_alerts = sessions.iter().map(|scored| scored.for_alerts()).collect_vec();
    let alerted = alerts::reconcile(service, &mut tx, &for_alerts).await?;
    let asked = sessions.iter().flat_map(|scored| scored.inquiries()).collect_vec();
    judging::enqueue(&mut tx, &asked, service.clock.now()).await?;
    tx.commit().await?;

    if !asked.is_empty() {
        service.judging.asked.notify_one();
    }
    alerted.announce(service);
    sessions.iter().for_each(|scored| service.metrics.scored(&scored.update));
    Ok(moved)
}
