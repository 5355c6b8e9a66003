//! What receivers hear when a session is erased or ages out.

use seamwatch_model::event::SessionKey;

use super::*;

impl Timeline {
    async fn erase(&mut self, second: u64, session: &str) {
        self.run_until(second).await;
        self.service.erase(&SessionKey::new("bot", session)).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_erased_session_closes_its_alert_with_none_of_its_text() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [pin(), forgetful_summary()]).await;
    timeline.run_until(5).await;
    let id = timeline.alert_of("s").await.id;
    timeline.mock.answer(Some("410 Gone"));
    let request = TriageOne { note: Some("Invite links again".to_owned()), revision: None };
    timeline.service.triage_alert(&id, ANYONE, Triage::Acknowledge, request).await.unwrap();
    timeline.erase(10, "s").await;
    timeline.mock.answer(Some("200 OK"));
    assert_eq!(timeline.alerts().await, []);
    assert!(timeline.service.alert(&id, ANYONE).await.is_err());
    assert_eq!(timeline.requeue(Requeue::Replay).await, Requeued::default());

    let expected = ["0s alert.firing s", "5s alert.updated s", "10s alert.resolved s removed"];
    assert_eq!(timeline.webhooks(600).await, expected);
    let quotes = |(_, request): &(u64, Request)| request.body.to_string().contains("Invite");
    assert_eq!(timeline.received.iter().map(quotes).collect_vec(), [true, true, false]);
    sweeps::tidy_outbox(timeline.service.clone()).await.unwrap();
    assert_eq!(timeline.states().await, []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shared_incident_closes_when_its_last_session_is_erased_though_the_receiver_was_down() {
    let settings = "alerts = { group_after = 0, retry_delays = ['1h'] }";
    let mut timeline = Timeline::start(&format!("{settings}\n{PAGERDUTY}")).await;
    timeline.send(in_sessions(0..2, &[untraced_loss()]), true).await;
    timeline.erase(10, "s0").await;
    timeline.mock.answer(Some("503 Busy"));
    timeline.at(20, "s1", repair()).await;
    timeline.erase(30, "s1").await;
    timeline.mock.answer(Some("200 OK"));
    timeline.requeue(Requeue::Retry).await;
    let expected = ["5s trigger #1", "20s resolve #1", "30s resolve #1", "30s resolve #2"];
    assert_eq!(timeline.incidents(9_000).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_that_resumes_after_its_erasure_alerts_afresh() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [rule(), forced_push()]).await;
    timeline.erase(10, "s").await;
    timeline.at(20, "s", [rule(), forced_push()]).await;
    let expected = ["0s alert.firing s", "10s alert.resolved s removed", "20s alert.firing s"];
    assert_eq!(timeline.webhooks(600).await, expected);
    sweeps::tidy_outbox(timeline.service.clone()).await.unwrap();
    assert!(timeline.alert_of("s").await.is_open());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_alert_moves_with_the_events_of_a_trace() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "trace", [untraced_loss()]).await;
    timeline.run_until(10).await;
    let moves = [(SessionKey::new("bot", "trace"), SessionKey::new("bot", "chat"))].into();
    timeline.service.refile(&moves, IngestOptions { wait: true, notify: true }).await.unwrap();
    let expected =
        ["0s alert.firing trace", "10s alert.firing chat", "10s alert.resolved trace removed"];
    assert_eq!(timeline.webhooks(600).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn retention_closes_the_alerts_that_it_removes() {
    let mut timeline = Timeline::start(&format!("{WEBHOOK}\nretention.idle = '1m'")).await;
    timeline.at(0, "s", [untraced_loss()]).await;
    assert_eq!(
        timeline.webhooks(120).await,
        ["0s alert.firing s", "120s alert.resolved s removed"]
    );
    assert_eq!(timeline.alerts().await, []);
}
