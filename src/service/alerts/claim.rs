//! Takes a receiver's next message out of the outbox, under a lease.

use std::time::Duration;

use itertools::Itertools;
use seamwatch_model::time::Timestamp;

use super::incidents::Incidents;
use super::links;
use crate::config::alerting::{ReceiverConfig, ReceiverKind};
use crate::notify::Message;
use crate::service::{Result, Service};
use crate::store::Tx;
use crate::store::alerts::{Group, Grouping, Lease, Queued, Stream};

/// How soon another replica takes over from one that died while sending.
pub const LEASE: Duration = Duration::from_secs(6);
const MOST_IN_A_MESSAGE: usize = 500;
/// Deliveries that need no request are passed over in steps, to keep transactions short.
const MOST_PASSED_OVER: usize = 100;

pub struct Claim {
    pub message: Message,
    pub lease: Lease,
    /// How many attempts have failed since it was queued or replayed.
    pub failures: usize,
}

/// Writes nothing unless a delivery is ready.
pub async fn next(service: &Service, receiver: &ReceiverConfig) -> Result<Option<Claim>> {
    while service.store.has_ready_delivery(&receiver.name, service.clock.now()).await? {
        let mut tx = service.store.begin().await?;
        tx.lock_receiver(&receiver.name).await?;
        let mut claim = None;
        for _ in 0..MOST_PASSED_OVER {
            let now = service.clock.now();
            let Some(lead) = tx.next_ready(&receiver.name, now).await? else { break };
            claim = take(service, &mut tx, receiver, lead, now).await?;
            if claim.is_some() {
                break;
            }
        }
        tx.commit().await?;
        if claim.is_some() {
            return Ok(claim);
        }
    }
    Ok(None)
}

/// Leases `lead` and what goes with it, or finishes it if it needs no request.
async fn take(
    service: &Service,
    tx: &mut Tx,
    receiver: &ReceiverConfig,
    lead: Queued,
    now: Timestamp,
) -> Result<Option<Claim>> {
    let lease = Lease { message_id: lead.message_id.clone(), claims: lead.claims + 1 };
    let failures = lead.failures.unsigned_abs() as usize;
    let mut incident = lead.incident();
    let members = gather(tx, receiver, lead, now).await?;
    let mut ids = members.iter().map(|member| member.id).collect_vec();
    let readable = members.iter().filter_map(|member| Some((member.id, member.notice()?)));
    let mut notices = readable.collect_vec();

    if receiver.kind == ReceiverKind::PagerDuty && incident.is_none() && !notices.is_empty() {
        let mut incidents = Incidents { tx, receiver: &receiver.name, now };
        incident = incidents.plan(&lease.message_id, &mut notices).await?;
        let is_needed = |id: &i64| incident.is_some() && notices.iter().any(|(kept, _)| kept == id);
        let needless = ids.extract_if(.., |id| !is_needed(id)).collect_vec();
        tx.mark_skipped(&needless, now).await?;
        if ids.is_empty() {
            return Ok(None);
        }
    }
    tx.lease(&ids, &lease, incident.as_ref(), now..now + LEASE).await?;
    let notices = notices.into_iter().map(|(_, notice)| notice).collect();
    let Some(message) = links::message(&service.config, lease.message_id.clone(), notices) else {
        tx.give_up(&lease, "the stored notice cannot be read", now).await?;
        return Ok(None);
    };
    Ok(Some(Claim { message: Message { incident, ..message }, lease, failures }))
}

/// A message's members are fixed at its first attempt, so that its id always means the same.
async fn gather(
    tx: &mut Tx,
    receiver: &ReceiverConfig,
    lead: Queued,
    now: Timestamp,
) -> Result<Vec<Queued>> {
    let stream = lead.notice().map(|notice| Stream::of(&receiver.name, &notice));
    let grouping = match (&stream, lead.group()) {
        _ if lead.claims > 0 => Grouping::SameMessage(&lead.message_id),
        _ if receiver.kind == ReceiverKind::Alertmanager => Grouping::Untried,
        (Some(stream), Some(Group::OfAgent)) => Grouping::OfAgent(stream, &lead.agent),
        (Some(stream), Some(Group::AcrossAgents)) => Grouping::AcrossAgents(stream, lead.priority),
        _ => return Ok(vec![lead]),
    };
    let mut members = tx.ready_together(&receiver.name, grouping, now, MOST_IN_A_MESSAGE).await?;
    members.sort_by_key(|member| member.id);
    Ok(members)
}
