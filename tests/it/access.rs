//! Accounts, tokens, the sign-in, and pages of other sites.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;

use crate::harness::events::{drifting, lines, work};
use crate::harness::{Reply, Server, Setup, fails, seamwatch, skip, succeeds, wait_for};

fn token(server: &Server, name: &str, flags: &[&str]) -> String {
    let secret = succeeds(server.command(&["tokens", "create", name]).args(flags));
    wait_for("the first token to count", || {
        (server.get("/v1/sessions").status == 401).then_some(())
    });
    secret.trim().to_owned()
}

fn call(server: &Server, token: &str, method: Method, path: &str) -> Reply {
    let body = if path == "/v1/events" { lines("coder", "s1", work(1)) } else { String::new() };
    Reply::of(server.request(method, path).bearer_auth(token).body(body))
}

#[test]
fn each_scope_opens_its_own_routes() {
    let server = Server::start();
    let [ingest, read, admin] =
        ["ingest", "read", "admin"].map(|scope| token(&server, scope, &["--scope", scope]));
    for (method, path, statuses) in [
        (Method::POST, "/v1/events", [401, 200, 403, 200]),
        (Method::GET, "/v1/sessions/coder/s1", [401, 403, 200, 200]),
        (Method::GET, "/v1/sessions/coder/s1/briefing", [401, 200, 200, 200]),
        (Method::GET, "/metrics", [401, 403, 200, 200]),
        (Method::GET, "/", [401, 403, 200, 200]),
        (Method::GET, "/readyz", [200; 4]),
        (Method::POST, "/v1/alerts/none/acknowledge", [401, 403, 403, 404]),
        (Method::DELETE, "/v1/sessions/coder/s1", [401, 403, 403, 200]),
    ] {
        let tokens = ["sw_guessed", &ingest, &read, &admin];
        assert_eq!(
            tokens.map(|token| call(&server, token, method.clone(), path).status),
            statuses,
            "{path}"
        );
    }
}

#[test]
fn only_an_admin_can_send_a_false_alarm() {
    let server = Server::start();
    let mark = json!({"type": "false_alarm", "findings": [], "until": "2026-03-27T09:00:00Z"});
    for (scope, status) in [("ingest", 403), ("admin", 200)] {
        let request = server.request(Method::POST, "/v1/events");
        let request = request.bearer_auth(token(&server, scope, &["--scope", scope]));
        assert_eq!(Reply::of(request.body(lines("coder", "s1", [mark.clone()]))).status, status);
    }
}

#[test]
fn a_token_for_some_agents_learns_nothing_of_the_others() {
    let server = Server::start();
    server.tell("shop", "open", drifting());
    server.tell("payroll", "hidden", drifting());
    let boundary = server.session("payroll", "hidden")["boundaries"][0]["id"].clone();
    let boundary = boundary.as_str().unwrap();
    let token = token(&server, "shop", &["--scope", "admin", "--agent", "shop"]);

    for path in ["/v1/sessions", "/v1/boundaries", "/v1/alerts", "/v1/agents", "/", "/alerts"] {
        let listed = call(&server, &token, Method::GET, path).text;
        assert!(listed.contains("shop") && !listed.contains("payroll"), "{path}: {listed}");
    }
    assert!(!call(&server, &token, Method::GET, "/metrics").text.contains("payroll"));
    for path in [
        "/v1/sessions/payroll/hidden",
        "/v1/sessions/payroll/hidden/briefing",
        "/sessions/payroll/hidden",
        &format!("/v1/boundaries/{boundary}"),
        &format!("/boundaries/{boundary}"),
    ] {
        assert_eq!(call(&server, &token, Method::GET, path).status, 404, "{path}");
    }
    assert_eq!(call(&server, &token, Method::DELETE, "/v1/sessions/payroll/hidden").status, 404);
    assert_eq!(call(&server, &token, Method::POST, "/v1/events").status, 403);
}

#[test]
fn revoking_the_last_token_does_not_open_the_service() {
    let server = Server::start();
    let token = token(&server, "only", &["--scope", "read"]);
    assert!(
        fails(&mut server.command(&["tokens", "create", "only", "--scope", "read"]))
            .contains("exists")
    );
    succeeds(&mut server.command(&["tokens", "revoke", "only"]));
    wait_for("the revocation", || {
        (call(&server, &token, Method::GET, "/v1/sessions").status == 401).then_some(())
    });
    assert_eq!(server.get("/v1/sessions").status, 401);

    let listed = succeeds(&mut server.command(&["tokens", "list"]));
    assert!(
        listed.starts_with("only\tread\tevery agent\trevoked") && !listed.contains(&token),
        "{listed}"
    );
}

#[test]
fn a_secret_is_stored_only_as_a_hash() {
    let folder = TempDir::new().unwrap();
    let secret = succeeds(
        seamwatch().current_dir(&folder).args(["tokens", "create", "ci", "--scope", "read"]),
    );
    let stored = fs::read(folder.path().join("seamwatch.db")).unwrap();
    let holds = |text: &str| memchr::memmem::find(&stored, text.as_bytes()).is_some();
    assert!(holds(r#"["read"]"#) && !holds(secret.trim()));
}

#[test]
fn a_browser_signs_in_and_returns_to_its_page() {
    let server = Server::start();
    let token = token(&server, "reader", &["--scope", "read"]);
    let visit = |cookie: &str| {
        Reply::of(
            server
                .request(Method::GET, "/alerts?agent=a")
                .header("accept", "text/html")
                .header("cookie", cookie),
        )
    };
    let turned_away = visit("theme=dark");
    let form = turned_away.headers["location"].to_str().unwrap();
    assert_eq!(form, "/sign-in?next=%2Falerts%3Fagent%3Da");
    assert_eq!(server.post(form, "token=wrong").status, 403);

    let signed_in = server.post(form, format!("token={token}"));
    assert_eq!(signed_in.headers["location"], "/alerts?agent=a");
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("HttpOnly"));
    assert_eq!(visit(&format!("theme=dark; {}", cookie.split(';').next().unwrap())).status, 200);

    for elsewhere in
        ["//other.example", "https://other.example", "/%5Cother.example", "/%09/other.example"]
    {
        let reply = server.post(&format!("/sign-in?next={elsewhere}"), format!("token={token}"));
        assert_eq!(reply.headers["location"], "/");
    }
}

#[test]
fn a_page_of_another_site_can_neither_read_nor_write() {
    let server = Server::with_config(
        "public_url = 'https://watch.example'\naccess.allowed_hosts = ['in.example']",
    );
    for (name, value, status) in [
        ("origin", "https://other.example", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
        ("host", "rebound.example:7327", 403),
        ("host", "127.0.0.1.rebound.example", 403),
        ("origin", &server.url, 200),
        ("origin", "https://watch.example", 200),
        ("host", "watch.example", 200),
        ("host", "IN.example:80", 200),
        ("host", "localhost:7327", 200),
        ("host", "[::1]:7327", 200),
    ] {
        let write = server.request(Method::POST, "/v1/events").body(lines("coder", "s1", work(1)));
        let statuses = [server.request(Method::GET, "/v1/sessions"), write]
            .map(|request| Reply::of(request.header(name, value)).status);
        assert_eq!(statuses, [status; 2], "{name}: {value}");
    }
    assert_eq!(server.session("coder", "s1")["turns"], json!(6));
}

#[test]
fn listening_beyond_loopback_needs_a_token() {
    let folder = TempDir::new().unwrap();
    let said = fails(seamwatch().current_dir(&folder).args(["serve", "--listen", "0.0.0.0:0"]));
    assert!(said.contains("no token exists") && said.contains("--allow-unauthenticated"), "{said}");
}

/// The status that `curl` gets under the account `nobody`.
fn status_for_nobody(server: &Server, flags: &[&str], path: &str) -> String {
    const NOBODY: u32 = 65_534;
    let mut curl = Command::new("curl");
    curl.uid(NOBODY).gid(NOBODY).current_dir("/");
    curl.args(["-qs", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code}"]).args(flags);
    succeeds(curl.arg(format!("{}{path}", server.url)))
}

#[test]
fn with_no_token_another_account_gets_only_probes_and_metrics() {
    if !rustix::process::geteuid().is_root() || Command::new("curl").output().is_err() {
        return skip("it takes root and curl to act as another account");
    }
    let server = Server::start();
    server.tell("coder", "s1", work(1));
    let event = lines("coder", "s1", work(1));
    for (flags, path, status) in [
        (&[][..], "/v1/sessions/coder/s1", "401"),
        (&[], "/v1/sessions/coder/s1/briefing", "401"),
        (&["-H", "Authorization: Bearer sw_guessed"], "/v1/sessions", "401"),
        (&["-H", "Accept: text/html"], "/", "303"),
        (&["-d", "token="], "/sign-in", "403"),
        (&["-d", &event], "/v1/events", "401"),
        (&["-X", "DELETE"], "/v1/sessions/coder/s1", "401"),
        (&[], "/metrics", "200"),
        (&[], "/readyz", "200"),
    ] {
        assert_eq!(status_for_nobody(&server, flags, path), status, "{path}");
    }
    assert_eq!(server.session("coder", "s1")["events"], 1);

    let bearer = format!("Authorization: Bearer {}", token(&server, "ann", &["--scope", "read"]));
    assert_eq!(status_for_nobody(&server, &["-H", &bearer], "/v1/sessions"), "200");
    let open = Server::with_config("allow_unauthenticated = true");
    assert_eq!(status_for_nobody(&open, &[], "/v1/sessions"), "200");
}

#[test]
fn where_accounts_cannot_be_told_apart_a_file_stands_for_the_owner() {
    let state = TempDir::new().unwrap();
    let variable = ("XDG_STATE_HOME".to_owned(), state.path().to_str().unwrap().to_owned());
    let config = "access.owner_token = true".to_owned();
    let variables = vec![variable.clone()];
    let mut server = Server::with(Setup { config, variables, ..Setup::default() });
    let file = state.path().join("seamwatch/owner.token");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let secret = fs::read_to_string(&file).unwrap().trim().to_owned();
    server.restart();

    let refusal = server.get("/v1/sessions");
    assert!(refusal.status == 401 && refusal.text.contains("owner.token"), "{refusal:?}");
    assert_eq!(server.get("/metrics").status, 200);
    assert_eq!(call(&server, "sw_guessed", Method::GET, "/v1/sessions").status, 401);
    assert_eq!(call(&server, &secret, Method::POST, "/v1/events").status, 200);
    assert!(server.post("/sign-in", format!("token={secret}")).headers.contains_key("set-cookie"));
    succeeds(server.command(&["alerts", "list"]).envs([variable]));

    token(&server, "first", &["--scope", "read"]);
    wait_for("the file to stop counting", || {
        (call(&server, &secret, Method::GET, "/v1/sessions").status == 401).then_some(())
    });
}
