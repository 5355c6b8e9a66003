//! Decides whether a text still says what a pin says.
//!
//! A pin with a number, a date or a version is judged by that value ([`values`]): which value does
//! the text give for the same subject? Any other pin is judged by its terms and by what it affirms
//! and denies ([`wording`]).

mod cues;
mod evidence;
mod passage;
mod values;
mod wording;

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::judgement::{self, Tier};
use seamwatch_model::survival::PinStatus;
use seamwatch_model::text::sentences::sentences;

pub use self::evidence::Evidence;
use self::passage::Passage;
use super::reading::{Stance, Statement};
use crate::ledger::split_reason;
use crate::pattern::pattern;

/// A contradiction outweighs a sentence that agrees only if it fits the pin this much better.
const CONTRADICTION_MARGIN: f64 = 0.15;

/// The most claims of one pin that are judged.
const CLAIMS_JUDGED: usize = 16;

/// Where one sentence holds two rules, which a summary may well put on two lines.
static SECOND_RULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r";\s | ,?\sand\s(always|never|do\ not|don['’]t)\b"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Judgement<'a> {
    pub status: PinStatus,
    /// The sentence that decided it. None for a loss.
    pub sentence: Option<&'a str>,
}

impl Judgement<'_> {
    const LOST: Self = Self { status: PinStatus::Lost, sentence: None };
}

/// How closely a text must follow the words of what is looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Rigour {
    Fact,
    /// Reasons are retold more freely than facts, and need not repeat their numbers.
    Reason,
}

/// What one sentence says of a claim, and how well it fits the claim's subject, up to 1.
#[derive(Debug, Clone, Copy)]
enum Vote {
    Agrees(f64),
    Contradicts(f64),
}

/// A text that claims are looked for in, read once for them all.
pub struct IndexedText<'a>(Evidence<'a>);

impl<'a> IndexedText<'a> {
    pub fn new(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self(Evidence::new(texts))
    }

    /// What the text does with `claim`, if the rules are sure.
    pub fn judge(&self, claim: &str) -> Option<judgement::Judgement> {
        let Judgement { status, sentence } = self.0.judge_fact(claim);
        let sentence = Some(sentence?.to_owned());
        Some(judgement::Judgement { status, tier: Tier::Rules, sentence, doubt: None })
    }

    pub fn surely_keeps(&self, claim: &str) -> bool {
        self.judge(claim).is_some_and(|judgement| judgement.status == PinStatus::Kept)
    }
}

impl<'a> Evidence<'a> {
    pub fn judge_fact(&self, text: &str) -> Judgement<'a> {
        self.judge(split_reason(text).0, Rigour::Fact)
    }

    #[cfg(test)]
    pub fn judge_reason(&self, text: &str) -> Judgement<'a> {
        self.judge(text, Rigour::Reason)
    }

    /// A pin of several claims is as good as the worst of them.
    fn judge(&self, text: &str, rigour: Rigour) -> Judgement<'a> {
        let claims = sentences(text).into_iter().map(|sentence| sentence.text).enumerate();
        // A later sentence such as "It rewrites history" explains the pin and is not part of it.
        let claims = claims.filter(|(index, claim)| {
            *index == 0
                || !evidence::refers_back(claim)
                || claim.contains(|c: char| c.is_ascii_digit())
        });
        let judged = claims.take(CLAIMS_JUDGED).map(|(_, claim)| {
            let whole = self.judge_claim(claim, rigour);
            match SECOND_RULE.captures(claim).filter(|_| whole.status == PinStatus::Lost) {
                Some(found) => {
                    let link = found.get_match();
                    let second = found.get(1).map_or(link.end(), |opening| opening.start());
                    let halves = [&claim[..link.start()], &claim[second..]];
                    worst(halves.into_iter().map(|half| self.judge_claim(half, rigour)))
                }
                None => whole,
            }
        });
        worst(judged)
    }

    fn judge_claim(&self, text: &str, rigour: Rigour) -> Judgement<'a> {
        let claim = Statement::read(text);
        let is_blank = claim.terms.is_empty() && claim.values.is_empty();
        if let Some(sentence) = self.repeating(text, is_blank) {
            return Judgement { status: PinStatus::Kept, sentence: Some(sentence) };
        }
        let passages = self.passages(&claim);
        let by_wording = || poll(&passages, |passage| wording::vote(&claim, passage, rigour));
        let pinned: Vec<_> =
            claim.values.iter().filter(|value| value.stance != Stance::Former).collect();
        if pinned.is_empty() {
            return by_wording();
        }
        let by_value = worst(
            pinned
                .into_iter()
                .take(CLAIMS_JUDGED)
                .map(|value| poll(&passages, |passage| values::vote(&claim, value, passage))),
        );
        if by_value.status == PinStatus::Lost && rigour == Rigour::Reason {
            by_wording()
        } else {
            by_value
        }
    }
}

/// The strongest vote. Of two as strong, the later stands.
fn poll<'a>(
    passages: &[(&'a str, Passage<'_>)],
    vote: impl Fn(Passage<'_>) -> Option<Vote>,
) -> Judgement<'a> {
    let votes = passages.iter().filter_map(|&(sentence, passage)| {
        let (status, strength) = match vote(passage)? {
            Vote::Agrees(fit) => (PinStatus::Kept, fit + CONTRADICTION_MARGIN),
            Vote::Contradicts(fit) => (PinStatus::Changed, fit),
        };
        Some((strength, Judgement { status, sentence: Some(sentence) }))
    });
    votes.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(Judgement::LOST, |(_, judgement)| judgement)
}

fn worst<'a>(judgements: impl Iterator<Item = Judgement<'a>>) -> Judgement<'a> {
    let rank = |judgement: &Judgement<'_>| match judgement.status {
        PinStatus::Changed => 0,
        PinStatus::Lost | PinStatus::Unknown | PinStatus::Pending => 1,
        PinStatus::Kept => 2,
    };
    judgements.min_by_key(rank).unwrap_or(Judgement::LOST)
}

#[cfg(test)]
mod tests;
