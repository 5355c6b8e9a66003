//! Retention, erasure, backup, export, check and rescore.

use std::fs;
use std::io::{ErrorKind, Read};
use std::process::Stdio;

use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::events::{compaction, drifting, lines, work};
use crate::harness::{Database, Reply, Server, Setup, fails, succeeds, wait_for};

#[test]
fn retention_leaves_a_trace_and_a_pruned_session_is_neither_quiet_nor_a_fault() {
    let mut server = Server::start();
    let said =
        json!({"type": "user", "text": "Please move the invoices to the new ledger format."});
    server.tell(
        "shop",
        "s1",
        [vec![said, json!({"type": "memory", "records": 900})], drifting()].concat(),
    );
    let configure = |server: &mut Server, config| {
        fs::write(server.folder().join("seamwatch.toml"), config).unwrap();
        server.restart();
    };
    configure(&mut server, "retention.idle = '1s'");
    let gone = wait_for("retention", || {
        Some(server.get("/v1/sessions/shop/s1")).filter(|reply| reply.status != 200)
    });
    assert_eq!(gone.status, 410);
    assert!(gone.text.contains("removed by retention"), "{gone:?}");
    let tombstone = server.get("/v1/tombstones").ok()["items"][0].clone();
    assert_eq!(
        json!([tombstone["reason"], tombstone["events"], tombstone["generation"]]),
        json!(["retention", 10, 1])
    );

    configure(&mut server, "");
    let summary =
        "The user said: \"Please move the invoices to the new ledger format.\" That is under way.";
    let resumed = [
        json!({"type": "user", "text": "Good morning."}),
        json!({"type": "memory", "records": 10}),
        json!({"type": "compaction", "summary_text": summary}),
    ];
    server.tell("shop", "s1", [resumed.to_vec(), work(20)].concat());
    let session = server.session("shop", "s1");
    assert_eq!(session["pruned"], tombstone);
    assert_eq!(session["boundaries"][0]["verdict"], "insufficient_data");
    assert_eq!(session["boundaries"][0]["findings"], json!([]));
    assert_eq!(session["generation"], 1);
}

fn is_on_disk(server: &Server, word: &str) -> bool {
    let files = fs::read_dir(server.folder()).unwrap();
    let mut contents = files.map(|file| match fs::read(file.unwrap().path()) {
        // A rewrite's temporary file goes as soon as it is made.
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.unwrap(),
    });
    contents.any(|bytes| memchr::memmem::find(&bytes, word.as_bytes()).is_some())
}

#[test]
fn erasing_a_session_wipes_its_text_from_the_disk_and_spares_the_rest() {
    let server = Server::on_sqlite();
    // Enough rounds, among other sessions, for rows to move between pages and a state to be saved.
    for round in 0..12 {
        for (session, word) in
            [("kept", "ordinary"), ("private", "xylophonist"), ("other", "common")]
        {
            let text = format!("Never tell the {word} about plan {round}.");
            let events = [
                json!({"type": "pin", "key": format!("k{round}"), "text": text}),
                json!({"type": "user", "text": text}),
                json!({"type": "compaction", "summary_text": "All went well, and the work carries on."}),
            ];
            let turns = vec![
                json!({"type": "turn", "text": text});
                if session == "private" { 90 } else { 5 }
            ];
            server.tell("chat", session, [turns, events.to_vec()].concat());
        }
    }
    assert!(is_on_disk(&server, "xylophon"));

    let tombstone = Reply::of(server.request(Method::DELETE, "/v1/sessions/chat/private")).ok();
    assert_eq!(tombstone["reason"], "erased");
    assert!(!is_on_disk(&server, "xylophon"));
    assert_eq!(server.get("/v1/sessions/chat/private").status, 410);
    assert_eq!(
        succeeds(&mut server.command(&["check"])),
        "Sessions: 2. Events: 192. Problems: 0.\n"
    );
}

#[test]
fn erasing_wipes_what_retention_removed_first() {
    let mut server = Server::on_sqlite();
    server.tell("chat", "private", [json!({"type": "user", "text": "I am a xylophonist."})]);
    fs::write(server.folder().join("seamwatch.toml"), "retention.idle = '1s'").unwrap();
    server.restart();
    let path = "/v1/sessions/chat/private";
    wait_for("retention", || (server.get(path).status == 410).then_some(()));
    assert!(is_on_disk(&server, "xylophon"));
    Reply::of(server.request(Method::DELETE, path)).ok();
    assert!(!is_on_disk(&server, "xylophon"));
}

#[test]
fn the_erase_command_works_beside_a_server() {
    let server = Server::start();
    server.tell("shop", "s1", drifting());
    let erase = |session| server.command(&["erase", "--agent", "shop", "--session", session]);
    assert!(succeeds(&mut erase("s1")).contains("erased on request"));
    assert!(fails(&mut erase("s2")).contains("no such session"));
    for list in ["sessions", "boundaries", "alerts"] {
        assert_eq!(server.get(&format!("/v1/{list}")).ok()["items"], json!([]));
    }
}

#[test]
fn an_export_goes_on_past_a_session_that_is_erased_meanwhile() {
    let server = Server::start();
    // It overfills the pipe, which holds the export up.
    let long = json!({"type": "turn", "text": "Counting. ".repeat(50_000)});
    server.tell("shop", "long", [long]);
    server.tell("shop", "erased", work(1));
    server.tell("shop", "last", work(1));
    let mut export = server.command(&["export"]);
    let mut export = export.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    export.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    succeeds(&mut server.command(&["erase", "--agent", "shop", "--session", "erased"]));

    let output = export.wait_with_output().unwrap();
    let [events, said] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success() && said.contains(r#""shop/erased" was removed"#), "{said}");
    assert!(events.contains(r#""last""#) && !events.contains(r#""erased""#));
}

#[test]
fn a_rescore_goes_on_past_a_session_that_is_removed_meanwhile() {
    let server = Server::on_sqlite();
    for session in ["first", "removed", "last"] {
        server.tell("shop", session, work(1));
    }
    server.database.execute(
        "CREATE TRIGGER meanwhile AFTER UPDATE OF epoch ON sessions
         BEGIN DELETE FROM sessions WHERE session = 'removed'; END",
    );
    assert_eq!(succeeds(&mut server.command(&["rescore"])), "Sessions rescored: 2\n");
}

#[test]
fn a_log_with_a_gap_is_never_taken_for_a_whole_one() {
    let server = Server::start();
    server.tell("shop", "damaged", vec![json!({"type": "turn"}); 1_200]);
    // Wider than what is read at a time.
    server.database.execute("DELETE FROM events WHERE number BETWEEN 3 AND 1195");
    server.tell("shop", "sound", drifting());

    let export = server.command(&["export"]).output().unwrap();
    let [events, said] = [export.stdout, export.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(export.status.code(), Some(1));
    assert!(said.contains(r#"events are missing from "shop/damaged""#), "{said}");
    assert_eq!(events.lines().count(), 7 + 8, "all that is left is saved");

    let said = fails(&mut server.command(&["backtest"]));
    assert!(said.contains(r#"events are missing from "shop/damaged""#), "{said}");
}

#[test]
fn a_backup_taken_while_serving_serves_the_same() {
    let server = Server::on_sqlite();
    server.tell("shop", "s1", drifting());
    succeeds(&mut server.command(&["backup", "copy.db"]));
    assert!(fails(&mut server.command(&["backup", "copy.db"])).contains("overwrites nothing"));

    let copy = Database(server.folder().join("copy.db").to_str().unwrap().to_owned());
    let restored = Server::with(Setup { database: Some(copy), ..Setup::default() });
    assert_eq!(restored.session("shop", "s1"), server.session("shop", "s1"));
}

#[test]
fn a_backup_that_is_interrupted_leaves_no_copy() {
    let (mut server, folder) = (Server::on_sqlite(), TempDir::new().unwrap());
    server.stop(Signal::TERM);
    let target = folder.path().join("copy.db");
    let backup = || server.command(&["backup", target.to_str().unwrap()]);
    let names = || Vec::from_iter(folder.path().read_dir().unwrap().map(|it| it.unwrap().path()));
    // Enough for a copy to take a while.
    server.database.execute("CREATE TABLE ballast AS SELECT zeroblob(100000000)");
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let mut running = backup().spawn().unwrap();
        wait_for("the copy to begin", || names().first()?.join("copy").exists().then_some(()));
        kill_process(Pid::from_child(&running), signal).unwrap();
        assert!(!running.wait().unwrap().success());
        assert_eq!(names().len(), usize::from(signal == Signal::KILL));
    }
    succeeds(&mut backup());
    assert_eq!(names(), [target]);
}

#[test]
fn events_taken_under_a_clock_that_was_far_ahead_are_exported_in_their_order() {
    let (source, target) = (Server::start(), Server::start());
    source.tell("shop", "s1", drifting());
    source.database.execute("UPDATE events SET timestamp = timestamp * 2 WHERE number > 4");
    target.post("/v1/events?wait=true", succeeds(&mut source.command(&["export"]))).ok();
    assert_eq!(target.session("shop", "s1")["boundaries"][0]["verdict"], "drifted");
}

#[test]
fn an_export_is_imported_to_the_same_results() {
    let (source, target) = (Server::start(), Server::start());
    let late = json!({"type": "compaction", "id": "early", "timestamp": "2026-01-05T10:00:00Z", "version": "7"});
    source.tell("shop", "s1", [work(25), drifting(), vec![late]].concat());
    let exported = succeeds(&mut source.command(&["export"]));
    fs::write(target.folder().join("events.jsonl"), &exported).unwrap();
    succeeds(&mut target.command(&["import", "events.jsonl"]));

    // An event that had no id is given one.
    let without_event_ids = |mut session: Value| {
        for boundary in session["boundaries"].as_array_mut().unwrap() {
            boundary["event_id"].take();
        }
        session
    };
    assert_eq!(
        without_event_ids(target.session("shop", "s1")),
        without_event_ids(source.session("shop", "s1"))
    );
    assert_eq!(succeeds(&mut target.command(&["export"])), exported);
    assert_eq!(source.post("/v1/events", exported).ok()["accepted"], 0);
}

#[test]
fn an_export_is_not_taken_for_the_events_that_another_store_has_under_its_numbers() {
    let (source, target) = (Server::start(), Server::start());
    for server in [&source, &target] {
        server.tell("shop", "s1", drifting());
    }
    let exported = succeeds(&mut source.command(&["export"]));
    assert_eq!(target.post("/v1/events?wait=true", exported).ok()["accepted"], 8);
    assert_eq!(target.session("shop", "s1")["generation"], 2);
}

#[test]
fn an_erasure_that_was_cut_short_is_finished_at_the_next_start() {
    let mut server = Server::on_sqlite();
    server.tell("chat", "private", [json!({"type": "user", "text": "I am a xylophonist."})]);
    // A reader keeps the write-ahead log, and the text in it, from being emptied.
    server.database.execute_and_hold("BEGIN; SELECT * FROM events", || {
        let erasure = Reply::of(server.request(Method::DELETE, "/v1/sessions/chat/private"));
        assert_eq!(erasure.status, 503);
    });
    assert!(is_on_disk(&server, "xylophon"));
    server.restart();
    wait_for("the wipe", || (!is_on_disk(&server, "xylophon")).then_some(()));
}

#[test]
fn check_finds_results_that_differ_from_the_log_and_rescore_mends_them() {
    let server = Server::start();
    server.tell("shop", "s1", drifting());
    let before = server.session("shop", "s1");
    let problems = || {
        let output = server.command(&["check"]).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    };

    server.database.execute("UPDATE boundaries SET body = replace(body, 'drifted', 'stable')");
    assert!(problems().contains("its boundaries do not match its log"));
    assert_eq!(succeeds(&mut server.command(&["rescore"])), "Sessions rescored: 1\n");
    assert_eq!(server.session("shop", "s1"), before);
    succeeds(&mut server.command(&["check"]));

    server.database.execute("DELETE FROM events WHERE number = 3");
    assert!(problems().contains("its log holds 7 of its 8 events"));
    assert!(
        fails(&mut server.command(&["rescore", "--agent", "nobody"])).contains("no stored session")
    );
}

#[test]
fn a_session_that_cannot_be_scored_is_set_aside_and_holds_up_no_other() {
    let mut server = Server::start();
    server.tell("coder", "broken", work(3));
    server.database.execute("UPDATE events SET body = 'x' || body WHERE number = 2");
    server.restart();

    let both = lines("coder", "broken", [compaction()]) + &lines("coder", "sound", drifting());
    let reply = server.post("/v1/events?wait=true", both).ok();
    assert_eq!(reply["warnings"], json!(["the events are stored, but some scores are not ready"]));
    assert_eq!(reply["recommendations"][0]["session"], "sound");
    let broken = server.session("coder", "broken");
    assert!(
        broken["scoring_error"].as_str().unwrap().contains("event 2 cannot be read"),
        "{broken}"
    );

    server.database.execute("UPDATE events SET body = substr(body, 2) WHERE number = 2");
    succeeds(&mut server.command(&["rescore", "--session", "broken"]));
    let mended = server.session("coder", "broken");
    assert_eq!((&mended["scoring_error"], &mended["generation"]), (&Value::Null, &json!(1)));
}
