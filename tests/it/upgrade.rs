//! Reading the store of an earlier release changes nothing, and migrating it leaves a way back.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::compatibility::{Sample, releases};
use crate::harness::events::drifting;
use crate::harness::{Database, Server, Setup, fails, seamwatch, succeeds, wait_for};

/// The store of a release, as that release left it.
struct Earlier {
    sample: Sample,
    database: Database,
    folder: TempDir,
}

impl Earlier {
    fn each() -> impl Iterator<Item = Self> {
        releases().into_iter().map(|release| {
            let folder = TempDir::new().unwrap();
            let database = Database::fresh(folder.path());
            Self { sample: Sample::restore(&release, &database), database, folder }
        })
    }

    /// Where its migration keeps it.
    fn kept(&self) -> Database {
        let version = self.sample.expected.migrations.len();
        Database(match self.database.0.split_once("%3D") {
            Some((url, schema)) => format!("{url}%3Dbefore_upgrade_{version}_{schema}"),
            None => format!("{}.before-upgrade-{version}", self.database.0),
        })
    }
}

fn on(database: &Database, line: &str) -> Command {
    let mut command = seamwatch();
    command.args(line.split(' ')).env("SEAMWATCH_DATABASE", &database.0);
    command
}

fn export(database: &Database) -> String {
    succeeds(&mut on(database, "export"))
}

fn is_migrated(database: &Database) -> bool {
    let checked = on(database, "check").output().unwrap();
    let said = String::from_utf8(checked.stderr).unwrap();
    assert!(checked.status.success(), "{said}");
    !said.contains("An earlier release wrote")
}

/// SQLite's shared memory holds no data, and every reader writes to it.
fn files(folder: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files = files.filter(|file| !file.file_name().to_string_lossy().ends_with("-shm"));
    files.map(|file| (file.file_name(), fs::read(file.path()).unwrap())).collect()
}

#[test]
fn a_command_that_reads_changes_nothing() {
    for store in Earlier::each() {
        let (before, elsewhere) = (files(store.folder.path()), TempDir::new().unwrap());
        let run = |line| succeeds(on(&store.database, line).current_dir(&elsewhere));

        let events = store.sample.unpack("events.jsonl.gz");
        assert_eq!(run("export").lines().count(), str::from_utf8(&events).unwrap().lines().count());
        assert_eq!(Vec::from_iter(run("tokens list").lines()), store.sample.expected.token_list);
        run("backtest --agent shop");
        if !store.database.is_postgres() {
            run("backup seamwatch.db");
            assert!(!is_migrated(&Database::sqlite(elsewhere.path())));
        }
        assert!(!is_migrated(&store.database));
        assert!(files(store.folder.path()) == before);

        store.database.execute("UPDATE events SET body = 'x' WHERE number = 2");
        fails(&mut on(&store.database, "check"));
    }
}

#[test]
fn reading_leaves_the_files_of_a_killed_server_as_they_are() {
    let mut server = Server::on_sqlite();
    server.tell("shop", "s1", drifting());
    server.kill();
    let before = files(server.folder());
    assert_eq!(succeeds(&mut server.command(&["export"])).lines().count(), 8);
    succeeds(&mut server.command(&["check"]));
    assert!(files(server.folder()) == before);
}

#[test]
fn a_migration_keeps_the_store_as_it_was_and_an_erasure_reaches_that_too() {
    for store in Earlier::each() {
        let (before, kept) = (export(&store.database), store.kept());
        succeeds(&mut on(&store.database, "tokens create new --scope read"));
        assert!(is_migrated(&store.database) && !is_migrated(&kept));
        assert_eq!(export(&kept), before);

        succeeds(&mut on(&store.database, "erase --agent coder --session everything"));
        assert!(export(&kept).len() < before.len() && !is_migrated(&kept));
        assert_eq!(export(&kept), export(&store.database));
    }
}

#[test]
fn an_erasure_that_fails_in_the_copy_leaves_it_whole_and_is_finished_at_the_next_start() {
    for store in Earlier::each() {
        let (before, kept) = (export(&store.database), store.kept());
        succeeds(&mut on(&store.database, "tokens create new --scope read"));
        // This lets a session's events go, but not its row.
        kept.execute(
            "CREATE TABLE anchors (id BIGINT REFERENCES sessions (id));
             INSERT INTO anchors SELECT id FROM sessions",
        );
        fails(&mut on(&store.database, "erase --agent coder --session everything"));
        assert!(export(&kept) == before, "the copy has lost events");

        kept.execute("DROP TABLE anchors");
        let left = export(&store.database);
        assert!(left.len() < before.len());
        let database = Some(store.database.clone());
        let _server = Server::with(Setup { database, ..Setup::default() });
        wait_for("the erasure to reach the copy", || (export(&kept) == left).then_some(()));
    }
}

#[test]
fn retention_reaches_the_copy() {
    for store in Earlier::each() {
        let (config, database) = ("retention.idle = '1s'".to_owned(), Some(store.database.clone()));
        let _server = Server::with(Setup { config, database, ..Setup::default() });
        let count = |database| export(database).lines().count();
        let (kept, events) = (store.kept(), store.sample.unpack("events.jsonl.gz"));
        let before = str::from_utf8(&events).unwrap().lines().count();
        wait_for("the copy to lose what the store has lost", || {
            let (left, left_in_copy) = (count(&store.database), count(&kept));
            assert!(left_in_copy <= left, "a crash now would leave a session in the copy for ever");
            (left < before && left_in_copy == left).then_some(())
        });
    }
}

#[test]
fn the_copy_can_be_declined() {
    for store in Earlier::each() {
        fs::write(store.folder.path().join("config"), "skip_upgrade_copy = true").unwrap();
        let create = "tokens create new --scope read --config config";
        succeeds(on(&store.database, create).current_dir(&store.folder));
        assert!(is_migrated(&store.database));
        fails(&mut on(&store.kept(), "check"));
    }
}
