//! What a boundary cut, which decides what its pages can say of it.

use seamwatch_model::boundary::Boundary;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    /// A conversation, and all that is left of it can be read.
    Read,
    /// A conversation, with a summary that is opaque, hashed or missing.
    Unread,
    /// Only old tool results. The conversation is still there.
    ToolOutput,
    /// A memory store, in a session with no conversation.
    Records,
}

impl Cut {
    pub fn of(boundary: &Boundary) -> Self {
        let Boundary { survival, behaviour, audit, .. } = boundary;
        let has_turns = boundary.turn > 0 || behaviour.turns_after > 0;
        // An eviction has no summary, and its details are counted in what it retained.
        if survival.summary_length.is_some() || survival.detail_kept.is_some() {
            Self::Read
        } else if boundary.announced && !boundary.is_compaction() {
            Self::ToolOutput
        } else if audit.forgetting.record_delta.is_some() && !has_turns {
            Self::Records
        } else {
            Self::Unread
        }
    }
}
