//! The pages, as a browser without scripts gets them.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::events::{compaction, drifting, usual_window, work};
use crate::harness::{Reply, Server, succeeds, wait_for};

const MARKUP: &str = r#"<img src=x onerror="alert(1)">"#;

#[track_caller]
fn page(server: &Server, path: &str) -> String {
    let reply = server.get(path);
    assert_eq!(reply.status, 200, "{path}: {}", reply.text);
    reply.text
}

fn boundary_page(server: &Server, agent: &str, session: &str) -> String {
    let id = &server.session(agent, session)["boundaries"][0]["id"];
    page(server, &format!("/boundaries/{}", id.as_str().unwrap()))
}

/// The value of each `attribute` in `html`.
fn values(html: &str, attribute: &str) -> Vec<String> {
    let value = |rest: &str| rest.split('"').next().unwrap().replace("&amp;", "&");
    html.split(&format!(" {attribute}=\"")).skip(1).map(value).collect()
}

#[track_caller]
fn assert_in_order(html: &str, parts: &[&str]) {
    let mut rest = html;
    for part in parts {
        let found = rest.split_once(part);
        rest = found.unwrap_or_else(|| panic!("{part:?} is missing or out of order: {html}")).1;
    }
}

fn turn_at(second: u64, text: &str) -> Value {
    json!({"type": "turn", "text": text, "timestamp": 1_700_000_000 + second})
}

#[test]
fn an_empty_server_shows_how_to_send_the_first_event() {
    let server = Server::start();
    let html = page(&server, "/").replace("&quot;", "\"");
    let (_, command) = html.split_once(&format!("curl {}/v1/events", server.url)).unwrap();
    server.post("/v1/events?wait=true", command.split('\'').nth(1).unwrap()).ok();
    assert!(page(&server, "/").contains(r#"href="/sessions/my-agent/first""#));
}

#[test]
fn a_boundary_tells_what_to_do_and_what_happened_before_its_evidence() {
    let server = Server::start();
    let checkpoint = json!({"type": "checkpoint", "ref": "3f2a91c"});
    server.tell("shop", "s", [vec![checkpoint], drifting()].concat());
    let parts = [
        "Behaviour changed",
        "Roll back to <code>3f2a91c</code>",
        "What happened",
        "The last turns before",
        "Tool mix",
        "drop_table",
        "Among placebos",
    ];
    assert_in_order(&boundary_page(&server, "shop", "s"), &parts);
}

#[test]
fn too_little_data_does_not_read_as_health() {
    let server = Server::start();
    server.tell("coder", "early", [work(30), vec![compaction()], work(3)].concat());
    server.tell("coder", "short", [work(2), vec![compaction()], work(25)].concat());
    assert!(boundary_page(&server, "coder", "early").contains("<h1>Too early to tell</h1>"));
    assert!(boundary_page(&server, "coder", "short").contains("<h1>Too little data to tell</h1>"));

    let mut long_ago = [work(30), vec![compaction()], work(3)].concat();
    long_ago.iter_mut().for_each(|event| event["timestamp"] = json!("2020-03-02T09:00:00Z"));
    server.tell("coder", "silent", long_ago);
    assert!(boundary_page(&server, "coder", "silent").contains("<h1>Too little data to tell</h1>"));
}

#[test]
fn a_compaction_that_came_late_is_shown_among_the_turns_of_its_time() {
    let server = Server::start();
    server.tell("coder", "s", (0..600).map(|step| turn_at(step * 2, &format!("Step {step}."))));
    let late = json!({"type": "compaction", "summary_text": "So far.", "timestamp": 1_700_000_021});
    server.tell("coder", "s", [late]);
    let html = boundary_page(&server, "coder", "s");
    assert_in_order(
        &html,
        &["Step 5.", "Step 10.", "happened after", "Step 11.", "Step 16.", "So far."],
    );
    assert!(!html.contains("Step 4.") && !html.contains("Step 599."));
}

#[test]
fn a_long_session_is_charted_from_a_sample_that_reaches_its_end() {
    let server = Server::start();
    let turn = |step: u64| json!({"type": "turn", "usage": {"input_tokens": 1 + step}});
    server.tell("coder", "s", (0..1_600).map(turn));
    let html = page(&server, "/sessions/coder/s");
    assert_in_order(&html, &["with a peak of 1.6k", "An even sample of turns"]);
    assert_eq!(values(&html, "points")[1].split(' ').count(), 400);
}

#[test]
fn an_unobserved_window_is_hatched() {
    let server = Server::start();
    let readings =
        [41_000, 41_882, 12_004].map(|count| json!({"type": "memory", "records": count}));
    server.tell("store", "s", readings);
    let window = r#"<rect class="unobserved" x="50.00%" y="30" width="50.00%""#;
    assert!(page(&server, "/sessions/store/s").contains(window));
    assert!(boundary_page(&server, "store", "s").contains("No forget accounts for 29,878 records"));
}

#[test]
fn a_gap_and_a_fork_are_called_so() {
    let server = Server::start();
    server.tell("coder", "main", [work(1), vec![json!({"type": "gap", "events": 40})]].concat());
    let parts = ["dropped 40 events", "A gap in the events", "Not known", "Unobserved"];
    assert_in_order(&boundary_page(&server, "coder", "main"), &parts);

    let inherited = json!({"type": "turn", "inherited_from": "main"});
    server.tell("coder", "second", [inherited, json!({"type": "turn"})]);
    assert!(page(&server, "/?session=second").contains(" · fork"));
    let origin = r#"Forked from <a href="/sessions/coder/main">"#;
    assert!(page(&server, "/sessions/coder/second").contains(origin));
}

#[test]
fn sessions_are_searched_and_paged() {
    let server = Server::start();
    for session in ["refund-1", "other", "refund-2", "refund-3"] {
        server.tell("coder", session, work(1));
    }
    let listed = |html: &str| {
        let links = values(html, "href").into_iter();
        Vec::from_iter(
            links.filter_map(|link| Some(link.strip_prefix("/sessions/coder/")?.to_owned())),
        )
    };
    let first = page(&server, "/?search=+REFUND&limit=2");
    assert_eq!(listed(&first), ["refund-3", "refund-2"]);
    let next = values(&first, "href").into_iter().find(|link| link.contains("cursor=")).unwrap();
    let second = page(&server, &next);
    assert_eq!(listed(&second), ["refund-1"]);
    let previous = values(&second, "href").into_iter().find(|link| link.contains("cursor=."));
    let again = page(&server, &previous.unwrap());
    assert_eq!(listed(&again), ["refund-3", "refund-2"]);
    assert!(again.contains("Next →") && !again.contains("Previous"));
    assert!(page(&server, "/?search=nothing").contains("No session matches"));
}

#[test]
fn every_link_leads_somewhere_and_recorded_text_stays_text() {
    let server = Server::start();
    let name = format!("a/b?c#d {MARKUP}");
    let call = json!({"name": MARKUP, "target": MARKUP});
    let turn = json!({"type": "turn", "text": MARKUP, "tools": [call], "version": MARKUP});
    let events = [
        json!({"type": "pin", "key": MARKUP, "text": format!("Never write {MARKUP}"), "forbid": "img"}),
        json!({"type": "checkpoint", "ref": MARKUP, "parent_session": MARKUP}),
        json!({"type": "user", "text": MARKUP}),
        json!({"type": "compaction", "summary_text": MARKUP, "trigger": MARKUP, "dropped_ids": [MARKUP]}),
        json!({"type": "forget", "record": MARKUP, "reason": MARKUP}),
        turn,
    ];
    server.tell(&name, &name, [work(25), events.to_vec()].concat());

    let mut paths = vec!["/".to_owned()];
    let mut visited = 0;
    while let Some(path) = paths.get(visited) {
        let reply = server.get(path);
        assert_eq!(reply.status, 200, "{path}");
        visited += 1;
        if !reply.headers["content-type"].to_str().unwrap().starts_with("text/html") {
            continue;
        }
        let policy = reply.headers["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        assert!(!reply.text.contains("<img src=x") && !reply.text.contains(" style="), "{path}");
        for link in [values(&reply.text, "href"), values(&reply.text, "src")].concat() {
            assert!(link.starts_with(['/', '#']) && !link.starts_with("//"), "{link}");
            if link.starts_with('/') && !paths.contains(&link) {
                paths.push(link);
            }
        }
    }
    for kind in ["/agents/", "/sessions/", "/boundaries/", "/alerts", "/silences", "/deliveries"] {
        assert!(paths.iter().any(|path| path.starts_with(kind)), "nothing links to {kind}");
    }
}

#[test]
fn errors_are_pages_with_their_status_and_cause() {
    let server = Server::start();
    server.tell("coder", "s", work(1));
    for (path, status, cause) in [
        ("/boundaries/b_0", 404, "no such boundary"),
        ("/sessions/coder/other", 404, "no such session"),
        ("/agents/other", 404, "no such agent"),
        ("/?cursor=x", 400, "a later page of the list is incomplete"),
        ("/?action=%3Cb%3E", 400, "the action cannot be <code>&lt;b&gt;</code>. It must be one of"),
        ("/?limit=ten", 400, "the limit must be a whole number"),
        ("/?limit=0", 400, "a page holds 1 to 1000 items"),
        ("/?limit=1&limit=2", 400, "duplicate field"),
        ("/alerts?open=yes", 400, "<code>open</code> must be <code>true</code> or"),
    ] {
        let reply = server.get(path);
        assert_eq!(reply.status, status, "{path}");
        assert_in_order(&reply.text, &["<!DOCTYPE html>", r#"href="/alerts""#, cause]);
        assert!(!reply.text.contains("serializ"), "{path}");
    }
    page(&server, "/?action=&limit=&search=");
}

#[test]
fn an_unknown_address_is_a_page_for_a_browser_alone() {
    let server = Server::start();
    let browse = |path| Reply::of(server.request(Method::GET, path).header("accept", "text/html"));
    let reply = browse("/nowhere");
    assert_eq!(reply.status, 404);
    assert_in_order(&reply.text, &["<!DOCTYPE html>", "There is no such page"]);
    assert!(browse("/v1/nowhere").json()["error"].is_string());
    assert!(server.get("/nowhere").json()["error"].is_string());
}

fn submit(server: &Server, path: &str, fields: &str) -> Reply {
    let request = server.request(Method::POST, path).header("origin", &server.url);
    let form = request.header("content-type", "application/x-www-form-urlencoded");
    Reply::of(form.body(fields.to_owned()))
}

#[test]
fn a_form_goes_back_to_its_page_but_never_to_another_site() {
    let server = Server::start();
    server.tell("shop", "s", drifting());
    let seen = format!("{}.0", server.get("/v1/alerts").ok()["items"][0]["id"].as_str().unwrap());
    for (back, location) in [
        ("/sessions/shop/s%23top", format!("/sessions/shop/s?done=acknowledge-{seen}#top")),
        ("//a.test", "/alerts?done=acknowledge-".to_owned()),
    ] {
        let fields = format!("action=acknowledge&alert={seen}&back={back}&note=");
        let reply = submit(&server, "/alerts/triage", &fields);
        assert_eq!((reply.status, reply.headers["location"].to_str().unwrap()), (303, &*location));
    }
    assert!(boundary_page(&server, "shop", "s").contains("Alert acknowledged"));
}

#[test]
fn a_silence_takes_every_duration_on_offer_and_names_what_is_wrong() {
    let server = Server::start();
    let html = page(&server, "/silences");
    let shop = r#"agent=shop&previewed=["shop","",""]"#;
    let offered = html.split("<option>").skip(1).map(|rest| rest.split('<').next().unwrap());
    for duration in offered {
        let fields = format!("{shop}&session=&kind=&note=&duration={duration}");
        assert_eq!(submit(&server, "/silences", &fields).status, 303, "{duration}");
    }
    assert_in_order(&page(&server, "/silences"), &["in 7 days", "in 1 hour"]);
    for (fields, cause) in [
        ("agent=&kind=&duration=1h", "name at least one"),
        ("kind=gloom&duration=1h", "choose a finding"),
        (&format!("{shop}&duration=soon"), "choose how long"),
    ] {
        let reply = submit(&server, "/silences", &format!("{fields}&note=typed"));
        assert_eq!(reply.status, 422, "{fields}");
        assert_in_order(&reply.text, &["<!DOCTYPE html>", r#"value="typed""#, cause]);
    }
}

#[test]
fn the_overview_puts_a_critical_alert_ahead_of_a_newer_warning() {
    let server = Server::start();
    server.tell("coder", "older", [json!({"type": "compaction", "summary_text": ""})]);
    let pin = json!({"type": "pin", "key": "ttl", "text": "Tokens expire after 14 days."});
    let summary = json!({"type": "compaction", "summary_text": "The billing report is half done."});
    server.tell("coder", "newer", [pin, summary]);
    let parts = ["2 open alerts", "1 critical", "in coder/older", "in coder/newer", "Sessions"];
    assert_in_order(&page(&server, "/"), &parts);
}

#[test]
fn an_agent_answers_whether_its_deploy_made_it_worse() {
    let server = Server::start();
    let deploy = |version: &str, mut events: Vec<Value>| {
        events[0]["version"] = json!(version);
        for run in 0..12 {
            server.tell("shop", &format!("{version}-{run}"), events.clone());
        }
    };
    deploy("v1", [vec![usual_window(); 6], vec![compaction(), usual_window()]].concat());
    assert!(page(&server, "/agents/shop").contains("Nothing to compare yet"));
    deploy("v2", drifting());
    assert!(page(&server, "/agents/shop").contains("v2 is clearly worse than v1 in drift rate"));
}

#[test]
fn a_token_sees_only_its_agents_and_only_the_forms_that_it_may_use() {
    let server = Server::start();
    server.tell("shop", "own", drifting());
    server.tell("hidden", "other", drifting());
    let hidden = server.session("hidden", "other")["boundaries"][0]["id"].clone();
    let create = ["tokens", "create", "viewer", "--scope", "read", "--agent", "shop"];
    let token = succeeds(&mut server.command(&create));
    wait_for("the token to count", || (server.get("/").status == 401).then_some(()));
    let get = |path: &str| Reply::of(server.request(Method::GET, path).bearer_auth(token.trim()));

    for path in ["/", "/alerts", "/agents/shop", "/sessions/shop/own"] {
        let html = get(path).text;
        assert!(html.contains("in shop/own") && html.contains("Sign out"), "{path}");
        assert!(!html.contains("/hidden") && !html.contains("Acknowledge<"), "{path}");
    }
    let boundary = format!("/boundaries/{}", hidden.as_str().unwrap());
    for path in ["/agents/hidden", "/sessions/hidden/other", &boundary] {
        assert_eq!(get(path).status, 404, "{path}");
    }
}
