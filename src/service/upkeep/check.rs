//! Whether a session's stored results are what its log gives.

use crate::service::{Result, Service};
use crate::store::SessionRow;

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
            // A mismatch means nothing if the results moved while they were compared.
            match self.store.session_row(&row.key).await? {
                Some(now) if now.cursor != row.cursor => row = now,
                Some(_) => return Ok(problem),
                None => return Ok(None),
            }
        }
    }

    async fn mismatch(&self, row: &SessionRow) -> Result<Option<String>> {
        let held = self.store.order_of(row.id, 0, row.head.events).await?.len() as u64;
        if held != row.head.events {
            return Ok(Some(format!("its log holds {held} of its {} events", row.head.events)));
        }
        if let Some(failure) = &row.failure {
            return Ok(Some(format!("its scoring is set aside: {failure}")));
        }
        if row.cursor.scored == 0 {
            return Ok(None);
        }
        let expected = self.recompute(row).await?;
        let overview = self.store.overview(row.id).await?;
        let part = if overview != Some(expected.overview) {
            "overview does"
        } else if self.store.boundaries_of(row.id).await? != expected.boundaries {
            "boundaries do"
        } else {
            return Ok(None);
        };
        Ok(Some(format!("its {part} not match its log; `seamwatch rescore` rebuilds the results")))
    }
}
