//! Whether a session's stored results are what its log gives.

use itertools::Itertools;
use seamwatch_analysis::Analyzer;
use seamwatch_model::boundary::{Boundary, Reach};
use seamwatch_model::survival::PinStatus;

use crate::service::{Result, Service};
use crate::store::{LogEnd, SessionId, SessionRow};

impl Service {
    /// What is wrong with the session, if anything. It changes nothing, and a server may be running.
    pub async fn check(&self, mut row: SessionRow) -> Result<Option<String>> {
        loop {
            let problem = match self.mismatch(&row).await {
                Err(error) if !error.is_passing() => Some(error.to_string()),
                compared => compared?,
            };
            if problem.is_none() {
                return Ok(None);
            }
            // A mismatch means nothing if the session was rescored or removed meanwhile.
            match self.store.session_rows(&[row.id]).await?.pop() {
                Some(now) if now.cursor.epoch != row.cursor.epoch => row = now,
                Some(_) => return Ok(problem),
                None => return Ok(None),
            }
        }
    }

    /// The part of [`Self::check`] that needs no migration: every event is there, and can be read.
    pub async fn check_log(&self, log: &LogEnd) -> Result<Option<String>> {
        let mut read = 0;
        while read < log.head.events {
            match self.store.entries_after(log.id, read).await {
                Err(error) if !error.is_passing() => return Ok(Some(error.to_string())),
                entries => read = entries?.last().map_or(u64::MAX, |entry| entry.number),
            }
        }
        self.missing_events(log.id, log.head.events).await
    }

    async fn missing_events(&self, session: SessionId, events: u64) -> Result<Option<String>> {
        let held = self.store.order_of(session, 0, events).await?.len() as u64;
        Ok((held != events).then(|| format!("its log holds {held} of its {events} events")))
    }

    async fn mismatch(&self, row: &SessionRow) -> Result<Option<String>> {
        if let Some(problem) = self.missing_events(row.id, row.head.events).await? {
            return Ok(Some(problem));
        }
        if let Some(failure) = &row.failure {
            return Ok(Some(format!("its scoring is set aside: {failure}")));
        }
        if row.cursor.scored == 0 {
            return Ok(None);
        }
        let part = self.differing_part(row).await?;
        Ok(part.map(|part| {
            format!("its {part} not match its log; `seamwatch rescore` rebuilds the results")
        }))
    }

    /// The results are read at one moment and compared with the log as far as they then went, so
    /// events that come meanwhile change nothing.
    async fn differing_part(&self, row: &SessionRow) -> Result<Option<&'static str>> {
        const OVERVIEW: Option<&str> = Some("overview does");
        const BOUNDARIES: Option<&str> = Some("boundaries do");

        let (overview, boundaries) = self.store.results(row.id, &Reach::ALL).await?;
        let Some(mut then) = self.store.session_rows(&[row.id]).await?.pop() else {
            return Ok(None);
        };
        let possible = row.cursor.scored..=then.cursor.scored;
        let Some(overview) = overview.filter(|overview| possible.contains(&overview.events)) else {
            return Ok(OVERVIEW);
        };
        then.cursor.scored = overview.events;
        let analyzer = self.recompute(&then).await?;

        // Another release's results cannot be made again, nor those that an answer is about to
        // replace. They only have to be whole.
        if row.analysis != Analyzer::VERSION || boundaries.iter().any(has_pending_pin) {
            return Ok(BOUNDARIES.filter(|_| boundaries.len() as u64 != overview.generation));
        }
        if overview != analyzer.overview(&self.profile_of(row).await?.settings) {
            return Ok(OVERVIEW);
        }
        let expected =
            analyzer.boundaries().cloned().update(|it| it.count_turns_after(overview.turns));
        Ok(BOUNDARIES.filter(|_| !expected.eq(boundaries)))
    }
}

fn has_pending_pin(boundary: &Boundary) -> bool {
    let statuses = boundary.survival.pins.iter().flat_map(|pin| [Some(pin.status), pin.rationale]);
    statuses.flatten().any(|status| status == PinStatus::Pending)
}
