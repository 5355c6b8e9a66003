//! Starting, listing and ending silences.

use std::time::Duration;

use seamwatch_model::alert::{Alert, NewSilence, Silence, SilencePreview, SilenceScope};
use seamwatch_model::finding::Finding;
use seamwatch_model::query::{Agents, Listing, PageSize};

use super::{given, given_note, random_id};
use crate::service::{Result, Service, ServiceError};
use crate::store::alerts::AlertFilter;

const LONGEST: Duration = Duration::from_hours(366 * 24);
/// Each is checked against every alert that fires.
const MOST_IN_FORCE: usize = 1_000;
/// The same request within this time is a double click or a retry.
const REPEAT_WITHIN: Duration = Duration::from_secs(10);
const ALERTS_PREVIEWED: usize = 10;

/// A silence with no agent covers them all, so it takes a caller who is allowed them all.
fn may_manage(allowed: &Agents, agent: Option<&str>) -> bool {
    agent.map_or(*allowed == Agents::All, |agent| allowed.includes(agent))
}

fn invalid<T>(cause: &str) -> Result<T> {
    Err(ServiceError::Invalid(cause.to_owned()))
}

impl Service {
    /// The silences in force that can cover a visible agent. Those that end last come first.
    pub async fn silences(&self, visible: &Agents) -> Result<Vec<Silence>> {
        let as_seen = |silence: Silence| match (&silence.agent, &silence.session) {
            (agent, _) if may_manage(visible, agent.as_deref()) => Some(silence),
            // It covers the caller's agents too, but its note may speak of any.
            (None, None) => Some(Silence { note: None, ..silence }),
            // A session's name may belong to any agent.
            _ => None,
        };
        let in_force = self.store.silences_ending_after(self.clock.now()).await?;
        Ok(in_force.into_iter().filter_map(as_seen).collect())
    }

    /// What a silence of this scope would match. It changes nothing.
    pub async fn preview_silence(
        &self,
        allowed: &Agents,
        scope: SilenceScope,
    ) -> Result<SilencePreview> {
        let scope = self.checked_scope(allowed, scope).await?;
        let listing = listing(allowed, &scope);
        let filter = AlertFilter { open: Some(true), ..AlertFilter::default() };
        let open = self.list_alerts(&listing, &filter).await?;

        let is_covered = |finding: &Finding| scope.kind.is_none_or(|kind| kind == finding.kind);
        let touched = open.items.into_iter().filter(|alert| alert.standing().any(is_covered));
        let (mut held, partly): (Vec<Alert>, Vec<Alert>) =
            touched.partition(|alert| alert.standing().all(is_covered));
        let count = held.len() as u64;
        held.truncate(ALERTS_PREVIEWED);
        Ok(SilencePreview {
            sessions: self.store.count_sessions(&listing).await?,
            held: count,
            partly_covered: partly.len() as u64,
            is_complete: open.next.is_none(),
            alerts: held,
            scope,
        })
    }

    pub async fn start_silence(&self, allowed: &Agents, request: NewSilence) -> Result<Silence> {
        let NewSilence { agent, session, kind, duration, note } = request;
        let SilenceScope { agent, session, kind } =
            self.checked_scope(allowed, SilenceScope { agent, session, kind }).await?;
        if duration.is_zero() || duration > LONGEST {
            return invalid("`duration` must be more than zero and at most a year");
        }
        let note = given_note(note)?;

        let mut tx = self.store.begin().await?;
        tx.lock_silences().await?;
        let now = self.clock.now();
        let id = random_id("sil");
        let silence =
            Silence { id, agent, session, kind, note, created_at: now, ends_at: now + duration };
        let in_force = tx.silences_ending_after(now).await?;
        if let Some(first) = in_force.iter().find(|earlier| repeats(&silence, earlier)) {
            return Ok(first.clone());
        }
        if in_force.len() >= MOST_IN_FORCE {
            let cause = format!("{MOST_IN_FORCE} silences are in force, which is the limit");
            return Err(ServiceError::Conflict(cause));
        }
        tx.put_silence(&silence).await?;
        tx.commit().await?;
        Ok(silence)
    }

    /// Ends a silence now. The alerts that it held go out if they are still open.
    pub async fn end_silence(&self, id: &str, allowed: &Agents) -> Result<Silence> {
        let mut tx = self.store.begin().await?;
        tx.lock_silences().await?;
        let now = self.clock.now();
        let mut in_force = tx.silences_ending_after(now).await?.into_iter();
        let found = in_force.find(|it| it.id == id && may_manage(allowed, it.agent.as_deref()));
        let silence = Silence { ends_at: now, ..found.ok_or(ServiceError::NotFound("silence"))? };
        tx.put_silence(&silence).await?;
        tx.drop_silences_ended_by(now).await?;
        tx.commit().await?;
        Ok(silence)
    }

    /// Takes the spaces off the ends of the names, unless some session really has them.
    async fn checked_scope(&self, allowed: &Agents, scope: SilenceScope) -> Result<SilenceScope> {
        let agent = given("agent", scope.agent)?;
        let session = given("session", scope.session)?;
        let trim = |name: &Option<String>| name.as_deref().map(|name| name.trim().to_owned());
        let trimmed =
            SilenceScope { agent: trim(&agent), session: trim(&session), kind: scope.kind };
        let as_given = SilenceScope { agent, session, kind: scope.kind };
        let is_meant = as_given == trimmed
            || self.store.count_sessions(&listing(allowed, &as_given)).await? > 0;
        let scope = if is_meant { as_given } else { trimmed };

        if scope == SilenceScope::default() {
            return invalid("a silence needs an `agent`, a `session` or a `kind`");
        }
        if !may_manage(allowed, scope.agent.as_deref()) {
            return invalid("`agent` must be one of the agents that this token is for");
        }
        Ok(scope)
    }
}

fn listing(allowed: &Agents, scope: &SilenceScope) -> Listing {
    Listing {
        visible: allowed.clone(),
        agent: scope.agent.clone(),
        session: scope.session.clone(),
        cursor: None,
        limit: PageSize::MAX,
    }
}

fn repeats(new: &Silence, earlier: &Silence) -> bool {
    let length = |silence: &Silence| silence.ends_at.since(silence.created_at);
    new.created_at.since(earlier.created_at) <= REPEAT_WITHIN
        && length(new) == length(earlier)
        && new.agent == earlier.agent
        && new.session == earlier.session
        && new.kind == earlier.kind
        && new.note == earlier.note
}
