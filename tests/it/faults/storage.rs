//! A database that is full, locked or damaged, and a service that is overloaded.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;

use super::ledger::Ledger;
use crate::harness::{Reply, Server, fails, succeeds, wait_for};

#[track_caller]
fn assert_told_to_retry(reply: &Reply, status: u16) {
    assert_eq!(reply.status, status, "{reply:?}");
    assert!(reply.headers.contains_key("retry-after"), "{reply:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_refuses_events_until_there_is_room_again() {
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

#[test]
fn more_than_fits_in_memory_is_told_to_come_back() {
    const LARGEST_BODY: usize = 32 << 20;
    let (server, mut ledger) = (Server::start(), Ledger::new("sender"));
    let head = format!(
        "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: {LARGEST_BODY}\r\n\r\n"
    );
    let unfinished_upload = || {
        let mut link = TcpStream::connect(server.url.trim_start_matches("http://")).ok()?;
        link.write_all(head.as_bytes()).ok()?;
        link.write_all(&vec![b' '; LARGEST_BODY - 1]).ok()?;
        Some(link)
    };
    // If a probe takes the room that an upload needs, it is the upload that is refused.
    let refusal = wait_for("overload", || {
        let _uploads = [unfinished_upload()?, unfinished_upload()?];
        (0..200).map(|_| server.post("/v1/events", "[ ]")).find(|reply| reply.status == 429)
    });
    assert_told_to_retry(&refusal, 429);

    wait_for("room", || ledger.send(&server).then_some(()));
    ledger.finish(&server);
    ledger.assert_kept_by(&server);
}

#[test]
fn a_head_that_is_too_large_and_a_body_that_stalls_are_refused() {
    let server = Server::start();
    let status_after = |request: &str| {
        let mut link = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        link.write_all(request.as_bytes()).unwrap();
        let mut start = [0; 12];
        link.read_exact(&mut start).unwrap();
        String::from_utf8_lossy(&start[9..]).into_owned()
    };
    let head = "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n";
    let padding = "x".repeat((128 << 10) - head.len());
    assert_eq!(status_after(&format!("{head}{padding}")), "431");
    assert_eq!(status_after(&format!("{head}\r\n[")), "408");
}
