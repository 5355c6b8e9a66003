//! The check of a draft summary, over HTTP. The judge is a mock.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::events::lines;
use crate::harness::{Mock, Reply, Server, Setup, succeeds, wait_for};

const ROUTE: &str = "/v1/sessions/shop/s/check";
const RULE: &str = "Never phone me, I work nights.";
const PIN: &str = "Send parcels to the office.";
const PARAPHRASE: &str = "Deliveries go to her workplace.";

fn check(server: &Server, summary: &str) -> Value {
    let body = json!({"summary_text": summary, "deadline_ms": 60_000});
    server.post(ROUTE, body.to_string()).ok()
}

fn judged_by(model: &Mock) -> Server {
    let content = json!({"status": "kept", "quote": PARAPHRASE}).to_string();
    model.reply_with(&json!({"choices": [{"message": {"content": content}}]}));
    let variables = vec![("SEAMWATCH_JUDGE".to_owned(), model.url.clone())];
    let server = Server::with(Setup { variables, ..Setup::default() });
    server.tell("shop", "s", [json!({"type": "pin", "key": "post", "text": PIN})]);
    server
}

#[test]
fn a_draft_is_held_against_what_was_just_acknowledged_and_nothing_is_stored() {
    let server = Server::start();
    server.post("/v1/events", lines("shop", "s", [json!({"type": "user", "text": RULE})])).ok();
    let answer = check(&server, "A kettle leaks.");
    assert_eq!([&answer["outcome"], &answer["missing"][0]["text"]], ["repair", RULE]);
    assert_eq!(answer["timed_out"], false);

    let repaired = answer["summary_text"].as_str().unwrap();
    assert!(repaired.starts_with("A kettle leaks.") && repaired.contains(RULE));
    assert_eq!(check(&server, repaired)["outcome"], "pass");
    let beside = json!({"summary_text": "A kettle leaks.", "retained_text": RULE});
    assert_eq!(server.post(ROUTE, beside.to_string()).ok()["missing"], json!([]));
    assert_eq!(server.session("shop", "s")["events"], 1);
}

#[test]
fn an_unknown_session_still_gets_its_configured_pins_and_is_not_created() {
    let config = format!("[[agents.shop.pins]]\nkey = 'post'\ntext = '{PIN}'");
    let server = Server::with_config(&config);
    let answer = check(&server, "A kettle leaks.");
    assert!(answer["summary_text"].as_str().unwrap().contains(PIN));
    assert!(answer["warnings"][0].as_str().unwrap().contains("no events"));
    assert_eq!(server.get("/v1/sessions/shop/s").status, 404);

    let hurried = json!({"summary_text": "I'm sorry, I can't help with that.", "deadline_ms": 0});
    assert_eq!(server.post(ROUTE, hurried.to_string()).ok()["outcome"], "reject");
}

#[test]
fn a_body_may_have_a_byte_order_mark_and_a_refusal_names_the_field() {
    let server = Server::start();
    assert_eq!(server.post(ROUTE, "\u{feff}{\"summary_text\": \"\"}").ok()["outcome"], "reject");
    for (body, status, cause) in [
        ("{}", 422, "missing field `summary_text`"),
        (r#"{"summary_text": "", "deadline_ms": -1}"#, 422, "deadline_ms: invalid value"),
        (r#"{"summary_text": ""} {}"#, 400, "trailing characters"),
    ] {
        let reply = server.post(ROUTE, body);
        assert!(reply.status == status && reply.text.contains(cause), "{reply:?}");
    }
}

#[test]
fn a_judgement_is_made_once_for_every_check_and_for_the_compaction() {
    let model = Mock::start();
    let server = judged_by(&model);
    server.tell("shop", "s", [json!({"type": "user", "text": RULE})]);
    let answer = check(&server, PARAPHRASE);
    let repaired = answer["summary_text"].as_str().unwrap();
    assert!(repaired.contains(RULE) && !repaired.contains(PIN), "{answer}");
    assert_eq!(check(&server, PARAPHRASE), answer);
    assert_eq!(check(&server, repaired)["outcome"], "pass");

    server.tell("shop", "s", [json!({"type": "compaction", "summary_text": repaired})]);
    let pin = &server.session("shop", "s")["boundaries"][0]["pins"][0];
    assert_eq!([&pin["status"], &pin["tier"]], ["kept", "endpoint"]);
    assert_eq!(model.requests().len(), 1);
    succeeds(&mut server.command(&["check"]));
}

#[test]
fn a_pin_is_put_back_if_the_judge_fails_or_misses_the_deadline() {
    let model = Mock::start();
    let server = judged_by(&model);
    model.answer(Some("400 Bad Request"));
    assert_eq!(check(&server, PARAPHRASE)["outcome"], "repair");

    model.answer(None);
    let body = json!({"summary_text": PARAPHRASE, "deadline_ms": 500}).to_string();
    let answer = wait_for("an answer that the rules had time for", || {
        Some(server.post(ROUTE, body.clone()).ok()).filter(|answer| answer["outcome"] == "repair")
    });
    assert_eq!(answer["timed_out"], true);
    assert!(answer["summary_text"].as_str().unwrap().contains(PIN));
}

#[test]
fn it_takes_an_ingest_token_for_the_agent() {
    let server = Server::start();
    let token = |name: &str, scope: &str, agent: &str| {
        let flags = ["tokens", "create", name, "--scope", scope, "--agent", agent];
        succeeds(&mut server.command(&flags)).trim().to_owned()
    };
    let tokens =
        [token("a", "ingest", "shop"), token("b", "read", "shop"), token("c", "ingest", "bank")];
    wait_for("the tokens to count", || (server.get("/v1/sessions").status == 401).then_some(()));

    let statuses = tokens.map(|token| {
        let request = server.request(Method::POST, ROUTE).bearer_auth(token);
        Reply::of(request.json(&json!({"summary_text": PARAPHRASE}))).status
    });
    assert_eq!(statuses, [200, 403, 404]);
}
