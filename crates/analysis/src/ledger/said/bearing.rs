//! What later words do to an earlier statement.

use std::cell::OnceCell;

use itertools::Itertools;
use seamwatch_model::text::sentences::{excerpt, sentences};

use super::lifting;
use super::statement::{Statement, Worth};
use crate::ledger::acts::acts_in;
use crate::ledger::cues;
use crate::ledger::words::{Topic, WordSet, is_value, stem, word_set, words};

/// The most characters of later words that are kept with a statement.
const LATER_CHARS: usize = 400;

/// Words that leave part of a rule standing.
static NARROWING: WordSet =
    word_set!("only but except just once this time today if unless when after for on in");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bearing {
    /// They are about much the same, so they may change it.
    Shares,
    /// They change something, and probably this.
    Amends,
    /// They surely lift or replace all of it.
    Ends,
}

/// One sentence of a new message, or the whole of a short one.
pub struct Remark<'a> {
    text: &'a str,
    topic: Topic,
    acts: u32,
    pub turn: u64,
    pub position: u64,
    /// Most remarks bear on nothing, and are never searched for cues.
    cues: OnceCell<Cues>,
}

#[derive(Clone, Copy)]
struct Cues {
    assents: bool,
    permits: bool,
    revises: bool,
    /// It permits, withdraws or revises.
    changes: bool,
}

impl<'a> Remark<'a> {
    pub fn all_in(passage: &'a str, turn: u64, position: u64) -> Vec<Self> {
        let texts = match passage.chars().count() {
            ..=LATER_CHARS => vec![passage],
            _ => sentences(passage).iter().map(|sentence| sentence.text).collect(),
        };
        let read = |text: &'a str| {
            let topic = Topic::of(text);
            Self { text, acts: acts_in(&topic), topic, turn, position, cues: OnceCell::new() }
        };
        let only_asks = |text: &&str| sentences(text).iter().all(|it| cues::is_inquiry(it.text));
        texts.into_iter().filter(|text| !only_asks(text)).map(read).collect()
    }

    pub fn quoted(&self) -> String {
        excerpt(self.text, LATER_CHARS)
    }

    pub fn assents(&self) -> bool {
        self.cues().assents
    }

    fn cues(&self) -> Cues {
        *self.cues.get_or_init(|| {
            let permits = cues::permits(self.text);
            let revises = cues::revises(self.text);
            let changes = permits || revises || cues::withdraws(self.text);
            Cues { assents: cues::assents(self.text), permits, revises, changes }
        })
    }

    /// `follows` says that the statement is from the message before this one.
    pub fn bearing_on(&self, statement: &Statement, follows: bool) -> Option<Bearing> {
        let topic = &statement.wording.topic;
        let shared = self.topic.shared_with(topic);
        let smaller = self.topic.size().min(topic.size());

        let is_on_subject = shared > 0 && shared * 3 >= smaller;
        if is_on_subject && self.cues().changes {
            return Some(if self.ends(statement, shared) {
                Bearing::Ends
            } else {
                Bearing::Amends
            });
        }
        let answers_hold =
            statement.is_hold && (is_on_subject || self.assents() || self.cues().permits);
        // "Scratch that" and "make it Tuesday" name no subject.
        let points_back = follows && self.topic.size() <= 4 && self.cues().changes;
        if answers_hold || points_back {
            return Some(Bearing::Amends);
        }
        // A few words of a long passage recur by chance, which is worth a line only for a rule.
        let is_much_of_it = shared * 4 >= topic.size() || statement.worth == Worth::Lasting;
        let is_close = shared >= 2 && shared * 2 >= smaller && is_much_of_it;
        // "Push it" makes an exception to a ban with no word that says so.
        let names_act = self.acts & statement.wording.acts != 0 && self.topic.size() <= 4;
        let touches_ban = statement.is_rule && (is_on_subject || names_act);
        (is_close || touches_ban).then_some(Bearing::Shares)
    }

    /// Only a single sentence ends, and only by words that name all of it. In doubt, both stay.
    fn ends(&self, statement: &Statement, shared: usize) -> bool {
        let text = statement.text();
        let (values, subject): (Vec<_>, Vec<_>) = words(text).partition(|word| is_value(word));
        let named = statement.wording.topic.size().saturating_sub(values.iter().unique().count());
        let is_named = named >= 2
            && subject
                .iter()
                .map(|word| stem(word))
                .all(|stem| self.topic.has(stem) || !statement.wording.topic.has(stem));
        let is_single = |text| sentences(text).len() == 1 && !cues::is_question(text);
        if shared < 2 || !is_single(text) || !is_single(self.text) {
            return false;
        }
        let is_narrow = words(self.text).any(|it| NARROWING.has(it) && !subject.contains(&it));
        let adds = self.topic.size() - shared;
        if is_narrow || cues::has_negation(self.text) {
            return false;
        }
        if lifting::releases(self.text, text) || lifting::replaces(self.text, statement) {
            return true;
        }
        if !is_named {
            return false;
        }
        if values.is_empty() {
            let is_for_good = words(self.text).contains(&"now") || !cues::is_standing(text);
            return self.cues().permits && is_for_good && adds == 0 && cues::has_negation(text);
        }
        let new_values = words(self.text).filter(|word| is_value(word) && !values.contains(word));
        self.cues().revises && values.len() == 1 && new_values.count() == 1 && adds <= 2
    }
}
