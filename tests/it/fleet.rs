//! Metrics, agents' totals and the comparison of versions.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::{Value, json};

use crate::harness::events::{compaction, drifting, lines, usual_window, work};
use crate::harness::{Server, Setup, succeeds, wait_for};

/// Each series, without the prefix, and its value.
fn scrape(server: &Server) -> BTreeMap<String, f64> {
    let sample = |line: &str| {
        let (series, value) = line.strip_prefix("seamwatch_").unwrap().rsplit_once(' ').unwrap();
        (series.to_owned(), value.parse().unwrap())
    };
    server.get("/metrics").text.lines().filter(|line| !line.starts_with('#')).map(sample).collect()
}

#[track_caller]
fn assert_metrics(server: &Server, expected: &[(&str, u32)]) {
    let metrics = scrape(server);
    for &(series, value) in expected {
        assert_eq!(metrics.get(series), Some(&value.into()), "{series}");
    }
}

fn agent_labels(server: &Server) -> Vec<String> {
    let label = |series: &String| Some(series.split_once("agent=\"")?.1.split_once('"')?.0.into());
    scrape(server).keys().filter_map(label).collect::<BTreeSet<_>>().into_iter().collect()
}

fn at(second: usize, mut event: Value) -> Value {
    event["timestamp"] = json!(1_700_000_000 + second);
    event["id"] = json!(format!("e{second}"));
    event
}

#[test]
fn retries_and_replays_count_nothing_twice() {
    let server = Server::start();
    let turn = json!({"type": "turn", "usage": {"input_tokens": 100, "cache_read_tokens": 900}});
    let pin = json!({"type": "pin", "key": "ttl", "text": "Tokens expire after 7 days."});
    let story = [vec![pin, turn], drifting()].concat();
    let events: Vec<_> = (1..).zip(story).map(|(second, event)| at(second, event)).collect();
    let counted = [
        (r#"boundaries_total{agent="shop"}"#, 1),
        (r#"verdicts_total{agent="shop",verdict="drifted"}"#, 1),
        (r#"verdicts_total{agent="shop",verdict="stable"}"#, 0),
        (r#"divergence_count{agent="shop",signal="tools"}"#, 1),
        (r#"findings_total{agent="shop",kind="tool_shift"}"#, 1),
        (r#"pin_checks_total{agent="shop",status="unknown"}"#, 1),
        (r#"events_total{agent="shop",type="compaction"}"#, 1),
        (r#"prompt_tokens_total{agent="shop"}"#, 1_000),
        (r#"tail_tokens_total{agent="shop"}"#, 100),
        (r#"stored_boundaries{agent="shop",verdict="drifted"}"#, 1),
    ];
    server.tell("shop", "s", events.clone());
    assert_metrics(&server, &counted);

    server.tell("shop", "s", events);
    server.tell("shop", "s", [at(0, json!({"type": "checkpoint", "ref": "late"}))]);
    assert_metrics(&server, &counted);
    assert_metrics(
        &server,
        &[
            ("duplicate_events_total", 10),
            ("unscored_events", 0),
            (r#"http_requests_total{route="/v1/events",status="200"}"#, 3),
        ],
    );
}

#[test]
fn matching_counts_without_a_receipt_are_a_state_of_their_own() {
    let server = Server::start();
    let cut = json!({"type": "compaction", "id": "c", "records_before": 10, "records_after": 7});
    let forget = json!({"type": "forget", "count": 3, "compaction": "c"});
    server.tell("store", "silent", [cut.clone()]);
    server.tell("store", "unproven", [forget.clone(), cut.clone()]);
    let receipt = &server.tell("store", "proven", [forget, cut])["receipts"]["c"];
    server.tell("store", "proven", [json!({"type": "memory", "records": 7, "receipt": receipt})]);
    server.tell("store", "uncounted", [compaction(), json!({"type": "session_end"})]);

    assert_metrics(
        &server,
        &[
            (r#"forgetting_windows{agent="store",state="proven"}"#, 1),
            (r#"forgetting_windows{agent="store",state="order_unproven"}"#, 1),
            (r#"forgetting_windows{agent="store",state="unobserved"}"#, 1),
            (r#"unobserved_windows_total{agent="store"}"#, 1),
            (r#"open_alerts{agent="store",severity="critical"}"#, 1),
            (r#"recommendations{action="investigate",agent="store"}"#, 1),
            (r#"sessions{agent="store",state="open"}"#, 3),
        ],
    );
    let totals = &server.get("/v1/agents").ok()["items"][0];
    assert_eq!(totals["forgetting"], json!({"proven": 1, "order_unproven": 1, "unobserved": 1}));
    let counts = ["sessions", "ended_sessions", "events", "boundaries"].map(|name| &totals[name]);
    assert_eq!(counts, [4, 1, 8, 4]);
}

#[test]
fn agents_past_the_cap_share_a_label_on_every_replica() {
    let config = "metrics.max_agents = 2\n[agents.named]".to_owned();
    let first = Server::with_config(&config);
    let database = Some(first.database.clone());
    let second = Server::with(Setup { config, database, ..Setup::default() });
    first.tell("oldest", "s", work(1));
    for agent in ["b", "_other", "named"] {
        second.tell(agent, "s", work(1));
    }
    for server in [&first, &second] {
        assert_eq!(agent_labels(server), ["_other", "named", "oldest"]);
        assert_metrics(server, &[(r#"sessions{agent="_other",state="open"}"#, 2)]);
    }
    let turns = |server| -> f64 {
        let stored = scrape(server).into_iter().filter(|(it, _)| it.starts_with("events_total"));
        stored.map(|(_, count)| count).sum()
    };
    assert_eq!(turns(&first), 1.0);
    let before = turns(&second);
    second.tell("b", "s", work(5));
    assert_eq!(turns(&second) - before, 5.0);
}

#[test]
fn an_agents_name_stays_inside_its_label() {
    let server = Server::start();
    server.tell(r#"a"} 1 \ é"#, "s", work(1));
    assert_metrics(&server, &[(r#"events_total{agent="a\"} 1 \\ é",type="turn"}"#, 1)]);
}

#[test]
fn agents_are_paged_by_name() {
    let server = Server::start();
    for agent in ["c", "a", "b"] {
        server.tell(agent, "s", drifting());
    }
    let first = server.get("/v1/agents?limit=2").ok();
    let rest = server.get(&format!("/v1/agents?cursor={}", first["next"].as_str().unwrap())).ok();
    let pages = [&first, &rest].into_iter().flat_map(|page| page["items"].as_array().unwrap());
    let seen: Vec<_> = pages.map(|it| json!([it["agent"], it["verdicts"]])).collect();
    assert_eq!(seen, ["a", "b", "c"].map(|agent| json!([agent, {"drifted": 1}])));
    assert_eq!(rest["next"], Value::Null);

    assert_eq!(server.get("/v1/agents/a/versions").ok()["versions"], json!([]));
    assert_eq!(server.get("/v1/agents/nobody/versions").status, 404);
}

/// Sessions of one version, each with one boundary.
fn deploy(server: &Server, query: &str, version: &str, drifts: bool, sessions: Range<usize>) {
    let steady = [vec![usual_window(); 6], vec![compaction(), usual_window()]].concat();
    let mut events = if drifts { drifting() } else { steady };
    events[0]["version"] = json!(version);
    let body: String =
        sessions.map(|n| lines("shop", &format!("{version}-{n}"), events.clone())).collect();
    server.post(&format!("/v1/events?wait=true{query}"), body).ok();
}

fn agent_alerts(server: &Server, agent: &str) -> Vec<Value> {
    let alerts = server.get(&format!("/v1/alerts?agent={agent}")).ok();
    let all = alerts["items"].as_array().unwrap().iter();
    all.filter(|alert| alert["session"].is_null()).cloned().collect()
}

#[test]
fn a_bad_deploy_raises_one_alert_which_the_next_deploy_ends() {
    let server = Server::start();
    deploy(&server, "", "v1", false, 0..8);
    deploy(&server, "", "v2", true, 0..8);
    let alert = wait_for("the alert", || agent_alerts(&server, "shop").pop());
    assert_eq!((&alert["version"], &alert["quiet"]), (&json!("v2"), &json!(false)));
    assert_eq!(
        alert["findings"][0]["message"],
        "Drift rate went from 0% on v1 to 100% on v2, over 8 and 8 sessions."
    );
    assert_metrics(
        &server,
        &[(r#"version_regressed{agent="shop",baseline="v1",version="v2"}"#, 1)],
    );

    deploy(&server, "", "v2", true, 8..12);
    deploy(&server, "", "v3", false, 0..8);
    let alerts = wait_for("its end", || {
        Some(agent_alerts(&server, "shop")).filter(|alerts| alerts[0]["state"] == "resolved")
    });
    assert_eq!((alerts.len(), &alerts[0]["resolution"]), (1, &json!("superseded")));
    let newest = &server.get("/v1/agents/shop/versions").ok()["versions"][0];
    assert_eq!([&newest["baseline"], &newest["measures"][0]["trend"]], ["v2", "better"]);
}

#[test]
fn a_regression_expires_once_its_sessions_are_removed() {
    let server = Server::start();
    deploy(&server, "", "v1", false, 0..8);
    deploy(&server, "", "v2", true, 0..8);
    wait_for("the alert", || agent_alerts(&server, "shop").pop());
    for number in 0..8 {
        let session = format!("v2-{number}");
        succeeds(&mut server.command(&["erase", "--agent", "shop", "--session", &session]));
    }
    wait_for("its end", || {
        agent_alerts(&server, "shop").pop().filter(|it| it["resolution"] == "expired")
    });
}

#[test]
fn an_imported_regression_tells_nobody() {
    let server = Server::start();
    deploy(&server, "&notify=false", "v1", false, 0..8);
    deploy(&server, "&notify=false", "v2", true, 0..8);
    assert_eq!(wait_for("the alert", || agent_alerts(&server, "shop").pop())["quiet"], true);
}

#[test]
fn the_demo_shows_a_regression() {
    let server = Server::demo();
    let alert = wait_for("the alert", || agent_alerts(&server, "support-bot").pop());
    assert_eq!(alert["version"], "prompt-v8");

    let compared = server.get("/v1/agents/support-bot/versions").ok();
    assert_eq!(compared["cost_unit"], "money");
    let measures = compared["versions"][0]["measures"].as_array().unwrap();
    let trends: Vec<_> = measures.iter().map(|measurement| &measurement["trend"]).collect();
    assert_eq!(trends, ["unclear", "worse", "changed", "worse"], "{compared}");
}
