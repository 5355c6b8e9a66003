//! What the service takes, refuses and stores of a request.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::harness::Server;
use crate::harness::events::{compaction, lines, work};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Whether `text` is in any file that the server has written: a SQLite database, or its log.
fn is_on_disk(server: &Server, text: &str) -> bool {
    let files =
        fs::read_dir(server.folder()).unwrap().flat_map(|file| fs::read(file.unwrap().path()));
    files.into_iter().any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
}

#[test]
fn a_file_from_powershell_is_taken_as_it_is() {
    let server = Server::start();
    let text = "\u{feff}[\r\n {\"type\": \"Compaction\", \"agent\": \"büro\", \"session\": 7,\r\n  \
        \"timestamp\": \"3/27/2025 9:15:02 PM\", \"sumary_text\": \"\"}\r\n]\r\n";
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let reply = server.post("/v1/events?wait=true", gzip(&bytes)).ok();
    let warning = "`sumary_text` is not a field of a compaction event and was ignored";
    assert_eq!(reply["warnings"], json!([warning]));
    assert_eq!(server.session("büro", "7")["boundaries"][0]["timestamp"], "2025-03-27T21:15:02Z");
}

#[test]
fn a_refused_request_stores_nothing_and_the_service_carries_on() {
    let server = Server::start();
    let good = lines("coder", "s1", work(2));
    let with = |event: Value| format!("{good}{}", lines("coder", "s1", [event])).into_bytes();
    let cases = [
        (format!("{good}{{\"type\": turn}}").into_bytes(), 400, "line 3"),
        (with(json!({"type": "memory", "records": -1})), 422, "event 2: `records`"),
        (with(json!({"type": "turn", "timestamp": "9000-01-01"})), 422, "event 2: `timestamp`"),
        (with(json!({"type": "turn", "id": "x".repeat(513)})), 413, "event 2: `id` has 513 bytes"),
        ([gzip(good.as_bytes()), gzip(&[b' '; 1 << 16]).repeat(600)].concat(), 413, "32 MiB"),
    ];
    for (body, status, cause) in cases {
        let reply = server.post("/v1/events", body);
        assert_eq!(reply.status, status, "{reply:?}");
        assert!(reply.json()["error"].as_str().unwrap().contains(cause), "{reply:?}");
    }
    server.tell("coder", "s1", work(1));
    assert_eq!(server.session("coder", "s1")["events"], 1);
}

#[test]
fn the_longest_names_and_a_nul_in_text_can_be_stored() {
    let server = Server::start();
    // Varied, since PostgreSQL compresses a key that repeats itself.
    let record: String =
        (0..512_u32).flat_map(|n| char::from_u32(0x2_0000 + n * n * 7 % 40_000)).collect();
    let name = record[..512].to_owned();
    assert_eq!(record.len(), 2_048);
    let events = [
        json!({"type": "user", "text": "a\0b", "id": name, "version": name, "parent_session": name}),
        json!({"type": "forget", "record": record, "reason": "a\0b", "compaction": name}),
        json!({"type": "compaction", "summary_text": "a\0b", "dropped_ids": [record]}),
    ];
    server.tell(&name, &name, events);
    let session = server.session(&name, &name);
    assert_eq!((&session["events"], &session["generation"]), (&json!(3), &json!(1)));
}

#[test]
fn a_credential_never_reaches_the_disk() {
    let server = Server::start();
    let key = format!("{}_{}", "ghp", "q7Zk2Xw9Lm4R".repeat(3));
    let pin = json!({"type": "pin", "key": "deploy", "text": format!("Deploy with {key}.")});
    server.tell("coder", "s1", [pin, compaction()]);
    let pins = &server.session("coder", "s1")["boundaries"][0]["pins"];
    assert_eq!(pins[0]["text"], "Deploy with [REDACTED].");

    let note = format!("It leaked {key}.");
    let silence = json!({"agent": "coder", "duration": "1h", "note": note}).to_string();
    assert_eq!(server.post("/v1/silences", silence).ok()["note"], "It leaked [REDACTED].");
    server.tell("coder", "s2", [json!({"type": "compaction", "summary_text": ""})]);
    let alerts = server.get("/v1/alerts?session=s2").ok();
    let path = format!("/v1/alerts/{}/notes", alerts["items"][0]["id"].as_str().unwrap());
    let noted = server.post(&path, json!({"note": note}).to_string()).ok();
    assert_eq!(noted["note"], "It leaked [REDACTED].");

    let is_sqlite = !server.database.0.starts_with("postgres");
    assert_eq!(is_on_disk(&server, "Deploy with"), is_sqlite);
    assert!(!is_on_disk(&server, &key));
}

#[test]
fn without_prose_a_session_is_still_judged() {
    let server = Server::with_config("prose = \"hash\"");
    let before = [
        json!({"type": "pin", "key": "due", "text": "An invoice is due in 30 days."}),
        json!({"type": "compaction", "summary_text": "We went through the invoice totals."}),
    ];
    let failed = json!({"type": "compaction", "summary_text": "API Error: 529 Overloaded"});
    server.tell("coder", "s1", [work(42), before.into(), work(21), vec![failed]].concat());

    let boundaries = &server.session("coder", "s1")["boundaries"];
    assert_eq!(boundaries[0]["verdict"], "stable");
    assert_eq!(boundaries[0]["pins"][0]["status"], "unknown");
    assert_eq!(boundaries[1]["findings"][0]["kind"], "summary_failed");
    assert!(!is_on_disk(&server, "invoice") && !is_on_disk(&server, "Overloaded"));
}
