//! Adds up what the uncached tail of the prompt costs, and notices when the cache stops working.

mod bill;
mod collapse;
mod estimate;
mod growth;
#[cfg(test)]
mod tests;
mod waste;

use seamwatch_model::event::{Payload, Turn, Usage};
use seamwatch_model::rent::{Price, Rent};
use serde::{Deserialize, Serialize};

use self::bill::{Baseline, Bill};
use self::collapse::CollapseWatch;
use self::estimate::Estimator;
use self::growth::GrowthWatch;
use super::step::Step;
use super::timeline::Timeline;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Meter {
    total: Rent,
    generation: Rent,
    /// The latest model that a turn named.
    model: Option<String>,
    /// The latest turn with reported usage, unless the context has been cut or rewound since.
    baseline: Option<Baseline>,
    /// Whether the model has changed since that turn.
    switched: bool,
    has_used_cache: bool,
    estimator: Estimator,
    collapse: CollapseWatch,
    growth: GrowthWatch,
}

impl Meter {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        if let Some(boundary) = step.opens.and_then(|generation| timeline.amend(generation)) {
            boundary.rent = std::mem::take(&mut self.generation);
            self.baseline = None;
        }
        match &step.entry.payload {
            Payload::Turn(turn) => self.meter(turn, step, timeline),
            Payload::User(message) => self.estimator.hear(&message.text),
            Payload::Compaction(compaction) => self.estimator.compact(compaction),
            Payload::Gap(_) => self.baseline = None,
            Payload::Checkpoint(checkpoint) if checkpoint.restored => self.baseline = None,
            _ => {}
        }
    }

    pub fn total(&self) -> Rent {
        self.total.clone()
    }

    pub fn current_generation(&self) -> Rent {
        self.generation.clone()
    }

    fn meter(&mut self, turn: &Turn, step: &Step<'_>, timeline: &mut Timeline) {
        if turn.model.is_some() && turn.model != self.model {
            self.switched |= self.model.is_some();
            self.model.clone_from(&turn.model);
        }
        let price = step.settings.prices.of(self.model.as_deref().unwrap_or_default());
        let usage = turn.usage.unwrap_or_else(|| self.estimator.usage());
        let mut rent = plain_rent(&usage, price);
        if turn.usage.is_none() {
            rent.estimated_turns = 1;
        } else if usage.prompt() > 0 {
            let bill = Bill::new(usage, price, step.entry, self.baseline, self.switched);
            rent.avoidable_tokens = bill.avoidable;
            if let Some(cause) = bill.bust {
                rent.cache_busts = 1;
                rent.busts_by_cause = cause.into();
            }
            self.watch_cache(&bill, turn, step, timeline);
            self.baseline = Some(Baseline::new(usage, step.entry, self.baseline));
            self.switched = false;
        }
        self.estimator.take_turn(turn);
        self.total.add(&rent);
        self.generation.add(&rent);
    }

    fn watch_cache(&mut self, bill: &Bill, turn: &Turn, step: &Step<'_>, timeline: &mut Timeline) {
        self.has_used_cache |= bill.usage.prompt() > bill.usage.input_tokens;
        if self.has_used_cache {
            self.collapse.observe(bill, step, timeline);
            self.growth.observe(bill, &turn.tools, step, timeline);
        }
    }
}

/// The part of a turn's rent that does not depend on the turn before.
fn plain_rent(usage: &Usage, price: Option<Price>) -> Rent {
    Rent {
        turns: 1,
        prompt_tokens: usage.prompt(),
        tail_tokens: usage.tail(),
        cost_tokens: Price::IN_TOKENS.of_tail(usage),
        cost: price.map(|price| price.of_tail(usage)),
        ..Rent::default()
    }
}
