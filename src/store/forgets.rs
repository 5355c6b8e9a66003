//! The forgets in the log, by boundary and by record.

use seamwatch_model::event::{EventType, SessionKey};
use seamwatch_model::forgetting::Span;
use seamwatch_model::query::{Listing, Page};

use super::paging::Order;
use super::sql::sql;
use super::{Result, SessionRow, Store};

/// An event, by where it is in the log.
#[derive(Debug, Clone, Copy)]
pub struct Located {
    /// In the session's order, from 1.
    pub position: u64,
    /// In the order of arrival.
    pub number: u64,
}

impl Store {
    /// Where the session's scored events of one type are within `span`, in the session's order.
    /// The log is not indexed by time, so each call passes over the whole session.
    pub async fn locate(
        &self,
        row: &SessionRow,
        kind: EventType,
        span: Span,
    ) -> Result<Vec<Located>> {
        let query = sql("SELECT number, kind = ? FROM events WHERE session_id = ? AND number <= ?
                         ORDER BY timestamp, number LIMIT ? OFFSET ?");
        let skipped = span.first.saturating_sub(1);
        let query = query.bind(<&str>::from(kind)).bind(row.id).bind(row.cursor.scored);
        let query = query.bind(span.last.saturating_sub(skipped)).bind(skipped);
        let rows: Vec<(i64, bool)> = query.all(self).await?;
        let located = |(position, (number, is_wanted)): (u64, (i64, bool))| {
            is_wanted.then_some(Located { position, number: number.cast_unsigned() })
        };
        Ok((skipped + 1..).zip(rows).filter_map(located).collect())
    }

    /// The session and number of each forget of `record`, newest first.
    pub async fn forgets_of(
        &self,
        record: &str,
        listing: &Listing,
    ) -> Result<Page<(SessionKey, u64)>> {
        type Row = (i64, i64, i64, String, String);
        let query = sql("SELECT timestamp, session_id, number, agent, session
                             FROM events JOIN sessions ON sessions.id = session_id
                             WHERE record = ?")
        .bind(record)
        .narrowed(listing);
        let order = Order::Descending(&["timestamp", "session_id", "number"]);
        let found = |(_, _, number, agent, session): Row| {
            Ok((SessionKey::new(agent, session), number.cast_unsigned()))
        };
        query.page(self, listing, order, |row| (row.0, row.1, row.2), found).await
    }
}
