//! Who may do what.

use super::query::Agents;

/// Whoever made a request.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub agents: Agents,
}
