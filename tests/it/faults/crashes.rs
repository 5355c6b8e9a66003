//! Processes that die under load.

use std::thread;
use std::time::Duration;

use itertools::Itertools;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rustix::process::{Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::ledger::Ledger;
use crate::harness::{Database, Mock, Server, Setup, succeeds, wait_for};

fn ledgers() -> Vec<Ledger> {
    (0..3).map(|number| Ledger::new(format!("sender-{number}"))).collect()
}

/// `SEAMWATCH_TEST_ROUNDS` makes a soak of it.
#[test]
fn being_killed_at_any_moment_loses_nothing() {
    let rounds =
        std::env::var("SEAMWATCH_TEST_ROUNDS").map_or(30, |rounds| rounds.parse().unwrap());
    let (mut server, mut ledgers, mut random) =
        (Server::start(), ledgers(), StdRng::seed_from_u64(11));
    for _ in 0..rounds {
        assert!(ledgers[0].send(&server));
        thread::scope(|scope| {
            for ledger in &mut ledgers {
                scope.spawn(|| while ledger.send(&server) {});
            }
            // This waits for nothing: it picks the moment of death.
            thread::sleep(Duration::from_millis(random.random_range(0..130)));
            kill_process(server.pid(), Signal::KILL).unwrap();
        });
        server.restart();
    }
    for ledger in &mut ledgers {
        ledger.finish(&server);
        ledger.assert_kept_by(&server);
    }
    succeeds(&mut server.command(&["check"]));
}

/// On SQLite these are three processes on one file, and on PostgreSQL three replicas.
#[test]
fn three_servers_with_one_killed_give_what_one_server_gives() {
    const SESSIONS: usize = 12;
    let folder = TempDir::new().unwrap();
    let receiver = Mock::start();
    let shared = Setup {
        config: format!("webhook = '{}'\nalerts.group_after = 1000", receiver.url),
        database: Some(Database::fresh(folder.path())),
        ..Setup::default()
    };
    // They start together, so they also race to create the schema.
    let servers = thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(|| Server::with(shared.clone())))
            .map(|start| start.join().unwrap())
    });

    let mut ledgers = ledgers();
    thread::scope(|scope| {
        for (number, ledger) in ledgers.iter_mut().enumerate() {
            let servers = &servers;
            scope.spawn(move || {
                for (attempt, server) in servers.iter().cycle().take(10_000).enumerate() {
                    if ledger.sessions() == SESSIONS {
                        break;
                    }
                    ledger.send(server);
                    if (number, attempt) == (0, 17) {
                        // It has just taken a session's last events, and not yet scored them.
                        kill_process(server.pid(), Signal::KILL).unwrap();
                    }
                }
            });
        }
    });

    let alone = Server::on_sqlite();
    for (ledger, mut again) in ledgers.iter().zip(self::ledgers()) {
        assert_eq!(ledger.sessions(), SESSIONS);
        ledger.assert_kept_by(&servers[0]);
        (0..SESSIONS).for_each(|_| again.finish(&alone));
        again.assert_kept_by(&alone);
    }
    assert_eq!(boundaries(&servers[1]), boundaries(&alone));
    succeeds(&mut servers[0].command(&["check"]));

    // What the killed server was sending may come twice, but only under one id.
    let told = wait_for("every alert", || {
        let firing = receiver.requests().into_iter().filter(|it| it.body["type"] == "alert.firing");
        let told = firing.map(|it| (it.body["data"]["id"].to_string(), it.id)).into_group_map();
        (told.len() == ledgers.len() * SESSIONS).then_some(told)
    });
    assert!(told.values().all(|ids| ids.iter().all_equal()), "{told:?}");
}

/// Every boundary, without the times that its events took from their arrival.
fn boundaries(server: &Server) -> Vec<Value> {
    let mut boundaries =
        server.get("/v1/boundaries?limit=1000").ok()["items"].as_array().unwrap().clone();
    for boundary in &mut boundaries {
        boundary["timestamp"].take();
        for finding in boundary["findings"].as_array_mut().unwrap() {
            finding["timestamp"].take();
        }
    }
    boundaries.sort_by_key(|boundary| boundary["id"].to_string());
    boundaries
}
