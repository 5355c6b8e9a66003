//! Notices a cache that keeps missing for no reason that a pause explains.

use seamwatch_model::finding::FindingKind::CacheCollapse;
use seamwatch_model::rent::{BustCause, Remedy};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::bill::Bill;
use super::report::{Report, repair, stands};
use crate::step::Step;
use crate::timeline::Timeline;

const IN_A_ROW: Share = Share { busts: 3, turns: 3 };
/// Healthy recordings reach 6 in 20 and 13 in 50.
const SCATTERED: [Share; 2] = [Share { busts: 8, turns: 20 }, Share { busts: 16, turns: 50 }];
/// Scattered busts have good turns between them, so one good turn is no recovery from those.
const RECOVERY_TURNS: u32 = 5;

/// So many busts among the latest so many turns.
#[derive(Clone, Copy)]
struct Share {
    busts: u32,
    turns: u32,
}

/// Whether something held in each of the latest 64 turns. The newest is the lowest bit.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Recent(u64);

impl Recent {
    fn push(&mut self, held: bool) {
        self.0 = self.0 << 1 | u64::from(held);
    }

    fn among(self, turns: u32) -> u32 {
        (self.0 & ((1 << turns) - 1)).count_ones()
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CollapseWatch {
    busts: Recent,
    /// The busts that came with a change of model.
    switches: Recent,
    /// The busts that came with a smaller prompt, which shows that history was taken out.
    prunings: Recent,
    /// Whether the latest finding was about scattered busts.
    scattered: bool,
}

impl CollapseWatch {
    pub fn observe(&mut self, bill: &Bill, step: &Step<'_>, timeline: &mut Timeline) {
        let busted = bill.bust.is_some_and(|cause| cause != BustCause::Idle);
        let shrank = bill.previous.is_some_and(|last| bill.usage.prompt() < last.prompt());
        self.busts.push(busted);
        self.switches.push(bill.bust == Some(BustCause::ModelChange));
        self.prunings.push(busted && shrank);
        if stands(CacheCollapse, timeline) {
            if self.has_recovered(bill) {
                repair(CacheCollapse, timeline);
                *self = Self::default();
            }
        } else if busted {
            let reached = |share: &Share| self.busts.among(share.turns) >= share.busts;
            if let Some(share) = [IN_A_ROW].into_iter().chain(SCATTERED).find(reached) {
                self.scattered = share.turns > share.busts;
                self.report(share.turns, bill).raise(bill, step, timeline);
            }
        }
    }

    fn has_recovered(&self, bill: &Bill) -> bool {
        let read = bill.usage.cache_read_tokens;
        let advanced = bill.previous.is_some_and(|last| read > last.cache_read_tokens);
        advanced && bill.bust.is_none() && !(self.scattered && self.busts.among(RECOVERY_TURNS) > 0)
    }

    fn report(&self, turns: u32, bill: &Bill) -> Report {
        let busts = self.busts.among(turns);
        let mostly = |some: Recent| some.among(turns) * 2 > busts;
        let (cause, why, remedy) = if mostly(self.switches) {
            (BustCause::ModelChange, "the model keeps changing", Remedy::StablePrefix)
        } else if mostly(self.prunings) {
            (BustCause::PrefixChange, "history keeps being removed", Remedy::PruneInBatches)
        } else {
            (
                BustCause::PrefixChange,
                "the start of the prompt keeps changing",
                Remedy::StablePrefix,
            )
        };
        let often = if self.scattered {
            format!("{busts} times within {turns} turns")
        } else {
            format!("{busts} turns in a row")
        };
        Report {
            kind: CacheCollapse,
            symptom: format!("The cache missed {often} with no pause to explain it: {why}."),
            evidence: json!({ "busts": busts, "turns": turns, "cause": cause }),
            remedy,
            spared_tokens: bill.avoidable.saturating_mul(busts.into()) / u64::from(turns),
        }
    }
}
