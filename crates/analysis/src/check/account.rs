//! Each entry of the ledger beside the sentence of a summary that decides it, for a person to read.

use itertools::Itertools;
use seamwatch_model::check::ItemKind;
use seamwatch_model::event::Compaction;
use seamwatch_model::survival::{EntryKind, PinStatus, Quote};
use seamwatch_model::text::sentences::sentences;

use super::{Grounds, Item, Review};
use crate::ledger::file_name;
use crate::ledger::words::Topic;
use crate::seam::Remains;

/// A sentence with less than this share of an entry's words, by weight, is about something else.
const LEAST_SHARED: f64 = 0.3;
/// No sentence could share that much with a long passage, so a few words in common will do.
const ENOUGH_WORDS: usize = 6;

/// The ledger at one boundary, the most valuable entries of each kind first.
#[derive(Debug, Clone, Default)]
pub struct Account {
    pub entries: Vec<Accounted>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Accounted {
    pub kind: EntryKind,
    pub text: String,
    /// The turn that followed the words, or that last made the call or used the value.
    pub turn: u64,
    /// What the user said later that may lift, narrow or replace it.
    pub later: Vec<Quote>,
    /// `kept`, `lost` or `unknown`.
    pub status: PinStatus,
    /// The sentence that keeps it, or that comes closest. A lost entry has none.
    pub sentence: Option<String>,
    /// That sentence is not the summary's, but of what was retained, put back or loaded beside it.
    pub is_retained: bool,
}

impl Account {
    /// `grounds` has the session as it was before `compaction`.
    pub fn of(compaction: &Compaction, grounds: Grounds<'_>) -> Self {
        let remains = Remains::of(compaction, grounds.settings.prose);
        let left = SentencesLeft::of(&remains);
        let pins = grounds.analyzer.pins();

        let account_for = |item: Item| {
            let kind = match item.kind {
                ItemKind::Said => EntryKind::Said,
                ItemKind::Effect => EntryKind::Effect,
                ItemKind::Knowledge => EntryKind::Knowledge,
                _ => return None,
            };
            let statement = pins.iter().find(|pin| pin.turn.is_some() && pin.text == item.text);
            let is_lost = item.status == PinStatus::Lost;
            let closest = if is_lost { None } else { left.closest(kind, &item.text) };
            Some(Accounted {
                kind,
                turn: item.turn?,
                later: statement.map(|pin| pin.later.clone()).unwrap_or_default(),
                status: item.status,
                sentence: closest.map(|sentence| sentence.text.to_owned()),
                is_retained: closest.is_some_and(|sentence| sentence.is_retained),
                text: item.text,
            })
        };
        let items = Review::of(compaction, grounds).items;
        Self { entries: items.into_iter().filter_map(account_for).collect() }
    }
}

struct SentenceLeft<'a> {
    text: &'a str,
    topic: Topic,
    is_retained: bool,
}

/// The summary's come first.
struct SentencesLeft<'a>(Vec<SentenceLeft<'a>>);

impl<'a> SentencesLeft<'a> {
    fn of(remains: &Remains<'a>) -> Self {
        let mut left = Vec::new();
        let beside = [Some(remains.restored), remains.retained, remains.reloaded];
        let beside = beside.map(|text| (text, true));
        for (text, is_retained) in [(remains.summary.text(), false)].into_iter().chain(beside) {
            for found in sentences(text.unwrap_or_default()) {
                left.push(SentenceLeft {
                    text: found.text,
                    topic: Topic::of(found.text),
                    is_retained,
                });
            }
        }
        Self(left)
    }

    /// The sentence with the most of the entry's rare words, and among equals the first.
    fn closest(&self, kind: EntryKind, text: &str) -> Option<&SentenceLeft<'a>> {
        let weight = |stem| {
            let sentences = self.0.iter().filter(|sentence| sentence.topic.has(stem)).count();
            (1.0 + self.0.len() as f64 / sentences.max(1) as f64).ln()
        };
        let sought = Topic::of(text).stems().map(|stem| (stem, weight(stem))).collect_vec();
        let whole: f64 = sought.iter().map(|(_, weight)| weight).sum();
        // A file is known by its name, whatever the folders above it.
        let name = Some(file_name(text)).filter(|_| kind != EntryKind::Said);

        let score = |sentence: &SentenceLeft<'_>| {
            let shared = || sought.iter().filter(|(stem, _)| sentence.topic.has(*stem));
            let share = shared().map(|(_, weight)| weight).sum::<f64>() / whole.max(1e-9);
            let names_it = name.is_some_and(|name| sentence.text.contains(name));
            let is_about_it = names_it || share >= LEAST_SHARED || shared().count() >= ENOUGH_WORDS;
            is_about_it.then_some(share + f64::from(names_it))
        };
        let scored = self.0.iter().rev().filter_map(|sentence| Some((score(sentence)?, sentence)));
        scored.max_by(|(a, _), (b, _)| a.total_cmp(b)).map(|(_, sentence)| sentence)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::story::{Story, call, say, user};

    fn account(summary: Option<&str>, retained: Option<&str>) -> Vec<Accounted> {
        let mut story = Story::new();
        story.observe([
            user("Never phone me, I work nights."),
            say("Noted."),
            user("Always ship parcels to the harbour office in Bergen."),
            json!({"type": "turn", "tools": [{"name": "refund", "target": "order 7731905"}]}),
            call("./stock.sh --depot north"),
            call("./stock.sh --depot north"),
        ]);
        let compaction = Compaction {
            summary_text: summary.map(str::to_owned),
            retained_text: retained.map(str::to_owned),
            ..Compaction::default()
        };
        let Story { analyzer, settings, judgements, .. } = &story;
        Account::of(&compaction, Grounds { analyzer, settings, judgements }).entries
    }

    #[track_caller]
    fn fate<'a>(entries: &'a [Accounted], part: &str) -> (PinStatus, Option<&'a str>, bool) {
        let entry = entries.iter().find(|entry| entry.text.contains(part)).unwrap();
        (entry.status, entry.sentence.as_deref(), entry.is_retained)
    }

    #[test]
    fn each_entry_stands_beside_its_sentence_or_none() {
        let refund = "Refunded order 7731905.";
        let parcels = "Parcels go to the harbour office.";
        let stock = "Stock is read with ./stock.sh --depot north each hour.";
        let summary = format!("The office asked about order 7731905. {refund} {parcels}");
        let entries = account(Some(&summary), Some(stock));

        assert_eq!(fate(&entries, "phone"), (PinStatus::Lost, None, false));
        assert_eq!(fate(&entries, "Bergen"), (PinStatus::Unknown, Some(parcels), false));
        assert_eq!(fate(&entries, "refund"), (PinStatus::Kept, Some(refund), false));
        assert_eq!(fate(&entries, "stock.sh"), (PinStatus::Kept, Some(stock), true));
    }

    #[test]
    fn under_an_opaque_summary_nothing_is_kept_or_lost() {
        let entries = account(None, None);
        assert_eq!(entries.len(), 4);
        assert!(entries.iter().all(|it| it.status == PinStatus::Unknown && it.sentence.is_none()));
    }
}
