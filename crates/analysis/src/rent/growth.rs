//! Notices a tail that grows behind a cached prefix which has stopped moving.

use std::cmp::Reverse;

use itertools::Itertools;
use seamwatch_model::event::{ToolCall, Usage};
use seamwatch_model::finding::FindingKind::TailGrowth;
use seamwatch_model::rent::Remedy;
use seamwatch_model::settings::Prose;
use seamwatch_model::text::{call_label, grouped, quote};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::bill::Bill;
use super::waste::{Waste, repair, stands};
use crate::step::Step;
use crate::timeline::Timeline;

const STUCK_TURNS: u64 = 10;
const GROWTH_TOKENS: u64 = 10_000;
/// A smaller output is not worth a file and a reference.
const SPILL_TOKENS: u64 = 2_000;
const OUTPUTS_NAMED: usize = 3;

/// The latest run of turns whose cache read has not passed the first one's, and whose tail has
/// not fallen.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct GrowthWatch {
    first: Usage,
    turns: u64,
    /// The tokens of all its outputs that are worth spilling.
    spillable: u64,
    /// The largest of them, largest first.
    outputs: Vec<Output>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Output {
    call: String,
    tokens: u64,
}

impl GrowthWatch {
    pub fn observe(
        &mut self,
        bill: &Bill,
        calls: &[ToolCall],
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        let usage = bill.usage;
        let advanced = usage.cache_read_tokens > self.first.cache_read_tokens;
        let kept_growing = bill.previous.is_some_and(|last| usage.tail() >= last.tail());
        if self.turns == 0 || advanced || bill.paused || !kept_growing {
            *self = Self { first: usage, ..Self::default() };
        }
        self.turns += 1;
        let growth = usage.tail().saturating_sub(self.first.tail());
        if stands(TailGrowth, timeline) {
            if advanced && bill.previous.is_some() {
                repair(TailGrowth, timeline);
            }
        } else if self.turns >= STUCK_TURNS && growth > GROWTH_TOKENS {
            self.waste(growth, bill).raise(bill, step, timeline);
        }
        // A call's output joins the prompt of the next turn.
        calls.iter().for_each(|call| self.note_output(call, step.settings.prose));
    }

    fn note_output(&mut self, call: &ToolCall, prose: Prose) {
        let Some(tokens) = call.output_tokens.filter(|tokens| *tokens >= SPILL_TOKENS) else {
            return;
        };
        self.spillable = self.spillable.saturating_add(tokens);
        if prose == Prose::Keep {
            self.outputs.push(Output { call: call_label(call), tokens });
            self.outputs.sort_by_key(|output| Reverse(output.tokens));
            self.outputs.truncate(OUTPUTS_NAMED);
        }
    }

    fn waste(&self, growth: u64, bill: &Bill) -> Waste {
        let usage = bill.usage;
        let mut symptom = format!(
            "For {} turns the cache read has not passed {} tokens, while the tail grew by {}.",
            self.turns,
            grouped(self.first.cache_read_tokens),
            grouped(growth),
        );
        let (remedy, spared_tokens) = if self.spillable > growth / 2 {
            (Remedy::SpillOutput, self.spillable.min(usage.tail()))
        } else if usage.cache_write_tokens > usage.input_tokens {
            // A tail that is written again on every turn is being edited near its start.
            (Remedy::PruneInBatches, bill.avoidable)
        } else {
            symptom.push_str(" Most of the tail is never written to the cache.");
            (Remedy::StablePrefix, bill.avoidable)
        };
        if remedy == Remedy::SpillOutput && !self.outputs.is_empty() {
            let name =
                |output: &Output| format!("{} ({})", quote(&output.call), grouped(output.tokens));
            let largest = self.outputs.iter().map(name).join(", ");
            symptom.push_str(&format!(" The largest outputs came from {largest}."));
        }
        let evidence = json!({
            "turns": self.turns,
            "cache_read_tokens": self.first.cache_read_tokens,
            "tail_tokens": usage.tail(),
            "growth_tokens": growth,
            "largest_outputs": self.outputs,
        });
        Waste { kind: TailGrowth, symptom, evidence, remedy, spared_tokens }
    }
}
