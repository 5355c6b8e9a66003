//! `seamwatch watch`.

use std::fs::{self, File};
use std::process::Child;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::harness::events::{lines, work};
use crate::harness::home::{Home, assert_holds, transcript};
use crate::harness::{Server, Setup, fails, succeeds, wait_for};

/// Stopped without warning when it is dropped.
struct Watcher(Child);

impl Watcher {
    fn start(home: &Home, url: &str) -> Self {
        let log = File::create(home.path().join("log")).unwrap();
        let mut command = home.run(&["watch", "live", "--interval", "20ms", "--server", url]);
        Self(command.stderr(log).spawn().unwrap())
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn wait_for_line(home: &Home, part: &str) {
    wait_for(part, || fs::read_to_string(home.path().join("log")).ok()?.find(part));
}

fn leave_idle(home: &Home, name: &str, hours: u64) {
    let file = File::options().append(true).open(home.path().join(name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_hours(hours)).unwrap();
}

/// Waits until the server has scored all of `path`, and checks it against `analyze`.
fn assert_catches_up(home: &Home, server: &Server, path: &str) {
    let expected = home.analyze(&[path]);
    for session in &expected {
        let route =
            format!("/v1/sessions/{}/{}", session["agent"], session["session"]).replace('"', "");
        wait_for(&route, || {
            (server.get(&route).json()["events"] == session["events"]).then_some(())
        });
    }
    assert_holds(server, &expected);
}

#[test]
fn nothing_is_lost_when_the_watcher_and_then_the_server_is_killed() {
    let (home, mut server) = (Home::new(), Server::start());
    let whole = transcript("claude-code.jsonl");
    // Each cut is inside a line, and the first is inside a response.
    let (first, rest) = whole.split_at(whole.find("cargo test").unwrap());
    let (second, third) = rest.split_at(rest.find("Never cancel").unwrap());

    home.write("live/a.jsonl", first);
    let watcher = Watcher::start(&home, &server.url);
    wait_for_line(&home, "sent 2 events");
    drop(watcher);

    home.append("live/a.jsonl", second);
    let _watcher = Watcher::start(&home, &server.url);
    wait_for_line(&home, "sent ");
    server.kill();
    home.append("live/a.jsonl", third);
    wait_for_line(&home, "trying until it is back");

    let flags = vec!["--listen".to_owned(), server.url.replace("http://", "")];
    let database = Some(server.database.clone());
    let server = Server::with(Setup { flags, database, ..Setup::default() });
    leave_idle(&home, "live/a.jsonl", 1);
    assert_catches_up(&home, &server, "live");
}

#[test]
fn a_file_that_was_rewritten_is_read_again_from_its_start() {
    let (home, server) = (Home::new(), Server::start());
    for (session, turns) in [("first", 3), ("second", 5)] {
        home.write("live/run.jsonl", lines("coder", session, work(turns)));
        succeeds(&mut home.run(&["watch", "live", "--once", "--server", &server.url]));
        let route = format!("/v1/sessions/coder/{session}");
        wait_for(&route, || (server.get(&route).json()["turns"] == turns).then_some(()));
    }
}

#[test]
fn in_the_harnesses_own_folders_old_transcripts_are_left_to_import() {
    let (home, server) = (Home::new(), Server::start());
    home.write(".pi/agent/sessions/recent.jsonl", transcript("pi.jsonl"));
    home.write(".codex/sessions/old.jsonl", transcript("codex.jsonl"));
    leave_idle(&home, ".codex/sessions/old.jsonl", 25);
    succeeds(&mut home.run(&["watch", "--once", "--server", &server.url]));
    assert_catches_up(&home, &server, ".pi");
}

#[test]
fn an_unfinished_line_of_any_length_waits_for_its_end() {
    let (home, server) = (Home::new(), Server::start());
    let long = serde_json::json!({"type": "user", "text": "word ".repeat(1 << 20)});
    let events = lines("a", "s", [work(1), vec![long]].concat());
    let (start, end) = events.split_at(events.len() - 100);
    let once = || succeeds(&mut home.run(&["watch", "a.jsonl", "--once", "--server", &server.url]));
    home.write("a.jsonl", start);
    once();
    home.append("a.jsonl", end);
    once();
    assert_eq!(server.session("a", "s")["events"], 2);
}

#[test]
fn a_single_pass_fails_if_it_leaves_anything_out() {
    let (home, server) = (Home::new(), Server::start());
    let events = lines("a", "s", work(1));
    let refusal = |name| fails(&mut home.run(&["watch", name, "--once", "--server", &server.url]));
    home.write(
        "invalid.jsonl",
        events.clone() + &lines("a", "s", [serde_json::json!({"type": "user"})]),
    );
    assert!(refusal("invalid.jsonl").contains("`text` is required"));
    let wide = [0xfeff].into_iter().chain(events.encode_utf16()).flat_map(u16::to_le_bytes);
    home.write("wide.jsonl", wide.collect::<Vec<_>>());
    assert!(refusal("wide.jsonl").contains("UTF-16"));
}

/// Events with no id and no time. Every day starts and ends alike.
fn day(words: &str) -> String {
    let said = |text| json!({"type": "user", "agent": "a", "session": "s", "text": text});
    ["Good morning.", words, "Good night."].map(|text| format!("{}\n", said(text))).concat()
}

#[test]
fn events_with_no_id_or_time_are_copies_only_if_their_file_is() {
    let (home, server) = (Home::new(), Server::start());
    let held_after = |arguments: &[&str]| {
        succeeds(home.run(arguments).args(["--server", &server.url]));
        server.session("a", "s")["events"].take()
    };
    let watch = ["watch", "live", "--once"];
    home.write("live/other.jsonl", day("Monday."));
    let path = home.write("live/log.jsonl", day("Tuesday."));
    assert_eq!(held_after(&watch), 6);

    home.append("live/log.jsonl", &day("Late on Tuesday."));
    fs::rename(&path, path.with_extension("jsonl.1")).unwrap();
    home.write("live/log.jsonl", day("Wednesday."));
    assert_eq!(held_after(&watch), 12);

    home.write("new.jsonl", day("Thursday."));
    home.write("grown.jsonl", day("Thursday.") + &day("Friday."));
    let files = ["live/log.jsonl.1", "new.jsonl", "new.jsonl", "grown.jsonl", "new.jsonl"];
    assert_eq!(files.map(|file| held_after(&["import", file])), [12, 15, 15, 18, 18]);
}
