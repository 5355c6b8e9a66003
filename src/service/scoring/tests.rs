//! However events reach the service, its stored results are those of one pass over them in order.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use seamwatch_analysis::Analyzer;
use seamwatch_model::event::{Event, SessionKey};
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Head;
use seamwatch_model::session::Session;
use seamwatch_model::settings::Settings;
use seamwatch_model::time::Timestamp;
use seamwatch_sources::events::Batch;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::pass::{Pass, Starts};
use crate::config::Config;
use crate::service::ingest::{Acknowledgement, IngestOptions};
use crate::service::{Clock, Service, Workers};
use crate::store::Store;

fn key() -> SessionKey {
    SessionKey::new("agent", "session")
}

/// Gives each event an id and a time of its own, in the order given.
fn stamped(events: impl IntoIterator<Item = Value>) -> Vec<Event> {
    let stamp = |(number, mut event): (u64, Value)| {
        event["agent"] = json!("agent");
        event["session"] = json!("session");
        event["id"] = json!(format!("e{number}"));
        event["timestamp"] = json!(Timestamp::default() + Duration::from_secs(number));
        serde_json::from_value(event).unwrap()
    };
    (0..).zip(events).map(stamp).collect()
}

fn one_pass(events: &[Event]) -> Session {
    let (mut analyzer, mut head, settings) =
        (Analyzer::new(key()), Head::EMPTY, Settings::default());
    for event in events {
        analyzer.observe(
            &head.admit(event.clone(), Timestamp::default()),
            &settings,
            &Judgements::default(),
        );
    }
    analyzer.session(&settings)
}

struct Replica {
    service: Service,
    _workers: Workers,
}

impl Replica {
    fn on(store: &Store, config: &str) -> Self {
        let config = Config::parse(&format!("judge = 'off'\n{config}")).unwrap();
        let service = Service::new(config, store.clone(), Clock::System).unwrap();
        Self { _workers: Workers::start_scoring(&service), service }
    }

    async fn fresh() -> (Self, TempDir) {
        let (store, folder) = Store::temporary().await;
        (Self::on(&store, ""), folder)
    }

    async fn send(&self, events: &[Event], wait: bool) -> Acknowledgement {
        let batch = Batch { events: events.to_vec(), warnings: Vec::new() };
        let reply = self.service.ingest(batch, IngestOptions { wait, notify: true }).await.unwrap();
        assert_eq!(reply.warnings, [""; 0]);
        reply
    }

    /// The stored results, which must also pass the check against the log.
    async fn results(&self) -> Session {
        let row = self.service.session_row(&key()).await.unwrap();
        assert_eq!(self.service.check(row).await.unwrap(), None);
        self.service.session(&key()).await.unwrap()
    }
}

fn turn(subject: &str, prompt: u64) -> Value {
    json!({
        "type": "turn", "model": "m", "text": format!("Looking into the {subject}."),
        "tools": [{"name": "read", "target": subject}],
        "usage": {"input_tokens": 10, "cache_read_tokens": prompt},
    })
}

fn any_event() -> impl Strategy<Value = Value> {
    let subject =
        || select(&["invoice totals", "parcel routes", "login form", "backup script"][..]);
    prop_oneof![
        24 => subject().prop_map(|subject| turn(subject, 90_000)),
        1 => subject().prop_map(|subject| turn(subject, 20_000)),
        2 => subject().prop_map(|subject| json!({"type": "user", "text": format!("Now fix the {subject}.")})),
        2 => subject().prop_map(|subject| json!({"type": "compaction", "summary_text": format!("Keep the {subject} as it is.")})),
        1 => subject().prop_map(|subject| json!({"type": "pin", "key": "rule", "text": format!("Keep the {subject} as it is.")})),
        1 => (0..9_u64).prop_map(|records| json!({"type": "memory", "records": records})),
        1 => (0..9_u64).prop_map(|record| json!({"type": "forget", "record": record.to_string()})),
        1 => any::<bool>().prop_map(|restored| json!({"type": "checkpoint", "ref": "a", "restored": restored})),
    ]
}

/// A clean stream, and the requests that bring it: shuffled, with some of them sent twice.
fn messy_stream() -> impl Strategy<Value = (Vec<Event>, Vec<Vec<Event>>)> {
    (prop::collection::vec(any_event(), 40..120), 3..30_usize, any::<[Index; 3]>()).prop_flat_map(
        |(events, size, retried)| {
            let events = stamped(events);
            let mut requests: Vec<_> = events.chunks(size).map(<[Event]>::to_vec).collect();
            requests.extend(retried.map(|index| index.get(&requests).clone()));
            (Just(events), Just(requests).prop_shuffle())
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn order_batching_retries_and_replicas_change_nothing(
        (events, requests) in messy_stream(),
        routes in prop::collection::vec((0..3_usize, any::<bool>()), 64),
    ) {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let (store, _folder) = Store::temporary().await;
            // One replica has no cache, so it starts cold each time, as after a restart.
            let replicas = ["", "", "scoring.cache_mib = 0"].map(|config| Replica::on(&store, config));
            let mut accepted = 0;
            for (request, &(replica, wait)) in requests.iter().zip(&routes) {
                accepted += replicas[replica].send(request, wait).await.accepted;
            }
            assert_eq!(accepted, events.len() as u64);
            assert_eq!(replicas[0].send(&events, true).await.duplicates, accepted);
            assert_eq!(replicas[1].results().await, one_pass(&events));
        });
    }
}

fn long_session(length: usize, compacts_every: usize) -> Vec<Event> {
    stamped((1..=length).map(|number| match number % compacts_every {
        0 => json!({"type": "compaction"}),
        _ => json!({"type": "turn", "usage": {"input_tokens": number}}),
    }))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_event_is_placed_whichever_saved_states_it_precedes() {
    let (replica, _folder) = Replica::fresh().await;
    let events = long_session(3_500, 500);
    let late = [3_490, 2_499, 499];
    let on_time: Vec<_> =
        (0..events.len()).filter(|at| !late.contains(at)).map(|at| events[at].clone()).collect();
    for request in on_time.chunks(550) {
        replica.send(request, true).await;
    }
    let last_id = replica.results().await.boundaries.pop().unwrap().id;

    for at in late {
        replica.send(&events[at..=at], true).await;
    }
    let results = replica.results().await;
    assert_eq!(results, one_pass(&events));
    assert_eq!(results.boundaries[6].id, last_id);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_boundary_is_stored_and_the_latest_hundred_are_shown() {
    let (replica, _folder) = Replica::fresh().await;
    let events = long_session(260, 2);
    replica.send(&events[..240], true).await;
    replica.send(&events[240..], true).await;

    let shown = replica.results().await;
    assert_eq!(shown, one_pass(&events));
    assert_eq!((shown.boundaries.len(), shown.boundaries[0].generation), (100, 31));
    let row = replica.service.session_row(&key()).await.unwrap();
    assert_eq!(replica.service.store.boundaries_of(row.id).await.unwrap().len(), 130);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_compaction_replaces_the_boundary_that_was_inferred_for_it() {
    let (replica, _folder) = Replica::fresh().await;
    let events =
        stamped([turn("plan", 90_000), json!({"type": "compaction"}), turn("plan", 9_000)]);
    let announced = async || -> Vec<_> {
        replica.results().await.boundaries.iter().map(|boundary| boundary.announced).collect()
    };
    replica.send(&[events[0].clone(), events[2].clone()], true).await;
    assert_eq!(announced().await, [false]);
    replica.send(&events[1..2], true).await;
    assert_eq!(announced().await, [true]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_keeps_its_settings_until_it_is_rescored() {
    let (old, _folder) = Replica::fresh().await;
    let new = Replica::on(&old.service.store, "forgetting.tolerance = 5");
    let events =
        stamped(vec![json!({"type": "compaction", "records_before": 9, "records_after": 6}); 3]);
    let observations = async || -> Vec<_> {
        old.results()
            .await
            .boundaries
            .iter()
            .map(|boundary| boundary.audit.observation.to_string())
            .collect()
    };
    old.send(&events[..1], true).await;
    new.send(&events[1..2], true).await;
    assert_eq!(observations().await, ["unobserved"; 2]);

    new.service.rescore(&key()).await.unwrap();
    old.send(&events[2..], true).await;
    assert_eq!(observations().await, ["observed"; 3]);
}

#[tokio::test(flavor = "multi_thread")]
async fn events_that_follow_one_from_the_future_are_placed_before_it() {
    let (replica, _folder) = Replica::fresh().await;
    let events = long_session(1_500, 100);
    let (ahead, rest) = events.split_last().unwrap();
    replica.send(std::slice::from_ref(ahead), true).await;
    for request in rest[..1_200].chunks(150) {
        replica.send(request, true).await;
    }

    // As after a restart, this goes on from what was saved.
    let service = &replica.service;
    let row = service.session_row(&key()).await.unwrap();
    let profile = service.profile_of(&row).await.unwrap();
    let starts = Starts { trust_saved: true, ..Starts::afresh(profile) };
    let mut pass = Pass::replay(service, &row, starts, row.head.events).await.unwrap();
    assert!(pass.state.head.events > 1_000);
    assert_eq!(pass.state.passed_over, [1]);

    // A pass that is paused at every event comes to the same end.
    let long_ago = Instant::now();
    while !pass.run(service, &row, Some(long_ago)).await.unwrap() {}
    assert_eq!(
        pass.state.analyzer.overview(&Settings::default()),
        replica.results().await.overview
    );

    let restarted = Replica::on(&service.store, "");
    for request in rest[1_200..].chunks(100) {
        restarted.send(request, true).await;
    }
    assert_eq!(restarted.results().await, one_pass(&events));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_is_checked_and_rescored_while_its_events_keep_coming() {
    let (server, _folder) = Replica::fresh().await;
    let command = Replica::on(&server.service.store, "").service;
    let events = long_session(1_400, 100);
    let (past, live) = events.split_at(1_000);
    server.send(past, true).await;

    let upkeep = async {
        let row = command.session_row(&key()).await.unwrap();
        assert_eq!(command.check(row).await.unwrap(), None);
        command.rescore(&key()).await.unwrap();
    };
    let traffic = async {
        for request in live.chunks(4) {
            server.send(request, true).await;
        }
    };
    tokio::join!(upkeep, traffic);
    assert_eq!(server.results().await, one_pass(&events));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_that_is_removed_while_it_is_read_is_not_taken_for_damage() {
    let (replica, _folder) = Replica::fresh().await;
    replica.send(&stamped([turn("login form", 90_000)]), true).await;
    let row = replica.service.session_row(&key()).await.unwrap();
    replica.service.erase(&key()).await.unwrap();

    let error = replica.service.recompute(&row).await.err().unwrap();
    assert_eq!(error.to_string(), "no such session");
}

#[tokio::test(flavor = "multi_thread")]
async fn pins_are_read_from_the_live_state_or_else_from_a_rebuilt_one() {
    let (replica, _folder) = Replica::fresh().await;
    let events = stamped([json!({"type": "pin", "key": "tone", "text": "Write formally."})]);
    replica.send(&events, false).await;

    let pins = replica.service.pins(&key()).await.unwrap();
    assert_eq!(pins[0].text, "Write formally.");
    let restarted = Replica::on(&replica.service.store, "");
    assert_eq!(restarted.service.pins(&key()).await.unwrap(), pins);
}
