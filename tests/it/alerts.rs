//! Alerts through the API and the command line, and their delivery through crashes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::harness::{Mock, Server, Setup, events, fails, seamwatch, succeeds, wait_for};

fn untraced_loss() -> [Value; 1] {
    [json!({"type": "compaction", "records_before": 5, "records_after": 3})]
}

fn webhook(name: &str, url: &str, more: &str) -> String {
    format!("[[receivers]]\nname = '{name}'\nkind = 'webhook'\nurl = '{url}'\n{more}\n")
}

fn items(server: &Server, path: &str) -> Vec<Value> {
    server.get(path).ok()["items"].as_array().unwrap().clone()
}

fn run(server: &Server, command: &str) -> String {
    succeeds(&mut server.command(&command.split(' ').collect::<Vec<_>>()))
}

#[test]
fn a_webhook_gets_the_alert_that_the_api_shows() {
    let mock = Mock::start();
    let flags = ["--webhook", &mock.url, "--public-url", "https://watch.example/seams/"];
    let server = Server::with(Setup { flags: flags.map(Into::into).into(), ..Setup::default() });
    server.tell("shop bot", "s1", events::drifting());

    let request = wait_for("the webhook", || mock.requests().pop());
    let alert = items(&server, "/v1/alerts").remove(0);
    let body = json!({"type": "alert.firing", "timestamp": alert["fired_at"], "data": alert});
    assert_eq!(request.body, body);
    let boundary = &server.session("shop bot", "s1")["boundaries"][0];
    let page =
        format!("https://watch.example/seams/boundaries/{}", boundary["id"].as_str().unwrap());
    assert_eq!((&alert["url"], &alert["findings"]), (&json!(page), &boundary["findings"]));
}

#[test]
fn alerts_are_filtered_paged_acknowledged_and_resolved() {
    let server = Server::start();
    server.tell("a", "drifts", events::drifting());
    server.tell("b", "loses", untraced_loss());
    let id = items(&server, "/v1/alerts?agent=b")[0]["id"].as_str().unwrap().to_owned();
    let sessions = |query: &str| -> Vec<Value> {
        items(&server, &format!("/v1/alerts?{query}"))
            .iter()
            .map(|it| it["session"].clone())
            .collect()
    };
    let next = server.get("/v1/alerts?limit=1").ok()["next"].as_str().unwrap().to_owned();
    assert_eq!(sessions(&format!("cursor={next}")), ["drifts"]);
    assert_eq!(sessions("severity=critical"), ["loses"]);

    let shown = run(&server, &format!("alerts ack {id} --note mine\x1b[2J"));
    assert!(shown.contains("acknowledged") && shown.contains("mine\u{fffd}[2J"), "{shown}");
    assert_eq!(sessions("state=firing"), ["drifts"]);
    assert_eq!(sessions("open=true"), ["loses", "drifts"]);

    let resolve = format!("/v1/alerts/{id}/resolve");
    assert_eq!(server.post(&resolve, r#"{"resolution": "repaired"}"#).status, 422);
    assert_eq!(server.post(&resolve, "").ok()["resolution"], "handled");
    for _ in 0..2 {
        let shown = run(&server, &format!("alerts resolve {id} --false-alarm"));
        assert!(shown.contains("resolved (false_alarm)"), "{shown}");
    }
    let counted = "seamwatch_alerts_resolved_total{resolution=\"false_alarm\"} 1\n";
    assert!(server.get("/metrics").text.contains(counted));
    assert!(!run(&server, "alerts list").contains(&id));
    assert!(run(&server, "alerts list --all").contains(&id));
    assert_eq!(server.post(&format!("/v1/alerts/{id}/acknowledge"), "").status, 409);
    assert_eq!(server.get("/v1/alerts/al_unknown").status, 404);
    assert_eq!(server.get("/v1/alerts?state=loud").status, 400);
}

#[test]
fn many_alerts_are_triaged_at_once_noted_guarded_and_undone() {
    let server = Server::start();
    ["a", "b"].iter().for_each(|session| drop(server.tell("bot", session, untraced_loss())));
    let alerts = items(&server, "/v1/alerts");
    let [a, b] = [0, 1].map(|index| alerts[index]["id"].as_str().unwrap());

    assert_eq!(
        run(&server, &format!("alerts resolve {a} {b} --note first")),
        "Changed 2 alerts.\n"
    );
    run(&server, &format!("alerts note {a} second"));
    let shown = run(&server, &format!("alerts undo {a}"));
    assert!(["firing", "first", "second"].iter().all(|word| shown.contains(word)), "{shown}");
    let counts = run(&server, "alerts count");
    assert!(
        counts.contains("firing    critical  1") && counts.contains("resolved  critical  1"),
        "{counts}"
    );

    let refusal = fails(&mut server.command(&["alerts", "resolve", a, "--revision", "0"]));
    assert!(refusal.contains("has changed since you saw it"), "{refusal}");
    let post =
        |route: &str, body: &str| server.post(&format!("/v1/alerts/{a}/{route}"), body.to_owned());
    assert_eq!(post("resolve", r#"{"revision": 0}"#).status, 409);
    assert_eq!(post("undo", "").status, 409);
    assert_eq!(post("notes", r#"{"note": " "}"#).status, 422);
    assert_eq!(post("notes", r#"{"note": "third"}"#).ok()["notes"][2]["text"], "third");
    assert_eq!(post("resolve", r#"{"revision": 1}"#).ok()["state"], "resolved");
}

#[test]
fn a_false_alarm_leaves_the_drift_rate_and_outlives_an_export() {
    let server = Server::start();
    server.tell("bot", "s", events::drifting());
    let id = items(&server, "/v1/alerts")[0]["id"].as_str().unwrap().to_owned();
    run(&server, &format!("alerts resolve {id} --false-alarm"));
    run(&server, "check");

    let copy = Server::start();
    copy.post("/v1/events?wait=true", run(&server, "export")).ok();
    for server in [server, copy] {
        assert_eq!(items(&server, "/v1/agents")[0]["verdicts"], json!({"false_alarm": 1}));
        assert_eq!(server.session("bot", "s")["recommendation"]["action"], "none");
    }
}

#[test]
fn a_silence_holds_an_alert_until_it_is_ended() {
    let mock = Mock::start();
    let server = Server::with_config(&webhook("ops", &mock.url, ""));
    for bad in [r#"{"duration": "1h"}"#, r#"{"agent": "a", "duration": "9y"}"#, r#"{"agent": "a"}"#]
    {
        assert_eq!(server.post("/v1/silences", bad).status, 422, "{bad}");
    }
    let preview = run(&server, "silences add --agent bot --for 1h --dry-run");
    assert!(preview.starts_with("It matches no known session."), "{preview}");
    let added = run(&server, "silences add --agent bot --for 1h");
    let id = added.split(' ').next().unwrap();
    assert!(run(&server, "silences list").contains(id));
    server.tell("bot", "s", untraced_loss());
    assert_eq!(items(&server, "/v1/alerts")[0]["silenced_by"], id);
    assert!(items(&server, "/v1/deliveries").is_empty());

    run(&server, &format!("silences end {id}"));
    wait_for("the held alert", || mock.requests().pop());
    assert_eq!(run(&server, "silences list"), "No silences.\n");
}

#[test]
fn with_one_receiver_hanging_and_a_crash_every_alert_reaches_the_other_under_one_id() {
    let (hanging, working) = (Mock::start(), Mock::start());
    hanging.answer(None);
    working.answer(None);
    let config = [("hanging", &hanging), ("working", &working)]
        .map(|(name, mock)| webhook(name, &mock.url, "timeout = '1h'"));
    let mut server = Server::with_config(&config.concat());
    for session in ["a", "b", "c"] {
        server.tell("bot", session, untraced_loss());
    }
    wait_for("attempts to be under way", || hanging.requests().pop().and(working.requests().pop()));
    working.answer(Some("200 OK"));
    server.restart();
    server.tell("bot", "d", untraced_loss());

    let delivered = || items(&server, "/v1/deliveries?receiver=working&state=delivered").len();
    wait_for("every alert", || (delivered() == 4).then_some(()));
    let mut ids = BTreeMap::<_, BTreeSet<_>>::new();
    for request in working.requests() {
        ids.entry(request.body["data"]["id"].to_string()).or_default().insert(request.id);
    }
    assert_eq!(ids.values().map(BTreeSet::len).collect::<Vec<_>>(), [1; 4]);
    assert_eq!(items(&server, "/v1/deliveries?receiver=hanging&state=pending").len(), 4);
}

#[test]
fn a_dead_delivery_is_shown_without_its_secret_and_can_be_replayed() {
    let mock = Mock::start();
    mock.answer(Some("not HTTP"));
    let server = Server::with(Setup {
        config: "alerts.retry_delays = []
                 receivers = [{ name = 'chat', kind = 'slack', url.env = 'CHAT_URL' }]"
            .to_owned(),
        variables: vec![("CHAT_URL".to_owned(), format!("{}/hunter2", mock.url))],
        ..Setup::default()
    });
    server.tell("bot", "s", untraced_loss());
    wait_for("the failure", || server.log().contains("a delivery was not accepted").then_some(()));
    let listed = run(&server, "receivers deliveries --state dead");
    assert!(listed.contains("the request failed"), "{listed}");
    assert!(!(listed + &server.log() + &server.get("/metrics").text).contains("hunter2"));

    assert!(run(&server, "receivers list").ends_with("chat  slack  0        0        1\n"));
    assert_eq!(run(&server, "receivers retry"), "Due now: 0.\n");

    mock.answer(Some("200 OK"));
    assert!(run(&server, "receivers replay --receiver chat").starts_with("Queued again: 1."));
    wait_for("the replay", || items(&server, "/v1/deliveries?state=delivered").pop());
    assert_eq!(server.post("/v1/deliveries/replay", r#"{"id": 1}"#).status, 404);
}

#[test]
fn receivers_test_reports_on_each_receiver_and_a_missing_secret_stops_the_start() {
    let (working, hanging) = (Mock::start(), Mock::start());
    hanging.answer(None);
    let folder = tempfile::tempdir().unwrap();
    let config = [
        webhook("working", &working.url, "timeout = '2m'"),
        webhook("hanging", &hanging.url, "timeout = '50ms'"),
        webhook("unsigned", &working.url, "secret.env = 'SEAMWATCH_UNSET'"),
    ];
    std::fs::write(folder.path().join("config.toml"), config.concat()).unwrap();
    let command = |arguments: &[&str]| {
        let mut command = seamwatch();
        command.current_dir(&folder).args(arguments).args(["--config", "config.toml"]);
        command
    };

    let output = command(&["receivers", "test"]).output().unwrap();
    let unset = "`secret`: cannot read the variable SEAMWATCH_UNSET: it is not set";
    let expected = format!(
        "working (webhook): ok\nhanging (webhook): the receiver did not answer in time\n\
         unsigned (webhook): {unset}\n"
    );
    assert_eq!(
        (output.status.code(), String::from_utf8(output.stdout).unwrap()),
        (Some(1), expected)
    );
    let types: Vec<_> = working.requests().into_iter().map(|it| it.body["type"].clone()).collect();
    assert_eq!(types, ["alert.firing", "alert.resolved"]);
    assert!(fails(&mut command(&["receivers", "test", "typo"])).contains("no receiver is named"));
    assert!(fails(&mut command(&["serve", "--listen", "127.0.0.1:0"])).contains(unset));
}

#[test]
fn removing_a_session_removes_its_alerts_and_deliveries() {
    let mock = Mock::start();
    let server = Server::with_config(&webhook("ops", &mock.url, ""));
    server.tell("bot", "s", untraced_loss());
    wait_for("the delivery", || items(&server, "/v1/deliveries?state=delivered").pop());
    server.database.execute("DELETE FROM sessions");
    assert_eq!(
        [items(&server, "/v1/alerts").len(), items(&server, "/v1/deliveries").len()],
        [0, 0]
    );
}
