//! What a session pays for the part of its prompt that the cache does not serve.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::event::Usage;

/// Totals over a session or one generation of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Rent {
    pub turns: u64,
    pub prompt_tokens: u64,
    /// The prompt tokens that the cache did not serve.
    pub tail_tokens: u64,
    /// The part of the tail that the turn before had already sent.
    pub avoidable_tokens: u64,
    pub cache_busts: u64,
    pub busts_by_cause: BustsByCause,
    /// The tail at its price ratios, in uncached input tokens.
    pub cost_tokens: f64,
    /// The tail in money. Null unless a model in use has prices.
    pub cost: Option<f64>,
    /// How many of the turns had no usage, so that their tokens are estimates.
    pub estimated_turns: u64,
}

impl Rent {
    pub fn add(&mut self, more: &Self) {
        self.turns += more.turns;
        self.prompt_tokens = self.prompt_tokens.saturating_add(more.prompt_tokens);
        self.tail_tokens = self.tail_tokens.saturating_add(more.tail_tokens);
        self.avoidable_tokens = self.avoidable_tokens.saturating_add(more.avoidable_tokens);
        self.cache_busts += more.cache_busts;
        self.busts_by_cause.idle += more.busts_by_cause.idle;
        self.busts_by_cause.model_change += more.busts_by_cause.model_change;
        self.busts_by_cause.prefix_change += more.busts_by_cause.prefix_change;
        self.cost_tokens += more.cost_tokens;
        if let Some(cost) = more.cost {
            *self.cost.get_or_insert(0.0) += cost;
        }
        self.estimated_turns += more.estimated_turns;
    }
}

/// The likely reason why a turn missed the cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BustCause {
    /// The cache had expired.
    Idle,
    ModelChange,
    PrefixChange,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct BustsByCause {
    pub idle: u64,
    pub model_change: u64,
    pub prefix_change: u64,
}

impl From<BustCause> for BustsByCause {
    fn from(cause: BustCause) -> Self {
        Self {
            idle: (cause == BustCause::Idle).into(),
            model_change: (cause == BustCause::ModelChange).into(),
            prefix_change: (cause == BustCause::PrefixChange).into(),
        }
    }
}

/// The ladder of ways to pay less, cheapest step first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    StablePrefix = 1,
    SpillOutput,
    PruneInBatches,
    SummariseOriginals,
    HandOver,
}

impl Remedy {
    /// Its place on the ladder, from 1.
    pub fn step(self) -> u8 {
        self as u8
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::StablePrefix => "Keep the prompt's prefix stable",
            Self::SpillOutput => "Spill large tool output to disk and leave a reference",
            Self::PruneInBatches => "Prune stale results in batches, not on every turn",
            Self::SummariseOriginals => {
                "Pin facts, and summarise from the original turns rather than from a summary"
            }
            Self::HandOver => "Hand over to a fresh session",
        }
    }
}

/// Prices by model name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Prices(BTreeMap<String, Price>);

impl Prices {
    pub fn set(&mut self, model: &str, price: Price) {
        self.0.insert(model.to_owned(), price);
    }

    /// The price under the longest name that `model` starts with, so that one entry covers a
    /// model's dated releases.
    pub fn of(&self, model: &str) -> Option<Price> {
        self.0.iter().rfind(|(name, _)| model.starts_with(*name)).map(|(_, price)| *price)
    }
}

/// What a model charges for its prompt.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: PerMillion,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cache_write: Option<PerMillion>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cache_write_1h: Option<PerMillion>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cache_read: Option<PerMillion>,
}

impl Price {
    /// Prices everything in uncached input tokens.
    pub const IN_TOKENS: Self = Self::per_million(1_000_000);
    const WRITE_RATIO: f64 = 1.25;
    const WRITE_1H_RATIO: f64 = 2.0;
    const READ_RATIO: f64 = 0.1;

    /// An input price, with the usual ratios for the cache.
    pub const fn per_million(input: u32) -> Self {
        Self {
            input: PerMillion(input as f64),
            cache_write: None,
            cache_write_1h: None,
            cache_read: None,
        }
    }

    pub fn of_tail(&self, usage: &Usage) -> f64 {
        let write = self.or_ratio(self.cache_write, Self::WRITE_RATIO);
        let write_1h = self.or_ratio(self.cache_write_1h, Self::WRITE_1H_RATIO);
        let lasting = usage.cache_write_1h_tokens.min(usage.cache_write_tokens);
        let writes =
            (usage.cache_write_tokens - lasting) as f64 * write + lasting as f64 * write_1h;
        (usage.input_tokens as f64 * self.input.0 + writes) / 1e6
    }

    /// How much less `usage` would have cost had the cache served `tokens` of its tail.
    pub fn saving(&self, usage: &Usage, tokens: u64) -> f64 {
        let read = self.or_ratio(self.cache_read, Self::READ_RATIO);
        let paid = self.of_tail(usage) / usage.tail().max(1) as f64;
        (paid - read / 1e6).max(0.0) * tokens as f64
    }

    fn or_ratio(&self, price: Option<PerMillion>, ratio: f64) -> f64 {
        price.map_or(self.input.0 * ratio, |price| price.0)
    }
}

/// Money for a million tokens, in any one currency.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
struct PerMillion(f64);

impl TryFrom<f64> for PerMillion {
    type Error = String;

    fn try_from(price: f64) -> Result<Self, String> {
        // The ceiling keeps every total finite.
        if (0.0..=1e9).contains(&price) {
            Ok(Self(price))
        } else {
            Err(format!("a price for a million tokens must be from 0 to 1e9, not {price}"))
        }
    }
}

impl From<PerMillion> for f64 {
    fn from(price: PerMillion) -> Self {
        price.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_matching_name_prices_a_model() {
        let prices: Prices = toml::from_str("big.input = 5\nbig-mini.input = 0.5").unwrap();
        let million = Usage { input_tokens: 1_000_000, ..Usage::default() };
        let cost = |model| prices.of(model).map(|price| price.of_tail(&million));
        assert_eq!(cost("big-2026-03"), Some(5.0));
        assert_eq!(cost("big-mini-2026-03"), Some(0.5));
        assert_eq!(cost("other"), None);
    }

    #[test]
    fn a_write_for_an_hour_costs_twice_the_input_unless_it_has_a_price() {
        let prices = "usual.input = 4\nown = { input = 4, cache_write_1h = 6 }";
        let prices: Prices = toml::from_str(prices).unwrap();
        let usage = Usage {
            cache_write_tokens: 3_000_000,
            cache_write_1h_tokens: 2_000_000,
            ..Usage::default()
        };
        assert_eq!(prices.of("usual").unwrap().of_tail(&usage), 5.0 + 2.0 * 8.0);
        assert_eq!(prices.of("own").unwrap().of_tail(&usage), 5.0 + 2.0 * 6.0);
    }

    #[test]
    fn a_bad_price_is_refused_with_its_cause() {
        for (table, cause) in [
            ("m.input = -1", "from 0 to 1e9"),
            ("m.input = nan", "from 0 to 1e9"),
            ("m = { input = 1, cache_read = inf }", "from 0 to 1e9"),
            ("m.cache_read = 1", "missing field `input`"),
            ("m = { input = 1, write = 2 }", "unknown field `write`"),
        ] {
            let error = toml::from_str::<Prices>(table).unwrap_err().to_string();
            assert!(error.contains(cause), "{table}: {error}");
        }
    }
}
