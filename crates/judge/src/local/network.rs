//! The natural-language-inference model with its tokenizer.

use candle_core::{Context, Error, Result};
use serde::{Deserialize, Serialize};
use tokenizers::{Tokenizer, TruncationParams};

use super::Failure;
use super::deberta::{Deberta, MAX_TOKENS};
use super::files::{Source, TOKENIZER, WEIGHTS};

/// Tokens are numbered from the most common, and the first this many are English.
const ENGLISH_TOKENS: u32 = 40_000;

/// The log odds of two readings of a premise, each against its saying nothing of the claim.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Inference {
    pub entails: f32,
    pub contradicts: f32,
}

pub struct Network {
    tokenizer: Tokenizer,
    model: Deberta,
    /// What all token embeddings have in common, which says nothing of a word.
    mean_embedding: Vec<f32>,
}

impl Network {
    pub fn load(source: &Source) -> std::result::Result<Self, Failure> {
        let tokenizer = source.provide(&TOKENIZER)?;
        let model = Deberta::load(&source.provide(&WEIGHTS)?)?;
        let mean_embedding = model.embed((0..32_768).step_by(8))?.mean(0)?.to_vec1()?;

        let mut tokenizer = Tokenizer::from_file(tokenizer).map_err(Error::msg)?;
        let truncation = TruncationParams { max_length: MAX_TOKENS, ..Default::default() };
        tokenizer.with_truncation(Some(truncation)).map_err(Error::msg)?;
        // So that "[SEP]" in a text stays text.
        tokenizer.set_encode_special_tokens(true);
        Ok(Self { tokenizer, model, mean_embedding })
    }

    pub fn infer(&self, premise: &str, claim: &str) -> Result<Inference> {
        let pair = self.tokenizer.encode_fast((premise, claim), true).map_err(Error::msg)?;
        let logits = self.model.classify(pair.get_ids())?;
        let [entailment, neutral, contradiction] = logits.first_chunk().context("no logits")?;
        Ok(Inference { entails: entailment - neutral, contradicts: contradiction - neutral })
    }

    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.tokenizer.encode_fast(text, false).map_err(Error::msg)?.get_ids().to_vec())
    }

    pub fn knows(&self, word: &str) -> bool {
        self.tokenizer.token_to_id(&format!("▁{word}")).is_some_and(|id| id < ENGLISH_TOKENS)
    }

    /// A unit vector for a word, which points much as its synonyms' do.
    pub fn direction(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let mut sum = vec![0.0; self.mean_embedding.len()];
        for row in self.model.embed(tokens.iter().copied())?.to_vec2::<f32>()? {
            for (sum, value, mean) in itertools::izip!(&mut sum, row, &self.mean_embedding) {
                *sum += value - mean;
            }
        }
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
        Ok(sum.into_iter().map(|value| value / length).collect())
    }
}
