//! The forgets in the log, by boundary and by record.

use seamwatch_model::event::{EventType, SessionKey};
use seamwatch_model::forgetting::Span;
use seamwatch_model::query::{Listing, Page};

use super::paging::{after, page};
use super::sql::sql;
use super::{Result, SessionRow, Store};

/// Where an event is in the log.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    /// In the session's order, from 1.
    pub position: u64,
    /// In the order of arrival.
    pub number: u64,
}

impl Store {
    /// Where the session's scored events of one type are within `span`, in the session's order.
    /// The log is not indexed by time, so each call passes over the whole session.
    pub async fn places(
        &self,
        row: &SessionRow,
        kind: EventType,
        span: Span,
    ) -> Result<Vec<Place>> {
        let query = sql("SELECT number, kind = ? FROM events WHERE session_id = ? AND number <= ?
                         ORDER BY timestamp, number LIMIT ? OFFSET ?");
        let skipped = span.first.saturating_sub(1);
        let query = query.bind(<&str>::from(kind)).bind(row.id).bind(row.cursor.scored);
        let query = query.bind(span.last.saturating_sub(skipped)).bind(skipped);
        let rows: Vec<(i64, bool)> = query.all(self).await?;
        let place = |(position, (number, is_wanted)): (u64, (i64, bool))| {
            is_wanted.then_some(Place { position, number: number.cast_unsigned() })
        };
        Ok((skipped + 1..).zip(rows).filter_map(place).collect())
    }

    /// The session and number of each forget of `record`, newest first.
    pub async fn forgets_of(
        &self,
        record: &str,
        listing: &Listing,
    ) -> Result<Page<(SessionKey, u64)>> {
        let mut query = sql("SELECT timestamp, session_id, number, agent, session
                             FROM events JOIN sessions ON sessions.id = session_id
                             WHERE record = ?")
        .bind(record)
        .narrowed(listing);
        if let Some((time, session, number)) = after::<(i64, i64, i64)>(listing.cursor.as_deref())?
        {
            query = query.push(" AND (timestamp, session_id, number) < (?, ?, ?)");
            query = query.bind(time).bind(session).bind(number);
        }
        let query = query.push(" ORDER BY timestamp DESC, session_id DESC, number DESC");
        let rows: Vec<(i64, i64, i64, String, String)> =
            query.limit(listing.limit).all(self).await?;
        let found = |(_, _, number, agent, session): (_, _, i64, String, String)| {
            Ok((SessionKey::new(agent, session), number.cast_unsigned()))
        };
        page(rows, listing.limit, |row| (row.0, row.1, row.2), found)
    }
}
