//! Finds the passages that bear on a claim, by the words that they share with it or nearly do.
//!
//! Nearness comes from the model's own token embeddings. They find a paraphrase as well as a
//! sentence encoder does, with no second model to fetch and run.

use std::collections::HashMap;

use candle_core::{Device, Result, Tensor};
use itertools::Itertools;
use rust_stemmers::{Algorithm, Stemmer};

use super::deberta::WIDTH;
use super::network::Network;
use crate::text::{Passage, words};

/// The cosines at which two words begin to match, and match fully.
const UNRELATED: f32 = 0.05;
const SYNONYMOUS: f32 = 0.5;
/// How much a word counts in a passage's heading.
const HEADING_WEIGHT: f32 = 0.7;
/// For each word of a passage, since a long one matches by chance and crowds out others.
const LENGTH_PENALTY: f32 = 0.01;

pub struct Search<'a> {
    entries: Vec<Entry<'a>>,
    stems: Vec<String>,
    /// A row for each of the text's distinct words, as `stems` has.
    directions: Tensor,
}

/// A passage with the rows of its words.
struct Entry<'a> {
    passage: Passage<'a>,
    words: Vec<usize>,
    heading_words: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub passage: Passage<'a>,
    /// Its place in the text.
    pub place: usize,
    /// From 0 to 1: how much of the claim it matches, with its heading.
    pub coverage: f32,
    /// The part of that which only the heading matches.
    pub heading_coverage: f32,
    score: f32,
}

impl<'a> Hit<'a> {
    pub fn new(passage: Passage<'a>, place: usize) -> Self {
        Self { passage, place, coverage: 0.0, heading_coverage: 0.0, score: 0.0 }
    }
}

impl<'a> Search<'a> {
    pub fn new(network: &Network, passages: &[Passage<'a>]) -> Result<Self> {
        let mut rows = HashMap::new();
        let mut rows_of = |text: &str| {
            let row = |word| {
                let next = rows.len();
                *rows.entry(word).or_insert(next)
            };
            words(text).map(row).collect()
        };
        let entries = passages.iter().map(|&passage| Entry {
            passage,
            words: rows_of(passage.text),
            heading_words: rows_of(passage.heading.unwrap_or_default()),
        });
        let entries = entries.collect();

        let vocabulary = rows.keys().sorted_by_key(|&word| rows[word]).collect_vec();
        let mut directions = Vec::new();
        for word in &vocabulary {
            directions.extend(network.direction(&network.tokens(word)?)?);
        }
        Ok(Self {
            entries,
            stems: vocabulary.iter().map(|word| stem(word)).collect(),
            directions: Tensor::from_vec(directions, (vocabulary.len(), WIDTH), &Device::Cpu)?,
        })
    }

    pub fn has(&self, word: &str) -> bool {
        self.stems.contains(&stem(word))
    }

    /// Every passage, the best first.
    pub fn hits(&self, network: &Network, claim: &str) -> Result<Vec<Hit<'a>>> {
        let entries = self.entries.iter().enumerate();
        let mut hits = entries.map(|(place, entry)| Hit::new(entry.passage, place)).collect_vec();

        let mut total_weight = f32::EPSILON;
        for word in words(claim).unique() {
            let tokens = network.tokens(&word)?;
            let likeness = self.likeness(&word, network.direction(&tokens)?)?;
            let matches = self.entries.iter().map(|entry| entry.matches(&likeness)).collect_vec();

            let spread: f32 = matches.iter().map(|found| found.either.powi(2)).sum();
            let rarity_here = (1.0 + matches.len() as f32 / (1.0 + spread)).ln();
            let weight = rarity_here * rarity_in_english(&word, &tokens);
            total_weight += weight;
            for (hit, found) in hits.iter_mut().zip(matches) {
                hit.coverage += weight * found.either;
                hit.heading_coverage += weight * (found.either - found.text);
            }
        }

        for (hit, entry) in hits.iter_mut().zip(&self.entries) {
            hit.coverage /= total_weight;
            hit.heading_coverage /= total_weight;
            hit.score = hit.coverage / (1.0 + LENGTH_PENALTY * entry.words.len() as f32);
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(hits)
    }

    /// From 0 to 1, for each of the text's words.
    fn likeness(&self, word: &str, direction: Vec<f32>) -> Result<Vec<f32>> {
        if self.stems.is_empty() {
            return Ok(Vec::new());
        }
        let direction = Tensor::from_vec(direction, ((), 1), &Device::Cpu)?;
        let cosines = self.directions.matmul(&direction)?.flatten_all()?.to_vec1::<f32>()?;
        let stem = stem(word);
        let likeness = cosines.iter().zip(&self.stems).map(|(cosine, other)| {
            let nearness = (cosine - UNRELATED) / (SYNONYMOUS - UNRELATED);
            if *other == stem { 1.0 } else { nearness.clamp(0.0, 1.0) }
        });
        Ok(likeness.collect())
    }
}

/// How well a passage matches one word.
struct Match {
    text: f32,
    /// In its text or its heading.
    either: f32,
}

impl Entry<'_> {
    fn matches(&self, likeness: &[f32]) -> Match {
        let best = |rows: &[usize]| rows.iter().map(|&row| likeness[row]).fold(0.0, f32::max);
        let text = best(&self.words);
        Match { text, either: text.max(HEADING_WEIGHT * best(&self.heading_words)) }
    }
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// Near 0 for "the", and 1 for a number or a rare word. Tokens are numbered from the most common,
/// so this needs no list of stop words.
fn rarity_in_english(word: &str, tokens: &[u32]) -> f32 {
    /// The tokens before it are bytes.
    const FIRST_WORD: f32 = 255.0;
    const COMMON_RANK: f32 = 20.0;
    const RARE_RANK: f32 = 8_000.0;

    match tokens {
        [token] if !word.starts_with(char::is_numeric) => {
            let rank = (*token as f32 - FIRST_WORD).max(1.0);
            (rank / COMMON_RANK).log(RARE_RANK / COMMON_RANK).clamp(0.05, 1.0)
        }
        _ => 1.0,
    }
}
