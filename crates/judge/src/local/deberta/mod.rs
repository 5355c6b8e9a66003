//! The forward pass of DeBERTa-v3-base with a classification head (He et al., arXiv:2111.09543).
//!
//! Unlike a general implementation, it projects the relative positions once, at loading, and keeps
//! the embeddings in half precision.

mod kernels;
mod weights;

use std::path::Path;

use candle_core::{DType, Device, IndexOp, Module, Result, Tensor};
use candle_nn::LayerNorm;
use kernels::{AddPositions, Gelu, add};
use weights::Weights;

/// The longest sequence.
pub const MAX_TOKENS: usize = 384;
/// The length of a token's vector.
pub const WIDTH: usize = HEADS * HEAD_WIDTH;

const LAYERS: usize = 12;
const HEADS: usize = 12;
const HEAD_WIDTH: usize = 64;

pub struct Deberta {
    /// Left in half precision: they are half the model, and few rows are read.
    embeddings: Tensor,
    embedding_norm: LayerNorm,
    layers: Vec<Layer>,
    pooler: Linear,
    classifier: Linear,
}

impl Deberta {
    pub fn load(path: &Path) -> Result<Self> {
        let weights = Weights::open(path)?;
        let embeddings = weights.stored("deberta.embeddings.word_embeddings.weight")?;

        let positions = weights.tensor("deberta.encoder.rel_embeddings.weight")?;
        let positions = weights.norm("deberta.encoder.LayerNorm")?.forward(&positions)?;
        let farthest = MAX_TOKENS as i32 - 1;
        let buckets = Tensor::from_iter((-farthest..=farthest).map(bucket), &Device::Cpu)?;
        let positions = positions.index_select(&buckets, 0)?;

        let layers = (0..LAYERS).map(|number| Layer::load(&weights, number, &positions));
        Ok(Self {
            embeddings,
            embedding_norm: weights.norm("deberta.embeddings.LayerNorm")?,
            layers: layers.collect::<Result<_>>()?,
            pooler: weights.linear("pooler.dense")?,
            classifier: weights.linear("classifier")?,
        })
    }

    /// A row for each token.
    pub fn embed(&self, tokens: impl IntoIterator<Item = u32>) -> Result<Tensor> {
        let tokens = Tensor::from_iter(tokens, &Device::Cpu)?;
        self.embeddings.index_select(&tokens, 0)?.to_dtype(DType::F32)
    }

    /// The logits of one sequence.
    pub fn classify(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let mut states = self.embedding_norm.forward(&self.embed(tokens.iter().copied())?)?;
        for (number, layer) in (1..).zip(&self.layers) {
            let attended = layer.attend(&states)?;
            // In the end only the first token is classified.
            let needed = if number == LAYERS { 1 } else { tokens.len() };
            states = layer.feed_forward(&states.i(..needed)?, &attended.i(..needed)?)?;
        }
        let pooled = self.pooler.forward(&states)?.apply_op1_no_bwd(&Gelu)?;
        self.classifier.forward(&pooled)?.squeeze(0)?.to_vec1()
    }
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    /// For each head, a row for each distance between two tokens, from the most negative.
    position_queries: Tensor,
    position_keys: Tensor,
    attention_output: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    output: Linear,
    output_norm: LayerNorm,
}

impl Layer {
    fn load(weights: &Weights, number: usize, positions: &Tensor) -> Result<Self> {
        let name = |part: &str| format!("deberta.encoder.layer.{number}.{part}");
        let query = weights.linear(&name("attention.self.query_proj"))?;
        let key = weights.linear(&name("attention.self.key_proj"))?;
        Ok(Self {
            position_queries: by_head(&query.forward(positions)?)?,
            position_keys: by_head(&key.forward(positions)?)?,
            query,
            key,
            value: weights.linear(&name("attention.self.value_proj"))?,
            attention_output: weights.linear(&name("attention.output.dense"))?,
            attention_norm: weights.norm(&name("attention.output.LayerNorm"))?,
            intermediate: weights.linear(&name("intermediate.dense"))?,
            output: weights.linear(&name("output.dense"))?,
            output_norm: weights.norm(&name("output.LayerNorm"))?,
        })
    }

    /// Disentangled attention: a score sums a term for content and two for relative position.
    fn attend(&self, states: &Tensor) -> Result<Tensor> {
        let queries = by_head(&self.query.forward(states)?)?;
        let keys = by_head(&self.key.forward(states)?)?;
        let values = by_head(&self.value.forward(states)?)?;

        let tokens = states.dim(0)?;
        let in_reach = |rows: &Tensor| rows.narrow(1, MAX_TOKENS - tokens, 2 * tokens - 1)?.t();
        let content = queries.matmul(&keys.t()?)?;
        let to_position = queries.matmul(&in_reach(&self.position_keys)?)?;
        let from_position = keys.matmul(&in_reach(&self.position_queries)?)?;

        let scale = (3.0 * HEAD_WIDTH as f32).sqrt().recip();
        let sum = AddPositions { scale };
        let scores = content.apply_op3_no_bwd(&to_position, &from_position, &sum)?;
        let attended = candle_nn::ops::softmax_last_dim(&scores)?.matmul(&values)?;
        attended.transpose(0, 1)?.reshape((tokens, WIDTH))
    }

    fn feed_forward(&self, states: &Tensor, attended: &Tensor) -> Result<Tensor> {
        let states = add(&self.attention_output.forward(attended)?, states)?;
        let states = self.attention_norm.forward(&states)?;
        let widened = self.intermediate.forward(&states)?.apply_op1_no_bwd(&Gelu)?;
        self.output_norm.forward(&add(&self.output.forward(&widened)?, &states)?)
    }
}

struct Linear {
    /// A row for each input.
    weight: Tensor,
    bias: Tensor,
}

impl Linear {
    fn forward(&self, rows: &Tensor) -> Result<Tensor> {
        add(&rows.matmul(&self.weight)?, &self.bias)
    }
}

fn by_head(rows: &Tensor) -> Result<Tensor> {
    rows.reshape(((), HEADS, HEAD_WIDTH))?.transpose(0, 1)?.contiguous()
}

/// The position embedding for a distance. Near ones have their own, and far ones share on a
/// logarithmic scale.
fn bucket(distance: i32) -> u32 {
    const NEAR: f64 = 128.0;
    const FARTHEST: f64 = 511.0;
    const ZERO: f64 = 256.0;

    let mut length = f64::from(distance.abs());
    if length > NEAR {
        length = NEAR + ((length / NEAR).log(FARTHEST / NEAR) * (NEAR - 1.0)).ceil();
    }
    (ZERO + length.copysign(distance.into())) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_distances_share_buckets() {
        let buckets = [-511, -128, -1, 0, 128, 129, 255, 256, 511].map(bucket);
        assert_eq!(buckets, [1, 128, 255, 256, 384, 385, 448, 448, 511]);
    }
}
