//! The filters and cursors that lists share.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use seamwatch_model::query::{Agents, Listing, Page};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sql::Sql;
use super::values::{Param, Row};
use super::{Result, Store, StoreError};

/// The columns that a list is sorted by. Together they tell each row from all others.
#[derive(Debug, Clone, Copy)]
pub(super) enum Order {
    Ascending(&'static [&'static str]),
    Descending(&'static [&'static str]),
}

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
        let after = cursor.map(|cursor| decode::<K>(cursor).ok_or(StoreError::UNKNOWN_CURSOR));
        let query = self.sorted_after(order, after.transpose()?);

        // One row more than a page holds tells whether another page follows.
        let size = listing.limit.get();
        let mut rows: Vec<R> = query.push(" LIMIT ?").bind(size + 1).all(store).await?;
        let has_more = rows.len() > size;
        rows.truncate(size);
        let next =
            rows.last().filter(|_| has_more).map(|row| encode(&sort_key(row))).transpose()?;
        Ok(Page { items: rows.into_iter().map(item).collect::<Result<_>>()?, next })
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
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()
}
