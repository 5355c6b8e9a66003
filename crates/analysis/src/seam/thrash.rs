//! Notices a session that compacts again and again without getting anywhere.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use seamwatch_model::event::{Compaction, Payload, Trigger, Turn};
use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::counted;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::ledger::calls::Call;
use crate::step::Step;
use crate::timeline::{Ending, Timeline};

/// How many futile boundaries in a row are thrash.
const RUN: usize = 3;
/// Boundaries at most so many turns apart are close.
const CLOSE_TURNS: u64 = 10;
/// Close boundaries are futile if they free less of the context than this.
const WORTHWHILE: f64 = 0.25;
/// However far apart, boundaries are futile if they free less than this of what has been added to
/// the first prompt.
const NEXT_TO_NOTHING: f64 = 0.2;
/// Close boundaries are over after this many turns without one.
const CALM_TURNS: u64 = 30;
/// How many calls on each side of a boundary are compared.
const CALLS_COMPARED: usize = 32;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Thrash {
    /// The latest boundaries.
    run: VecDeque<Cut>,
    /// The latest calls of this generation, each with the number of its turn.
    calls: VecDeque<(u64, u64)>,
    /// The size of the session's first prompt, most of which no compaction can free.
    first_prompt: u64,
    last_prompt: Option<u64>,
    standing: Option<Standing>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Standing {
    position: u64,
    /// Whether its boundaries were close.
    is_close: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Cut {
    generation: u64,
    position: u64,
    turn: u64,
    /// The size of the context before it.
    tokens_before: Option<u64>,
    /// The share of the context that it freed.
    freed: Option<f64>,
    /// The share of the messages, which stands in if no prompt comes to show the share of tokens.
    messages_freed: Option<f64>,
    /// The next boundary came with no turn between, in a session that reports turns.
    is_barren: bool,
    lead_up: BTreeSet<u64>,
    calls_after: BTreeSet<u64>,
}

impl Cut {
    fn is_futile(&self) -> bool {
        self.freed.map_or(self.is_barren, |freed| freed < WORTHWHILE) || self.is_retraced()
    }

    /// None if the tokens are not known.
    fn frees_next_to_nothing(&self, first_prompt: u64) -> Option<bool> {
        let before = self.tokens_before?;
        let added = before.saturating_sub(first_prompt);
        Some(self.freed? * (before as f64) < NEXT_TO_NOTHING * added as f64)
    }

    /// Most of the calls that led up to it were made again, and little else was.
    fn is_retraced(&self) -> bool {
        let again = self.lead_up.intersection(&self.calls_after).count();
        2 * again > self.lead_up.len().max(self.calls_after.len())
    }
}

impl Thrash {
    pub fn observe(&mut self, step: &Step<'_>, calls: &[Call<'_>], timeline: &mut Timeline) {
        let payload = &step.entry.payload;
        if let Some(generation) = step.opens {
            self.cut(generation, step, timeline);
        }
        if let Payload::Turn(turn) = payload {
            self.measure(turn, step.turns_before);
        }
        self.note_calls(calls, step.turns_before);
        let Some(latest) = self.run.back() else { return };
        let turns_since = step.turns_before.saturating_add(payload.turns()) - latest.turn;
        match self.standing {
            Some(standing) => {
                let is_over = if standing.is_close {
                    turns_since >= CALM_TURNS
                } else {
                    latest.frees_next_to_nothing(self.first_prompt) == Some(false)
                };
                if is_over {
                    self.standing = None;
                    self.run.clear();
                    timeline.end(Ending::Repaired, |_, found| found.kind == FindingKind::Thrash);
                }
            }
            None if self.run.len() == RUN && turns_since <= CLOSE_TURNS => {
                self.judge(step, timeline)
            }
            None => {}
        }
    }

    pub fn last_prompt(&self) -> Option<u64> {
        self.last_prompt
    }

    pub fn go_back_to(&mut self, position: u64) {
        self.run.retain(|cut| cut.position < position);
        self.calls.clear();
        self.last_prompt = None;
        if self.standing.take_if(|standing| standing.position > position).is_some() {
            self.run.clear();
        }
    }

    fn cut(&mut self, generation: u64, step: &Step<'_>, timeline: &mut Timeline) {
        let compaction = match &step.entry.payload {
            Payload::Compaction(compaction) => Some(compaction),
            _ => None,
        };
        let trigger = compaction.and_then(|compaction| compaction.known_trigger());
        if matches!(trigger, Some(Trigger::Eviction | Trigger::Microcompaction)) {
            return;
        }
        let turn = step.turns_before;
        if let Some(latest) = self.run.back_mut().filter(|latest| latest.turn == turn) {
            // With no turn to fill the context, its size now is what the last cut really left.
            let size = compaction.and_then(|compaction| compaction.pre_compaction_token_count);
            let measured =
                share_freed(latest.tokens_before, size.filter(|_| self.last_prompt.is_some()));
            latest.freed = measured.or(latest.freed).or(latest.messages_freed);
            latest.is_barren = turn > 0;
            if self.standing.is_none() && self.run.len() == RUN {
                self.judge(step, timeline);
            }
        }
        if self.run.len() == RUN {
            self.run.pop_front();
        }
        let tokens_before = compaction
            .and_then(|compaction| compaction.pre_compaction_token_count.or(self.last_prompt));
        let messages_freed = compaction.and_then(|compaction| freed_messages(compaction));
        let freed = compaction.and_then(|compaction| freed_tokens(compaction));
        let recent = self.calls.drain(..).filter(|(made, _)| turn - made <= CLOSE_TURNS);
        self.run.push_back(Cut {
            generation,
            position: step.position,
            turn,
            tokens_before,
            freed: freed.or(messages_freed.filter(|_| tokens_before.is_none())),
            messages_freed,
            is_barren: false,
            lead_up: recent.map(|(_, call)| call).collect(),
            calls_after: BTreeSet::new(),
        });
    }

    fn measure(&mut self, turn: &Turn, number: u64) {
        let prompt = turn.usage.map(|usage| usage.prompt());
        let Some(prompt) = prompt.filter(|prompt| *prompt > 0) else { return };
        self.last_prompt = Some(prompt);
        if number == 0 {
            self.first_prompt = prompt;
        }
        if let Some(cut) = self.run.back_mut().filter(|cut| cut.turn == number) {
            cut.freed = cut.freed.or(share_freed(cut.tokens_before, Some(prompt)));
        }
    }

    fn note_calls(&mut self, calls: &[Call<'_>], number: u64) {
        let mut watched = self.run.back_mut().filter(|cut| number - cut.turn < CLOSE_TURNS);
        // Calls without a target cannot be told apart, so they show no repetition.
        for hash in calls.iter().filter(|call| !call.target.is_empty()).map(Call::identity) {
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

    fn judge(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let mut gaps = self.run.iter().tuple_windows().map(|(one, next)| next.turn - one.turn);
        let is_close = gaps.all(|gap| gap <= CLOSE_TURNS) && self.run.iter().all(Cut::is_futile);
        let frees_nothing = |cut: &Cut| cut.frees_next_to_nothing(self.first_prompt) == Some(true);
        if !is_close && !self.run.iter().all(frees_nothing) {
            return;
        }
        let turns = self.run[RUN - 1].turn - self.run[0].turn;
        let most_freed = self.run.iter().map(|cut| cut.freed.unwrap_or(1.0)).fold(0.0, f64::max);
        let when = match turns {
            0 => "with no turn between".to_owned(),
            turns => format!("in {}", counted(turns, "turn")),
        };
        let how = if most_freed == 0.0 {
            ", and nothing was freed".to_owned()
        } else if most_freed < WORTHWHILE {
            format!(", and no cut freed more than {:.0}% of it", 100.0 * most_freed)
        } else if turns > 0 {
            ", and each time little was freed or the same calls were made again".to_owned()
        } else {
            String::new()
        };
        let message = format!("The context was cut {RUN} times {when}{how}.");
        let boundaries = self.run.iter().map(|cut| {
            json!({ "generation": cut.generation, "freed": cut.freed, "calls_repeated": cut.is_retraced() })
        });
        let evidence = json!({ "turns": turns, "boundaries": boundaries.collect_vec() });
        timeline.raise(timeline.here(), step.finding(FindingKind::Thrash, message, evidence));
        self.standing = Some(Standing { position: step.position, is_close });
    }
}

fn freed_tokens(compaction: &Compaction) -> Option<f64> {
    freed(
        compaction.pre_compaction_token_count,
        compaction.post_compaction_token_count,
        compaction.dropped_token_count,
    )
}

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
