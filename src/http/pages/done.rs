//! What a form has just done, as the page that it goes back to shows it.
//!
//! It travels in the address, so it works without scripts and on any replica.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::alert::{Seen, Triage};
use seamwatch_model::text::counted;

use super::frame::Frame;
use super::links;

pub const PARAMETER: &str = "done";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Done {
    /// With the alerts that changed.
    Triaged(Triage, Vec<Seen>),
    Queued(u64),
    Discarded(u64),
    SilenceStarted,
    SilenceEnded,
}

/// An alert and its revision, as one value of a form or an address.
pub fn seen_as_text(seen: &Seen) -> String {
    format!("{}.{}", seen.id, seen.revision.unwrap_or_default())
}

pub fn seen_from_text(text: &str) -> Option<Seen> {
    let (id, revision) = text.rsplit_once('.')?;
    Some(Seen { id: id.to_owned(), revision: Some(revision.parse().ok()?) })
}

impl fmt::Display for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Triaged(action, alerts) => {
                write!(f, "{action}-{}", alerts.iter().map(seen_as_text).format("-"))
            }
            Self::Queued(count) => write!(f, "queued-{count}"),
            Self::Discarded(count) => write!(f, "discarded-{count}"),
            Self::SilenceStarted => f.write_str("silence-started"),
            Self::SilenceEnded => f.write_str("silence-ended"),
        }
    }
}

impl FromStr for Done {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        Ok(match text.split_once('-').ok_or(())? {
            ("queued", count) => Self::Queued(count.parse().map_err(drop)?),
            ("discarded", count) => Self::Discarded(count.parse().map_err(drop)?),
            ("silence", "started") => Self::SilenceStarted,
            ("silence", "ended") => Self::SilenceEnded,
            (action, alerts) => Self::Triaged(
                action.parse().map_err(drop)?,
                alerts.split('-').filter_map(seen_from_text).collect(),
            ),
        })
    }
}

impl Done {
    fn in_words(&self) -> String {
        match self {
            Self::Triaged(_, alerts) if alerts.is_empty() => "That was done already.".to_owned(),
            Self::Triaged(action, alerts) => {
                let alerts = counted(alerts.len() as u64, "alert");
                match action {
                    Triage::Acknowledge => format!("Acknowledged {alerts}."),
                    Triage::Resolve => format!("Resolved {alerts}."),
                    Triage::FalseAlarm => format!("Marked {alerts} as a false alarm."),
                    Triage::Note => format!("Added the note to {alerts}."),
                    Triage::Undo => format!("Undone for {alerts}."),
                }
            }
            Self::Queued(0) => "Nothing was left to send.".to_owned(),
            Self::Queued(count) => format!("Sending {} now.", counted(*count, "notification")),
            Self::Discarded(count) => format!("Discarded {}.", counted(*count, "notification")),
            Self::SilenceStarted => "The silence has started.".to_owned(),
            Self::SilenceEnded => "The silence has ended.".to_owned(),
        }
    }

    fn to_undo(&self) -> &[Seen] {
        match self {
            Self::Triaged(Triage::Acknowledge | Triage::Resolve | Triage::FalseAlarm, all) => all,
            _ => &[],
        }
    }
}

/// It floats over the page, so nothing moves under the pointer.
pub fn notice(frame: &Frame) -> Markup {
    html! {
        @if let Some(done) = &frame.done {
            .done role="status" {
                span { (done.in_words()) }
                @if frame.may_act() && !done.to_undo().is_empty() {
                    form.triage method="post" action=(links::TRIAGE) {
                        (frame.way_back())
                        @for seen in done.to_undo() {
                            input type="hidden" name="alert" value=(seen_as_text(seen));
                        }
                        button name="action" value=(Triage::Undo) { "Undo" }
                    }
                }
                a href=(frame.uri) data-dismiss aria-label="Close this message" { "×" }
            }
        }
    }
}
