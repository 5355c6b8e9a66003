//! Starting and stopping, and what is said when a start fails.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::process::Signal;
use tempfile::TempDir;

use crate::harness::events::{compaction, lines, work};
use crate::harness::{Database, Server, Setup, fails, seamwatch, succeeds};

/// The one line that `serve` prints as it gives up.
#[track_caller]
fn refusal(folder: &Path, flags: &[&str]) -> String {
    let mut command = seamwatch();
    let said = fails(
        command.current_dir(folder).env("SEAMWATCH_LISTEN", "127.0.0.1:0").arg("serve").args(flags),
    );
    assert_eq!(said.lines().count(), 1, "{said}");
    said
}

#[test]
fn a_bad_setting_is_named_in_one_line() {
    let folder = TempDir::new().unwrap();
    for (config, cause) in [
        ("\nlisen = '127.0.0.1:1'", "seamwatch.toml: line 2: unknown field `lisen`"),
        ("false_alarm_rate = 7", "line 1: a false-alarm rate"),
        (
            "[agents.a]\npins = [{ key = 'k', forbid = '(' }]",
            "the pin \"k\" of agent \"a\": `forbid`",
        ),
        ("[agents.a]\ncalibration = 'june'", "the calibration \"june\", which is not stored"),
        ("[retention]\nidle = '0s'", "leave it out to keep every session"),
        ("listen = ", "line 1"),
    ] {
        fs::write(folder.path().join("seamwatch.toml"), config).unwrap();
        let said = refusal(folder.path(), &["--config", "seamwatch.toml"]);
        assert!(said.contains(cause), "{said}");
    }
    for (flags, cause) in [
        (["--config", "missing.toml"], "missing.toml"),
        (["--database", "no/such/folder.db"], "cannot open the database no/such/folder.db"),
        (["--database", "mysql://app:sesame@db/x"], "a file or a postgres:// URL"),
        (["--webhook", "hooks.example/sesame"], "must start with http"),
    ] {
        let said = refusal(folder.path(), &flags);
        assert!(said.contains(cause) && !said.contains("sesame"), "{said}");
    }
}

#[test]
fn a_busy_port_is_named_and_leaves_no_database() {
    let (folder, taken) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    assert!(
        refusal(folder.path(), &["--listen", &address])
            .contains(&format!("cannot listen on {address}"))
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

fn migrate_beyond_this_version(database: &Database) {
    database.execute(if database.is_postgres() {
        "INSERT INTO seamwatch_migrations VALUES (9999, 'later', now(), TRUE, '', 0)"
    } else {
        "PRAGMA user_version = 9999"
    });
}

#[test]
fn either_kind_of_database_is_refused_if_a_newer_version_wrote_it() {
    let mut server = Server::start();
    server.stop(Signal::TERM);
    migrate_beyond_this_version(&server.database);
    assert!(fails(&mut server.command(&["check"])).contains("written by a newer seamwatch"));
}

#[test]
fn a_file_that_this_version_cannot_use_is_refused_untouched() {
    let folder = TempDir::new().unwrap();
    let database = Database::sqlite(folder.path());
    let assert_refused = |cause: &str| {
        let before = fs::read(&database.0).unwrap();
        let said = refusal(folder.path(), &[]);
        assert!(said.contains(cause), "{said}");
        assert!(fs::read(&database.0).unwrap() == before);
        fs::remove_file(&database.0).unwrap();
    };

    Server::with(Setup { database: Some(database.clone()), ..Setup::default() }).stop(Signal::TERM);
    migrate_beyond_this_version(&database);
    assert_refused("written by a newer seamwatch");

    database.execute("CREATE TABLE recipes (name TEXT)");
    assert_refused("belongs to another program");

    fs::write(&database.0, "Dear diary, this is no database. ".repeat(200)).unwrap();
    assert_refused("not a database");
}

#[test]
fn the_database_is_private_to_its_owner() {
    let folder = TempDir::new().unwrap();
    let server =
        Server::with(Setup { database: Some(Database::sqlite(folder.path())), ..Setup::default() });
    server.tell("coder", "s1", work(1));
    let modes: Vec<_> = (fs::read_dir(folder.path()).unwrap())
        .map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777)
        .collect();
    assert_eq!(modes, [0o600; 3]);
}

#[test]
fn a_signal_stops_it_cleanly_with_nothing_lost() {
    let mut server = Server::start();
    for (signal, turns) in [(Signal::TERM, 4), (Signal::INT, 8)] {
        assert_eq!((server.get("/healthz").status, server.get("/readyz").status), (200, 200));
        server.post("/v1/events", lines("coder", "s1", work(4))).ok();
        assert!(server.stop(signal).success(), "{}", server.log());
        server.restart();
        assert_eq!(server.session("coder", "s1")["turns"], turns);
    }
}

#[test]
fn a_config_saved_on_windows_is_read() {
    let mut server = Server::start();
    let text = "\u{feff}[[agents.coder.pins]]\r\nkey = 'naïve'\r\ntext = 'Stay on the branch.'\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (session, bytes) in [("utf-8", text.as_bytes()), ("utf-16", &utf16)] {
        fs::write(server.folder().join("seamwatch.toml"), bytes).unwrap();
        server.restart();
        server.tell("coder", session, [compaction()]);
        assert_eq!(server.session("coder", session)["boundaries"][0]["pins"][0]["key"], "naïve");
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(succeeds(seamwatch().args(["completions", shell])).contains("rescore"));
    }
}
