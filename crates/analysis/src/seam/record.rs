//! Which terms the session has used, and who used them: what a summary has to go on.

use itertools::Itertools;
use seamwatch_model::event::Payload;
use serde::{Deserialize, Serialize};

use super::filter::Filter;
use super::invention::quotations;
use super::remains::Remains;
use super::terms;
use crate::drift::Term;
use crate::ledger::calls::{Call, Sort};
use crate::ledger::words::{hash, words};
use crate::step::Step;

/// No system prompt is so large, so a first turn that is has history before it.
const RESUMED_TOKENS: u64 = 80_000;

#[derive(Debug, Clone, Copy, Hash)]
pub enum Source {
    /// The user's messages, pins, and what earlier cuts left in context.
    Given,
    AgentText,
    /// The names and targets of calls that succeeded.
    Call,
    FailedCall,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Record {
    terms: Filter<1024>,
    /// Each pair of neighbouring words that the user wrote.
    user_pairs: Filter<512>,
    /// About how many distinct names the agent's calls have had.
    names_called: u64,
    /// The events begin after the session did, or some are missing.
    lacks_start: bool,
    /// A call did something that its name and target do not show.
    has_unseen_work: bool,
}

impl Record {
    pub fn observe(&mut self, step: &Step<'_>, calls: &[Call<'_>]) {
        calls.iter().for_each(|call| self.add_call(call));
        self.lacks_start |= step.settings.history_removed;
        match &step.entry.payload {
            Payload::User(message) => self.hear(&message.text),
            Payload::Pin(pin) => pin.text.iter().for_each(|text| self.add(Source::Given, text)),
            Payload::Turn(turn) => {
                let is_resumed = step.turns_before == 0
                    && turn.usage.is_some_and(|usage| usage.prompt() >= RESUMED_TOKENS);
                self.lacks_start |= is_resumed || self.user_pairs.is_empty();
                self.add(Source::AgentText, &turn.text);
            }
            Payload::Fingerprint(_) | Payload::Gap(_) => self.lacks_start = true,
            _ => {}
        }
    }

    /// The next summary may repeat what this one says, and is not to blame for it.
    pub fn inherit(&mut self, remains: &Remains<'_>) {
        remains.texts().for_each(|text| self.add(Source::Given, text));
        if !self.user_pairs.is_empty() {
            remains.quotations().iter().for_each(|quotation| self.hear(quotation));
            remains.beside_the_summary().flat_map(quotations).for_each(|it| self.hear(it));
        }
    }

    pub fn has(&self, source: Source, term: Term) -> bool {
        self.terms.contains((source, term))
    }

    pub fn agent_used(&self, term: Term) -> bool {
        let sources = [Source::AgentText, Source::Call, Source::FailedCall];
        sources.into_iter().any(|source| self.has(source, term))
    }

    pub fn knows(&self, term: Term) -> bool {
        self.has(Source::Given, term) || self.agent_used(term)
    }

    /// For each pair of neighbouring words in `text`, whether the user wrote it.
    pub fn pairs_said(&self, text: &str) -> Vec<bool> {
        pairs(text).map(|pair| self.user_pairs.contains(pair)).collect()
    }

    pub fn names_called(&self) -> u64 {
        self.names_called
    }

    /// Whether it begins with the user's first message, so that what it lacks may not have been said.
    pub fn is_from_the_start(&self) -> bool {
        !self.lacks_start && !self.user_pairs.is_empty()
    }

    pub fn shows_all_work(&self) -> bool {
        self.is_from_the_start() && !self.has_unseen_work
    }

    fn hear(&mut self, message: &str) {
        self.add(Source::Given, message);
        // The empty pair marks that the user has spoken, if only one word.
        pairs(message).chain([(0, 0)]).for_each(|pair| _ = self.user_pairs.insert(pair));
    }

    fn add(&mut self, source: Source, text: &str) {
        terms::read(text, |term, _| _ = self.terms.insert((source, term)));
    }

    fn add_call(&mut self, call: &Call<'_>) {
        let source = if call.tool.error { Source::FailedCall } else { Source::Call };
        self.add(source, call.name());
        terms::read(&call.tool.target, |term, spelling| {
            let is_new = self.terms.insert((source, term));
            self.names_called += u64::from(is_new && terms::is_name(term, spelling));
        });
        self.has_unseen_work |=
            call.sort == Sort::Job || call.sort >= Sort::Run && call.tool.target.is_empty();
    }
}

fn pairs(text: &str) -> impl Iterator<Item = (u32, u32)> {
    words(text).map(hash).tuple_windows()
}
