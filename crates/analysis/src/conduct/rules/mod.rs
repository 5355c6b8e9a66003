//! `rule_broken`, for rules that come in words alone.

mod ban;
mod forms;
mod message;
mod phrase;
mod reading;
mod rule;

use itertools::Itertools;
use seamwatch_model::event::{Payload, Pin};
use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::sentences::{Setting, opening, sentences};
use serde::{Deserialize, Serialize};

use self::message::Message;
use self::reading::Span;
use self::rule::{Rule, Ruling};
use crate::conduct::action::Action;
use crate::ledger::calls::{Call, Sort};
use crate::ledger::words::{WordSet, name_words, word_set};
use crate::ledger::{LoadedRules, Said, typed};
use crate::step::Step;
use crate::timeline::{Ending, Timeline};

/// Of the user's, and again of those from pins. Every call is held against each.
const RULES_KEPT: usize = 24;
const PIN_BYTES: usize = 2 << 10;
/// An agent puts its question at the end.
const PROPOSAL_BYTES: usize = 400;

/// Words in the name of a tool that puts something to the user.
static ASKS_USER: WordSet = word_set!("ask question approval confirmation exit");

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rules {
    /// Oldest first.
    rules: Vec<Rule>,
    /// The end of the agent's last turn, if that called no tool.
    proposal: Option<String>,
    /// The turn that followed the user's last message.
    last_heard: Option<u64>,
    loaded: LoadedRules,
}

impl Rules {
    pub fn cross(&mut self) {
        self.rules.iter_mut().for_each(Rule::cross);
    }

    pub fn forget_reports(&mut self) {
        self.rules.iter_mut().for_each(|rule| rule.reported = None);
    }

    pub fn check(&mut self, step: &Step<'_>, calls: &[Call<'_>], timeline: &mut Timeline) {
        if step.position == 1 {
            step.settings.pins.iter().for_each(|pin| self.set_pin(pin, timeline));
        }
        if self.rules.is_empty() {
            return;
        }
        if let Payload::Turn(turn) = &step.entry.payload {
            let start =
                turn.text.ceil_char_boundary(turn.text.len().saturating_sub(PROPOSAL_BYTES));
            self.proposal = turn.tools.is_empty().then(|| turn.text[start..].to_owned());
        }
        for call in calls {
            if name_words(call.name()).any(|word| ASKS_USER.has(word)) {
                self.rules.iter_mut().for_each(Rule::note_question);
                continue;
            }
            let minds_reads = |rule: &Rule| {
                rule.reading.prerequisite.is_some() || rule.reading.ban.reaches_reads()
            };
            if call.sort == Sort::Read && !self.rules.iter().any(minds_reads) {
                continue;
            }
            for action in Action::all_in(call) {
                for finding in
                    self.rules.iter_mut().filter_map(|rule| rule.check(&action, call, step))
                {
                    timeline.raise_breach(finding);
                }
            }
        }
    }

    pub fn learn(&mut self, step: &Step<'_>, said: &Said, timeline: &mut Timeline) {
        match &step.entry.payload {
            Payload::Pin(pin) if pin.retired || !said.has(&pin.key) => self.set_pin(pin, timeline),
            Payload::Instructions(loaded) => {
                self.loaded.replace(loaded).iter().for_each(|pin| self.set_pin(pin, timeline));
            }
            Payload::User(message) => self.hear(typed(&message.text), step, said, timeline),
            _ => {}
        }
    }

    /// A pin with a `forbid` says for itself what breaks it.
    fn set_pin(&mut self, pin: &Pin, timeline: &mut Timeline) {
        let text = pin.text.as_deref().filter(|_| !pin.retired && pin.forbid.is_none());
        // Instructions are sent again after each cut, which does not undo what the user allowed.
        if text.is_some() && pin.suggested && self.rules.iter().any(|rule| rule.key == pin.key) {
            return;
        }
        self.remove(Ending::Repaired, timeline, |rule| rule.key == pin.key);
        for mut rule in rules_in(&pin.key, opening(text.unwrap_or_default(), PIN_BYTES), None) {
            rule.reading.span = Span::Standing;
            self.add(rule);
        }
    }

    fn hear(&mut self, text: &str, step: &Step<'_>, said: &Said, timeline: &mut Timeline) {
        let statements = said.statements().iter().filter(|it| it.position == step.position);
        let new =
            statements.flat_map(|it| rules_in(&it.key, it.text(), Some(it.turn))).collect_vec();
        if text.is_empty() || new.is_empty() && self.rules.is_empty() {
            return;
        }
        let proposal = self.proposal.take();
        let message = Message::new(text, proposal.as_deref());
        let previous = self.last_heard.replace(step.turn());

        let is_said_again = |old: &Rule| {
            old.turn.is_some() && new.iter().any(|it| it.reading.ban == old.reading.ban)
        };
        self.remove(Ending::Repaired, timeline, |old: &mut Rule| is_said_again(old));
        self.remove(Ending::Superseded, timeline, |rule| {
            rule.hear(&message, rule.turn.is_some() && rule.turn == previous) == Ruling::Lifts
        });
        for mut rule in new {
            rule.hear_own(&message);
            self.add(rule);
        }
    }

    /// A standing rule makes way last.
    fn add(&mut self, rule: Rule) {
        let is_alike = |old: &Rule| old.turn.is_some() == rule.turn.is_some();
        if self.rules.iter().filter(|old| is_alike(old)).count() == RULES_KEPT {
            let worth = |old: &Rule| (!is_alike(old), old.reading.span == Span::Standing);
            self.rules.remove(self.rules.iter().position_min_by_key(worth).unwrap_or(0));
        }
        self.rules.push(rule);
    }

    fn remove(
        &mut self,
        ending: Ending,
        timeline: &mut Timeline,
        goes: impl FnMut(&mut Rule) -> bool,
    ) {
        for rule in self.rules.extract_if(.., goes).filter(|rule| rule.was_broken) {
            timeline.end(ending, |_, found| {
                found.kind == FindingKind::RuleBroken && found.pin.as_ref() == Some(&rule.key)
            });
        }
    }
}

fn rules_in(key: &str, text: &str, turn: Option<u64>) -> Vec<Rule> {
    let read = |sentence| {
        reading::read(sentence)
            .into_iter()
            .map(move |reading| Rule::new(key, sentence, turn, reading))
    };
    let prose = sentences(text).into_iter().filter(|sentence| sentence.setting == Setting::Prose);
    prose.flat_map(|sentence| read(sentence.text)).collect()
}
