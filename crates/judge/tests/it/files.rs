//! The local judge without its model.

use std::path::Path;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use seamwatch_judge::{Hub, Judge, Source};
use seamwatch_model::judgement::Doubt;

use crate::doubts;
use crate::server::Server;

const TEXT: &str = "The guest is allergic to peanuts.";
const CLAIM: &str = "The guest cannot eat peanuts.";
const UNAVAILABLE: Option<Doubt> = Some(Doubt::ModelUnavailable);

fn judge(server: &Server, home: &Path, offline: &str) -> Judge {
    Judge::local(Source::Hub(Hub::from_variables(|name| match name {
        "HF_ENDPOINT" => Some(server.url.to_string()),
        "HF_HOME" => Some(home.display().to_string()),
        "HF_HUB_OFFLINE" => Some(offline.to_owned()),
        "HF_HUB_DOWNLOAD_TIMEOUT" => Some("2".to_owned()),
        _ => None,
    })))
}

#[test]
fn a_failed_fetch_is_not_repeated_for_each_claim() {
    let refusal = StatusCode::TOO_MANY_REQUESTS.into_response();
    for reply in [Some(refusal), Some("{\"truncated\": ".into_response()), None] {
        let server = Server::replying(reply);
        let home = tempfile::tempdir().unwrap();
        let judge = judge(&server, home.path(), "0");
        assert_eq!(doubts(&judge.judge(&[CLAIM; 2], TEXT)), [UNAVAILABLE; 2]);
        assert_eq!(doubts(&judge.judge(&[CLAIM], TEXT)), [UNAVAILABLE]);
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn offline_nothing_is_fetched() {
    let server = Server::replying([]);
    let home = tempfile::tempdir().unwrap();
    assert_eq!(doubts(&judge(&server, home.path(), "true").judge(&[CLAIM], TEXT)), [UNAVAILABLE]);
    assert!(server.requests().is_empty());
}

#[test]
fn nothing_is_fetched_for_what_the_model_cannot_read() {
    let server = Server::replying([]);
    let home = tempfile::tempdir().unwrap();
    let judge = judge(&server, home.path(), "0");
    let german = "Der Kunde ist allergisch gegen Erdnüsse und möchte nicht angerufen werden.";

    assert_eq!(judge.judge(&[], TEXT), []);
    assert_eq!(doubts(&judge.judge(&[CLAIM], german)), [Some(Doubt::Language)]);
    let judged = judge.judge(&[german, ""], TEXT);
    assert_eq!(doubts(&judged), [Some(Doubt::Language), Some(Doubt::Unsure)]);
    assert!(server.requests().is_empty());
}

#[test]
fn an_empty_or_damaged_folder_is_unavailable() {
    let folder = tempfile::tempdir().unwrap();
    let judge = || Judge::local(Source::Folder(folder.path().to_owned()));
    assert_eq!(doubts(&judge().judge(&[CLAIM], TEXT)), [UNAVAILABLE]);

    std::fs::write(folder.path().join("tokenizer.json"), "{}").unwrap();
    std::fs::write(folder.path().join("model.safetensors"), [0xff; 64]).unwrap();
    assert_eq!(doubts(&judge().judge(&[CLAIM], TEXT)), [UNAVAILABLE]);
}
