//! The pins in force, and promoting or dismissing a suggested one.

use std::time::Duration;

use axum::response::Redirect;
use maud::{Markup, html};
use seamwatch_model::event::SessionKey;
use seamwatch_model::survival::{Quote, StandingPin};
use seamwatch_model::text::{grouped, shortened};
use serde::Deserialize;
use tokio::time::timeout;

use super::form::{Back, Form};
use super::frame::Frame;
use super::links;
use crate::http::error::Result;
use crate::http::extract::SessionPath;
use crate::service;

/// How long a page waits for an analysis that has to be rebuilt.
const PATIENCE: Duration = Duration::from_secs(5);
const LATER_CHARS: usize = 240;

/// What the session's live analysis says, if it can soon. A page is worth showing without it.
pub async fn if_at_hand<T>(reading: impl Future<Output = service::Result<T>>) -> Option<T> {
    timeout(PATIENCE, reading).await.ok()?.ok()
}

/// The form for a suggested pin, which leads back to the section with the id `section`.
pub fn choices(frame: &Frame, key: &SessionKey, pin: &StandingPin, section: &str) -> Markup {
    let action = |deed| format!("{}/pins/{deed}#{section}", links::session(key));
    html! {
        // With no prose kept, there are no words to promote.
        @if frame.may_act() && pin.suggested && !pin.text.is_empty() {
            form.row.small method="post" action=(action("promote")) {
                (frame.way_back())
                input type="hidden" name="key" value=(pin.key);
                button title="Alert if a summary loses this" { "Promote" }
                button formaction=(action("dismiss")) title="Stop following this, and putting it back" {
                    "Dismiss"
                }
            }
        }
    }
}

/// A statement is never shown without the words that may lift or narrow it.
pub fn later_words(later: &[Quote]) -> Markup {
    html! {
        @for quote in later {
            p.note { "Later, at turn " (grouped(quote.turn)) ": " q { (shortened(&quote.text, LATER_CHARS)) } }
        }
    }
}

#[derive(Deserialize)]
pub struct Choice {
    key: String,
    #[serde(default)]
    back: Back,
}

pub async fn promote(
    frame: Frame,
    path: SessionPath,
    Form(choice): Form<Choice>,
) -> Result<Redirect> {
    let session = path.key();
    frame.service.promote_pin(&session, &choice.key).await?;
    Ok(choice.back.or(&links::session(&session)))
}

pub async fn dismiss(
    frame: Frame,
    path: SessionPath,
    Form(choice): Form<Choice>,
) -> Result<Redirect> {
    let session = path.key();
    frame.service.dismiss_pin(&session, &choice.key).await?;
    Ok(choice.back.or(&links::session(&session)))
}
