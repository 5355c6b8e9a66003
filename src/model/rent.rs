//! What a session pays for the part of its prompt that the cache does not serve.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Totals over a session or one generation of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rent {
    pub turns: u64,
    pub prompt_tokens: u64,
    pub tail_tokens: u64,
    pub avoidable_tokens: u64,
    pub cache_busts: u64,
    /// The tail at its price ratios, in uncached input tokens.
    pub cost_tokens: f64,
    /// The tail in money. Null unless a model in use has prices.
    pub cost: Option<f64>,
    /// How many of the turns had no usage, so that their tokens are estimates.
    pub estimated_turns: u64,
}

/// Prices by model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prices {}
