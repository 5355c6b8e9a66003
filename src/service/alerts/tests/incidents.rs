//! What PagerDuty is sent.

use super::*;

const WARNINGS_PAGE: &str = r#"receivers = [
    { name = "ops", kind = "pagerduty", url = "URL", routing_key.file = 'KEY', min_severity = "warning" },
]"#;

#[tokio::test(flavor = "multi_thread")]
async fn a_warning_that_turns_critical_opens_a_new_incident() {
    let mut timeline = Timeline::start(WARNINGS_PAGE).await;
    timeline.at(0, "s", [pin(), rule(), forgetful_summary()]).await;
    timeline.at(10, "s", [forced_push()]).await;
    timeline.triage(20, "s", Triage::Acknowledge).await;
    timeline.triage(30, "s", Triage::Resolve).await;
    let expected = [
        "0s trigger #1",
        "10s trigger #2",
        "10s resolve #1",
        "20s acknowledge #2",
        "30s resolve #2",
    ];
    assert_eq!(timeline.incidents(600).await, expected);
    assert_eq!(timeline.received[1].1.body["payload"]["severity"], "critical");
    assert_eq!(timeline.received[1].1.body["routing_key"], "routing-key");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_undo_leaves_the_incident_as_the_alert_is() {
    let mut timeline = Timeline::start(PAGERDUTY).await;
    timeline.at(0, "s", [untraced_loss()]).await;
    timeline.triage(10, "s", Triage::Acknowledge).await;
    timeline.triage(20, "s", Triage::Resolve).await;
    timeline.triage(30, "s", Triage::Undo).await;
    timeline.triage(40, "s", Triage::Undo).await;
    let expected = [
        "0s trigger #1",
        "10s acknowledge #1",
        "20s resolve #1",
        "30s trigger #2",
        "30s acknowledge #2",
        "40s trigger #3",
        "40s resolve #2",
    ];
    assert_eq!(timeline.incidents(600).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_is_one_incident_that_is_acknowledged_and_closed_with_its_last_alert() {
    let mut timeline = Timeline::start(&format!("alerts.group_after = 0\n{PAGERDUTY}")).await;
    timeline.send(in_sessions(0..3, &[untraced_loss()]), true).await;
    timeline.triage(10, "s0", Triage::Acknowledge).await;
    timeline.triage(20, "s1", Triage::Acknowledge).await;
    for (second, session) in [(30, "s2"), (40, "s0"), (50, "s1")] {
        timeline.at(second, session, repair()).await;
    }
    let expected = ["5s trigger #1", "30s acknowledge #1", "50s resolve #1"];
    assert_eq!(timeline.incidents(600).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn alerts_of_a_group_that_turn_critical_together_share_a_new_incident() {
    let mut timeline = Timeline::start(&format!("alerts.group_after = 0\n{WARNINGS_PAGE}")).await;
    timeline.send(in_sessions(0..3, &[pin(), rule(), forgetful_summary()]), true).await;
    timeline.run_until(10).await;
    timeline.send(in_sessions(0..2, &[forced_push()]), true).await;
    timeline.triage(20, "s2", Triage::Resolve).await;
    assert_eq!(
        timeline.incidents(600).await,
        ["5s trigger #1", "15s trigger #2", "20s resolve #1"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silence_holds_back_no_acknowledgement_and_loses_no_escalation() {
    let mut timeline = Timeline::start(WARNINGS_PAGE).await;
    timeline.at(0, "s", [pin(), rule(), forgetful_summary()]).await;
    timeline.silence(json!({"agent": "bot", "duration": "100s"})).await;
    timeline.triage(10, "s", Triage::Acknowledge).await;
    timeline.at(20, "s", [forced_push()]).await;
    let expected = ["0s trigger #1", "10s acknowledge #1", "100s trigger #2", "100s resolve #1"];
    assert_eq!(timeline.incidents(100).await, expected);
}
