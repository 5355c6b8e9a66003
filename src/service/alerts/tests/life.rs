//! When an alert fires, changes and ends, and who is told.

use seamwatch_model::alert::{AlertState, Resolution};
use seamwatch_model::finding::FindingKind;

use super::*;
use crate::service::alerts::AgentConcern;

#[tokio::test(flavor = "multi_thread")]
async fn a_change_of_counts_is_no_news_and_a_repair_is() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [untraced_loss()]).await;
    let before = timeline.alerts().await.remove(0).findings;
    timeline.at(10, "s", [forget("a")]).await;
    assert_ne!(timeline.alerts().await[0].findings, before);
    timeline.at(20, "s", [forget("b")]).await;
    assert_eq!(
        timeline.webhooks(600).await,
        ["0s alert.firing s", "20s alert.resolved s repaired"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn damage_that_is_repaired_before_it_is_seen_raises_nothing() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [untraced_loss(), forget("a"), forget("b")]).await;
    assert_eq!(timeline.alerts().await, []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_event_that_explains_a_finding_makes_its_alert_vanish() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [pin()]).await;
    timeline.at(20, "s", [forgetful_summary()]).await;
    let retired =
        json!({"type": "pin", "key": "ttl", "retired": true, "timestamp": "2026-03-27T09:00:10Z"});
    timeline.at(30, "s", [retired]).await;
    let expected = ["20s alert.firing s", "30s alert.resolved s vanished"];
    assert_eq!(timeline.webhooks(600).await, expected);
    assert_eq!(timeline.alerts().await[0].findings[0].kind, FindingKind::FactLost);
}

#[tokio::test(flavor = "multi_thread")]
async fn drift_is_superseded_by_a_later_stable_boundary() {
    let window = |tool: &str, term: &str| json!({"type": "fingerprint", "tools": {tool: 20}, "vocabulary": {term: 30}, "topic": {term: 9}});
    let (usual, strange) = (window("lookup", "parcel"), window("drop_table", "schema"));
    let compaction = json!({"type": "compaction"});
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [vec![usual.clone(); 6], vec![compaction.clone(), strange]].concat()).await;
    timeline.at(60, "s", [vec![usual.clone(); 3], vec![compaction, usual]].concat()).await;
    let expected = ["0s alert.firing s", "60s alert.resolved s superseded"];
    assert_eq!(timeline.webhooks(600).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn alerts_expire_when_their_session_ends_or_goes_quiet() {
    let mut timeline = Timeline::start(&format!("alerts.expire_after = '100s'\n{WEBHOOK}")).await;
    timeline.at(0, "ends", [untraced_loss(), json!({"type": "session_end"})]).await;
    timeline.at(10, "idles", [untraced_loss()]).await;
    timeline.at(50, "idles", [json!({"type": "turn"})]).await;
    timeline.run_until(149).await;
    let expected = [
        "0s alert.firing ends",
        "0s alert.resolved ends expired",
        "10s alert.firing idles",
        "150s alert.resolved idles expired",
    ];
    assert_eq!(timeline.webhooks(150).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_resolved_alert_fires_again_only_for_new_damage() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [rule(), untraced_loss()]).await;
    timeline.triage(0, "s", Triage::FalseAlarm).await;
    timeline.at(10, "s", [forget("a")]).await;
    let late = json!({"type": "turn", "timestamp": "2026-03-27T08:59:00Z"});
    timeline.at(20, "s", [late]).await;
    timeline.at(30, "s", [forced_push()]).await;
    let expected = ["0s alert.firing s", "0s alert.resolved s false_alarm", "30s alert.firing s"];
    assert_eq!(timeline.webhooks(600).await, expected);
    assert_eq!(timeline.alerts().await.len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn worse_damage_undoes_an_acknowledgement() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [pin(), rule(), forgetful_summary()]).await;
    for _ in 0..2 {
        timeline.triage(0, "s", Triage::Acknowledge).await;
    }
    timeline.at(10, "s", [forced_push()]).await;
    let expected = [
        "0s alert.firing firing warning",
        "0s alert.updated acknowledged warning",
        "10s alert.updated firing critical",
    ];
    assert_eq!(timeline.lines(600, &["/type", "/data/state", "/data/severity"]).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_quiet_alert_tells_nobody_until_live_events_make_it_worse() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    for session in ["mended", "worsened"] {
        timeline.send(json!([of(session, rule()), of(session, untraced_loss())]), false).await;
    }
    timeline.at(10, "mended", repair()).await;
    timeline.at(20, "worsened", [forget("a")]).await;
    timeline.at(30, "worsened", [forced_push()]).await;
    assert_eq!(timeline.webhooks(600).await, ["30s alert.firing worsened"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silence_holds_alerts_until_it_ends_and_never_holds_a_resolution() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "earlier", [untraced_loss()]).await;
    timeline.silence(json!({"agent": "bot", "duration": "100s"})).await;
    timeline.at(10, "lasting", [untraced_loss()]).await;
    timeline.at(20, "passing", [untraced_loss()]).await;
    timeline.at(30, "passing", repair()).await;
    timeline.at(40, "earlier", repair()).await;
    timeline.run_until(99).await;
    let expected = [
        "0s alert.firing earlier",
        "40s alert.resolved earlier repaired",
        "100s alert.firing lasting",
    ];
    assert_eq!(timeline.webhooks(100).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silence_covers_only_what_it_names() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.silence(json!({"agent": "another", "duration": "1h"})).await;
    timeline.silence(json!({"kind": "fact_lost", "duration": "1h"})).await;
    let by_session = timeline.silence(json!({"session": "named", "duration": "1h"})).await;
    timeline.at(0, "named", [untraced_loss()]).await;
    timeline.at(10, "s", [pin(), rule(), forgetful_summary()]).await;
    timeline.at(20, "s", [forced_push()]).await;
    timeline.run_until(30).await;
    timeline.service.end_silence(&by_session, ANYONE).await.unwrap();
    assert_eq!(timeline.webhooks(600).await, ["20s alert.firing s", "30s alert.firing named"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn receivers_get_what_is_routed_to_them() {
    let mut timeline = Timeline::start(
        r#"receivers = [
            { name = "all", kind = "webhook", url = "URL" },
            { name = "another", kind = "webhook", url = "URL", agents = ["another"] },
            { name = "rules", kind = "slack", url = "URL", kinds = ["rule_broken"] },
            { name = "pager", kind = "pagerduty", url = "URL", routing_key.file = 'KEY' },
        ]"#,
    )
    .await;
    timeline.at(0, "s", [pin(), rule(), forgetful_summary()]).await;
    assert_eq!(timeline.alerts().await[0].notified, ["all"]);
    timeline.at(10, "s", [forced_push()]).await;
    let deliveries = timeline.deliveries().await;
    let told = deliveries.iter().map(|it| format!("{} {}", it.receiver, it.r#type)).collect_vec();
    let expected =
        ["all alert.firing", "all alert.updated", "rules alert.firing", "pager alert.firing"];
    assert_eq!(told, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_version_has_one_alert_however_often_it_is_raised() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.send(of("s", untraced_loss()), false).await;
    let Alert { findings, recommendation, .. } = timeline.alerts().await.remove(0);
    let (agent, version) = ("bot/1".to_owned(), "v2".to_owned());
    let concern = AgentConcern { agent, version, findings, recommendation, notify: true };
    let service = timeline.service.clone();
    let raise = || service.raise_agent_alert(&concern);
    tokio::try_join!(raise(), raise()).unwrap();
    for _ in 0..2 {
        service.resolve_agent_alert("bot/1", "v2", Resolution::Superseded).await.unwrap();
    }
    raise().await.unwrap();
    let url = "http://127.0.0.1:7327/agents/bot%2F1";
    let expected = [format!("0s alert.firing {url}"), format!("0s alert.resolved {url}")];
    assert_eq!(timeline.lines(600, &["/type", "/data/url"]).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_caller_cannot_touch_the_alerts_of_agents_that_it_may_not_see() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [untraced_loss()]).await;
    let (id, service) = (timeline.alerts().await.remove(0).id, &timeline.service);
    let stranger = &Agents::Only(["another".to_owned()].into());
    assert!(service.alert(&id, stranger).await.is_err());
    assert!(
        service.triage_alert(&id, stranger, Triage::Resolve, TriageOne::default()).await.is_err()
    );
    assert_eq!(timeline.alerts().await[0].state, AlertState::Firing);

    for request in
        [json!({"agent": "bot", "duration": "1h"}), json!({"session": "s", "duration": "1h"})]
    {
        let silence = timeline.silence(request.clone()).await;
        let request = serde_json::from_value(request).unwrap();
        assert!(service.start_silence(stranger, request).await.is_err());
        assert!(service.end_silence(&silence, stranger).await.is_err());
    }
    timeline.silence(json!({"kind": "loop", "duration": "1h", "note": "bot is noisy"})).await;
    let seen = service.silences(stranger).await.unwrap();
    assert_eq!(
        seen.iter().map(|it| (it.kind, &it.note)).collect_vec(),
        [(Some(FindingKind::Loop), &None)]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silence_loses_its_stray_spaces_says_what_it_matches_and_is_made_once() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "lost", [pin(), forgetful_summary()]).await;
    timeline.at(0, "both", [pin(), rule(), forgetful_summary(), forced_push()]).await;
    timeline.at(0, "spaced ", [pin()]).await;
    let service = timeline.service.clone();
    let preview = async |scope: Value| {
        let scope = serde_json::from_value(scope).unwrap();
        service.preview_silence(ANYONE, scope).await.unwrap().in_words()
    };
    assert_eq!(
        preview(json!({"agent": "bot ", "kind": "fact_lost"})).await,
        "It matches 3 sessions and holds 1 open alert. \
         Findings that it does not cover keep 1 other alert notifying."
    );
    assert!(preview(json!({"session": "spaced "})).await.starts_with("It matches 1 session"));
    assert!(preview(json!({"agent": "bolt"})).await.starts_with("It matches no known session"));

    let request = || json!({"agent": "bot ", "duration": "1h"});
    let (first, second) = tokio::join!(timeline.silence(request()), timeline.silence(request()));
    assert_eq!(first, second);
    timeline.at(10, "later", [untraced_loss()]).await;
    assert_eq!(timeline.alert_of("later").await.silenced_by, Some(first));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clock_that_is_set_back_does_not_lengthen_a_silence() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.silence(json!({"agent": "bot", "duration": "100s"})).await;
    timeline.set_clock_back(Duration::from_hours(72));
    sweeps::tidy_silences(timeline.service.clone()).await.unwrap();
    timeline.at(10, "s", [untraced_loss()]).await;
    assert_eq!(timeline.webhooks(100).await, ["100s alert.firing s"]);
}
