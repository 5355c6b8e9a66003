//! Notices a session that compacts again and again without getting anywhere.

use std::collections::{BTreeSet, VecDeque};

use seamwatch_model::event::{Compaction, Payload, Trigger, Turn};
use seamwatch_model::finding::FindingKind;
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::step::Step;
use crate::timeline::{Ending, Timeline};

/// How many futile boundaries in a row are thrash.
const RUN: usize = 3;
/// The most turns between two boundaries of a run.
const CLOSE_TURNS: u64 = 10;
/// A boundary that frees less of the context than this is futile.
const WORTHWHILE: f64 = 0.25;
/// Thrash is over after this many turns without a boundary.
const CALM_TURNS: u64 = 30;
/// How many calls on each side of a boundary are compared.
const CALLS_COMPARED: usize = 32;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Thrash {
    /// The latest boundaries, while each is close to the one before.
    run: VecDeque<Cut>,
    /// The latest calls of this generation, each with the number of its turn.
    calls: VecDeque<(u64, u64)>,
    last_prompt: Option<u64>,
    /// The position of the finding that stands.
    raised_at: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Cut {
    generation: u64,
    position: u64,
    turn: u64,
    /// The share of the context that it freed.
    freed: Option<f64>,
    /// The size of the context before it, until the next prompt shows what is left.
    tokens_before: Option<u64>,
    lead_up: BTreeSet<u64>,
    calls_after: BTreeSet<u64>,
}

impl Cut {
    fn is_futile(&self) -> bool {
        self.freed.is_some_and(|freed| freed < WORTHWHILE) || self.is_retraced()
    }

    /// Most of the calls that led up to it were made again, and little else was.
    fn is_retraced(&self) -> bool {
        let again = self.lead_up.intersection(&self.calls_after).count();
        2 * again > self.lead_up.len().max(self.calls_after.len())
    }
}

impl Thrash {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let payload = &step.entry.payload;
        if let Some(generation) = step.opens {
            self.cut(generation, step);
        }
        if let Payload::Turn(turn) = payload {
            self.turn(turn, step.turns_before);
        }
        let Some(latest) = self.run.back() else { return };
        let turns_since = step.turns_before.saturating_add(payload.turns()) - latest.turn;
        if turns_since >= CALM_TURNS {
            self.run.clear();
            if self.raised_at.take().is_some() {
                timeline.end(Ending::Repaired, |_, finding| finding.kind == FindingKind::Thrash);
            }
        } else if self.raised_at.is_none()
            && self.run.len() == RUN
            && self.run.iter().all(Cut::is_futile)
        {
            self.raise(step, timeline);
        }
    }

    pub fn go_back_to(&mut self, position: u64) {
        self.run.retain(|cut| cut.position < position);
        self.calls.clear();
        self.last_prompt = None;
        if self.raised_at.take_if(|raised_at| *raised_at > position).is_some() {
            self.run.clear();
        }
    }

    fn cut(&mut self, generation: u64, step: &Step<'_>) {
        let compaction = match &step.entry.payload {
            Payload::Compaction(compaction) => Some(compaction),
            _ => None,
        };
        let trigger = compaction.and_then(|compaction| compaction.known_trigger());
        if matches!(trigger, Some(Trigger::Eviction | Trigger::Microcompaction)) {
            return;
        }
        let turn = step.turns_before;
        if self.run.back().is_some_and(|latest| turn - latest.turn > CLOSE_TURNS) {
            self.run.clear();
        } else if self.run.len() == RUN {
            self.run.pop_front();
        }
        let by_tokens = compaction.and_then(|compaction| freed_tokens(compaction));
        let tokens_before = compaction
            .and_then(|compaction| compaction.pre_compaction_token_count.or(self.last_prompt));
        let recent = self.calls.drain(..).filter(|(made, _)| turn - made <= CLOSE_TURNS);
        self.run.push_back(Cut {
            generation,
            position: step.position,
            turn,
            freed: by_tokens
                .or_else(|| freed_messages(compaction.filter(|_| tokens_before.is_none())?)),
            tokens_before: tokens_before.filter(|_| by_tokens.is_none()),
            lead_up: recent.map(|(_, call)| call).collect(),
            calls_after: BTreeSet::new(),
        });
    }

    fn turn(&mut self, turn: &Turn, number: u64) {
        let mut watched = self.run.back_mut().filter(|cut| number - cut.turn < CLOSE_TURNS);
        if let Some(prompt) = turn.usage.map(|usage| usage.prompt()).filter(|prompt| *prompt > 0) {
            self.last_prompt = Some(prompt);
            if let Some(cut) = watched.as_mut().filter(|cut| cut.turn == number) {
                cut.freed = cut.freed.or(share_freed(cut.tokens_before.take(), Some(prompt)));
            }
        }
        // Calls without a target cannot be told apart, so they show no repetition.
        for call in turn.tools.iter().filter(|call| !call.target.is_empty()) {
            let hash = xxh3_64_with_seed(call.target.as_bytes(), xxh3_64(call.name.as_bytes()));
            if self.calls.len() == CALLS_COMPARED {
                self.calls.pop_front();
            }
            self.calls.push_back((number, hash));
            if let Some(cut) = watched.as_mut().filter(|cut| cut.calls_after.len() < CALLS_COMPARED)
            {
                cut.calls_after.insert(hash);
            }
        }
    }

    fn raise(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let turns = self.run[RUN - 1].turn - self.run[0].turn;
        let boundaries = self.run.iter().map(|cut| {
            json!({ "generation": cut.generation, "freed": cut.freed, "calls_repeated": cut.is_retraced() })
        });
        let evidence = json!({ "turns": turns, "boundaries": boundaries.collect::<Vec<_>>() });
        let message = format!(
            "The context was cut {RUN} times in {turns} turns, and each time little was freed or \
             the same calls were made again."
        );
        timeline.raise(timeline.here(), step.finding(FindingKind::Thrash, message, evidence));
        self.raised_at = Some(step.position);
    }
}

fn freed_tokens(compaction: &Compaction) -> Option<f64> {
    freed(
        compaction.pre_compaction_token_count,
        compaction.post_compaction_token_count,
        compaction.dropped_token_count,
    )
}

/// Messages differ in size, so their count stands in only where no tokens are known.
fn freed_messages(compaction: &Compaction) -> Option<f64> {
    freed(
        compaction.pre_compaction_message_count,
        compaction.post_compaction_message_count,
        compaction.dropped_message_count,
    )
}

/// The share freed, from any two of the three counts.
fn freed(before: Option<u64>, after: Option<u64>, dropped: Option<u64>) -> Option<f64> {
    let before = before.or_else(|| after?.checked_add(dropped?));
    share_freed(before, after.or_else(|| Some(before?.saturating_sub(dropped?))))
}

fn share_freed(before: Option<u64>, after: Option<u64>) -> Option<f64> {
    let before = before.filter(|before| *before > 0)?;
    Some(before.saturating_sub(after?) as f64 / before as f64)
}
