//! Takes a receiver's next message out of the outbox, under a lease.

use std::time::Duration;

use itertools::Itertools;
use seamwatch_model::alert::NoticeType;
use seamwatch_model::time::Timestamp;

use super::links;
use crate::config::alerting::{ReceiverConfig, ReceiverKind};
use crate::notify::Message;
use crate::service::{Result, Service};
use crate::store::Tx;
use crate::store::alerts::{Grouping, Lease, Queued, Stream};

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
    let (is_first_try, failures) = (lead.claims == 0, lead.failures.unsigned_abs() as usize);
    let (lead_id, mut incident) = (lead.id, lead.incident.clone());
    let members = gather(tx, receiver, lead, now).await?;
    let ids = members.iter().map(|member| member.id).collect_vec();
    let notices = members.iter().filter_map(Queued::notice).collect();

    let message = links::message(&service.config, lease.message_id.clone(), notices);
    let Some(message) = message else {
        tx.lease(&ids, &lease, None, now).await?;
        tx.give_up(&lease, "the stored notice cannot be read", now).await?;
        return Ok(None);
    };
    if is_first_try && receiver.kind == ReceiverKind::PagerDuty {
        match incident_for(tx, &receiver.name, &message).await? {
            Incident::Own => {}
            Incident::Shared(key) => incident = Some(key),
            Incident::Unaffected => {
                tx.mark_skipped(lead_id, now).await?;
                return Ok(None);
            }
        }
    }
    tx.lease(&ids, &lease, incident.as_deref(), now + LEASE).await?;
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
    let grouping = match &stream {
        _ if lead.claims > 0 => Grouping::SameMessage(&lead.message_id),
        _ if receiver.kind == ReceiverKind::Alertmanager => Grouping::Untried,
        Some(stream) if lead.grouped => Grouping::SameStream(stream),
        _ => return Ok(vec![lead]),
    };
    let mut members = tx.ready_together(&receiver.name, grouping, now, MOST_IN_A_MESSAGE).await?;
    members.sort_by_key(|member| member.id);
    Ok(members)
}

/// Which PagerDuty incident a message is for.
enum Incident {
    /// That of its one alert.
    Own,
    /// That of a group, which opens with the group and closes with its last alert.
    Shared(String),
    /// Its alert is in a group's incident, which stays as it is.
    Unaffected,
}

async fn incident_for(tx: &mut Tx, receiver: &str, message: &Message) -> Result<Incident> {
    if !message.others.is_empty() {
        let alerts = message.alerts().map(|alert| alert.id.as_str()).collect_vec();
        tx.open_incident(receiver, &message.id, &alerts).await?;
        return Ok(Incident::Shared(message.id.clone()));
    }
    let alert = &message.first.alert.id;
    let Some(incident) = tx.incident_of(receiver, alert).await? else { return Ok(Incident::Own) };
    let closes =
        message.first.r#type == NoticeType::Resolved && tx.leave_incident(&incident, alert).await?;
    Ok(if closes { Incident::Shared(incident) } else { Incident::Unaffected })
}
