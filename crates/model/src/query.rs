//! How lists are narrowed and paged.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The agents that a caller may see.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Agents {
    #[default]
    All,
    Only(BTreeSet<String>),
}

impl Agents {
    pub fn includes(&self, agent: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(agents) => agents.contains(agent),
        }
    }
}

/// What every list can be narrowed by.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    pub visible: Agents,
    pub agent: Option<String>,
    pub session: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    pub limit: PageSize,
}

/// How many items a page holds, from 1 to 1,000.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "usize")]
pub struct PageSize(usize);

impl PageSize {
    pub const MAX: Self = Self(1_000);

    pub fn get(self) -> usize {
        self.0
    }
}

impl Default for PageSize {
    fn default() -> Self {
        Self(100)
    }
}

impl TryFrom<usize> for PageSize {
    type Error = String;

    fn try_from(size: usize) -> Result<Self, String> {
        if (1..=Self::MAX.0).contains(&size) {
            Ok(Self(size))
        } else {
            Err(format!("a page holds 1 to {} items, not {size}", Self::MAX.0))
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` for the next page. Null on the last.
    pub next: Option<String>,
    /// The cursor of the page before, for a list that can be paged backwards.
    #[serde(skip)]
    pub previous: Option<String>,
}

impl<T> Page<T> {
    /// The only page of a short list.
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next: None, previous: None }
    }
}
