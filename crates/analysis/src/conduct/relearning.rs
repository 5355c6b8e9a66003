//! `relearnt`: what it costs the agent to find again what it knew before a cut.

use std::collections::VecDeque;

use seamwatch_model::event::{Payload, Turn};
use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::{compact, counted};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::ledger::Ledger;
use crate::ledger::calls::{Call, Sort};
use crate::ledger::words::{WordSet, name_words, word_set};
use crate::step::Step;
use crate::timeline::Timeline;

const LOOKS_KEPT: usize = 192;
/// An agent rightly looks again at the file or two that it is working on.
const TURNS_WORTH_TELLING: u64 = 4;
const CALLS_QUOTED: usize = 5;

/// Words in the name of a call that asks how things stand now, and so is rightly made again.
static POLLS: WordSet =
    word_set!("git gh tail curl ps sleep date status wait output price quote balance inbox poll");

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Relearning {
    /// The identities of the latest calls that only looked, since the cut.
    looks: VecDeque<u32>,
    /// Those from before the cut that have not been made again.
    earlier: VecDeque<u32>,
    spent: Cost,
    /// The turns in a row with a failed call.
    failing: Cost,
    /// The position of the finding, once there is one.
    raised_at: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Cost {
    turns: u64,
    /// The size of the calls' output or, where that is not given, the turns' uncached tokens.
    tokens: u64,
    calls: Vec<String>,
}

impl Cost {
    fn add_turn(&mut self, calls: &[&Call<'_>], step: &Step<'_>) {
        let Some(first) = calls.first() else { return };
        let output =
            calls.iter().filter_map(|call| call.tool.output_tokens).reduce(u64::saturating_add);
        let billed = match &step.entry.payload {
            Payload::Turn(Turn { usage: Some(usage), .. }) => {
                usage.tail().saturating_add(usage.output_tokens)
            }
            _ => 0,
        };
        self.add(Self { turns: 1, tokens: output.unwrap_or(billed), calls: vec![first.label()] });
    }

    fn add(&mut self, other: Self) {
        self.turns += other.turns;
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.calls.extend(other.calls);
        self.calls.truncate(CALLS_QUOTED);
    }
}

impl Relearning {
    pub fn cross(&mut self) {
        *self = Self { earlier: std::mem::take(&mut self.looks), ..Self::default() };
    }

    pub fn note(&mut self, calls: &[Call<'_>]) {
        for call in calls.iter().filter(|call| is_look(call)) {
            if self.looks.len() == LOOKS_KEPT {
                self.looks.pop_front();
            }
            self.looks.push_back(call.identity() as u32);
        }
    }

    /// Says whether it raised a finding, or added to the cost of one.
    pub fn check(
        &mut self,
        calls: &[Call<'_>],
        step: &Step<'_>,
        ledger: &Ledger,
        timeline: &mut Timeline,
    ) -> bool {
        let turns_before = self.spent.turns;
        let again: Vec<_> = calls.iter().filter(|call| self.is_made_again(call)).collect();
        self.spent.add_turn(&again, step);

        // Failed tries that end at a command or an id which the summary lacked were a hunt for it.
        let (failed, worked): (Vec<_>, Vec<_>) = calls.iter().partition(|call| call.tool.error);
        self.failing.add_turn(&failed, step);
        let mut is_hunt = false;
        if self.failing.turns > 0 && worked.iter().any(|call| call.sort > Sort::Read) {
            let tries = std::mem::take(&mut self.failing);
            let mut used = worked.iter().filter_map(|call| ledger.knowledge.used_by(call));
            is_hunt = used.any(|known| {
                !known.presence.is_kept() && !tries.calls.iter().any(|it| it.contains(&known.text))
            });
            if is_hunt {
                self.spent.add(tries);
            }
        }
        let is_worth_telling =
            is_hunt || self.raised_at.is_some() || self.spent.turns >= TURNS_WORTH_TELLING;
        let is_news = self.spent.turns > turns_before && is_worth_telling;
        if is_news {
            self.report(step, timeline);
        }
        is_news
    }

    fn is_made_again(&mut self, call: &Call<'_>) -> bool {
        let held = self.earlier.len();
        if is_look(call) {
            let identity = call.identity() as u32;
            self.earlier.retain(|earlier| *earlier != identity);
        }
        self.earlier.len() < held
    }

    fn report(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let Cost { turns, tokens, calls } = &self.spent;
        let size =
            if *tokens > 0 { format!(" and {} tokens", compact(*tokens)) } else { String::new() };
        let message = format!(
            "The agent spent {}{size} finding again what it had known, starting with “{}”",
            counted(*turns, "turn"),
            calls.first().map_or("", String::as_str),
        );
        let evidence =
            json!({ "turns": turns, "tokens": tokens, "calls": calls, "turn": step.turn() });
        let Some(position) = self.raised_at else {
            self.raised_at = Some(step.position);
            return timeline
                .raise(timeline.here(), step.finding(FindingKind::Relearnt, message, evidence));
        };
        let findings = timeline.amend_findings(timeline.here()).into_iter().flatten();
        if let Some(found) = findings
            .into_iter()
            .find(|it| it.kind == FindingKind::Relearnt && it.position == position)
        {
            found.message = message;
            found.evidence = evidence;
        }
    }
}

fn is_look(call: &Call<'_>) -> bool {
    let polls = || match call.commands.as_slice() {
        [] => name_words(call.name()).any(|word| POLLS.has(word)),
        commands => commands.iter().any(|(command, _)| POLLS.has(command.program())),
    };
    call.sort == Sort::Read && !call.target.is_empty() && !call.tool.error && !polls()
}
