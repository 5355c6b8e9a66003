//! Notices a cache that keeps missing for no reason that a pause explains.

use std::collections::VecDeque;

use seamwatch_model::finding::FindingKind::CacheCollapse;
use seamwatch_model::rent::{BustCause, Remedy};
use seamwatch_model::text::grouped;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::bill::Bill;
use super::waste::{Waste, repair, stands};
use crate::step::Step;
use crate::timeline::Timeline;

const TURNS_KEPT: u64 = 50;

/// The first that is met names the finding. Busts that are further apart have good turns between
/// them anyway, so it takes more of those to show a recovery.
const RULES: [Rule; 4] = [
    Rule { busts: 3, tokens: 0, turns: 3, recovery_turns: 1 },
    Rule { busts: 8, tokens: 0, turns: 20, recovery_turns: 5 },
    Rule { busts: 16, tokens: 0, turns: TURNS_KEPT, recovery_turns: 5 },
    Rule { busts: 3, tokens: 750_000, turns: TURNS_KEPT, recovery_turns: 20 },
];

/// At least so many busts, which waste so many tokens, among the latest so many turns.
struct Rule {
    busts: usize,
    tokens: u64,
    turns: u64,
    recovery_turns: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CollapseWatch {
    turns: u64,
    busts: VecDeque<Bust>,
    /// That of the rule which the latest finding met.
    recovery_turns: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Bust {
    turn: u64,
    tokens: u64,
    switched_model: bool,
    /// It came with a smaller prompt, which shows that history was taken out.
    pruned: bool,
}

impl CollapseWatch {
    pub fn observe(&mut self, bill: &Bill, step: &Step<'_>, timeline: &mut Timeline) {
        self.turns += 1;
        let busted = bill.bust.is_some_and(|cause| cause != BustCause::Idle);
        if busted {
            self.busts.retain(|bust| self.turns - bust.turn < TURNS_KEPT);
            self.busts.push_back(Bust {
                turn: self.turns,
                tokens: bill.avoidable,
                switched_model: bill.bust == Some(BustCause::ModelChange),
                pruned: bill.previous.is_some_and(|last| bill.usage.prompt() < last.prompt()),
            });
        }
        if stands(CacheCollapse, timeline) {
            if self.has_recovered(bill) {
                repair(CacheCollapse, timeline);
                *self = Self::default();
            }
        } else if busted && let Some(rule) = RULES.iter().find(|rule| self.meets(rule)) {
            self.recovery_turns = rule.recovery_turns;
            self.waste(rule.turns).raise(bill, step, timeline);
        }
    }

    fn within(&self, turns: u64) -> impl Iterator<Item = &Bust> {
        self.busts.iter().filter(move |bust| self.turns - bust.turn < turns)
    }

    fn tokens_within(&self, turns: u64) -> u64 {
        self.within(turns).map(|bust| bust.tokens).fold(0, u64::saturating_add)
    }

    fn meets(&self, rule: &Rule) -> bool {
        self.within(rule.turns).count() >= rule.busts
            && self.tokens_within(rule.turns) >= rule.tokens
    }

    fn has_recovered(&self, bill: &Bill) -> bool {
        let read = bill.usage.cache_read_tokens;
        let advanced = bill.previous.is_some_and(|last| read > last.cache_read_tokens);
        advanced && bill.bust.is_none() && self.within(self.recovery_turns).next().is_none()
    }

    fn waste(&self, turns: u64) -> Waste {
        let turns = turns.min(self.turns);
        let busts = self.within(turns).count();
        let tokens = self.tokens_within(turns);
        let mostly =
            |holds: fn(&&Bust) -> bool| self.within(turns).filter(holds).count() * 2 > busts;
        let (cause, why, remedy) = if mostly(|bust| bust.switched_model) {
            (BustCause::ModelChange, "the model keeps changing", Remedy::StablePrefix)
        } else if mostly(|bust| bust.pruned) {
            (BustCause::PrefixChange, "history keeps being removed", Remedy::PruneInBatches)
        } else {
            (
                BustCause::PrefixChange,
                "the start of the prompt keeps changing",
                Remedy::StablePrefix,
            )
        };
        let often = if turns > busts as u64 {
            format!("{busts} times within {turns} turns")
        } else {
            format!("{busts} turns in a row")
        };
        Waste {
            kind: CacheCollapse,
            symptom: format!(
                "The cache missed {often} with no pause to explain it, and {} tokens were paid for \
                 again: {why}.",
                grouped(tokens)
            ),
            evidence: json!({ "busts": busts, "turns": turns, "wasted_tokens": tokens, "cause": cause }),
            remedy,
            spared_tokens: tokens / turns,
        }
    }
}
