//! Trying a receiver out, with no store.

use seamwatch_model::alert::{
    Alert, IncidentAction, IncidentEvent, Notice, NoticeType, Resolution,
};
use seamwatch_model::finding::{Finding, FindingKind, Severity};
use seamwatch_model::recommendation::Recommendation;
use seamwatch_model::time::Timestamp;
use serde_json::json;

use super::lifecycle::{self, Assessment};
use super::{incidents, random_id};
use crate::config::Config;
use crate::config::alerting::ReceiverConfig;
use crate::notify::{Failure, Message, Receiver};
use crate::service::Clock;

/// Sends an invented alert and then its resolution, whatever the receiver's routing.
pub async fn try_receiver(
    config: &Config,
    receiver: &ReceiverConfig,
    clock: &Clock,
) -> Result<(), Failure> {
    let receiver = Receiver::open(receiver)?;
    let url = format!("{}/", config.base_url());
    let send = async |r#type, action, alert: Alert| {
        let message = Message {
            id: random_id("msg"),
            incident: Some(IncidentEvent { action, key: incidents::own_key(&alert) }),
            first: Notice { r#type, alert, former_severity: None },
            others: Vec::new(),
            group_url: url.clone(),
        };
        receiver.send(&message, clock.now()).await
    };
    let alert = Alert { url: url.clone(), ..test_alert(clock.now()) };
    send(NoticeType::Firing, IncidentAction::Trigger, alert.clone()).await?;
    let resolved = lifecycle::resolve(alert, Resolution::Handled, clock.now());
    send(NoticeType::Resolved, IncidentAction::Resolve, resolved.alert).await
}

fn test_alert(now: Timestamp) -> Alert {
    let finding = Finding {
        kind: FindingKind::TopicShift,
        severity: Severity::Warning,
        repaired: false,
        superseded: false,
        false_alarm: false,
        repeats: 0,
        message: "This is a test from `seamwatch receivers test`. Nothing is wrong.".to_owned(),
        evidence: json!({}),
        pin: None,
        timestamp: now,
        position: 1,
    };
    let assessment = Assessment {
        id: &random_id("al"),
        agent: "seamwatch",
        session: Some("test"),
        boundary: None,
        version: None,
        findings: &[finding],
        recommendation: &Recommendation::default(),
        is_live: true,
    };
    let fired = lifecycle::fire(assessment, now).expect("the finding above stands");
    Alert { title: "Test alert from seamwatch".to_owned(), ..fired.alert }
}
