//! What a release stored opens, whole, in every later one.
//!
//! Each folder in `tests/fixtures/stores` was made by `make.py` with a release that changed the
//! schema, and is never made again.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::harness::events::{compaction, lines};
use crate::harness::{Database, Reply, Server, Setup, succeeds};

/// What the release that made a store said about it.
#[derive(Deserialize)]
struct Expected {
    config: String,
    token: String,
    /// That of the compaction `c1` of `coder/everything`.
    receipt: String,
    /// By path.
    replies: Map<String, Value>,
    /// The SHA-256 of each file, by path.
    migrations: Map<String, Value>,
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn releases() -> Vec<(PathBuf, Expected)> {
    let entries = fs::read_dir(repository().join("tests/fixtures/stores")).unwrap();
    let folders = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.join("expected.json").exists());
    let read = |folder: PathBuf| {
        let expected = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap());
        (folder, expected.unwrap())
    };
    let releases: Vec<_> = folders.map(read).collect();
    assert!(!releases.is_empty());
    releases
}

/// A later version may add fields, and nothing else.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (name, then) in then {
                let now = now.get(name).unwrap_or_else(|| panic!("{at}.{name} is gone"));
                assert_holds(now, then, &format!("{at}.{name}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_holds(now, then, &format!("{at}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

#[test]
fn every_released_store_opens_whole_and_carries_on() {
    for (release, expected) in releases() {
        let folder = TempDir::new().unwrap();
        let database = Database::sqlite(folder.path());
        let mut packed = GzDecoder::new(File::open(release.join("seamwatch.db.gz")).unwrap());
        io::copy(&mut packed, &mut File::create(&database.0).unwrap()).unwrap();
        let server = Server::with(Setup {
            database: Some(database),
            config: expected.config,
            ..Setup::default()
        });
        let call = |method, path: &str, body: String| {
            Reply::of(server.request(method, path).bearer_auth(&expected.token).body(body)).ok()
        };
        for (path, then) in &expected.replies {
            assert_holds(&call(Method::GET, path, String::new()), then, path);
        }

        let retry = json!({"type": "compaction", "id": "c1"});
        let events = lines("coder", "everything", [retry, compaction()])
            + &lines("shop", "new", [compaction()]);
        let reply = call(Method::POST, "/v1/events?wait=true", events);
        let carried_on = json!({"accepted": 2, "duplicates": 1, "warnings": [], "receipts": {"c1": expected.receipt}});
        assert_holds(&reply, &carried_on, "the reply");
        let calibrated = call(Method::GET, "/v1/sessions/shop/new", String::new());
        assert_eq!(calibrated["boundaries"][0]["calibration"], "own");

        // These read every stored event.
        succeeds(&mut server.command(&["rescore"]));
        succeeds(&mut server.command(&["check"]));
    }
}

#[test]
fn no_released_migration_has_been_edited() {
    for (_, expected) in releases() {
        for (path, digest) in expected.migrations {
            let text = fs::read(repository().join(&path)).unwrap();
            assert_eq!(hex::encode(Sha256::digest(text)), digest, "{path}");
        }
    }
}
