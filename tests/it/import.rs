//! `seamwatch import`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::events::{lines, work};
use crate::harness::home::{Home, with_input};
use crate::harness::{Server, fails, succeeds};

const ACCEPTED: (&str, &str) = ("200 OK", r#"{"accepted": 1, "duplicates": 0}"#);

struct Request {
    head: String,
    body: Vec<u8>,
    arrival: Instant,
}

/// A server that gives each `(status and headers, body)` in turn. Returns its address.
fn scripted(replies: &'static [(&str, &str)]) -> (String, Receiver<Request>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (log, requests) = mpsc::channel();
    thread::spawn(move || {
        for (status, reply) in replies {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut head = String::new();
            while stream.read_line(&mut head).unwrap() > "\r\n".len() {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.unwrap().parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            log.send(Request { head, body, arrival: Instant::now() }).unwrap();
            let headers = format!("connection: close\r\ncontent-length: {}", reply.len());
            write!(stream.get_mut(), "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{reply}").unwrap();
        }
    });
    (url, requests)
}

fn home_with_two_runs() -> Home {
    let home = Home::new();
    for name in ["a", "b"] {
        home.write(&format!("runs/{name}.jsonl"), lines("coder", name, work(1)));
    }
    home
}

#[test]
fn importing_again_adds_only_what_is_new_even_without_ids() {
    let (home, server) = (Home::new(), Server::start());
    let import = || succeeds(&mut home.run(&["import", "run.jsonl", "--server", &server.url]));
    // More than one request holds, and with many turns alike.
    home.write("run.jsonl", lines("coder", "long", work(1_100)));
    assert_eq!(
        import(),
        format!("Imported 1,100 new events to {}; it had 0 already.\n", server.url)
    );
    home.append("run.jsonl", &lines("coder", "long", work(1)));
    assert_eq!(
        import(),
        format!("Imported 1 new event to {}; it had 1,100 already.\n", server.url)
    );
    assert_eq!(server.session("coder", "long")["turns"], 1_101);
}

#[test]
fn pipes_that_start_alike_are_copies_only_if_they_go_on_alike() {
    let (home, server) = (Home::new(), Server::start());
    let held_after = |day| {
        let said =
            ["Good morning.", day, "Good night."].map(|it| json!({"type": "user", "text": it}));
        let mut import = home.run(&["import", "-", "--server", &server.url]);
        assert!(with_input(&mut import, &lines("a", "s", said)).status.success());
        server.session("a", "s")["events"].take()
    };
    assert_eq!(["Monday.", "Tuesday.", "Monday."].map(held_after), [3, 6, 6]);
}

#[test]
fn a_busy_server_gets_the_same_request_again_when_it_asked_for_it() {
    let (url, requests) = scripted(&[("429 Too Many Requests\r\nretry-after: 1", ""), ACCEPTED]);
    let (home, behind_a_proxy) = (home_with_two_runs(), format!("{url}/watch/"));
    let mut import = home.run(&["import", "runs/a.jsonl", "--server", &behind_a_proxy]);
    succeeds(import.env("SEAMWATCH_TOKEN", "sesame"));

    let (first, second) = (requests.recv().unwrap(), requests.recv().unwrap());
    assert!(first.head.starts_with("POST /watch/v1/events?notify=false&"), "{}", first.head);
    assert!(first.head.contains("authorization: Bearer sesame\r\n"), "{}", first.head);
    assert_eq!((first.head, first.body), (second.head, second.body));
    assert!(second.arrival - first.arrival >= Duration::from_secs(1));
}

#[test]
fn a_refused_file_is_named_and_the_next_is_still_sent() {
    let (url, requests) = scripted(&[("410 Gone", r#"{"error": "it was erased"}"#), ACCEPTED]);
    let errors = fails(&mut home_with_two_runs().run(&["import", "runs", "--server", &url]));
    assert_eq!(errors, "error: runs/a.jsonl: the server answered 410 Gone: it was erased\n");
    assert_eq!(requests.iter().count(), 2);
}

#[test]
fn trouble_that_every_file_would_meet_stops_the_import() {
    for (replies, cause) in [
        (&[("401 Unauthorized", "")][..], "401 Unauthorized (set --token or SEAMWATCH_TOKEN)"),
        (&[("200 OK", "<html>")], "did not answer as seamwatch does"),
        (&[], "cannot reach http://127.0.0.1:"),
    ] {
        let (url, _requests) = scripted(replies);
        let errors = fails(&mut home_with_two_runs().run(&["import", "runs", "--server", &url]));
        assert!(errors.starts_with("error: the import stopped at runs/a.jsonl: "), "{errors}");
        assert!(errors.contains(cause) && errors.lines().count() == 1, "{errors}");
    }
}
