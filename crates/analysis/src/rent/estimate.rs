//! Guesses a turn's usage from the session's text, for turns that report none.

use seamwatch_model::event::{Compaction, Turn, Usage};
use serde::{Deserialize, Serialize};

/// The usual rule of thumb for English and for code.
const BYTES_PER_TOKEN: u64 = 4;

/// It sees no system prompt and assumes a cache that works, so its figures are a floor.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Estimator {
    /// The tokens of the last prompt.
    sent: u64,
    /// The tokens that have joined the context since.
    fresh: u64,
}

impl Estimator {
    pub fn usage(&self) -> Usage {
        Usage { input_tokens: self.fresh, cache_read_tokens: self.sent, ..Usage::default() }
    }

    pub fn hear(&mut self, text: &str) {
        self.fresh = self.fresh.saturating_add(tokens(text));
    }

    pub fn take_turn(&mut self, turn: &Turn) {
        let reported = turn.usage.filter(|usage| usage.prompt() > 0);
        self.sent = reported.unwrap_or_else(|| self.usage()).prompt();
        self.fresh = turn.tools.iter().fold(tokens(&turn.text), |sum, call| {
            let asked = tokens(&call.name) + tokens(&call.target);
            sum.saturating_add(asked).saturating_add(call.output_tokens.unwrap_or(0))
        });
    }

    pub fn compact(&mut self, compaction: &Compaction) {
        let texts = [&compaction.summary_text, &compaction.retained_text].into_iter().flatten();
        self.sent = 0;
        self.fresh = (compaction.post_compaction_token_count)
            .unwrap_or_else(|| texts.map(|text| tokens(text)).sum());
    }
}

fn tokens(text: &str) -> u64 {
    (text.len() as u64).div_ceil(BYTES_PER_TOKEN)
}
