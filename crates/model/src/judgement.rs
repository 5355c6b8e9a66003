//! Whether a text still says what a pin says, and who decided that.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::survival::PinStatus;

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
}
