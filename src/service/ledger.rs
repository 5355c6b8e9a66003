//! How a session's ledger came through one boundary, worked out again from the log.

use std::time::Duration;

use seamwatch_analysis::check::{Account, Grounds};
use seamwatch_model::event::Compaction;
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Prose;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::{Result, Service};
use crate::store::SessionRow;

/// Readers take turns, so that many of them cannot starve scoring.
static REPLAYS: Semaphore = Semaphore::const_new(2);
const PATIENCE: Duration = Duration::from_secs(10);

impl Service {
    /// For the boundary that `opener` made at `position`. `None` if the session keeps no prose, or
    /// if the boundary lies too deep in its log to be reached in time.
    pub async fn ledger_at(
        &self,
        row: &SessionRow,
        opener: &Entry,
        position: u64,
        compaction: Compaction,
    ) -> Result<Option<Account>> {
        if self.profile_of(row).await?.settings.prose == Prose::Hash {
            return Ok(None);
        }
        let replay = async {
            let _turn = REPLAYS.acquire().await;
            let Some(state) = self.state_before(row, opener, position).await? else {
                return Ok(None);
            };
            let account = spawn_blocking(move || {
                let grounds = Grounds {
                    analyzer: &state.analyzer,
                    settings: &state.profile.settings,
                    judgements: &Judgements::default(),
                };
                Account::of(&compaction, grounds)
            });
            Ok(Some(account.await?))
        };
        timeout(PATIENCE, replay).await.unwrap_or(Ok(None))
    }
}
