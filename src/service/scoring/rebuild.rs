//! Analyses a session from its first event, beside a server that may be scoring it.

use seamwatch_analysis::Analyzer;
use seamwatch_model::event::SessionKey;

use super::commit::{Scored, commit};
use super::pass::{Pass, Starts};
use super::{REMOVED, contained};
use crate::service::{Result, Service};
use crate::store::{Cursor, SessionRow};

/// How often a rescore catches up with the server before it locks the session for the last few.
const UNLOCKED_PASSES: usize = 3;

impl Service {
    /// Rebuilds the session's results from its log under today's settings, and notifies nobody.
    pub async fn rescore(&self, key: &SessionKey) -> Result<()> {
        let mut row = self.session_row(key).await?;
        if let Some(judge) = &self.judging.judge {
            let mut tx = self.store.begin().await?;
            tx.keep_answers_of(row.id, &judge.id()).await?;
            tx.commit().await?;
        }
        // Later answers are left to the workers, who notify.
        let judged = row.cursor.judged;
        let mut starts = Starts::afresh(self.current_profile(&row).await?);
        let mut asked = Vec::new();
        for _ in 0..UNLOCKED_PASSES {
            let Pass { state, fallback, answers, .. } =
                self.up_to_cursor(&row, judged, starts).await?;
            asked.extend(answers.asked);
            let reached = state.head.events;
            let profile = state.profile.clone();
            starts = Starts { state: Some(state), fallback, ..Starts::afresh(profile) };

            row = self.store.session_rows(&[row.id]).await?.pop().ok_or(REMOVED)?;
            if row.cursor.scored == reached {
                break;
            }
        }

        let mut tx = self.store.begin().await?;
        let row = tx.lock_sessions(&[row.id]).await?.pop().ok_or(REMOVED)?;
        let mut pass = self.up_to_cursor(&row, judged, starts).await?;
        pass.answers.asked.extend(asked);
        // A new epoch voids the states that any replica holds.
        let to = Cursor { judged, epoch: row.cursor.epoch + 1, ..row.cursor };
        let scored = Scored::of(self, &row, &mut pass, to).await?;
        commit(self, tx, &[&scored]).await.map(drop)
    }

    /// The analysis that the results at the row's cursor should be those of.
    pub(in crate::service) async fn recompute(&self, row: &SessionRow) -> Result<Analyzer> {
        let starts = Starts::afresh(self.profile_of(row).await?);
        Ok(*self.up_to_cursor(row, row.answers, starts).await?.state.analyzer)
    }

    /// Events that are not scored yet are left to the workers, who notify.
    async fn up_to_cursor(&self, row: &SessionRow, answers: u64, starts: Starts) -> Result<Pass> {
        let row = &SessionRow { answers, analysis: Analyzer::VERSION, ..row.clone() };
        contained(async {
            let mut pass = Pass::replay(self, row, starts, row.cursor.scored).await?;
            pass.run(self, row, None).await?;
            Ok(pass)
        })
        .await
    }
}
