//! What a release stored opens, whole, in every later one.
//!
//! Each folder in `tests/fixtures/stores` was made by `make.py` with a release that changed the
//! schema, and is never made again. The tests open the sample of the database that they run on.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::harness::events::{compaction, lines};
use crate::harness::{Database, Mock, Reply, Server, Setup, succeeds, wait_for};

/// What the release that made a store said about it.
#[derive(Deserialize)]
pub struct Expected {
    /// `RECEIVER` in it stands for a receiver's address.
    config: String,
    /// That of the compaction `c1` of `coder/everything`.
    receipt: String,
    /// Their secrets, by name.
    tokens: BTreeMap<String, String>,
    pub token_list: Vec<String>,
    /// By path.
    replies: BTreeMap<String, Value>,
    /// The messages that a receiver refused, by id.
    undelivered: BTreeMap<String, Value>,
    /// The SHA-256 of each file, by name.
    pub migrations: BTreeMap<String, String>,
}

/// One release's store on one database.
pub struct Sample {
    folder: PathBuf,
    pub expected: Expected,
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(repository().join("tests/fixtures/stores")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let releases: Vec<_> = paths.filter(|path| path.join("sqlite").is_dir()).collect();
    assert!(!releases.is_empty());
    releases
}

impl Sample {
    fn read(release: &Path, database: &str) -> Self {
        let folder = release.join(database);
        let expected = fs::read(folder.join("expected.json")).unwrap();
        Self { folder, expected: serde_json::from_slice(&expected).unwrap() }
    }

    pub fn unpack(&self, name: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        let file = File::open(self.folder.join(name)).unwrap();
        GzDecoder::new(file).read_to_end(&mut bytes).unwrap();
        bytes
    }

    pub fn restore(release: &Path, database: &Database) -> Self {
        let sample =
            Self::read(release, if database.is_postgres() { "postgres" } else { "sqlite" });
        let store = sample.unpack("store.gz");
        if database.is_postgres() {
            database.execute(str::from_utf8(&store).unwrap());
        } else {
            fs::write(&database.0, store).unwrap();
        }
        // No silence lasts over a year. This keeps it listed, and leaves its record as it was.
        database.execute("UPDATE silences SET ends_at = 100 * ends_at");
        sample
    }
}

/// This version, serving a sample.
struct Upgraded {
    sample: Sample,
    server: Server,
    receiver: Mock,
    _folder: TempDir,
}

impl Upgraded {
    fn each() -> impl Iterator<Item = Self> {
        releases().into_iter().map(|release| {
            let folder = TempDir::new().unwrap();
            let database = Database::fresh(folder.path());
            let sample = Sample::restore(&release, &database);
            let receiver = Mock::start();
            let config = sample.expected.config.replace("RECEIVER", &receiver.url);
            let server =
                Server::with(Setup { database: Some(database), config, ..Setup::default() });
            Self { sample, server, receiver, _folder: folder }
        })
    }

    fn get_as(&self, token: &str, path: &str) -> Reply {
        let secret = &self.sample.expected.tokens[token];
        Reply::of(self.server.request(Method::GET, path).bearer_auth(secret))
    }

    fn post(&self, path: &str, body: String) -> Value {
        let secret = &self.sample.expected.tokens["admin"];
        Reply::of(self.server.request(Method::POST, path).bearer_auth(secret).body(body)).ok()
    }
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
fn results_alerts_deliveries_silences_and_tombstones_are_whole() {
    for store in Upgraded::each() {
        for (path, then) in &store.sample.expected.replies {
            assert_ne!(then["items"], json!([]), "the sample has nothing at {path}");
            assert_holds(&store.get_as("admin", path).ok(), then, path);
        }
    }
}

#[test]
fn sessions_and_boundaries_are_found_ranked_and_shown() {
    for store in Upgraded::each() {
        let items = |path| store.get_as("admin", path).ok()["items"].as_array().unwrap().clone();
        assert_eq!(items("/v1/sessions?search=DRIFTED")[0]["session"], "drifted");
        let ranked = items("/v1/boundaries?order=harm");
        assert!(ranked.iter().any(|boundary| boundary["session"] == "drifted"));

        let mut pages = vec!["/?order=harm".to_owned(), "/boundaries".to_owned()];
        for boundary in &ranked {
            let [id, agent, session] =
                ["id", "agent", "session"].map(|it| boundary[it].as_str().unwrap());
            pages.push(format!("/boundaries/{id}"));
            pages.push(format!("/agents/{agent}"));
            pages.push(format!("/sessions/{agent}/{session}"));
        }
        for page in pages.iter().collect::<BTreeSet<_>>() {
            assert_eq!(store.get_as("admin", page).status, 200, "{page}");
        }
    }
}

#[test]
fn events_are_whole() {
    let parse = |lines: &[u8]| -> Value {
        let events = serde_json::Deserializer::from_slice(lines).into_iter::<Value>();
        events.map(Result::unwrap).collect()
    };
    for store in Upgraded::each() {
        let now = succeeds(&mut store.server.command(&["export"]));
        let then = store.sample.unpack("events.jsonl.gz");
        assert_holds(&parse(now.as_bytes()), &parse(&then), "events");
    }
}

#[test]
fn tokens_keep_their_limits() {
    for store in Upgraded::each() {
        let listed = succeeds(&mut store.server.command(&["tokens", "list"]));
        assert_eq!(Vec::from_iter(listed.lines()), store.sample.expected.token_list);
        assert_eq!(store.get_as("shop", "/v1/sessions/shop/drifted").status, 200);
        assert_eq!(store.get_as("shop", "/v1/sessions?agent=coder").ok()["items"], json!([]));
        assert_eq!(store.get_as("revoked", "/v1/sessions").status, 401);
    }
}

#[test]
fn what_was_not_delivered_can_be_sent_again() {
    for store in Upgraded::each() {
        let undelivered = &store.sample.expected.undelivered;
        assert!(!undelivered.is_empty());
        store.post("/v1/deliveries/replay", "{}".to_owned());
        for (id, then) in undelivered {
            let find = || store.receiver.requests().into_iter().find(|request| request.id == *id);
            assert_holds(&wait_for("a delivery", find).body, then, id);
        }
    }
}

#[test]
fn sessions_carry_on() {
    for store in Upgraded::each() {
        let retry = json!({"type": "compaction", "id": "c1"});
        let events = lines("coder", "everything", [retry, compaction()])
            + &lines("shop", "long", [compaction()])
            + &lines("shop", "new", [compaction()]);
        let reply = store.post("/v1/events?wait=true", events);
        let receipts = json!({"c1": store.sample.expected.receipt});
        let carried_on =
            json!({"accepted": 3, "duplicates": 1, "warnings": [], "receipts": receipts});
        assert_holds(&reply, &carried_on, "the reply");
        let calibrated = store.get_as("admin", "/v1/sessions/shop/new").ok();
        assert_eq!(calibrated["boundaries"][0]["calibration"], "own");

        succeeds(&mut store.server.command(&["rescore"]));
        succeeds(&mut store.server.command(&["check"]));
    }
}

#[test]
fn no_released_migration_has_been_edited() {
    for release in releases() {
        for database in ["sqlite", "postgres"] {
            for (name, digest) in Sample::read(&release, database).expected.migrations {
                let path = repository().join("migrations").join(database).join(name);
                let text = fs::read(&path).unwrap();
                assert_eq!(hex::encode(Sha256::digest(text)), digest, "{}", path.display());
            }
        }
    }
}
