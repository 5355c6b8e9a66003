//! Many alerts at once.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn five_hundred_alerts_in_ten_minutes_make_a_few_messages_that_name_them_all() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    for step in 0..20 {
        timeline.run_until(u64::from(step) * 30).await;
        timeline.send(in_sessions(step * 25..(step + 1) * 25, &[untraced_loss()]), true).await;
    }
    let lines = timeline.lines(3_600, &["/type", "/group/count"]).await;
    assert_eq!(lines[..10], ["0s alert.firing"; 10]);
    let groups = [
        "5s alert.firing 15",
        "90s alert.firing 50",
        "270s alert.firing 150",
        "570s alert.firing 250",
        "870s alert.firing 25",
    ];
    assert_eq!(lines[10..], groups);

    let named = timeline.received.iter().flat_map(|(_, Request { body, .. })| {
        body["group"]["alerts"]
            .as_array()
            .map_or(std::slice::from_ref(&body["data"]), Vec::as_slice)
    });
    assert_eq!(named.map(|alert| alert["id"].as_str()).unique().count(), 500);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_critical_alert_does_not_wait_behind_a_storm_of_warnings() {
    let mut timeline = Timeline::start(&format!("alerts.group_after = 1\n{WEBHOOK}")).await;
    timeline.send(in_sessions(0..3, &[pin(), forgetful_summary()]), true).await;
    timeline.at(1, "grave", [untraced_loss()]).await;
    let expected =
        ["0s warning", "1s critical", "5s warning 2 alerts for bot: Pinned fact lost (2)"];
    assert_eq!(timeline.lines(600, &["/data/severity", "/group/title"]).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_is_retried_with_the_same_id_and_members() {
    let config = format!("alerts = {{ group_after = 0, retry_delays = ['100s'] }}\n{WEBHOOK}");
    let mut timeline = Timeline::start(&config).await;
    timeline.mock.answer(Some("503 Busy"));
    timeline.send(in_sessions(0..3, &[untraced_loss()]), true).await;
    timeline.run_until(10).await;
    timeline.mock.answer(Some("200 OK"));
    timeline.send(in_sessions(3..5, &[untraced_loss()]), true).await;
    timeline.run_until(600).await;
    let [first, later, retry] = &timeline.mock.requests()[..] else { panic!("not three") };
    assert_eq!((&first.id, &first.body), (&retry.id, &retry.body));
    assert_eq!([&first.body["group"]["count"], &later.body["group"]["count"]], [3, 2]);
}

/// Three critical alerts for each agent.
fn of_agents(agents: std::ops::Range<u32>) -> Value {
    let of_agent = |agent| {
        (0..3).map(move |session| {
            json!({"agent": format!("a{agent}"), "session": format!("s{session}"),
                   "type": "compaction", "summary_text": ""})
        })
    };
    agents.flat_map(of_agent).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_storm_across_agents_is_grouped_and_a_later_critical_alert_overtakes_it() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.send(of_agents(0..10), true).await;
    timeline.run_until(60).await;
    timeline.send(of_agents(10..50), true).await;
    timeline.at(70, "later", [untraced_loss()]).await;
    let lines = timeline.lines(3_600, &["/data/kind", "/group/title"]).await;
    assert_eq!(lines[..30], ["0s summary_failed"; 30]);
    let rest = [
        "65s summary_failed 40 alerts for 40 agents: Summary failed (40)",
        "75s unobserved_forgetting",
        "180s summary_failed 80 alerts for 40 agents: Summary failed (80)",
    ];
    assert_eq!(lines[30..], rest);
    assert_eq!(timeline.received[30].1.body["group"]["url"], "http://127.0.0.1:7327/alerts");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_critical_alert_of_another_kind_stands_out_of_its_agents_storm() {
    let mut timeline = Timeline::start(&format!("alerts.group_after = 1\n{WEBHOOK}")).await;
    timeline.send(in_sessions(0..3, &[untraced_loss()]), true).await;
    timeline.at(1, "other", [rule(), forced_push()]).await;
    let expected = ["0s unobserved_forgetting", "1s rule_broken", "5s unobserved_forgetting 2"];
    assert_eq!(timeline.lines(600, &["/data/kind", "/group/count"]).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_warning_that_turns_critical_does_not_wait_for_its_group() {
    let config = format!("alerts = {{ group_after = 1, group_wait = '1m' }}\n{WEBHOOK}");
    let mut timeline = Timeline::start(&config).await;
    timeline.at(0, "first", [pin(), forgetful_summary()]).await;
    timeline.at(1, "s", [pin(), rule(), forgetful_summary()]).await;
    timeline.at(2, "s", [forced_push()]).await;
    let expected = ["0s alert.firing first", "2s alert.firing s", "2s alert.updated s"];
    assert_eq!(timeline.webhooks(600).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_critical_alert_goes_ahead_of_a_backlog_that_is_not_grouped() {
    let config = r#"receivers = [{ name = "ops", kind = "webhook", url = "URL", group = false }]"#;
    let mut timeline = Timeline::start(config).await;
    timeline.send(in_sessions(0..2, &[pin(), forgetful_summary()]), true).await;
    timeline.send(of("grave", untraced_loss()), true).await;
    let expected = ["0s critical", "0s warning", "0s warning"];
    assert_eq!(timeline.lines(600, &["/data/severity"]).await, expected);
}
