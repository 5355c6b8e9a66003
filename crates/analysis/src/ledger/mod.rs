//! What must cross a boundary: what the user said that still binds, what the agent did to the
//! world, and what it learnt and relies on.
//!
//! Every entry knows whether it is surely still in context. The briefing puts back those that are
//! not, and the checks on conduct hold later calls and messages against them.

pub mod acts;
pub mod calls;
pub mod cues;
mod effects;
mod instructions;
mod knowledge;
mod presence;
mod said;
#[cfg(test)]
mod tests;
mod verbatim;
pub mod words;

use itertools::Itertools;
use seamwatch_model::event::Payload;
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{EntryKind, LACKS_NAMED, Lack};
use seamwatch_model::text::sentences::excerpt;
use serde::{Deserialize, Serialize};

use self::calls::{Call, Sort};
pub use self::effects::{Effect, Effects, file_name};
pub use self::instructions::LoadedRules;
#[cfg(test)]
pub use self::instructions::rules_in;
pub use self::knowledge::{Form, Knowledge, Known};
pub use self::presence::{Presence, WordsLeft};
pub use self::said::{Request, Said, Statement, Worth, key_for, typed};
pub use self::verbatim::{PINS_HEADING, Verbatim, briefed_pins};
use crate::step::Step;

/// The most characters of an entry that a boundary repeats.
const LACK_CHARS: usize = 160;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub said: Said,
    pub effects: Effects,
    pub knowledge: Knowledge,
}

impl Ledger {
    /// Takes an event with its calls, after any boundary that it opens has been crossed.
    pub(crate) fn observe(&mut self, step: &Step<'_>, calls: &[Call<'_>]) {
        if let Some(checkpoint) = step.restores {
            if matches!(&step.entry.payload, Payload::Checkpoint(it) if it.retracts) {
                self.said.retract_since(checkpoint);
            }
            self.said.go_back_to(checkpoint);
            self.effects.go_back_to(checkpoint);
            self.knowledge.go_back_to(checkpoint);
        }
        let (turn, position) = (step.turn(), step.position);
        calls.iter().for_each(|call| self.effects.note(call, turn, position));
        if step.settings.prose == Prose::Hash {
            return;
        }
        calls.iter().for_each(|call| self.knowledge.note(call, turn, position));
        if calls.iter().any(|call| call.sort >= Sort::Edit && !call.tool.error) {
            self.said.note_effect();
        }
        match &step.entry.payload {
            Payload::User(message) => self.said.hear(&message.text, turn, position),
            Payload::Turn(turn) => self.said.note_turn(turn),
            _ => {}
        }
    }

    /// Looks for every entry in what a boundary left, and names what that lacks.
    pub(crate) fn cross(&mut self, left: &WordsLeft) -> Vec<Lack> {
        self.said.cross(left);
        self.effects.cross(left);
        self.knowledge.cross(left);
        if left.is_whole() { self.lacks() } else { Vec::new() }
    }

    /// The effects that the agent may have forgotten: the gravest first, then the newest.
    pub fn effects_by_worth(&self) -> impl Iterator<Item = &Effect> {
        let major = self.effects.newest_first().filter(|effect| effect.is_major());
        major.sorted_by_key(|effect| effect.sort == Sort::Create)
    }

    /// The user's words come first, but leave a few places to the other kinds.
    fn lacks(&self) -> Vec<Lack> {
        let is_lost = |presence| matches!(presence, Presence::Lost(_));
        let lack = |kind, text: &str, turn| Lack { kind, text: excerpt(text, LACK_CHARS), turn };
        let said = (self.said.by_worth().filter(|it| is_lost(it.presence)))
            .map(|statement| lack(EntryKind::Said, statement.text(), statement.turn));
        let effects = (self.effects_by_worth().filter(|it| is_lost(it.presence)))
            .map(|effect| lack(EntryKind::Effect, &effect.label(), effect.turn));
        let knowledge = (self.knowledge.relied_on().filter(|it| is_lost(it.presence)))
            .map(|known| lack(EntryKind::Knowledge, &known.text, known.turn));

        let others = effects.take(LACKS_NAMED / 4).chain(knowledge.take(LACKS_NAMED / 4));
        let others = others.collect_vec();
        said.take(LACKS_NAMED - others.len()).chain(others).collect()
    }
}
