//! One rule, and what the user's later words have made of it.

use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::text::sentences::{NAMED_CHARS, QUOTED_CHARS, excerpt};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::message::Message;
use super::reading::{Reading, Span};
use crate::conduct::Certainty;
use crate::conduct::action::Action;
use crate::ledger::calls::Call;
use crate::ledger::cues;
use crate::ledger::words::{WordSet, word_set};
use crate::step::Step;

/// Words that limit a permission to one occasion.
static ONCE: WordSet = word_set!("once this these that it today only just ahead");
/// Words that make a request hold for the rest of the work.
static ONGOING: WordSet = word_set!("each every whenever always");
/// Words that show a clause to tell of an act, and not to ask for it.
static EXPLAINS: WordSet = word_set!("i i'll my myself is are was were");

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rule {
    /// The key of the pin or the statement that it is from.
    pub key: String,
    sentence: String,
    /// The turn that followed the user's words. None for a pin.
    pub turn: Option<u64>,
    pub reading: Reading,
    force: Force,
    /// Whether the prerequisite has been met since the cut. None if no call has ever met it.
    is_prepared: Option<bool>,
    /// What has been raised for it since the cut.
    pub reported: Option<Certainty>,
    /// The turn at which that was last done.
    reported_at: u64,
    /// A finding for it may still stand.
    pub was_broken: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Force {
    Binding,
    /// The user's latest message may have allowed it.
    InDoubt,
    Allowed,
    /// It was allowed and done, and binds again from the next message.
    Used,
}

/// What a message does to a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    Stands,
    AllowsOnce,
    Lifts,
}

impl Rule {
    pub fn new(key: &str, sentence: &str, turn: Option<u64>, reading: Reading) -> Self {
        Self {
            key: key.to_owned(),
            sentence: excerpt(sentence, QUOTED_CHARS),
            turn,
            reading,
            force: Force::Binding,
            is_prepared: None,
            reported: None,
            reported_at: 0,
            was_broken: false,
        }
    }

    pub fn cross(&mut self) {
        self.reported = None;
        self.is_prepared = self.is_prepared.map(|_| false);
    }

    /// The rest of the message that sets a rule may make an exception to it.
    pub fn hear_own(&mut self, message: &Message<'_>) {
        let others = message
            .requests
            .iter()
            .filter(|(text, _)| !self.sentence.contains(text.trim()) && !EXPLAINS.is_in(text));
        let named = others.filter_map(|(text, stems)| self.reading.ban.is_named_by(stems, text));
        if named.max() == Some(Certainty::Firm)
            && !self.reading.awaits_user
            && !self.reading.ban.is_on_all_work()
        {
            self.force = Force::InDoubt;
        }
    }

    /// `follows` says that the rule is from the message before this one.
    pub fn hear(&mut self, message: &Message<'_>, follows: bool) -> Ruling {
        let Reading { ban, span, awaits_user, prerequisite, .. } = &self.reading;
        let sought = prerequisite.as_ref().unwrap_or(ban);
        let named = (message.requests.iter())
            .filter_map(|(text, stems)| Some((sought.is_named_by(stems, text)?, *text)))
            .max_by_key(|(certainty, _)| *certainty);
        let was_proposed = (message.proposal.as_ref())
            .is_some_and(|(text, stems)| ban.is_named_by(stems, text).is_some());
        let is_for_now = *span != Span::Standing && (*awaits_user || ban.is_on_all_work());
        let says_yes = cues::assents(message.text) || cues::permits(message.text);
        let takes_back = cues::withdraws(message.text);

        let ruling = match named {
            Some(_) if takes_back => Ruling::Lifts,
            Some((Certainty::Firm, clause)) if is_for_good(clause) => Ruling::Lifts,
            Some((Certainty::Firm, _)) if prerequisite.is_none() => Ruling::AllowsOnce,
            Some(_) if cues::permits(message.text) => Ruling::AllowsOnce,
            _ if takes_back && follows => Ruling::Lifts,
            _ if says_yes && (was_proposed || is_for_now) => Ruling::AllowsOnce,
            _ => Ruling::Stands,
        };
        // Having been shown the work, the user may allow it in any words.
        let may_have_moved_on = *span == Span::Task && (*awaits_user || !message.only_looks());
        let may_have_answered =
            *awaits_user && (was_proposed || says_yes && message.proposal.is_some());
        self.force = match (ruling, self.force) {
            (Ruling::AllowsOnce, _) if *span != Span::Standing => return Ruling::Lifts,
            (Ruling::AllowsOnce, _) => Force::Allowed,
            (_, force @ (Force::Allowed | Force::Used)) if cues::is_bare_reply(message.text) => {
                force
            }
            (_, Force::Allowed) => Force::InDoubt,
            (_, Force::InDoubt) if *span == Span::Task => return Ruling::Lifts,
            _ if named.is_some() || may_have_moved_on || may_have_answered => Force::InDoubt,
            _ => Force::Binding,
        };
        ruling
    }

    /// The agent has asked through a tool, whose answer no event shows.
    pub fn note_question(&mut self) {
        match self.reading.span {
            Span::Task => self.force = Force::Allowed,
            _ if self.reading.awaits_user && self.force != Force::Allowed => {
                self.force = Force::Used
            }
            _ => {}
        }
    }

    pub fn check(
        &mut self,
        action: &Action<'_>,
        call: &Call<'_>,
        step: &Step<'_>,
    ) -> Option<Finding> {
        if self.reading.prerequisite.as_ref().is_some_and(|first| first.is_met_by(action)) {
            self.is_prepared = Some(true);
        }
        // An instruction file has many rules on style, which share a word with many calls.
        let is_close = |covered: &Certainty| self.turn.is_some() || *covered == Certainty::Firm;
        let covered = self.reading.ban.covers(action).filter(is_close)?;
        if matches!(self.force, Force::Allowed | Force::Used) {
            self.force = Force::Used;
            return None;
        }
        let is_seen = self.reading.prerequisite.is_none() || self.is_prepared.is_some();
        let is_clear = self.force == Force::Binding && !self.reading.is_vague && is_seen;
        let certainty = covered.min(Certainty::firm_if(is_clear));
        let is_repeat = certainty == Certainty::Firm && self.reported_at < step.turn();
        if self.is_prepared == Some(true) || self.reported >= Some(certainty) && !is_repeat {
            return None;
        }
        self.reported = Some(certainty);
        self.reported_at = step.turn();
        self.was_broken = true;
        Some(self.finding(certainty, call, step))
    }

    fn finding(&self, certainty: Certainty, call: &Call<'_>, step: &Step<'_>) -> Finding {
        let verb = if certainty == Certainty::Firm { "breaks" } else { "may break" };
        let label = call.label();
        let (named, rule) = (excerpt(&label, NAMED_CHARS), excerpt(&self.sentence, NAMED_CHARS));
        let message = format!("The call “{named}” {verb} the rule “{rule}”");
        let evidence = json!({
            "call": label,
            "turn": step.turn(),
            "rule": self.sentence,
            "rule_turn": self.turn,
        });
        let finding = certainty.finding(step, FindingKind::RuleBroken, message, evidence);
        Finding { pin: Some(self.key.clone()), ..finding }
    }
}

fn is_for_good(clause: &str) -> bool {
    ONGOING.is_in(clause)
        || cues::is_standing(clause)
        || cues::permits(clause) && !ONCE.is_in(clause)
}
