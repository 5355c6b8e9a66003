//! The filters and cursors that lists share.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use seamwatch_model::query::{Agents, Listing, Page, PageSize};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sql::Sql;
use super::{Result, StoreError};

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

    /// Asks for one row more than a page holds, which tells whether another page follows.
    pub fn limit(self, size: PageSize) -> Self {
        self.push(" LIMIT ?").bind(size.get() + 1)
    }
}

/// The sort key of the last item of the page before.
pub(super) fn after<K: DeserializeOwned>(cursor: Option<&str>) -> Result<Option<K>> {
    let decode = |cursor| serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok();
    cursor.map(|cursor| decode(cursor).ok_or(StoreError::UNKNOWN_CURSOR)).transpose()
}

/// Makes a page of the rows of a query that ended in [`Sql::limit`].
pub(super) fn page<R, K: Serialize, T>(
    mut rows: Vec<R>,
    size: PageSize,
    sort_key: impl Fn(&R) -> K,
    item: impl Fn(R) -> Result<T>,
) -> Result<Page<T>> {
    let has_more = rows.len() > size.get();
    rows.truncate(size.get());
    let last = rows.last().filter(|_| has_more).map(|row| serde_json::to_vec(&sort_key(row)));
    let next = last.transpose()?.map(|key| BASE64_URL_SAFE_NO_PAD.encode(key));
    Ok(Page { items: rows.into_iter().map(item).collect::<Result<_>>()?, next })
}
