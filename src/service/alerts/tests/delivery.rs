//! Retries, leases, dead deliveries and the log.

use seamwatch_model::alert::DeliveryState::{Dead, Delivered, Pending, Skipped};
use seamwatch_model::alert::Reception;

use super::*;
use crate::service::alerts::claim::{self, LEASE};

#[tokio::test(flavor = "multi_thread")]
async fn a_delivery_backs_off_under_one_id_until_it_is_dead_and_can_be_replayed() {
    let delays = "alerts.retry_delays = ['100s', '1000s']";
    let mut timeline = Timeline::start(&format!("{delays}\n{WEBHOOK}")).await;
    timeline.mock.answer(Some("500 Oops"));
    timeline.at(0, "s", [untraced_loss()]).await;
    timeline.run_until(10_000).await;
    let times = timeline.received.iter().map(|&(second, _)| second).collect_vec();
    assert!(matches!(times[..], [0, 80..=120, 880..=1320]), "{times:?}");
    let dead = timeline.deliveries().await.remove(0);
    assert_eq!((dead.state, dead.attempts), (Dead, 3));
    assert_eq!(dead.error.unwrap(), "the receiver answered 500 Internal Server Error");

    timeline.mock.answer(Some("204 No Content"));
    assert_eq!(timeline.requeue(Requeue::Replay).await, Requeued { queued: 1, skipped: 0 });
    timeline.run_until(20_000).await;
    assert_eq!(timeline.states().await, [Delivered]);
    let ids = timeline.received.iter().map(|(_, request)| &request.id).collect_vec();
    assert_eq!(ids, [&dead.message_id; 4]);
}

#[tokio::test(flavor = "multi_thread")]
async fn news_of_one_alert_waits_its_turn_and_holds_up_no_other_alert() {
    let mut timeline = Timeline::start(&format!("alerts.retry_delays = ['50s']\n{WEBHOOK}")).await;
    timeline.mock.answer(Some("500 Oops"));
    timeline.at(0, "a", [untraced_loss()]).await;
    timeline.at(10, "a", repair()).await;
    timeline.mock.answer(Some("200 OK"));
    timeline.at(20, "b", [untraced_loss()]).await;
    let lines = timeline.lines(600, &["/type", "/data/session"]).await;
    let retry = timeline.received[2].0;
    let expected = format!(
        "0s alert.firing a, 20s alert.firing b, {retry}s alert.firing a, {retry}s alert.resolved a"
    );
    assert_eq!(lines.join(", "), expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn retry_after_pauses_the_whole_receiver() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.mock.answer(Some("429 Too Many Requests\r\nRetry-After: 90"));
    timeline.at(0, "a", [untraced_loss()]).await;
    timeline.at(10, "b", [untraced_loss()]).await;
    timeline.mock.answer(Some("200 OK"));
    let expected = ["0s alert.firing a", "90s alert.firing a", "90s alert.firing b"];
    assert_eq!(timeline.webhooks(600).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redirect_is_a_failure_and_is_not_followed() {
    let (mut timeline, elsewhere) = (Timeline::start(WEBHOOK).await, Mock::start());
    timeline.mock.answer(Some(&format!("307 Moved\r\nLocation: {}", elsewhere.url)));
    timeline.at(0, "s", [untraced_loss()]).await;
    timeline.run_until(0).await;
    assert_eq!((timeline.states().await, elsewhere.requests().len()), (vec![Pending], 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replay_does_not_reopen_what_later_news_has_closed() {
    let mut timeline = Timeline::start(&format!("alerts.log_size = 1\n{WEBHOOK}")).await;
    timeline.mock.answer(Some("410 Gone"));
    timeline.at(0, "s", [untraced_loss()]).await;
    timeline.at(10, "s", repair()).await;
    timeline.mock.answer(Some("200 OK"));
    for session in ["trimmed", "newest"] {
        timeline.at(20, session, [untraced_loss()]).await;
    }
    timeline.run_until(30).await;
    sweeps::tidy_outbox(timeline.service.clone()).await.unwrap();
    assert_eq!(timeline.states().await, [Dead, Delivered, Delivered]);
    assert_eq!(timeline.requeue(Requeue::Replay).await, Requeued { queued: 0, skipped: 1 });
    assert_eq!(timeline.states().await, [Skipped, Delivered, Delivered]);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_replica_gets_a_message_and_another_takes_over_when_its_lease_ends() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [untraced_loss()]).await;
    let (service, receiver) = (&timeline.service, &timeline.service.config.receivers[0]);
    let claims = tokio::try_join!(claim::next(service, receiver), claim::next(service, receiver));
    let claims = <[_; 2]>::from(claims.unwrap()).into_iter().flatten();
    let id = claims.map(|claim| claim.message.id).exactly_one().ok().unwrap();

    assert_eq!(timeline.webhooks(600).await, [format!("{}s alert.firing s", LEASE.as_secs())]);
    assert_eq!(timeline.received[0].1.id, id);
}

#[tokio::test(flavor = "multi_thread")]
async fn deliveries_for_a_receiver_that_has_left_the_config_die_and_are_then_discarded() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.at(0, "s", [untraced_loss()]).await;
    let (store, clock) = (timeline.service.store.clone(), timeline.service.clock.clone());
    let without = Service::new(Config::default(), store, clock.clone()).unwrap();
    for (hours, expected) in [(1, Pending), (2, Dead), (25, Dead), (26, Skipped)] {
        clock.set(timeline.start + Duration::from_hours(hours));
        sweeps::tidy_outbox(without.clone()).await.unwrap();
        assert_eq!(timeline.states().await, [expected]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn alertmanager_is_reminded_of_an_alert_for_as_long_as_it_is_open() {
    let mut timeline = Timeline::start(ALERTMANAGER).await;
    timeline.at(0, "s", [pin(), rule(), forgetful_summary()]).await;
    timeline.run_until(60).await;
    timeline.at(70, "s", [forced_push()]).await;
    timeline.at(80, "s", [json!({"type": "session_end"})]).await;
    let fields = ["/0/labels/severity", "/0/endsAt", "/1/labels/severity", "/1/endsAt"];
    let expected = [
        "0s warning 2026-03-27T09:04:00Z",
        "60s warning 2026-03-27T09:05:00Z",
        "70s warning 2026-03-27T09:01:10Z critical 2026-03-27T09:05:10Z",
        "80s critical 2026-03-27T09:01:20Z",
    ];
    assert_eq!(timeline.lines(600, &fields).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_retry_by_hand_ends_a_pause_and_uses_up_no_retry() {
    let mut timeline = Timeline::start(&format!("alerts.retry_delays = ['1s']\n{WEBHOOK}")).await;
    timeline.mock.answer(Some("429 Too Many Requests\r\nRetry-After: 3000"));
    timeline.at(0, "s", [untraced_loss()]).await;
    timeline.run_until(10).await;
    let status = timeline.service.receivers(ANYONE).await.unwrap().remove(0);
    let pause_ends = timeline.start + Duration::from_secs(3_000);
    assert_eq!((status.failing, status.paused_until), (1, Some(pause_ends)));

    assert_eq!(timeline.requeue(Requeue::Retry).await.queued, 1);
    timeline.run_until(20).await;
    timeline.mock.answer(Some("200 OK"));
    timeline.requeue(Requeue::Retry).await;
    let expected = ["0s alert.firing s", "10s alert.firing s", "20s alert.firing s"];
    assert_eq!(timeline.webhooks(9_000).await, expected);
    assert_eq!(timeline.states().await, [Delivered]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_receiver_that_is_back_is_sent_what_it_missed() {
    let mut timeline = Timeline::start(&format!("alerts.retry_delays = ['1h']\n{WEBHOOK}")).await;
    timeline.mock.answer(Some("503 Busy"));
    timeline.at(0, "a", [untraced_loss()]).await;
    timeline.at(10, "b", [untraced_loss()]).await;
    timeline.mock.answer(Some("200 OK"));
    let expected = ["0s alert.firing a", "10s alert.firing b", "10s alert.firing a"];
    assert_eq!(timeline.webhooks(9_000).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clock_that_is_set_back_lengthens_no_wait_and_hides_no_lag() {
    let mut timeline = Timeline::start(WEBHOOK).await;
    timeline.mock.answer(Some("429 Too Many Requests\r\nRetry-After: 90"));
    timeline.at(0, "s", [untraced_loss()]).await;
    timeline.run_until(0).await;
    timeline.mock.answer(Some("200 OK"));
    timeline.set_clock_back(Duration::from_hours(1));
    timeline.run_until(30).await;
    let metrics = timeline.service.scrape(ANYONE).await.unwrap();
    assert!(metrics.contains("seamwatch_outbox_lag_seconds{receiver=\"ops\"} 30\n"), "{metrics}");
    assert_eq!(timeline.webhooks(600).await, ["0s alert.firing s", "90s alert.firing s"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_alert_is_said_to_have_reached_only_the_receivers_that_accepted_it() {
    let mut timeline = Timeline::start(&format!("alerts.retry_delays = ['9s']\n{WEBHOOK}")).await;
    let reception = async |timeline: &Timeline| {
        let alert = timeline.alert_of("s").await;
        let deliveries = timeline.service.store.deliveries_of(&[&alert.id]).await.unwrap();
        Reception::of(&alert, "ops", &deliveries)
    };
    timeline.mock.answer(Some("503 Busy"));
    timeline.at(0, "s", [untraced_loss()]).await;
    assert_eq!(reception(&timeline).await, Reception::Queued);
    timeline.run_until(1).await;
    assert_eq!(reception(&timeline).await, Reception::Failing);
    timeline.run_until(20).await;
    assert_eq!(timeline.requeue(Requeue::Discard).await.skipped, 1);
    assert_eq!(reception(&timeline).await, Reception::Missed);

    timeline.mock.answer(Some("200 OK"));
    timeline.triage(30, "s", Triage::Acknowledge).await;
    timeline.run_until(30).await;
    assert_eq!(reception(&timeline).await, Reception::Delivered);
    timeline.mock.answer(Some("410 Gone"));
    timeline.triage(40, "s", Triage::Resolve).await;
    timeline.run_until(40).await;
    assert_eq!(reception(&timeline).await, Reception::Outdated);
}
