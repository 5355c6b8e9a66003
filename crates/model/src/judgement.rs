//! Whether a text still says what a pin says, and who decided that.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use strum::{IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::event::Compaction;
use crate::restored;
use crate::survival::PinStatus;

/// What models have said so far. The analysis takes it as an input and asks no model itself.
#[derive(Debug, Clone, Default)]
pub struct Judgements {
    /// Whether a claim with no answer waits for a model's, or is `unknown`.
    pub may_ask: bool,
    /// By the key of the question.
    pub answers: HashMap<String, Judgement>,
}

/// Asks whether a compaction's [remaining text](Compaction::remaining_text) still says a claim.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question {
    /// A hash of the claim and the text, in 32 hexadecimal digits.
    pub key: String,
    /// A pin's text, or its rationale.
    pub claim: String,
}

impl Question {
    pub fn new(claim: &str, text: &TextHash) -> Self {
        let hash = Sha256::new().chain_update(text.0).chain_update(claim).finalize();
        Self { key: hex::encode(&hash[..16]), claim: claim.to_owned() }
    }
}

/// Stands for a text in the keys of its questions, so that it is hashed once for them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TextHash([u8; 32]);

impl TextHash {
    pub fn of(text: &str) -> Self {
        Self(Sha256::digest(text).into())
    }
}

impl fmt::Display for TextHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(&self.0[..16]))
    }
}

impl Compaction {
    /// What claims are judged against: the summary, then the retained text. What a repair added is
    /// left out, so that the answers about a draft hold for it once it is repaired.
    pub fn remaining_text(&self) -> String {
        let written = self.summary_text.as_deref().map(|summary| restored::split(summary).0);
        let parts = [written, self.retained_text.as_deref(), self.reloaded_text.as_deref()];
        Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub status: PinStatus,
    pub tier: Tier,
    /// The sentence of the text that decided it.
    pub sentence: Option<String>,
    /// Why the status is `unknown`, if it is.
    pub doubt: Option<Doubt>,
}

impl Judgement {
    pub fn unknown(tier: Tier, doubt: Doubt) -> Self {
        Self { status: PinStatus::Unknown, tier, sentence: None, doubt: Some(doubt) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    Rules,
    /// The model that runs in the process.
    LocalModel,
    /// The user's own model, behind an OpenAI-compatible endpoint.
    Endpoint,
}

impl Tier {
    /// To follow "judged by".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Rules => "the rules",
            Self::LocalModel => "the local model",
            Self::Endpoint => "your endpoint",
        }
    }
}

/// Why nobody can say whether a pin is kept.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Doubt {
    /// The summary is opaque or hashed, or the boundary was inferred.
    Unreadable,
    /// The text was read, and no answer was sure enough.
    Unsure,
    /// The rules could not settle it, and no model may be asked.
    JudgeOff,
    QueueFull,
    /// The model could not be fetched or loaded, or the endpoint gave no answer.
    ModelUnavailable,
    /// The model does not know the language.
    Language,
    /// The endpoint's answer made no sense, or quoted no sentence of the text.
    BadAnswer,
    /// The pin names a record, and the boundary does not show which records are left.
    Unobserved,
}

impl Doubt {
    /// To follow "unknown, since".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Unreadable => "there is no summary to read",
            Self::Unsure => "no answer was sure enough",
            Self::JudgeOff => "the rules cannot tell and no model is in use",
            Self::QueueFull => "too many pins were waiting for the model",
            Self::ModelUnavailable => "the model was not available",
            Self::Language => "the model does not know the language",
            Self::BadAnswer => "the model's answer could not be used",
            Self::Unobserved => "it is not known which records went",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored answers are found by this key, so it must not change between releases.
    #[test]
    fn a_question_has_a_fixed_key() {
        let compaction = Compaction {
            summary_text: Some("Summary.".into()),
            retained_text: Some("Retained.".into()),
            ..Compaction::default()
        };
        let question = Question::new("Claim.", &TextHash::of(&compaction.remaining_text()));
        // sha256(sha256(b"Summary.\n\nRetained.").digest() + b"Claim.").hexdigest()[:32]
        assert_eq!(question.key, "4a7bd47ae0b456aec5f083346b7c9eea");
    }
}
