//! Notices a model or a version that changes at a cut with nobody asking.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::event::Payload;
use seamwatch_model::finding::FindingKind::ModelChanged;
use seamwatch_model::text::sentences::{QUOTED_CHARS, opening};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::fault::{Fault, cited};
use super::stall::failure_of;
use crate::pattern::pattern;
use crate::step::Step;
use crate::timeline::{Ending, Timeline};

/// A session that has changed its model twice within so many turns is routed among several.
const ROUTED_TURNS: u64 = 20;

static ASKS_FOR_A_CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"/model\b
          | \b(?: switch | chang | swap | upgrad | downgrad | set | us(?:e|ing) )[a-z]*\ (?:[^\ ]+\ ){0,4}?(?: models? | versions? )\b",
    )
});

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ModelWatch {
    /// What the latest turn ran on.
    model: Option<String>,
    version: Option<String>,
    /// A version that an event has named since that turn.
    next_version: Option<String>,
    /// The turns of the latest two changes of model.
    changed_at: [Option<u64>; 2],
    /// The start of what the user has said since that turn.
    heard: Option<String>,
    /// The cut since that turn, and whether it was announced.
    cut: Option<bool>,
    /// The model and the version that a standing finding says were left.
    left: Option<(Option<String>, Option<String>)>,
}

impl ModelWatch {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let payload = &step.entry.payload;
        if step.opens.is_some() {
            self.cut = Some(matches!(payload, Payload::Compaction(_)));
        }
        if step.entry.version.is_some() && step.entry.version != self.version {
            self.next_version.clone_from(&step.entry.version);
        }
        match payload {
            Payload::User(message) => {
                let heard = self.heard.get_or_insert_default();
                let room = (2 * QUOTED_CHARS).saturating_sub(heard.len());
                heard.push_str(&opening(&message.text, room).to_lowercase());
            }
            Payload::Turn(turn) if failure_of(turn).is_none() => {
                self.take_turn(turn.model.as_deref(), step, timeline);
            }
            Payload::Fingerprint(_) => self.take_turn(None, step, timeline),
            _ => {}
        }
    }

    fn take_turn(&mut self, model: Option<&str>, step: &Step<'_>, timeline: &mut Timeline) {
        let new_model = model.filter(|model| Some(*model) != self.model.as_deref());
        let new_version = self.next_version.take();
        let heard = self.heard.take();
        let cut = self.cut.take();
        if new_model.is_none() && new_version.is_none() {
            return;
        }
        let is_routed = self.changed_at[0].is_some_and(|at| step.turns_before - at <= ROUTED_TURNS);
        let changes = [
            Change::of("model", self.model.as_deref(), new_model.filter(|_| !is_routed)),
            Change::of("version", self.version.as_deref(), new_version.as_deref()),
        ];
        let fault = cut.and_then(|is_announced| {
            // The user may have changed it by some means that sends no event.
            let is_firm = is_announced && heard.is_none();
            Some(unasked(changes, heard.as_deref().unwrap_or_default())?.firm_if(is_firm))
        });

        let before = (self.model.clone(), self.version.clone());
        if let Some(model) = new_model
            && self.model.replace(model.to_owned()).is_some()
        {
            self.changed_at = [self.changed_at[1], Some(step.turns_before)];
        }
        self.version = new_version.or(self.version.take());
        if self.left.take_if(|left| left.0 == self.model && left.1 == self.version).is_some() {
            timeline.end(Ending::Repaired, |_, found| found.kind == ModelChanged);
        } else if let Some(fault) = fault {
            timeline.raise(timeline.here(), fault.finding(step));
            self.left = Some(before);
        }
    }
}

struct Change<'a> {
    what: &'static str,
    from: &'a str,
    to: &'a str,
}

impl<'a> Change<'a> {
    /// A name that only gains or loses its provider, or its date, is the same model.
    fn of(what: &'static str, from: Option<&'a str>, to: Option<&'a str>) -> Option<Self> {
        let (from, to) = from.zip(to)?;
        (what == "version" || !is_alias(from, to) && !is_alias(to, from)).then_some(Self {
            what,
            from,
            to,
        })
    }

    fn is_named_in(&self, heard: &str) -> bool {
        let name = self.to.to_lowercase();
        let mut parts = name.split(|c: char| !c.is_alphabetic()).filter(|part| part.len() > 2);
        let says = |part| heard.split(|c: char| !c.is_alphabetic()).any(|word| word == part);
        heard.contains(&name) || parts.any(|part| !self.from.contains(part) && says(part))
    }
}

fn is_alias(long: &str, short: &str) -> bool {
    long.split_once(short).is_some_and(|(provider, date)| {
        let digits = date.trim_start_matches(['-', '@']).replace('-', "");
        let is_date = digits.len() == 8 && digits.bytes().all(|byte| byte.is_ascii_digit());
        (provider.is_empty() || provider.ends_with('/')) && (date.is_empty() || is_date)
    })
}

fn unasked(changes: [Option<Change<'_>>; 2], heard: &str) -> Option<Fault> {
    let changes: Vec<_> = changes.into_iter().flatten().collect();
    if ASKS_FOR_A_CHANGE.is_match(heard) || changes.iter().any(|it| it.is_named_in(heard)) {
        return None;
    }
    let told: Vec<_> = (changes.iter())
        .map(|it| format!("the {} changed from {} to {}", it.what, cited(it.from), cited(it.to)))
        .collect();
    let message = format!("At the compaction {}, with nobody asking.", told.join(" and "));
    let fault = Fault::new(ModelChanged, changes.first()?.what, message);
    Some(changes.iter().fold(fault, |fault, change| {
        fault.with(change.what, json!({ "from": change.from, "to": change.to }))
    }))
}
