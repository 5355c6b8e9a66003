//! Many alerts at once.

use super::*;

fn in_sessions(numbers: std::ops::Range<u32>, events: &[Value]) -> Value {
    let session = |number| events.iter().map(move |event| of(&format!("s{number}"), event.clone()));
    numbers.flat_map(session).collect()
}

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

#[tokio::test(flavor = "multi_thread")]
async fn a_group_is_one_pagerduty_incident_that_closes_with_its_last_alert() {
    let mut timeline = Timeline::start(&format!("alerts.group_after = 0\n{PAGERDUTY}")).await;
    timeline.send(in_sessions(0..3, &[untraced_loss()]), true).await;
    for (second, session) in [(10, "s1"), (20, "s0"), (30, "s2")] {
        timeline.at(second, session, repair()).await;
    }
    let expected = ["5s trigger routing-key", "30s resolve routing-key"];
    assert_eq!(timeline.lines(600, &["/event_action", "/routing_key"]).await, expected);
    assert!(timeline.received.iter().map(|(_, request)| &request.body["dedup_key"]).all_equal());
}
