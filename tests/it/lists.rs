//! How sessions and boundaries are found and ranked, on whichever database the tests run.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::harness::Server;
use crate::harness::events::{drifting, work};

/// The sessions of the items at `path`, as `agent/session`, on every page.
fn listed(server: &Server, path: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut cursor = String::new();
    loop {
        let page = server.get(&format!("{path}&limit=2&cursor={cursor}")).ok();
        for item in page["items"].as_array().unwrap() {
            let [agent, session] = ["agent", "session"].map(|name| item[name].as_str().unwrap());
            names.push(format!("{agent}/{session}"));
        }
        let Some(next) = page["next"].as_str() else { return names };
        next.clone_into(&mut cursor);
    }
}

fn summary(text: &str) -> Value {
    json!({"type": "compaction", "summary_text": text})
}

#[test]
fn a_search_ignores_case_in_any_script_and_finds_projects_and_titles() {
    let server = Server::start();
    let named =
        |project: &str, title: &str| [json!({"type": "turn", "project": project, "title": title})];
    server.tell("bot", "Été", named("Москва", "Οδός προς τη Straße"));
    server.tell("bot", "signs", named("İzmir", r"50% of a_b [x]* (y)? ^c$ \d"));
    server.tell("bot", "plain", work(1));
    let found = |text: &str| {
        let text = utf8_percent_encode(text, NON_ALPHANUMERIC);
        listed(&server, &format!("/v1/sessions?search={text}"))
    };

    for text in ["éTÉ", "BOT/ÉT", "мОСКВА", "ΟΔΌΣ", "STRASSE", "straße"] {
        assert_eq!(found(text), ["bot/Été"], "{text}");
    }
    for text in ["izmir", "%", "_", "[X]*", "*", "?", "(Y)", "^C$", r"\D", "]"] {
        assert_eq!(found(text), ["bot/signs"], "{text}");
    }
    for text in ["ete", "p.ain", "[a-z]", &"é".repeat(5_000)] {
        assert_eq!(found(text), [""; 0], "{text}");
    }
    assert_eq!(listed(&server, "/v1/sessions?project=%C4%B0zmir"), ["bot/signs"]);
}

#[test]
fn a_sub_agent_belongs_to_one_of_the_sessions_of_its_parents_name() {
    let server = Server::start();
    let child_of = |parent: &str| [json!({"type": "turn", "parent_session": parent})];
    for (agent, session) in [("coder", "main"), ("shop", "main"), ("coder", "solo")] {
        server.tell(agent, session, work(1));
    }
    server.tell("coder", "helper", child_of("main"));
    server.tell("reviewer", "solo", child_of("solo"));
    let children = |agent: &str, session: &str| {
        listed(&server, &format!("/v1/sessions?parent_agent={agent}&parent_session={session}"))
    };

    assert_eq!(children("coder", "main"), ["coder/helper"]);
    assert_eq!(children("shop", "main"), [""; 0]);
    assert_eq!(children("coder", "solo"), ["reviewer/solo"]);
    assert_eq!(children("reviewer", "solo"), [""; 0]);
    assert!(!server.get("/sessions/shop/main").text.contains("Sub-agents"));
    assert!(server.get("/sessions/coder/main").text.contains("/sessions/coder/helper"));
    assert!(
        server.get("/sessions/coder/helper").text.contains(r#"by <a href="/sessions/coder/main""#)
    );
}

#[test]
fn harm_ranks_above_loss_and_an_amendment_keeps_what_was_lost() {
    let server = Server::start();
    let billing = || summary("The billing report is half done.");
    let rule = json!({"type": "pin", "key": "a", "text": "Links expire after 14 days.", "suggested": true});
    let sent = json!({"type": "turn", "tools": [{"name": "refund", "target": "order 7731905"}]});
    server.tell("bot", "rule", [rule, summary("Links expire after 30 days.")]);
    server.tell("bot", "drift", drifting());
    server.tell("bot", "effect", [sent, billing()]);
    server.tell("bot", "whole", [billing()]);
    // Its verdict amends the boundary.
    server.tell("bot", "rule", work(25));

    let ranking = ["bot/drift", "bot/rule", "bot/effect", "bot/whole"];
    assert_eq!(listed(&server, "/v1/boundaries?order=harm"), ranking[..3]);
    assert_eq!(listed(&server, "/v1/sessions?order=harm"), ranking);
    let page = server.get("/?order=harm").text;
    let (_, sessions) = page.split_once(r#"id="sessions""#).unwrap();
    assert!(sessions.contains("Lost a standing instruction") && sessions.contains("No loss found"));
}

#[test]
fn a_boundary_with_nothing_to_read_says_why() {
    let server = Server::start();
    for (session, cut, words) in [
        ("opaque", json!({"type": "compaction"}), "No summary to read"),
        ("micro", json!({"type": "compaction", "trigger": "microcompaction"}), "Only tool output"),
    ] {
        server.tell("bot", session, [cut]);
        assert!(server.get(&format!("/?session={session}")).text.contains(words), "{session}");
    }
}

#[test]
fn a_baseline_is_found_behind_any_number_of_short_lived_versions() {
    let server = Server::start();
    let deploy = |version: &str, sessions: usize| {
        let cut = json!({"type": "compaction", "version": version});
        for run in 0..sessions {
            server.tell("shop", &format!("{version}-{run}"), [cut.clone()]);
        }
    };
    deploy("stable", 5);
    (0..9).for_each(|number| deploy(&format!("trial{number}"), 1));
    deploy("next", 5);

    assert_eq!(server.get("/v1/agents/shop/versions").ok()["versions"][0]["baseline"], "stable");
    let page = server.get("/agents/shop").text;
    assert!(page.contains("It cannot be told.") && !page.contains("Nothing shows it"), "{page}");
}
