//! Whether an entry is still in the agent's context.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use seamwatch_model::judgement::Doubt;
use seamwatch_model::survival::PinStatus;
use seamwatch_model::text::sentences::sentences;
use serde::{Deserialize, Serialize};

use super::cues::{is_bare_reply, is_negation};
use super::words::{Topic, hash, is_value, pair, stem, words};

/// A sentence is surely kept if this share of its word pairs is left.
const PAIRS_KEPT: f64 = 0.7;
/// A text is lost if less than this share of its topic is left.
const TOPIC_LEFT: f64 = 0.4;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    #[default]
    Kept,
    /// Each of the others has the position of the event since which it is not surely kept.
    Unsure(u64),
    /// What is left cannot be read.
    Unread(u64),
    Lost(u64),
}

impl Presence {
    pub fn is_kept(self) -> bool {
        self == Self::Kept
    }

    pub fn status(self) -> PinStatus {
        match self {
            Self::Kept => PinStatus::Kept,
            Self::Unsure(_) | Self::Unread(_) => PinStatus::Unknown,
            Self::Lost(_) => PinStatus::Lost,
        }
    }

    pub fn doubt(self) -> Option<Doubt> {
        match self {
            Self::Unsure(_) => Some(Doubt::Unsure),
            Self::Unread(_) => Some(Doubt::Unreadable),
            Self::Kept | Self::Lost(_) => None,
        }
    }

    fn since(self) -> Option<u64> {
        match self {
            Self::Kept => None,
            Self::Unsure(since) | Self::Unread(since) | Self::Lost(since) => Some(since),
        }
    }

    /// Takes what a boundary shows. What cannot be read does not bring back what was gone.
    pub(super) fn advance(&mut self, found: Self) {
        let since = self.since().or(found.since()).unwrap_or(0);
        *self = match (*self, found) {
            (_, Self::Kept) => Self::Kept,
            (_, Self::Lost(_)) | (Self::Lost(_), Self::Unread(_)) => Self::Lost(since),
            (_, Self::Unsure(_)) => Self::Unsure(since),
            (_, Self::Unread(_)) => Self::Unread(since),
        };
    }

    /// The context is again as it was at `checkpoint`, for an entry made at the position `made`.
    pub(super) fn go_back_to(&mut self, checkpoint: u64, made: u64) {
        if made > checkpoint {
            *self = Self::Lost(made);
        } else if self.since() > Some(checkpoint) {
            *self = Self::Kept;
        }
    }
}

/// The words that a boundary left in context, read once for all entries.
pub struct WordsLeft {
    stems: FxHashSet<u32>,
    pairs: FxHashSet<u32>,
    is_whole: bool,
    position: u64,
}

impl WordsLeft {
    /// `is_whole` says that `texts` are all that is left, so that what they lack is gone.
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>, is_whole: bool, position: u64) -> Self {
        let all = texts.flat_map(words).map(stem).collect_vec();
        let pairs = all.iter().tuple_windows().map(|(first, second)| pair(*first, *second));
        Self { pairs: pairs.collect(), stems: all.into_iter().collect(), is_whole, position }
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(super) fn unsure(&self) -> Presence {
        if self.is_whole {
            Presence::Unsure(self.position)
        } else {
            Presence::Unread(self.position)
        }
    }

    /// Prose is kept only if each of its sentences is there nearly word for word.
    pub(super) fn find_prose(&self, text: &str, topic: &Topic) -> Presence {
        let left = topic.stems().filter(|stem| self.has_stem(*stem)).count();
        if self.is_whole && (left as f64) < TOPIC_LEFT * topic.size() as f64 {
            return Presence::Lost(self.position);
        }
        let is_kept = left * 2 >= topic.size() && self.has_sentences(text);
        if is_kept { Presence::Kept } else { self.unsure() }
    }

    /// A name or a command is kept only if its words are there in a row.
    pub(super) fn find_exact(&self, text: &str) -> Presence {
        let stems = words(text).map(stem).collect_vec();
        let in_a_row = stems.windows(2).all(|it| self.pairs.contains(&pair(it[0], it[1])));
        self.verdict(in_a_row && stems.first().is_some_and(|stem| self.stems.contains(stem)))
    }

    /// What a call did is kept if all its values and most of its words are there, in any order.
    pub(super) fn find_gist(&self, text: &str) -> Presence {
        let topic = Topic::of(text);
        let left = topic.stems().filter(|stem| self.has_stem(*stem)).count();
        let has_values =
            words(text).filter(|word| is_value(word)).all(|it| self.has_stem(hash(it)));
        self.verdict(has_values && left > 0 && left as f64 >= PAIRS_KEPT * topic.size() as f64)
    }

    pub(super) fn has_sentences(&self, text: &str) -> bool {
        let sentences = sentences(text);
        let is_aside = |sentence: &str| sentences.len() > 1 && is_bare_reply(sentence);
        sentences.iter().all(|it| self.has_sentence(it.text) || is_aside(it.text))
    }

    /// One word can turn a sentence round, so no pair with a value or a negation may be missing.
    fn has_sentence(&self, sentence: &str) -> bool {
        let (mut found, mut all) = (0, 0);
        for (first, second) in words(sentence).tuple_windows() {
            all += 1;
            if self.pairs.contains(&pair(stem(first), stem(second))) {
                found += 1;
            } else if is_negation(first) || is_value(first) || is_value(second) {
                return false;
            }
        }
        match all {
            0 => words(sentence).all(|word| self.has_stem(stem(word))),
            _ => f64::from(found) >= PAIRS_KEPT * f64::from(all),
        }
    }

    /// Without spaces, a topic's stems are pairs.
    fn has_stem(&self, stem: u32) -> bool {
        self.stems.contains(&stem) || self.pairs.contains(&stem)
    }

    fn verdict(&self, is_there: bool) -> Presence {
        match (is_there, self.is_whole) {
            (true, _) => Presence::Kept,
            (false, true) => Presence::Lost(self.position),
            (false, false) => self.unsure(),
        }
    }
}
