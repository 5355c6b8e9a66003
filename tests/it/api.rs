//! Sending events and reading results.

use std::io::{Read, Write};
use std::net::TcpStream;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::events::{compaction, drifting, lines, usual_window, work};
use crate::harness::{Reply, Server};

#[test]
fn a_change_of_habits_is_drift_and_rolls_back_to_the_checkpoint() {
    let server = Server::start();
    let checkpoint = json!({"type": "checkpoint", "ref": "3f2a91c"});
    let reply = server.tell("shop", "s1", [vec![checkpoint], drifting()].concat());
    let advice = &reply["recommendations"][0];
    assert_eq!((&advice["agent"], &advice["session"]), (&json!("shop"), &json!("s1")));
    assert_eq!((&advice["action"], &advice["checkpoint"]), (&json!("rollback"), &json!("3f2a91c")));

    let boundary = &server.session("shop", "s1")["boundaries"][0];
    assert_eq!(boundary["verdict"], "drifted");
    for signal in ["tools", "vocabulary", "topic"] {
        assert!(boundary["scores"][signal].as_f64().unwrap() > 0.9, "{boundary}");
    }
    let path = format!("/v1/boundaries/{}", boundary["id"].as_str().unwrap());
    assert_eq!(&server.get(&path).ok(), boundary);
}

#[test]
fn unchanged_habits_are_stable_and_need_no_advice() {
    let server = Server::start();
    let events = [vec![usual_window(); 6], vec![compaction(), usual_window()]].concat();
    let reply = server.tell("shop", "s1", events);
    assert_eq!(
        reply,
        json!({"accepted": 8, "duplicates": 0, "warnings": [], "recommendations": []})
    );
    assert_eq!(server.session("shop", "s1")["boundaries"][0]["verdict"], "stable");
}

#[test]
fn too_little_data_never_reads_as_healthy() {
    let server = Server::start();
    let verdict = |session| server.session("coder", session)["boundaries"][0]["verdict"].clone();
    server.tell("coder", "cut short", [work(40), vec![compaction()], work(3)].concat());
    assert_eq!(verdict("cut short"), "pending");
    server.tell("coder", "cut short", [json!({"type": "session_end"})]);
    assert_eq!(verdict("cut short"), "insufficient_data");

    server.tell("coder", "young", [work(3), vec![compaction()], work(20)].concat());
    assert_eq!(verdict("young"), "insufficient_data");
}

#[test]
fn the_first_copy_of_an_id_stands_and_a_retry_gets_the_same_receipt() {
    let server = Server::start();
    let copy = |trigger| json!({"type": "compaction", "id": "c1", "trigger": trigger});
    let first = server.tell("coder", "s1", [copy("first"), copy("second")]);
    let retry = server.tell("coder", "s1", [copy("third")]);
    let elsewhere = server.tell("coder", "s2", [copy("fourth")]);

    let counts =
        [&first, &retry, &elsewhere].map(|reply| json!([reply["accepted"], reply["duplicates"]]));
    assert_eq!(json!(counts), json!([[1, 1], [0, 1], [1, 0]]));
    assert_eq!(first["receipts"], retry["receipts"]);
    assert_ne!(first["receipts"], elsewhere["receipts"]);
    assert_eq!(server.session("coder", "s1")["boundaries"][0]["trigger"], "first");
}

#[test]
fn a_session_can_be_read_as_soon_as_its_events_are_acknowledged() {
    let server = Server::start();
    let (agent, session) = ("équipe/a b", "50% ?#'\";--");
    server.post("/v1/events", lines(agent, session, work(5))).ok();
    let read = server.session(agent, session);
    assert_eq!(
        (&read["agent"], &read["session"], &read["turns"]),
        (&json!(agent), &json!(session), &json!(5))
    );
}

#[test]
fn a_timestamp_far_ahead_refuses_the_whole_request() {
    let server = Server::start();
    let events =
        [json!({"type": "turn"}), json!({"type": "turn", "timestamp": "2999-01-01T00:00:00Z"})];
    let reply = server.post("/v1/events", lines("coder", "s1", events));
    let problem = &reply.json()["events"][0];
    assert_eq!(
        (reply.status, &problem["index"], &problem["field"]),
        (422, &json!(1), &json!("timestamp"))
    );
    assert_eq!(server.get("/v1/sessions/coder/s1").status, 404);
}

/// Follows `next` to the end of a list, and gives one field of each item.
fn all_pages(server: &Server, path: &str, field: &str) -> Value {
    let (mut items, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = server.get(&format!("{path}&cursor={cursor}")).ok();
        items.extend(page["items"].as_array().unwrap().iter().map(|item| item[field].clone()));
        match page["next"].as_str() {
            Some(next) => cursor = next.to_owned(),
            None => return items.into(),
        }
    }
}

#[test]
fn lists_are_newest_first_and_page_and_filter() {
    let server = Server::start();
    for (number, (agent, session)) in
        [("a", "one"), ("b", "two"), ("a", "t_o"), ("a", "four")].iter().enumerate()
    {
        let event = json!({"type": "compaction", "timestamp": 1_700_000_000 + number});
        server.tell(agent, session, [event.clone(), event]);
    }
    let sessions = |query| all_pages(&server, &format!("/v1/sessions?{query}"), "session");
    assert_eq!(sessions("limit=3"), json!(["four", "t_o", "two", "one"]));
    assert_eq!(sessions("limit=1&agent=a"), json!(["four", "t_o", "one"]));
    assert_eq!(sessions("session=two"), json!(["two"]));
    assert_eq!(sessions("search=T_O"), json!(["t_o"]));
    assert_eq!(all_pages(&server, "/v1/boundaries?limit=1&agent=b", "generation"), json!([2, 1]));
    assert_eq!(all_pages(&server, "/v1/boundaries?verdict=drifted", "id"), json!([]));
}

#[test]
fn every_refusal_is_json_that_names_its_cause() {
    let server = Server::start();
    for (method, path, status, cause) in [
        (Method::GET, "/v1/sessions/no/body", 404, "no such session"),
        (Method::GET, "/v1/boundaries/b_0", 404, "no such boundary"),
        (Method::GET, "/v1/sessions?limit=0", 400, "1 to 1000"),
        (Method::GET, "/v1/sessions?cursor=nonsense", 400, "cursor"),
        (Method::GET, "/v1/boundaries?verdict=fine", 400, "verdict"),
        (Method::POST, "/v1/events?wait=maybe", 400, "wait"),
        (Method::GET, "/v1/events", 405, "method"),
        (Method::GET, "/v1/nothing", 404, "no such route"),
    ] {
        let reply = Reply::of(server.request(method, path));
        assert_eq!(reply.status, status, "{path}");
        assert!(reply.json()["error"].as_str().unwrap().contains(cause), "{path}: {reply:?}");
    }
}

#[test]
fn a_body_past_the_limit_is_refused_before_it_is_sent() {
    let server = Server::start();
    let mut link = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let head = "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n";
    link.write_all(head.as_bytes()).unwrap();
    let mut status = [0; 12];
    link.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}
