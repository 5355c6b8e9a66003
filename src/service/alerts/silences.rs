//! Starting, listing and ending silences.

use std::time::Duration;

use seamwatch_model::alert::{NewSilence, Silence};
use seamwatch_model::query::Agents;

use super::{given, random_id};
use crate::service::{Result, Service, ServiceError};

const LONGEST: Duration = Duration::from_hours(366 * 24);
/// Each is checked against every alert that fires.
const MOST_IN_FORCE: usize = 1_000;

/// A silence with no agent covers them all, so it takes a caller who is allowed them all.
fn may_manage(allowed: &Agents, agent: Option<&str>) -> bool {
    agent.map_or(*allowed == Agents::All, |agent| allowed.includes(agent))
}

impl Service {
    /// The silences in force that can cover a visible agent. Those that end last come first.
    pub async fn silences(&self, visible: &Agents) -> Result<Vec<Silence>> {
        let mut silences = self.store.silences_ending_after(self.clock.now()).await?;
        silences.retain(|silence| match (&silence.agent, &silence.session) {
            (None, None) => true,
            // A session's name may belong to any agent.
            (agent, _) => may_manage(visible, agent.as_deref()),
        });
        Ok(silences)
    }

    pub async fn start_silence(&self, allowed: &Agents, request: NewSilence) -> Result<Silence> {
        let invalid = |cause: &str| Err(ServiceError::Invalid(cause.to_owned()));
        let now = self.clock.now();
        let silence = Silence {
            id: random_id("sil"),
            agent: given("agent", request.agent)?,
            session: given("session", request.session)?,
            kind: request.kind,
            note: given("note", request.note)?,
            created_at: now,
            ends_at: now + request.duration,
        };
        if silence.agent.is_none() && silence.session.is_none() && silence.kind.is_none() {
            return invalid("a silence needs an `agent`, a `session` or a `kind`");
        }
        if request.duration.is_zero() || request.duration > LONGEST {
            return invalid("`duration` must be more than zero and at most a year");
        }
        if !may_manage(allowed, silence.agent.as_deref()) {
            return invalid("`agent` must be one of the agents that this token is for");
        }
        let mut tx = self.store.begin().await?;
        tx.drop_silences_ended_by(now).await?;
        if tx.silences_ending_after(now).await?.len() >= MOST_IN_FORCE {
            let cause = format!("{MOST_IN_FORCE} silences are in force, which is the limit");
            return Err(ServiceError::Conflict(cause));
        }
        tx.put_silence(&silence).await?;
        tx.commit().await?;
        Ok(silence)
    }

    /// Ends a silence now. The alerts that it held go out if they are still firing.
    pub async fn end_silence(&self, id: &str, allowed: &Agents) -> Result<Silence> {
        let (mut tx, now) = (self.store.begin().await?, self.clock.now());
        let mut in_force = tx.silences_ending_after(now).await?.into_iter();
        let found = in_force.find(|it| it.id == id && may_manage(allowed, it.agent.as_deref()));
        let silence = Silence { ends_at: now, ..found.ok_or(ServiceError::NotFound("silence"))? };
        tx.put_silence(&silence).await?;
        tx.commit().await?;
        Ok(silence)
    }
}
