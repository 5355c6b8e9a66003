//! The filters and cursors that lists share.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use seamwatch_model::event::SessionKey;
use seamwatch_model::query::{Agents, Listing, Page};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::sql::Sql;
use super::values::{Param, Row};
use super::{Result, Store, StoreError};

/// What comes first in a list of sessions or of boundaries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ranking {
    #[default]
    Newest,
    /// By the harm that followed a boundary, and then by what it lost.
    Harm,
}

/// The columns that a list is sorted by. Together they tell each row from all others.
#[derive(Debug, Clone, Copy)]
pub(super) enum Order {
    Ascending(&'static [&'static str]),
    Descending(&'static [&'static str]),
}

impl Order {
    fn reversed(self) -> Self {
        match self {
            Self::Ascending(columns) => Self::Descending(columns),
            Self::Descending(columns) => Self::Ascending(columns),
        }
    }
}

/// Begins a cursor that leads to the rows before its sort key. Base64 has no such character.
const BACKWARDS: char = '.';

/// A row's values in the columns of an [`Order`]. A cursor is the sort key of a page's last row.
pub(super) trait SortKey: Serialize + DeserializeOwned {
    fn into_params(self) -> Vec<Param>;
}

impl SortKey for i64 {
    fn into_params(self) -> Vec<Param> {
        vec![self.into()]
    }
}

impl SortKey for String {
    fn into_params(self) -> Vec<Param> {
        vec![self.into()]
    }
}

impl<A: SortKey, B: SortKey> SortKey for (A, B) {
    fn into_params(self) -> Vec<Param> {
        [self.0.into_params(), self.1.into_params()].concat()
    }
}

impl<A: SortKey, B: SortKey, C: SortKey> SortKey for (A, B, C) {
    fn into_params(self) -> Vec<Param> {
        (self.0, (self.1, self.2)).into_params()
    }
}

impl Sql {
    /// Continues a `WHERE` on a table with an `agent` column.
    pub fn visible_to(self, agents: &Agents) -> Self {
        match agents {
            Agents::All => self,
            Agents::Only(agents) => self.push(" AND agent IN ").list(agents),
        }
    }

    /// Continues a `WHERE` on a table with `agent` and `session` columns.
    pub fn narrowed(self, listing: &Listing) -> Self {
        self.visible_to(&listing.visible)
            .filter(" AND agent = ?", listing.agent.as_ref())
            .filter(" AND session = ?", listing.session.as_ref())
    }

    /// As [`Self::narrowed`], to a page's worth of sessions. It also lets through the namesakes of
    /// one among the agents of the others.
    pub fn among(self, keys: &[&SessionKey]) -> Self {
        let query = self.push(" AND session IN ").list(keys.iter().map(|key| &key.session));
        query.push(" AND agent IN ").list(keys.iter().map(|key| &key.agent))
    }

    /// Ends a `WHERE` or a `HAVING`, and reads the page that `listing` asks for.
    pub async fn page<R: Row, K: SortKey, T>(
        self,
        store: &Store,
        listing: &Listing,
        order: Order,
        sort_key: impl Fn(&R) -> K,
        item: impl Fn(R) -> Result<T>,
    ) -> Result<Page<T>> {
        let cursor = listing.cursor.as_deref();
        let is_backwards = cursor.is_some_and(|cursor| cursor.starts_with(BACKWARDS));
        let key = cursor.map(|cursor| decode::<K>(cursor).ok_or(StoreError::UNKNOWN_CURSOR));
        let mut key = key.transpose()?;
        let size = listing.limit.get();

        // Going back is going on from the row before the page. With no such row it is the first.
        if is_backwards {
            let earlier = self.clone().sorted_after(order.reversed(), key);
            let row = earlier.push(" LIMIT 1 OFFSET ?").bind(size).first::<R>(store).await?;
            key = row.as_ref().map(&sort_key);
        }
        let has_earlier = key.is_some();

        // One row more than a page holds tells whether another page follows.
        let query = self.sorted_after(order, key).push(" LIMIT ?").bind(size + 1);
        let mut rows: Vec<R> = query.all(store).await?;
        let has_more = rows.len() > size;
        rows.truncate(size);

        let cursor_at = |row: &R| encode(&sort_key(row));
        let next = rows.last().filter(|_| has_more).map(cursor_at).transpose()?;
        let first = rows.first().filter(|_| has_earlier).map(cursor_at).transpose()?;
        let previous = first.map(|cursor| format!("{BACKWARDS}{cursor}"));
        Ok(Page { items: rows.into_iter().map(item).collect::<Result<_>>()?, next, previous })
    }

    fn sorted_after(mut self, order: Order, after: Option<impl SortKey>) -> Self {
        let (columns, comparison, direction) = match order {
            Order::Ascending(columns) => (columns, ") > ", " ASC"),
            Order::Descending(columns) => (columns, ") < ", " DESC"),
        };
        if let Some(key) = after {
            self = self.push(" AND (").columns(columns, "");
            self = self.push(comparison).tuple(key.into_params());
        }
        self.push(" ORDER BY ").columns(columns, direction)
    }

    fn columns(mut self, columns: &[&'static str], after_each: &'static str) -> Self {
        for (index, column) in columns.iter().enumerate() {
            self = self.push(if index == 0 { "" } else { ", " }).push(column).push(after_each);
        }
        self
    }
}

fn encode(key: &impl SortKey) -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(key)?))
}

fn decode<K: SortKey>(cursor: &str) -> Option<K> {
    let cursor = cursor.trim_start_matches(BACKWARDS);
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()
}
