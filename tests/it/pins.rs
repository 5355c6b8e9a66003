//! Pins, their promotion and the briefing, over HTTP.

use serde_json::{Value, json};

use crate::harness::{Reply, Server};

const SESSION: &str = "/v1/sessions/clerk/s";
const FACT: &str = "Badges expire after 9 days.";
const RULE: &str = "Never email audit@example.com.";
const REQUEST: &str = "Reconcile the March ledger with the bank statement";

fn user(text: &str) -> Value {
    json!({"type": "user", "text": text})
}

fn summary(text: &str) -> Value {
    json!({"type": "compaction", "summary_text": text})
}

fn pins(server: &Server) -> Value {
    server.get(&format!("{SESSION}/pins")).ok()["items"].take()
}

#[test]
fn a_suggested_pin_alerts_only_once_it_is_promoted() {
    let mut server = Server::start();
    let reply = server.tell("clerk", "s", [user(RULE), summary("The ledger is open.")]);
    assert_eq!(reply["recommendations"], json!([]));
    let mut expected = pins(&server)[0].take();
    assert_eq!((&expected["text"], &expected["status"]), (&json!(RULE), &json!("lost")));
    assert_eq!(expected["suggested"], true);

    let promote = format!("{SESSION}/pins/{}/promote", expected["key"].as_str().unwrap());
    assert_eq!(expected["turn"].take(), 1);
    expected["suggested"] = json!(false);
    for _ in 0..2 {
        assert_eq!(server.post(&promote, "").ok(), expected);
    }
    assert_eq!(server.session("clerk", "s")["events"], 3);

    server.restart();
    assert_eq!(pins(&server), json!([expected]));
    let reply = server.tell("clerk", "s", [summary("The ledger is closed.")]);
    assert_eq!(reply["recommendations"][0]["action"], "reinject");
}

#[test]
fn a_briefing_restates_what_is_in_doubt_or_everything() {
    let server = Server::start();
    let pin = json!({"type": "pin", "key": "badge", "text": FACT});
    server.tell("clerk", "s", [pin, user(RULE), user(REQUEST), summary(FACT)]);
    let holds = |query: &str| {
        let briefing = server.get(&format!("{SESSION}/briefing{query}")).ok();
        [FACT, RULE, REQUEST].map(|part| briefing["text"].as_str().unwrap().contains(part))
    };
    assert_eq!(holds(""), [false, true, true]);
    assert_eq!(holds("?pins=all"), [true, true, true]);
    assert_eq!(server.get(&format!("{SESSION}/briefing?pins=some")).status, 400);
}

#[test]
fn a_pin_from_the_config_guards_every_session_of_its_agent() {
    let server = Server::with_config(
        "[[agents.clerk.pins]]\nkey = 'mail/auditors'\ntext = 'No mail.'\nforbid = '^send_mail'",
    );
    for agent in ["clerk", "other"] {
        server.tell(agent, "s", [json!({"type": "tool_call", "name": "send_mail"})]);
    }
    assert_eq!(server.session("clerk", "s")["findings"][0]["kind"], "rule_broken");
    assert_eq!(server.session("other", "s")["findings"], json!([]));
    let promoted = server.post(&format!("{SESSION}/pins/mail%2Fauditors/promote"), "").ok();
    assert_eq!(json!([promoted]), pins(&server));
}

#[test]
fn an_unknown_session_or_pin_is_named_in_the_answer() {
    let server = Server::start();
    let refusal = |reply: Reply| (reply.status, reply.json()["error"].take());
    for route in ["pins", "briefing"] {
        let reply = server.get(&format!("{SESSION}/{route}"));
        assert_eq!(refusal(reply), (404, json!("no such session")));
    }
    server.tell("clerk", "s", [user(REQUEST)]);
    let reply = server.post(&format!("{SESSION}/pins/badge/promote"), "");
    assert_eq!(refusal(reply), (404, json!("no such pin")));
}

#[test]
fn with_no_prose_kept_a_pin_shows_no_hashes() {
    let server = Server::with_config(&format!(
        "prose = 'hash'\nagents.clerk.pins = [{{ key = 'standing', text = '{RULE}' }}]"
    ));
    server.tell("clerk", "s", [json!({"type": "pin", "key": "sent", "text": FACT})]);
    let pins = pins(&server);
    assert_eq!([&pins[0]["text"], &pins[1]["text"]], [RULE, ""]);
}
