//! One thing that the user said, and the later words that bear on it.

use seamwatch_model::survival::{Quote, StandingPin};
use seamwatch_model::text::sentences::sentences;
use serde::{Deserialize, Serialize};

use super::bearing::{Bearing, Remark};
use super::passages::Passage;
use crate::ledger::acts::acts_in;
use crate::ledger::cues;
use crate::ledger::presence::{Presence, WordsLeft};
use crate::ledger::words::{Topic, WordSet, word_set, words};

/// The most later words kept with one statement.
const LATER_KEPT: usize = 3;
const RULE_BYTES: usize = 160;
const SHORT_BYTES: usize = 400;
/// A longer request has details that may still matter when it is done.
const CHORE_WORDS: usize = 12;

/// Words by which a sentence leans on the one before it.
static LEANS_BACK: WordSet =
    word_set!("but it its that this these those they them their there except otherwise so only");

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Statement {
    /// Its key as a suggested pin.
    pub key: String,
    pub wording: Wording,
    /// The turn that followed it.
    pub turn: u64,
    pub position: u64,
    pub presence: Presence,
    pub later: Vec<Later>,
    pub worth: Worth,
    /// It holds something back until the user says more.
    pub(super) is_hold: bool,
    /// It is little more than a ban or a standing rule.
    pub is_rule: bool,
}

/// A text with its topic, which is not saved but read again.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Wording {
    pub text: String,
    pub topic: Topic,
    pub acts: u32,
}

impl From<String> for Wording {
    fn from(text: String) -> Self {
        let topic = Topic::of(&text);
        Self { acts: acts_in(&topic), topic, text }
    }
}

impl From<Wording> for String {
    fn from(wording: Wording) -> Self {
        wording.text
    }
}

/// Words that may lift, narrow or replace an earlier statement.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Later {
    pub text: String,
    pub turn: u64,
    pub position: u64,
    /// Their wording says that they change something. Others only share its subject.
    pub amends: bool,
}

/// How likely a statement is to bind for long, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Worth {
    /// A plain question, or the body of a document.
    Background,
    Plain,
    /// It has a negation, a value, a condition or a choice.
    Specific,
    /// A standing rule, or a fact about the user.
    Lasting,
}

impl Worth {
    fn of(text: &str) -> Self {
        let of_sentence = |sentence| match sentence {
            _ if cues::is_question(sentence) && cues::has_terms(sentence) => Self::Plain,
            _ if cues::is_question(sentence) => Self::Background,
            _ if cues::is_standing(sentence) || cues::tells_of_user(sentence) => Self::Lasting,
            _ if cues::has_terms(sentence) => Self::Specific,
            _ => Self::Plain,
        };
        sentences(text).iter().map(|found| of_sentence(found.text)).max().unwrap_or(Self::Plain)
    }
}

fn is_rule(text: &str) -> bool {
    text.len() <= RULE_BYTES
        && !cues::is_question(text)
        && (cues::is_standing(text) || cues::has_negation(text))
}

impl Statement {
    pub(super) fn new(key: String, passage: Passage, turn: u64, position: u64) -> Self {
        let Passage { text, is_detail } = passage;
        Self {
            key,
            worth: if is_detail { Worth::Background } else { Worth::of(&text) },
            is_hold: !is_detail && cues::holds_back(&text),
            is_rule: is_rule(&text),
            wording: text.into(),
            turn,
            position,
            presence: Presence::Kept,
            later: Vec::new(),
        }
    }

    pub fn text(&self) -> &str {
        &self.wording.text
    }

    pub fn is_short(&self) -> bool {
        self.text().len() <= SHORT_BYTES
    }

    pub(super) fn bytes(&self) -> usize {
        self.text().len() + self.later.iter().map(|later| later.text.len()).sum::<usize>()
    }

    pub(super) fn note(&mut self, remark: &Remark<'_>, bearing: Bearing) {
        let amends = bearing == Bearing::Amends;
        let text = remark.quoted();
        // A hold has had its answer, so the next "yes" is about something else.
        self.is_hold &= !(amends && remark.assents());
        if self.later.last().is_some_and(|last| last.text == text) {
            self.later.pop();
        }
        self.later.push(Later { text, turn: remark.turn, position: remark.position, amends });
        if self.later.len() > LATER_KEPT {
            let least = self.later.iter().position(|later| !later.amends).unwrap_or(0);
            self.later.remove(least);
        }
    }

    /// Drops what only asked for the work or the answer that has now been given. False if nothing else is left.
    pub(super) fn outlasts_its_task(&mut self, has_acted: bool) -> bool {
        let all = sentences(self.text());
        let is_spent = |sentence: &str| {
            let is_done = cues::is_chore(sentence) || has_acted && cues::is_plain_order(sentence);
            let is_short_chore = is_done && words(sentence).count() <= CHORE_WORDS;
            is_short_chore || cues::is_inquiry(sentence) || cues::is_bare_reply(sentence)
        };
        let Some(first) = all.iter().position(|sentence| !is_spent(sentence.text)) else {
            return false;
        };
        // An item of a list, or a line under a heading, means little without what stands above it.
        let stands_alone = first > 0 && all[first].heading.is_none();
        let start = self.text().find(all[first].text).filter(|_| stands_alone);
        let rest = start.map(|start| &self.text()[start..]);
        if let Some(rest) = rest.filter(|rest| cues::has_terms(rest) && !LEANS_BACK.is_in(rest)) {
            self.wording = rest.to_owned().into();
            self.is_rule = is_rule(self.text());
        }
        true
    }

    /// A summary that has a rule and not what amended it would mislead, so both must be there.
    pub(super) fn cross(&mut self, left: &WordsLeft) {
        let found = left.find_prose(self.text(), &self.wording.topic);
        let mut amendments = self.later.iter().filter(|later| later.amends);
        let is_stale = found.is_kept() && !amendments.all(|it| left.has_sentences(&it.text));
        self.presence.advance(if is_stale { left.unsure() } else { found });
    }

    pub fn standing(&self) -> StandingPin {
        let quote = |later: &Later| Quote { text: later.text.clone(), turn: later.turn };
        StandingPin {
            key: self.key.clone(),
            text: self.text().to_owned(),
            rationale: None,
            forbid: None,
            suggested: true,
            reloaded: false,
            configured: false,
            status: self.presence.status(),
            rationale_status: None,
            sentence: None,
            tier: None,
            doubt: self.presence.doubt(),
            turn: Some(self.turn),
            later: self.later.iter().map(quote).collect(),
        }
    }
}
