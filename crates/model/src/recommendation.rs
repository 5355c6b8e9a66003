//! What an agent should do about the findings that stand.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::text::shell_word;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Recommendation {
    pub action: Action,
    /// The `ref` to go back to, for `rollback`.
    pub checkpoint: Option<String>,
    /// How many turns going back to it discards, for `rollback`.
    #[serde(default)]
    pub turns_discarded: Option<u64>,
    /// The start of the user's prompt at that checkpoint. Absent if there is none, or no prose is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// The actions since that checkpoint, which going back cannot undo. The newest come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<String>,
    /// The `seamwatch recover` command that carries out a `rollback` or a `restart`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Why, for a person.
    pub reason: String,
    /// Ready to put in the agent's context.
    pub text: String,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    #[default]
    None,
    Investigate,
    Reinject,
    Rollback,
    Restart,
}

/// The command line that recovers a session. `flags` are written as they are.
pub fn recover_command(session: &str, flags: &[String]) -> String {
    let word = shell_word(session);
    let flags: String = flags.iter().flat_map(|flag| [" ", flag]).collect();
    if session.starts_with('-') {
        format!("seamwatch recover{flags} -- {word}")
    } else {
        format!("seamwatch recover {word}{flags}")
    }
}

/// What to put back in an agent's context, whether or not anything alerts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Briefing {
    /// Empty when there is nothing to put back.
    pub text: String,
}

/// The most characters in the text of a recommendation or a briefing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TextBudget(pub usize);

impl Default for TextBudget {
    fn default() -> Self {
        Self(6_000)
    }
}
