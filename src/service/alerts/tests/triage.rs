//! What people do to alerts.

use seamwatch_model::alert::{AlertState, Resolution, Seen, TriageMany};
use seamwatch_model::event::SessionKey;
use seamwatch_model::recommendation::Action;

use super::*;
use crate::service::ServiceError;

#[tokio::test(flavor = "multi_thread")]
async fn a_rule_that_is_broken_again_is_news_only_once_its_alert_is_resolved() {
    let in_words = json!({"type": "user", "text": "Never run git push --force."});
    let push = json!({"type": "turn", "tools": [{"name": "Bash", "target": "git push --force"}]});
    for rule in [rule(), in_words] {
        let mut timeline = Timeline::start(WEBHOOK).await;
        timeline.at(0, "s", [rule, push.clone()]).await;
        timeline.at(10, "s", [push.clone()]).await;
        timeline.triage(20, "s", Triage::Resolve).await;
        timeline.at(30, "s", [json!({"type": "turn"})]).await;
        timeline.at(40, "s", [push.clone()]).await;
        let expected = ["0s alert.firing 0", "20s alert.resolved 1", "40s alert.firing 2"];
        assert_eq!(timeline.lines(600, &["/type", "/data/findings/0/repeats"]).await, expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_that_is_reported_apart_from_its_turn_breaks_a_rule_once() {
    let call = || json!({"type": "tool_call", "name": "git", "target": "push --force"});
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [rule(), call()]).await;
    timeline.triage(10, "s", Triage::Resolve).await;
    timeline.at(20, "s", [json!({"type": "turn"})]).await;
    timeline.at(30, "s", [call()]).await;
    let expected = ["0s alert.firing s", "10s alert.resolved s handled", "30s alert.firing s"];
    assert_eq!(timeline.webhooks(600).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_alert_that_is_acknowledged_during_a_silence_goes_out_when_that_ends() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.silence(json!({"agent": "bot", "duration": "100s"})).await;
    timeline.at(0, "s", [rule(), untraced_loss()]).await;
    timeline.triage(10, "s", Triage::Acknowledge).await;
    timeline.run_until(100).await;
    timeline.at(200, "s", [forced_push()]).await;
    let expected = ["100s alert.firing acknowledged", "200s alert.updated firing"];
    assert_eq!(timeline.lines(600, &["/type", "/data/state"]).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_false_alarm_is_told_after_a_resolution_and_withdraws_the_advice_until_it_is_undone() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    let checkpoint = json!({"type": "checkpoint", "ref": "3f2a"});
    timeline.at(0, "s", [rule(), checkpoint, forced_push()]).await;
    let (service, key) = (timeline.service.clone(), SessionKey::new("bot", "s"));
    let advice = async || service.session(&key).await.unwrap().overview.recommendation.action;
    let last_event = async || service.session(&key).await.unwrap().overview.last_event_at;
    let before = last_event().await;

    timeline.triage(10, "s", Triage::Resolve).await;
    assert_eq!(advice().await, Action::Rollback);
    timeline.triage(20, "s", Triage::FalseAlarm).await;
    service.rescore(&key).await.unwrap();
    assert_eq!((advice().await, last_event().await), (Action::None, before));
    timeline.triage(30, "s", Triage::Undo).await;
    assert_eq!(advice().await, Action::Rollback);
    timeline.triage(40, "s", Triage::Undo).await;
    let expected = [
        "0s alert.firing rollback",
        "10s alert.resolved handled rollback",
        "20s alert.resolved false_alarm none",
        "30s alert.resolved handled rollback",
        "40s alert.firing rollback",
    ];
    let fields = ["/type", "/data/resolution", "/data/recommendation/action"];
    assert_eq!(timeline.lines(600, &fields).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn undoing_a_false_alarm_does_not_reopen_what_has_been_repaired_since() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [untraced_loss()]).await;
    timeline.triage(10, "s", Triage::FalseAlarm).await;
    timeline.at(20, "s", repair()).await;
    timeline.triage(30, "s", Triage::Undo).await;
    let expected =
        ["0s alert.firing s", "10s alert.resolved s false_alarm", "30s alert.resolved s repaired"];
    assert_eq!(timeline.webhooks(600).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_action_on_an_alert_that_has_got_worse_since_it_was_seen_is_refused() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.send(in_sessions(0..2, &[pin(), rule(), forgetful_summary()]), true).await;
    let seen =
        [timeline.alert_of("s0").await, timeline.alert_of("s1").await].map(|it| Seen::of(&it));
    timeline.at(10, "s0", [forced_push()]).await;
    let service = &timeline.service;
    for action in [Triage::Acknowledge, Triage::Resolve, Triage::FalseAlarm] {
        let request = TriageOne { note: None, revision: seen[0].revision };
        let refusal = service.triage_alert(&seen[0].id, ANYONE, action, request).await;
        assert!(matches!(refusal, Err(ServiceError::Conflict(_))), "{action}");
    }

    let request = TriageMany { action: Triage::Resolve, alerts: seen.to_vec(), note: None };
    let triaged = service.triage_alerts(ANYONE, request).await.unwrap();
    assert_eq!(triaged.changed, [seen[1].clone()]);
    assert_eq!(triaged.refused.iter().map(|it| &it.id).collect_vec(), [&seen[0].id]);
    assert_eq!(timeline.alert_of("s0").await.state, AlertState::Firing);
    assert_eq!(timeline.alert_of("s1").await.resolution, Some(Resolution::Handled));
}

#[tokio::test(flavor = "multi_thread")]
async fn notes_add_up_tell_nobody_by_themselves_and_outlast_a_new_firing() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [rule(), forced_push()]).await;
    let id = timeline.alert_of("s").await.id;
    for (action, note) in
        [(Triage::Note, "mine"), (Triage::Note, "mine"), (Triage::Resolve, "done")]
    {
        let request = TriageOne { note: Some(note.to_owned()), revision: None };
        timeline.service.triage_alert(&id, ANYONE, action, request).await.unwrap();
    }
    timeline.at(10, "s", [forced_push()]).await;
    let expected = ["0s alert.firing", "0s alert.resolved mine done", "10s alert.firing mine done"];
    let fields = ["/type", "/data/notes/0/text", "/data/notes/1/text", "/data/notes/2/text"];
    assert_eq!(timeline.lines(600, &fields).await, expected);
}
