//! A disk with no room left, which also holds the server's log.

use std::process::Command;
use std::{env, fs, io, thread};

use rustix::process::Signal;
use tempfile::TempDir;

use super::ledger::Ledger;
use super::storage::assert_told_to_retry;
use crate::harness::{Reply, Server, fails, skip, succeeds, wait_for};

const INSIDE: &str = "TEST_IS_ON_A_SMALL_DISK";

/// Runs the calling test again in a mount namespace of its own, where its temporary folder is a
/// small file system. Says whether this is that second run.
fn is_on_a_small_disk() -> bool {
    if env::var_os(INSIDE).is_some() {
        return true;
    }
    let folder = TempDir::new().unwrap();
    let in_namespace = || {
        let script = r#"mount -t tmpfs -o size=16m tmpfs "$TMPDIR" && exec "$@""#;
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", script, "sh"]);
        command.env("TMPDIR", folder.path()).env(INSIDE, "1");
        command
    };
    let trial = in_namespace().arg("true").output();
    if !trial.as_ref().is_ok_and(|trial| trial.status.success()) {
        skip(&format!("no file system can be mounted here: {trial:?}"));
        return false;
    }
    let test = thread::current().name().unwrap().to_owned();
    let run = in_namespace().arg(env::current_exe().unwrap()).args(["--exact", &test]).output();
    let said = String::from_utf8(run.unwrap().stdout).unwrap();
    assert!(said.contains("1 passed"), "{said}");
    false
}

fn fill_the_disk() -> fs::File {
    let mut ballast = tempfile::tempfile().unwrap();
    let error = io::copy(&mut io::repeat(1), &mut ballast).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    ballast
}

#[track_caller]
fn assert_refuses_until_there_is_room(server: &Server, ledger: &mut Ledger) {
    let ballast = fill_the_disk();
    wait_for("a refusal", || (!ledger.send(server)).then_some(()));
    let refusal = Reply::of(ledger.next_request(server));
    assert_told_to_retry(&refusal, 503);
    assert!(refusal.text.contains("disk is full"), "{refusal:?}");
    wait_for("the probe to fail", || {
        (!ledger.send(server) && server.get("/readyz").status == 503).then_some(())
    });
    for path in ["/healthz", "/metrics", "/v1/sessions", "/"] {
        assert_eq!(server.get(path).status, 200, "{path}");
    }
    let said = fails(&mut server.command(&["backup", "copy.db"]));
    assert!(said.contains("disk is full"), "{said}");

    drop(ballast);
    ledger.finish(server);
    assert_eq!(server.get("/readyz").status, 200);
    ledger.assert_kept_by(server);
}

#[test]
fn a_full_disk_loses_nothing_and_needs_no_restart() {
    if !is_on_a_small_disk() {
        return;
    }
    let (mut server, mut ledger) = (Server::on_sqlite(), Ledger::new("sender"));
    ledger.finish(&server);
    assert_refuses_until_there_is_room(&server, &mut ledger);

    // It is killed while the disk is full, and then stopped while it is.
    for signal in [Signal::KILL, Signal::TERM] {
        let ballast = fill_the_disk();
        wait_for("a refusal", || (!ledger.send(&server)).then_some(()));
        server.stop(signal);
        drop(ballast);
        server.restart();
        ledger.finish(&server);
    }
    ledger.assert_kept_by(&server);
    succeeds(&mut server.command(&["check"]));
    let mut files = fs::read_dir(server.folder()).unwrap().map(|file| file.unwrap().file_name());
    assert!(!files.any(|name| name.to_string_lossy().contains("copy")));
}
