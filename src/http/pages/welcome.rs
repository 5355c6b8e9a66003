//! What the overview shows until the first event arrives.

use axum::http::HeaderMap;
use axum::http::header::HOST;
use maud::{Markup, html};

use super::elements::copyable;
use super::frame::Frame;

const FIRST_EVENT: &str =
    r#"{"type": "turn", "agent": "my-agent", "session": "first", "text": "Hello"}"#;

pub fn content(frame: &Frame, headers: &HeaderMap) -> Markup {
    let server = address(frame, headers);
    let credentials = match frame.caller.used_token() {
        true => r#" -H "Authorization: Bearer $SEAMWATCH_TOKEN""#,
        false => "",
    };
    let ways = [
        (
            "Send the first event",
            "From any shell",
            format!("curl {server}/v1/events{credentials} \\\n  -d '{FIRST_EVENT}'"),
        ),
        (
            "Or import what has already run",
            "Transcripts of Claude Code, Codex and others",
            format!("seamwatch import --server {server} ~/.claude/projects"),
        ),
        (
            "Or look around first",
            "Stop this server, and start one with invented sessions",
            "seamwatch serve --demo".to_owned(),
        ),
    ];
    html! {
        header.hero {
            h1 { "No events yet" }
            p.lede {
                "Tell seamwatch what your agents do and when their context is compacted. "
                "It tells you when a compaction changed one of them, and what to do about it."
            }
        }
        .stack {
            @for (index, (title, label, command)) in ways.iter().enumerate() {
                section.card { h2 { (title) } (copyable(&format!("way-{index}"), label, command)) }
            }
            p.note { a href="/openapi.json" { "The OpenAPI document" } " describes every event." }
        }
    }
}

/// Where the reader reaches this server. It goes into commands, so an odd host is not repeated.
fn address(frame: &Frame, headers: &HeaderMap) -> String {
    if let Some(url) = &frame.service.config.public_url {
        return url.as_str().trim_end_matches('/').to_owned();
    }
    let is_plain = |host: &&str| host.chars().all(|c| c.is_alphanumeric() || ".-:[]".contains(c));
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).filter(is_plain);
    format!("http://{}", host.unwrap_or("127.0.0.1:7327"))
}
