use std::time::Duration;

use seamwatch_model::event::SessionKey;
use seamwatch_model::log::Head;
use seamwatch_model::query::Agents;
use seamwatch_model::time::Timestamp;

use crate::config::Config;
use crate::service::{Clock, Service};
use crate::store::Store;

fn second(number: u64) -> Timestamp {
    Timestamp::default() + Duration::from_secs(number)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_that_is_set_aside_is_no_part_of_the_lag() {
    let (store, _folder) = Store::temporary().await;
    let keys = ["broken", "waiting"].map(|session| SessionKey::new("bot", session));
    let mut tx = store.begin().await.unwrap();
    let rows = tx.lock_or_create(&keys.each_ref()).await.unwrap();
    let head = |events| Head { events, newest: second(0) };
    tx.move_heads(&[(rows[0].id, head(50))], second(10)).await.unwrap();
    tx.set_aside(rows[0].id, "it failed", second(20)).await.unwrap();
    tx.move_heads(&[(rows[1].id, head(7))], second(70)).await.unwrap();
    tx.commit().await.unwrap();

    let service = Service::new(Config::default(), store, Clock::manual(second(100))).unwrap();
    let text = service.scrape(&Agents::All).await.unwrap();
    for line in [
        "scoring_lag_seconds 30",
        "unscored_events 7",
        "sessions_set_aside 1",
        "last_event_timestamp_seconds{agent=\"bot\"} 70",
    ] {
        assert!(text.contains(&format!("\nseamwatch_{line}\n")), "{line} is not in {text}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scrape_without_the_database_keeps_the_counters() {
    let (store, _folder) = Store::temporary().await;
    let service = Service::new(Config::default(), store, Clock::System).unwrap();
    service.metrics.log_committed(3, Duration::ZERO);
    service.store.wreck().await;

    let text = service.scrape(&Agents::All).await.unwrap();
    assert!(text.contains("\nseamwatch_database_up 0\n"));
    assert!(text.contains("\nseamwatch_duplicate_events_total 3\n"));
    assert!(!text.contains("seamwatch_scoring_lag_seconds"), "unknown is not zero");
}
