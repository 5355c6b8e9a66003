//! Who may do what.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::query::Agents;
use super::time::Timestamp;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    /// Send events, and fetch what an agent needs back: its briefing, its pins and the check of a draft.
    Ingest,
    /// Read results, pages and metrics.
    Read,
    /// Everything, including acting on alerts and erasing sessions.
    Admin,
}

/// What is known of a token. Its secret is not.
#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    pub name: String,
    pub scopes: BTreeSet<Scope>,
    pub agents: Agents,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

/// Whoever made a request. The default needed no token, on a service that has none.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub agents: Agents,
    /// Those of the caller's token, if one was used.
    scopes: Option<BTreeSet<Scope>>,
}

impl Caller {
    pub fn holding(token: &Token) -> Self {
        Self { agents: token.agents.clone(), scopes: Some(token.scopes.clone()) }
    }

    pub fn admin() -> Self {
        Self { agents: Agents::All, scopes: Some([Scope::Admin].into()) }
    }

    pub fn used_token(&self) -> bool {
        self.scopes.is_some()
    }

    pub fn may(&self, scope: Scope) -> bool {
        self.scopes
            .as_ref()
            .is_none_or(|held| held.contains(&scope) || held.contains(&Scope::Admin))
    }
}
