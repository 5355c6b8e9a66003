//! A session's overview and boundaries together: read at one moment, and kept up with its changes.

use itertools::Itertools;
use seamwatch_analysis::{Change, Update};
use seamwatch_model::boundary::{Boundary, Reach};
use seamwatch_model::session::SessionOverview;

use super::boundaries::{self, BoundaryRows};
use super::overviews::{self, OverviewRow};
use super::sql::sql;
use super::values::Param;
use super::{Result, SessionId, Store, Tx};

/// An update in the form in which it is written.
pub struct ResultRows {
    session: SessionId,
    overview: OverviewRow,
    findings: Option<[Param; 2]>,
    boundaries: BoundaryRows,
    withdrawn_after: Option<u64>,
}

impl ResultRows {
    pub fn of(session: SessionId, update: &Update) -> Result<Self> {
        let mut boundaries = BoundaryRows::default();
        let mut findings = None;
        let mut withdrawn_after = None;
        for change in &update.changes {
            match change {
                Change::BoundariesWithdrawn { after } => withdrawn_after = Some(*after),
                Change::BoundaryOpened { boundary, .. }
                | Change::BoundaryAmended { after: boundary, .. } => {
                    boundaries.add(session, boundary)?;
                }
                Change::SessionAmended(now) => {
                    findings = Some([session.into(), serde_json::to_string(now)?.into()]);
                }
                // These are part of the changes above, or of the overview.
                Change::FindingRaised(_)
                | Change::FindingRestated(_)
                | Change::FindingEnded(_)
                | Change::RentPaid { .. }
                | Change::AdviceChanged => {}
            }
        }
        let overview = OverviewRow::of(session, &update.overview)?;
        Ok(Self { session, overview, findings, boundaries, withdrawn_after })
    }
}

impl Store {
    /// The overview and the boundaries within `reach`, oldest first. Only its latest and the new ones
    /// come with their reports on pins. A damaged record is left out, so that it can be replaced.
    pub async fn results(
        &self,
        session: SessionId,
        reach: &Reach,
    ) -> Result<(Option<SessionOverview>, Vec<Boundary>)> {
        // One statement, so that no commit can fall between the two.
        let query = sql("SELECT generation, body, CASE WHEN generation >= ? THEN ")
            .bind(reach.latest)
            .push(boundaries::PIN_REPORTS)
            .push(
                " END FROM boundaries WHERE session_id = ? AND (generation >= ? OR generation IN ",
            )
            .bind(session)
            .bind(reach.first_recent)
            .list(reach.lingering.iter().copied())
            .push(") UNION ALL SELECT 0, body, ")
            .push(overviews::FINDINGS)
            .push(" FROM overviews WHERE session_id = ?")
            .bind(session);
        let mut rows: Vec<(i64, String, Option<String>)> = query.all(self).await?;
        rows.sort_unstable_by_key(|(generation, ..)| *generation);

        let mut rows = rows.into_iter().peekable();
        let overview = rows.next_if(|(generation, ..)| *generation == 0);
        let overview = overview.and_then(|(_, body, findings)| {
            overviews::with_findings(&body, findings.as_deref()).ok()
        });
        let turns = overview.as_ref().map(|overview| overview.turns.cast_signed());
        let boundaries = rows.flat_map(|(_, body, pins)| boundaries::decode((body, pins, turns)));
        Ok((overview, boundaries.collect()))
    }
}

impl Tx {
    pub async fn put_results(&mut self, results: &[&ResultRows]) -> Result<()> {
        for rows in results {
            if let Some(generation) = rows.withdrawn_after {
                self.withdraw_boundaries(rows.session, generation).await?;
            }
        }
        self.put_boundaries(&results.iter().map(|rows| &rows.boundaries).collect_vec()).await?;
        self.put_session_findings(&results.iter().flat_map(|rows| &rows.findings).collect_vec())
            .await?;
        self.put_overviews(&results.iter().map(|rows| &rows.overview).collect_vec()).await
    }
}
