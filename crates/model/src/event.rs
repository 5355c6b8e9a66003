//! What agents send. These types are the one schema of the documented wire format, which is also
//! how the log stores them.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};
use strum::{EnumDiscriminants, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::finding::Damage;
use super::time::Timestamp;

/// Names one long run of an agent.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct SessionKey {
    pub agent: String,
    pub session: String,
}

impl SessionKey {
    pub fn new(agent: impl Into<String>, session: impl Into<String>) -> Self {
        Self { agent: agent.into(), session: session.into() }
    }
}

impl fmt::Display for SessionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.agent, self.session)
    }
}

/// One thing that happened in a session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    #[serde(flatten)]
    pub key: SessionKey,
    /// Counts once in its session: the first copy stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// If absent, the time of arrival, but never before the session's newest event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<Timestamp>,
    /// Marks a `timestamp` that is only a time of arrival, as `export` writes one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timestamp_defaulted: bool,
    /// Which prompt or build is running. Later events inherit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The session that started this one, for a sub-agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_session: Option<String>,
    /// What the session works on, such as a repository. Later events inherit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// What a person would call the session. Later events inherit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// For the history that a fork starts with, the session in which this happened. It tells what
    /// the fork must know, and counts towards nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited_from: Option<String>,
    #[serde(flatten)]
    pub payload: Payload,
}

impl Event {
    pub fn new(key: SessionKey, payload: Payload) -> Self {
        Self {
            key,
            id: None,
            timestamp: None,
            timestamp_defaulted: false,
            version: None,
            parent_session: None,
            project: None,
            title: None,
            inherited_from: None,
            payload,
        }
    }

    /// For a fork's first event from some parent: that parent's `pin`, just before it. From there
    /// the pin crosses every boundary that the fork inherits.
    pub fn inherited_pin(&self, pin: Pin) -> Self {
        let names = format!("{:?} {}", self.inherited_from, pin.key);
        Self {
            id: Some(format!("inherited-pin-{}", hex::encode(&Sha256::digest(names)[..8]))),
            timestamp: self.timestamp.map(|time| time - Duration::from_micros(1)),
            inherited_from: self.inherited_from.clone(),
            ..Self::new(self.key.clone(), Payload::Pin(pin))
        }
    }
}

/// The fields that belong to an event's `type`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum_discriminants(
    name(EventType),
    derive(Hash, PartialOrd, Ord, EnumString, IntoStaticStr, VariantArray, Deserialize),
    serde(rename_all = "snake_case"),
    strum(serialize_all = "snake_case")
)]
pub enum Payload {
    User(UserMessage),
    Turn(Turn),
    /// A call reported apart from the turn that made it.
    ToolCall(ToolCall),
    Fingerprint(Fingerprint),
    Compaction(Box<Compaction>),
    Forget(Forget),
    Memory(MemoryReading),
    Pin(Pin),
    Context(AddedContext),
    Instructions(Instructions),
    Checkpoint(Checkpoint),
    Gap(Gap),
    FalseAlarm(FalseAlarm),
    SessionEnd,
}

impl Payload {
    pub fn event_type(&self) -> EventType {
        self.into()
    }

    /// How many model responses this event stands for.
    pub fn turns(&self) -> u64 {
        match self {
            Self::Turn(_) => 1,
            Self::Fingerprint(window) => window.turns,
            _ => 0,
        }
    }

    pub fn tool_calls(&self) -> u64 {
        match self {
            Self::Turn(turn) => turn.tools.len() as u64,
            Self::Fingerprint(window) => window.tools.values().sum::<f64>().round() as u64,
            _ => 0,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UserMessage {
    pub text: String,
}

/// One model response.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Turn {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolCall>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The response failed, with this message from the provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Turn {
    /// The `error` of a response that failed without a message.
    pub const UNEXPLAINED_ERROR: &str = "failed";
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolCall {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<ToolKind>,
    /// What the call acted on, such as a path, a command or a query.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub target: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: bool,
    /// The size of the call's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
    /// Only a transcript's reader fills this in, on request. It is never sent or stored.
    #[serde(skip)]
    pub contents: Option<Box<CallContents>>,
}

/// What went into a call and what came out of it, in full.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CallContents {
    /// JSON, or free text.
    pub arguments: String,
    pub output: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Read,
    Write,
    Run,
    Other,
}

/// The tokens that one response was billed for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Usage {
    /// Prompt tokens that were neither read from the cache nor written to it.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// The part of `cache_write_tokens` that is kept for an hour.
    #[serde(skip_serializing_if = "is_default")]
    pub cache_write_1h_tokens: u64,
    pub output_tokens: u64,
}

impl Usage {
    /// The size of the context.
    pub fn prompt(&self) -> u64 {
        self.tail().saturating_add(self.cache_read_tokens)
    }

    /// The part of the prompt that the cache did not serve.
    pub fn tail(&self) -> u64 {
        self.input_tokens.saturating_add(self.cache_write_tokens)
    }
}

/// Counts or weights by name, each finite and not negative.
pub type Weights = BTreeMap<String, f64>;

/// Counts that stand in for several turns, from an agent that keeps its text to itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Fingerprint {
    pub turns: u64,
    #[serde(skip_serializing_if = "Weights::is_empty")]
    #[schema(value_type = BTreeMap<String, f64>)]
    pub tools: Weights,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_errors: Option<u64>,
    #[serde(skip_serializing_if = "Weights::is_empty")]
    #[schema(value_type = BTreeMap<String, f64>)]
    pub vocabulary: Weights,
    /// The terms of what the user said in the window.
    #[serde(skip_serializing_if = "Weights::is_empty")]
    #[schema(value_type = BTreeMap<String, f64>)]
    pub user_vocabulary: Weights,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<Topic>,
}

impl Default for Fingerprint {
    fn default() -> Self {
        Self {
            turns: 20,
            tools: Weights::new(),
            tool_errors: None,
            vocabulary: Weights::new(),
            user_vocabulary: Weights::new(),
            topic: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Topic {
    Labels(BTreeMap<String, f64>),
    Embedding(Vec<f64>),
}

/// A derived reader would buffer the numbers, and could not say which one is at fault.
impl<'de> Deserialize<'de> for Topic {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TopicVisitor)
    }
}

struct TopicVisitor;

impl<'de> Visitor<'de> for TopicVisitor {
    type Value = Topic;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of names and numbers, or an array of numbers")
    }

    fn visit_map<A: MapAccess<'de>>(self, labels: A) -> Result<Topic, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(labels)).map(Topic::Labels)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, numbers: A) -> Result<Topic, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(numbers)).map(Topic::Embedding)
    }
}

/// Announces a boundary.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Compaction {
    /// Absent for an opaque summary; blank for a failed one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary_text: Option<String>,
    /// What stays in context beside the summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retained_text: Option<String>,
    /// Instructions that are loaded again after it. They keep what they say, but unlike
    /// `retained_text` they are no part of the conversation, so they excuse no bad summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reloaded_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pre_compaction_message_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub post_compaction_message_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_message_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pre_compaction_token_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub post_compaction_token_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_token_count: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped_ids: Vec<String>,
    /// Free text. `auto`, `manual`, `eviction` and `microcompaction` have a meaning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records_before: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records_after: Option<u64>,
    /// It may be one that was announced already, and then opens no boundary.
    #[serde(skip_serializing_if = "is_default")]
    pub restated: bool,
}

/// The triggers that analysis tells apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Trigger {
    Auto,
    Manual,
    /// A framework let go of a few old messages.
    Eviction,
    /// A harness cleared old tool results and left the conversation alone.
    Microcompaction,
}

impl Compaction {
    pub fn known_trigger(&self) -> Option<Trigger> {
        self.trigger.as_deref()?.parse().ok()
    }
}

/// The trace of records leaving a memory store. It has a `record` or a `count`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Forget {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Its compaction's id, even one that has not been sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compaction: Option<String>,
}

impl Forget {
    /// A `record` is one record, and so is a forget that says neither which nor how many.
    pub fn normalised(self) -> Self {
        let count = match (&self.record, self.count) {
            (Some(_), Some(1)) => None,
            (None, None) => Some(1),
            (_, count) => count,
        };
        Self { count, ..self }
    }
}

/// The size of a memory store, and perhaps which records it holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MemoryReading {
    pub records: u64,
    /// Records added since the last reading.
    #[serde(default, skip_serializing_if = "is_default")]
    pub added: u64,
    /// The token that acknowledged a compaction, quoted to prove the barrier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<String>,
    /// The id of every record that it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ids: Option<Vec<String>>,
    /// The ids of those that left it since the last reading with ids or a digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost_ids: Option<Vec<String>>,
    /// The cells of an invertible Bloom table of the ids that it holds, each in hexadecimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Vec<String>>,
}

impl MemoryReading {
    /// Whether it says more than how many records there are.
    pub fn identifies_records(&self) -> bool {
        self.ids.is_some() || self.lost_ids.is_some() || self.digest.is_some()
    }
}

/// A fact or rule that must outlive every boundary. A later pin with the same key replaces it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rationale: Option<String>,
    /// A tool call whose `name target` matches this regular expression breaks the rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forbid: Option<String>,
    /// The record of the memory store that holds it. It is then kept for as long as that is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub retired: bool,
    /// Followed like any pin, but never alerts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub suggested: bool,
}

/// Text that was put in the agent's context, such as a briefing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AddedContext {
    pub text: String,
}

/// The instruction files that the agent has from now on, and is given again after every boundary.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Instructions {
    /// The text of each.
    pub files: Vec<String>,
}

/// A state that a rollback can return to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Checkpoint {
    #[serde(rename = "ref")]
    pub reference: String,
    /// The agent has just gone back to it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restored: bool,
    /// In going back, the user took back what they had said since. Otherwise it still binds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retracts: bool,
    /// How to go back to it, such as the harness's own command. Rollback advice quotes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

/// A person's word that the findings of one alert are no harm. The service writes it to the log, so
/// that a replay comes to the same advice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FalseAlarm {
    /// The id of the alert's boundary, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boundary: Option<String>,
    pub findings: Vec<Damage>,
    /// The time of the latest of them. The person has not seen any later one.
    pub until: Timestamp,
    /// Takes the word back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub withdrawn: bool,
}

/// Stands in for events that the sender could not deliver, at the time of the first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Gap {
    pub events: u64,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
