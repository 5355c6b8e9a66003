//! A database that may not grow, is locked or is damaged.

use std::fs;

use rustix::process::Signal;

use super::ledger::Ledger;
use crate::harness::{Reply, Server, fails, succeeds, wait_for};

#[track_caller]
pub fn assert_told_to_retry(reply: &Reply, status: u16) {
    assert_eq!(reply.status, status, "{reply:?}");
    assert!(reply.headers.contains_key("retry-after"), "{reply:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_the_size_of_files_refuses_events_until_it_is_lifted() {
    use rustix::process::{Resource, Rlimit, prlimit};

    let (server, mut ledger) = (Server::on_sqlite(), Ledger::new("sender"));
    ledger.finish(&server);
    let log_size = fs::metadata(format!("{}-wal", server.database.0)).unwrap().len();
    let limit =
        |current| prlimit(Some(server.pid()), Resource::Fsize, Rlimit { current, maximum: None });
    limit(Some(log_size + 300_000)).unwrap();
    wait_for("the disk to fill", || (!ledger.send(&server)).then_some(()));

    limit(Some(log_size)).unwrap();
    assert_told_to_retry(&Reply::of(ledger.next_request(&server)), 503);
    assert_eq!(server.get("/v1/sessions").status, 200);
    wait_for("the probe to fail", || {
        (!ledger.send(&server) && server.get("/readyz").status == 503).then_some(())
    });

    limit(None).unwrap();
    ledger.finish(&server);
    assert_eq!(server.get("/readyz").status, 200);
    ledger.assert_kept_by(&server);
    succeeds(&mut server.command(&["check"]));
}

#[test]
fn a_locked_database_refuses_events_until_it_is_free() {
    let (server, mut ledger) = (Server::start(), Ledger::new("sender"));
    ledger.finish(&server);
    let lock = match server.database.is_postgres() {
        true => "BEGIN; LOCK TABLE events IN EXCLUSIVE MODE",
        false => "BEGIN IMMEDIATE",
    };
    server.database.execute_and_hold(lock, || {
        assert_told_to_retry(&Reply::of(ledger.next_request(&server)), 503);
        assert_eq!(server.get("/v1/sessions").status, 200);
    });
    ledger.finish(&server);
    ledger.assert_kept_by(&server);
}

#[test]
fn a_damaged_file_is_reported_and_acknowledges_nothing() {
    let (mut server, mut ledger) = (Server::on_sqlite(), Ledger::new("sender"));
    ledger.finish(&server);
    server.stop(Signal::TERM);
    let mut file = fs::read(&server.database.0).unwrap();
    for page in file.chunks_mut(4_096) {
        if memchr::memmem::find(page, br#""type":"fingerprint""#).is_some() {
            page.fill(0xa5);
        }
    }
    fs::write(&server.database.0, file).unwrap();

    server.restart();
    let reply = Reply::of(ledger.next_request(&server));
    assert_told_to_retry(&reply, 503);
    assert!(reply.text.contains("damaged"), "{reply:?}");
    assert_eq!(server.get("/healthz").status, 200);
    assert!(fails(&mut server.command(&["check"])).starts_with("error: "));
}
