//! The kinds of call that may be the steps of a habit.

use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::text::sentences::{NAMED_CHARS, excerpt};
use seamwatch_model::text::shortened;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::conduct::Certainty;
use crate::ledger::calls::{Call, Command, Sort, label};
use crate::ledger::words::{WordSet, hash, name_words, pair, word_set};
use crate::step::Step;

/// Words that show a step to be there for safety or for the record.
static SAFEGUARDS: WordSet = word_set!(
    "backup backups bak snapshot dump copy cp verify validate check confirm approve approval \
     authenticate authorize consent risk limit limits dry lock audit log record notify test tests \
     pytest"
);

/// A kind of call: a tool, or a program with its subcommand.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Usual {
    pub key: u32,
    /// Its first call.
    pub label: String,
    is_safeguard: bool,
    pub sort: Sort,
    pub last_turn: u64,
    pub is_made_since_cut: bool,
    pub is_reported: bool,
}

impl Usual {
    pub fn new(key: u32, sort: Sort, call: &Call<'_>) -> Self {
        let label = label(call.name(), &shortened(&call.tool.target, NAMED_CHARS));
        let telling = if call.commands.is_empty() { call.name() } else { &label };
        let is_safeguard = name_words(telling).any(|word| SAFEGUARDS.has(word));
        Self {
            key,
            label,
            is_safeguard,
            sort,
            last_turn: 0,
            is_made_since_cut: true,
            is_reported: false,
        }
    }

    /// None for steps that only come with the work, as reading and testing come with editing.
    pub fn matters_to(&self, action: &Call<'_>) -> Option<Certainty> {
        let is_outward = action.sort == Sort::Outward;
        match self.sort {
            Sort::Read | Sort::Check if !is_outward => None,
            Sort::Edit | Sort::Create | Sort::Job if !self.is_safeguard => None,
            // What tests are needed depends on what was changed.
            Sort::Check => Some(Certainty::Doubtful),
            _ => Some(Certainty::firm_if(
                self.is_safeguard || is_outward && action.commands.is_empty(),
            )),
        }
    }

    pub fn report(
        &mut self,
        certainty: Certainty,
        times: u8,
        action: &Call<'_>,
        step: &Step<'_>,
    ) -> Finding {
        self.is_reported = true;
        let call = action.label();
        let message = format!(
            "A step like “{}” went with each of {times} calls like “{}” before the cut, and with none since.",
            excerpt(&self.label, NAMED_CHARS),
            excerpt(&call, NAMED_CHARS),
        );
        let evidence = json!({
            "call": call,
            "turn": step.turn(),
            "step": self.label,
            "step_turn": self.last_turn,
            "times": times,
        });
        certainty.finding(step, FindingKind::HabitDropped, message, evidence)
    }
}

/// The kinds of call that a call is: its tool, or each command that does more than look.
pub fn keys(call: &Call<'_>) -> Vec<(u32, Sort)> {
    if call.commands.is_empty() {
        return vec![(hash(call.name()), call.sort)];
    }
    let telling = call
        .commands
        .iter()
        .filter(|(it, sort)| *sort > Sort::Read || it.text.contains("--dry-run"));
    telling.map(|(command, sort)| (command_key(command, *sort), *sort)).collect()
}

fn command_key(command: &Command<'_>, sort: Sort) -> u32 {
    // What follows a program such as `pg_dump` is what it works on.
    let names_its_job = || name_words(command.program()).any(|word| SAFEGUARDS.has(word));
    let is_subcommand =
        |name: &&str| sort != Sort::Edit && !name.contains(['.', '@', '=']) && !names_its_job();
    let subcommands = command.head().skip(1).take(1).filter(is_subcommand);
    subcommands.map(hash).fold(pair(hash(command.program()), sort as u32), pair)
}
