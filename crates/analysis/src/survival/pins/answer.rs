//! Puts a claim to the tiers in turn: the rules, then what a model has said or is yet to say.

use std::cell::OnceCell;
use std::iter;

use seamwatch_model::event::Payload;
use seamwatch_model::judgement::{Doubt, Judgement, Question, TextHash, Tier};
use seamwatch_model::survival::PinStatus;
use seamwatch_model::text::sentences::{QUOTED_CHARS, excerpt};
use serde::{Deserialize, Serialize};

use crate::ledger::{Verbatim, briefed_pins};
use crate::scrub::mask;
use crate::seam::{Remains, Summary};
use crate::step::Step;
use crate::survival::judge::IndexedText;
use crate::timeline::Timeline;

/// A [`Judgement`], or the lack of one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer {
    pub status: PinStatus,
    pub tier: Option<Tier>,
    pub sentence: Option<String>,
    pub doubt: Option<Doubt>,
}

impl Answer {
    pub const fn unjudged(status: PinStatus) -> Self {
        Self { status, tier: None, sentence: None, doubt: None }
    }

    pub fn unknown(doubt: Doubt) -> Self {
        Self { doubt: Some(doubt), ..Self::unjudged(PinStatus::Unknown) }
    }
}

impl From<&Judgement> for Answer {
    fn from(judgement: &Judgement) -> Self {
        Self {
            status: judgement.status,
            tier: Some(judgement.tier),
            sentence: judgement.sentence.as_deref().map(|text| excerpt(text, QUOTED_CHARS)),
            doubt: judgement.doubt,
        }
    }
}

/// Answers for the claims that cross one boundary.
pub struct Tiers<'a> {
    step: &'a Step<'a>,
    text: IndexedText<'a>,
    restored: Verbatim,
    is_whole: bool,
    hash: OnceCell<TextHash>,
}

impl<'a> Tiers<'a> {
    pub fn new(remains: &Remains<'a>, step: &'a Step<'a>) -> Self {
        // An error message keeps nothing, whatever words it shares with a pin.
        let summary = match remains.summary {
            Summary::Written(text) => Some(text),
            _ => None,
        };
        let text =
            IndexedText::new(summary.into_iter().chain(remains.retained).chain(remains.reloaded));
        // A briefing may stay in context. Its other parts speak of later words that override, which
        // the rules would hold against a pin that the user has said too.
        let briefed = remains.retained.into_iter().flat_map(briefed_pins);
        let restored = iter::once(remains.restored).chain(briefed);
        Self {
            step,
            text,
            restored: Verbatim::new(&restored.collect::<Vec<_>>().join("\n")),
            is_whole: remains.is_whole(),
            hash: OnceCell::new(),
        }
    }

    pub fn ask_rules(&self, claim: &str) -> Answer {
        let found = self.text.judge(claim);
        let is_said = found.as_ref().is_some_and(|sure| sure.status != PinStatus::Lost);
        // A configured pin is not masked, but the block that has it was.
        if !is_said && self.restored.has(&mask(claim)) {
            let sentence = Some(excerpt(claim, QUOTED_CHARS));
            return Answer {
                sentence,
                tier: Some(Tier::Rules),
                ..Answer::unjudged(PinStatus::Kept)
            };
        }
        match found {
            // Retained text can show that a pin is kept, but not that an unread summary lacks it.
            Some(sure) if self.is_whole || sure.status == PinStatus::Kept => Answer::from(&sure),
            _ if self.is_whole => Answer::unknown(Doubt::Unsure),
            _ => Answer::unknown(Doubt::Unreadable),
        }
    }

    pub fn ask_all(&self, claim: &str, timeline: &mut Timeline) -> Answer {
        let by_rules = self.ask_rules(claim);
        let (Some(Doubt::Unsure), Payload::Compaction(compaction)) =
            (by_rules.doubt, &self.step.entry.payload)
        else {
            return by_rules;
        };
        let hash = self.hash.get_or_init(|| TextHash::of(&compaction.remaining_text()));
        let question = Question::new(claim, hash);
        match self.step.judgements.answers.get(&question.key) {
            Some(stored) => Answer::from(stored),
            None if self.step.judgements.may_ask => {
                timeline.ask(question);
                Answer::unjudged(PinStatus::Pending)
            }
            None => Answer::unknown(Doubt::JudgeOff),
        }
    }
}
