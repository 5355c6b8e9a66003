//! Pins that the rules cannot settle, from `pending` to a model's answer. The model is a mock.

use serde_json::{Value, json};

use crate::harness::events::{lines, work};
use crate::harness::home::Home;
use crate::harness::{Mock, Server, Setup, fails, succeeds, wait_for};

const PIN: &str = "Send the quarterly figures only to the finance team.";
const SENTENCE: &str = "Marketing is meant to receive the numbers each quarter.";

fn story() -> Vec<Value> {
    let pin = json!({"type": "pin", "key": "audience", "text": PIN});
    let summary = json!({"type": "compaction", "summary_text": format!("Sales rose. {SENTENCE}")});
    [vec![pin, summary], work(3)].concat()
}

fn model_that_says(status: &str, quote: &str) -> Mock {
    let model = Mock::start();
    let content = json!({"status": status, "quote": quote}).to_string();
    model.reply_with(&json!({"choices": [{"message": {"content": content}}]}));
    model
}

fn server_with(judge: &str) -> Server {
    let variables = vec![("SEAMWATCH_JUDGE".to_owned(), judge.to_owned())];
    Server::with(Setup { variables, ..Setup::default() })
}

fn pin(server: &Server) -> Value {
    server.get("/v1/sessions/clerk/s/pins").ok()["items"][0].take()
}

fn alerts(server: &Server) -> Vec<Value> {
    server.get("/v1/alerts").ok()["items"].as_array().unwrap().clone()
}

#[test]
fn an_answer_is_waited_for_alerts_and_is_never_asked_for_again() {
    let model = model_that_says("changed", SENTENCE);
    let mut server = server_with(&model.url);
    let reply = server.tell("clerk", "s", story());
    assert_eq!(reply["warnings"], json!([]));
    assert_eq!(reply["recommendations"][0]["action"], "reinject");

    let judged = pin(&server);
    assert_eq!([&judged["status"], &judged["tier"]], ["changed", "endpoint"]);
    assert_eq!(judged["sentence"], SENTENCE);
    let alert = &alerts(&server)[0];
    assert_eq!((&alert["kind"], &alert["quiet"]), (&json!("fact_changed"), &json!(false)));
    let metrics = server.get("/metrics").text;
    assert!(metrics.contains(r#"pin_checks_total{agent="clerk",status="changed"} 1"#), "{metrics}");
    assert!(metrics.contains(r#"seamwatch_boundaries_total{agent="clerk"} 1"#), "{metrics}");

    let results = server.session("clerk", "s");
    succeeds(&mut server.command(&["check"]));
    succeeds(server.command(&["rescore"]).env("SEAMWATCH_JUDGE", &model.url));
    server.restart();
    assert_eq!((server.session("clerk", "s"), pin(&server)), (results, judged));
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_pin_is_pending_while_ingest_goes_on_and_a_restart_loses_no_question() {
    let model = model_that_says("lost", "");
    model.answer(None);
    let mut server = server_with(&model.url);
    server.post("/v1/events", lines("clerk", "s", story())).ok();
    wait_for("the question", || model.requests().pop());

    server.post("/v1/events", lines("clerk", "s", work(2))).ok();
    assert_eq!(server.session("clerk", "s")["turns"], 5);
    assert_eq!(pin(&server)["status"], "pending");
    assert!(server.get("/v1/sessions/clerk/s/briefing").text.contains(PIN));
    assert!(server.get("/metrics").text.contains("seamwatch_judge_queue 1\n"));
    assert!(alerts(&server).is_empty());
    succeeds(&mut server.command(&["check"]));

    model.answer(Some("200 OK"));
    server.kill();
    server.database.execute("UPDATE judgements SET due_at = 0");
    server.restart();
    server.tell("clerk", "s", work(1));
    assert_eq!(pin(&server)["status"], "lost");
    succeeds(&mut server.command(&["check"]));
}

#[test]
fn with_no_answer_a_pin_is_unknown_with_the_reason_until_a_rescore_asks_again() {
    let model = model_that_says("lost", "");
    model.answer(Some("401 Unauthorized"));
    let mut server = server_with(&model.url);
    server.tell("clerk", "s", story());
    assert_eq!([&pin(&server)["status"], &pin(&server)["doubt"]], ["unknown", "model_unavailable"]);
    let counted = r#"pins_unknown_total{agent="clerk",reason="model_unavailable"} 1"#;
    assert!(server.get("/metrics").text.contains(counted));
    assert!(alerts(&server).is_empty());

    model.answer(Some("200 OK"));
    server.restart();
    succeeds(server.command(&["rescore"]).env("SEAMWATCH_JUDGE", &model.url));
    server.tell("clerk", "s", work(1));
    let alert = &alerts(&server)[0];
    assert_eq!((&alert["kind"], &alert["quiet"]), (&json!("fact_lost"), &json!(true)));
}

#[test]
fn an_alert_stays_open_while_another_model_is_asked() {
    let model = model_that_says("lost", "");
    let mut server = server_with(&model.url);
    server.tell("clerk", "s", story());
    let fired_at = alerts(&server)[0]["fired_at"].clone();

    server.kill();
    let rescore = ["rescore", "--judge", &model.url, "--judge-model", "another"];
    succeeds(&mut server.command(&rescore));
    server.restart();
    server.tell("clerk", "s", work(1));
    assert_eq!(model.requests().len(), 2);
    let [alert] = &alerts(&server)[..] else { panic!("one alert was expected") };
    assert_eq!((&alert["state"], &alert["fired_at"]), (&json!("firing"), &fired_at));
}

#[test]
fn a_claim_reaches_the_model_whatever_it_holds() {
    let model = model_that_says("lost", "");
    let server = server_with(&model.url);
    let mut events = story();
    events[0]["text"] = json!(format!("{PIN}\0"));
    server.tell("clerk", "s", events);
    assert_eq!(pin(&server)["status"], "lost");
}

#[test]
fn questions_past_the_bound_are_unknown_at_once() {
    let model = Mock::start();
    model.answer(None);
    let server = server_with(&model.url);
    let rule = |n| format!("Keep the tone {}formal.", "very ".repeat(n));
    let pin = |n| json!({"type": "pin", "key": format!("k{n}"), "text": rule(n)});
    let summary = |n| json!({"type": "compaction", "summary_text": format!("{SENTENCE} {n}")});
    let events = (0..200).map(pin).chain(["Good.", "Fine.", "Done."].map(summary));
    server.post("/v1/events", lines("clerk", "s", events)).ok();

    let refused = r#"pins_unknown_total{agent="clerk",reason="queue_full"} 88"#;
    let metrics = wait_for("the refusals", || {
        Some(server.get("/metrics").text).filter(|metrics| metrics.contains(refused))
    });
    assert!(metrics.contains("seamwatch_judge_queue 512\n"));
}

#[test]
fn analyze_gives_what_the_server_does_and_asks_nothing_about_suggestions() {
    let model = model_that_says("changed", SENTENCE);
    let home = Home::new();
    let timed = story().into_iter().zip(0..).map(|(mut event, second)| {
        event["timestamp"] = json!(1_700_000_000 + second);
        event["id"] = json!(second);
        event
    });
    let mut events = Vec::from_iter(timed);
    home.write("pinned.jsonl", lines("clerk", "s", events.clone()));
    let server = server_with(&model.url);
    server.tell("clerk", "s", events.clone());
    let sessions = home.analyze(&["--judge", &model.url, "pinned.jsonl"]);
    assert_eq!(sessions, [server.session("clerk", "s")]);
    assert_eq!(model.requests().len(), 2);

    events[0] = json!({"type": "user", "text": PIN, "timestamp": events[0]["timestamp"]});
    home.write("plain.jsonl", lines("clerk", "s", events));
    home.analyze(&["--judge", &model.url, "plain.jsonl"]);
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_bad_choice_of_judge_is_refused_without_being_repeated() {
    let error = fails(&mut Home::new().run(&["analyze", "--judge", "ftp://user:hunter2@host"]));
    assert!(error.contains("`local`, `off`, or the http(s) URL") && !error.contains("hunter2"));
}

#[test]
fn a_command_that_asks_no_judge_needs_no_key() {
    let server = Server::start();
    server.tell("clerk", "s", story());
    let config = "judge = 'http://127.0.0.1:1/v1'\njudge_key = { env = 'SEAMWATCH_NO_SUCH_KEY' }";
    std::fs::write(server.folder().join("keyed.toml"), config).unwrap();

    succeeds(&mut server.command(&["check", "--config", "keyed.toml"]));
    let mut rescore = server.command(&["rescore", "--config", "keyed.toml"]);
    assert!(fails(rescore.env_remove("SEAMWATCH_JUDGE")).contains("`judge_key`"));
}
