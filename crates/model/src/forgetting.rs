//! Whether what a memory store forgot can be accounted for.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::event::SessionKey;
use super::time::Timestamp;

/// A digest has so many parts, and an id is entered in one cell of each.
pub const DIGEST_PARTS: usize = 4;
/// What comes before the ids in a cell of a digest: a count of four bytes and a check of eight.
pub const CELL_HEAD_BYTES: usize = 12;
/// The room for ids in one [`Records`].
const NAMED_BYTES: usize = 32 << 10;

/// The part of a boundary that the forgetting audit fills.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    pub observation: Observation,
    pub barrier: Barrier,
    pub forgetting: Forgetting,
    /// How many `dropped_ids` its compaction listed.
    #[serde(default)]
    pub dropped_id_count: u64,
    /// Where its forgets lie in the session's log. Absent if it has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forget_trail: Option<Trail>,
    /// Absent until a reading has quoted its receipt or identified the records.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletion: Option<Deletion>,
}

impl Audit {
    /// Whether a reading showed which records went, and not only how many.
    pub fn is_by_id(&self) -> bool {
        self.deletion.as_ref().is_some_and(|deletion| deletion.basis == Basis::Ids)
    }
}

/// What a reading showed of the deletion itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Deletion {
    pub basis: Basis,
    /// How many went as announced.
    pub gone: u64,
    /// Those that went without a forget, as far as ids show.
    pub vanished: Records,
    /// Those that were announced and did not go.
    pub stayed: Records,
    /// Where the forgets lie that were checked by id.
    pub forgets: Option<Span>,
}

impl Deletion {
    /// What became of one of its forgets. `None` if the record stayed.
    pub fn fate_of(&self, record: Option<&str>) -> Option<Fate> {
        if record.is_some_and(|record| self.stayed.ids.contains(record)) {
            None
        } else if self.stayed.unnamed() > 0 {
            (self.gone > 0).then_some(Fate::Doubtful)
        } else if self.basis == Basis::Ids {
            Some(Fate::Gone)
        } else {
            Some(Fate::Announced)
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// They show how many records went, and not which.
    #[default]
    Counts,
    Ids,
}

/// Some records of a store.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Records {
    pub count: u64,
    /// Those that can be named, up to 32 KiB.
    pub ids: BTreeSet<String>,
}

impl Records {
    pub fn of(ids: &BTreeSet<String>) -> Self {
        let mut bytes = 0;
        let named = ids.iter().take_while(|id| {
            bytes += id.len();
            bytes <= NAMED_BYTES
        });
        Self { count: ids.len() as u64, ids: named.cloned().collect() }
    }

    pub fn unnamed(&self) -> u64 {
        self.count.saturating_sub(self.ids.len() as u64)
    }

    /// Returns whether it was among those named.
    pub fn remove(&mut self, id: &str) -> bool {
        let was_named = self.ids.remove(id);
        self.count = self.count.saturating_sub(was_named.into());
        was_named
    }
}

/// How sure it is that a record with a forget has gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// A reading's ids showed it.
    Gone,
    /// There is the store's word, and at most a count that matches.
    Announced,
    /// Some that were announced with it stayed, and which is not known.
    Doubtful,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Observation {
    Observed,
    Unobserved,
    /// The boundary has no record counts.
    #[default]
    NotApplicable,
}

/// Whether the forgets were committed before the records were deleted. That the right records went
/// is for [`Deletion`] to say.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Barrier {
    Proven,
    #[default]
    Unproven,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Forgetting {
    /// How many records went: negative if the store grew. Null without record counts.
    pub record_delta: Option<i64>,
    /// How many have a committed forget.
    pub traced: u64,
    /// How many have none.
    pub unexplained: u64,
}

/// The stretch of a session's log that holds a boundary's forgets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Trail {
    pub all: Span,
    /// The part in which a forget belongs to the boundary without naming it.
    pub unnamed: Option<Span>,
}

/// The first and last of some events, by their places in the session's order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Span {
    pub first: u64,
    pub last: u64,
}

impl Span {
    pub fn at(position: u64) -> Self {
        Self { first: position, last: position }
    }

    pub fn contains(self, position: u64) -> bool {
        (self.first..=self.last).contains(&position)
    }

    /// The shortest span that covers both.
    pub fn cover(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

/// Something that a boundary let go of.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Dropped {
    /// One of the compaction's `dropped_ids`.
    Message { id: String },
    /// One forget: a record by its id, or a `count` of records with no id.
    Record { id: Option<String>, count: u64, reason: Option<String>, timestamp: Timestamp },
}

/// One occasion on which a record was forgotten.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Forgotten {
    #[serde(flatten)]
    pub key: SessionKey,
    pub record: String,
    pub reason: Option<String>,
    pub timestamp: Timestamp,
    /// The id of the compaction event that the forget names.
    pub compaction: Option<String>,
    /// The id of the boundary that it counts for. Null for routine expiry and for an orphan.
    pub boundary: Option<String>,
    pub fate: Fate,
}

/// How strict the audit is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditSettings {
    /// How many records may go without a forget before a window is `unobserved`.
    pub tolerance: u64,
    /// Makes a boundary with an unproven barrier `unobserved`.
    pub strict_barrier: bool,
}
