//! What the pages read from the log: a bounded part of it, however long the session is.

use seamwatch_model::event::EventType;
use seamwatch_model::log::Entry;

use super::sql::sql;
use super::{Result, SessionId, SessionRow, Store};

/// The most entries in a [`Sample`].
const SAMPLE_SIZE: u64 = 400;
/// How many arrivals on each side are searched for an entry's neighbours in time.
const REACH: usize = 200;

/// Entries of one type in the session's order, spread evenly over its log.
pub struct Sample {
    pub entries: Vec<Entry>,
    /// Whether none was left out.
    pub is_whole: bool,
}

/// What was said on either side of an entry, in the session's order.
#[derive(Default)]
pub struct Surroundings {
    pub before: Vec<Entry>,
    pub after: Vec<Entry>,
}

impl Store {
    /// The entry at a place in the session's order, which `is_it` recognises. Unless an event came
    /// late, its place is also its number, and the log need not be sorted.
    pub async fn entry_at(
        &self,
        row: &SessionRow,
        position: u64,
        is_it: impl Fn(&Entry) -> bool,
    ) -> Result<Option<Entry>> {
        if let Some(entry) = self.entries_numbered(row.id, &[position]).await?.pop_if(|e| is_it(e))
        {
            return Ok(Some(entry));
        }
        let query = sql("SELECT number FROM events WHERE session_id = ? AND number <= ?
                         ORDER BY timestamp, number LIMIT 1 OFFSET ?");
        let query = query.bind(row.id).bind(row.cursor.scored).bind(position.saturating_sub(1));
        let found = numbers(query.all(self).await?);
        Ok(self.entries_numbered(row.id, &found).await?.pop_if(|entry| is_it(entry)))
    }

    /// Up to `each_side` messages, turns, calls and fingerprints on either side of the entry at
    /// `position`. If it is itself one of those, it counts as after.
    pub async fn surroundings(
        &self,
        session: SessionId,
        entry: &Entry,
        position: u64,
        each_side: usize,
    ) -> Result<Surroundings> {
        // Its neighbours either arrived with it, or on time while it came late.
        let mut near = self.spoken_around(session, entry.number).await?;
        if position != entry.number {
            near.extend(self.spoken_around(session, position).await?);
        }
        near.sort_unstable();
        near.dedup();
        let place = (entry.timestamp.micros(), entry.number.cast_signed());
        let cut = near.partition_point(|other| *other < place);
        let wanted = near.iter().take(cut + each_side).skip(cut.saturating_sub(each_side));
        let wanted: Vec<_> = wanted.map(|(_, number)| number.cast_unsigned()).collect();
        let entries = self.entries_numbered(session, &wanted).await?;
        let (before, after) = entries.into_iter().partition(|other| other.order() < entry.order());
        Ok(Surroundings { before, after })
    }

    async fn spoken_around(&self, session: SessionId, number: u64) -> Result<Vec<(i64, i64)>> {
        let kinds = [EventType::User, EventType::Turn, EventType::ToolCall, EventType::Fingerprint]
            .map(<&str>::from);
        let mut found = Vec::new();
        for side in [" AND number < ? ORDER BY number DESC", " AND number >= ? ORDER BY number"] {
            let query =
                sql("SELECT timestamp, number FROM events WHERE session_id = ? AND kind IN ");
            let query = query.bind(session).list(kinds).push(side).bind(number);
            found.extend(query.push(" LIMIT ?").bind(REACH).all::<(i64, i64)>(self).await?);
        }
        Ok(found)
    }

    /// Samples the entries of one type from the number `first` on.
    pub async fn sample(&self, row: &SessionRow, kind: EventType, first: u64) -> Result<Sample> {
        let kind = <&str>::from(kind);
        let all = sql("SELECT number FROM events WHERE session_id = ? AND kind = ? AND number >= ?
                       ORDER BY number LIMIT ?");
        let all = all.bind(row.id).bind(kind).bind(first).bind(SAMPLE_SIZE + 1);
        let mut chosen = numbers(all.all(self).await?);
        let is_whole = chosen.len() as u64 <= SAMPLE_SIZE;
        if !is_whole {
            let stride = (row.head.events + 1).saturating_sub(first).div_ceil(SAMPLE_SIZE).max(1);
            let starts = (0..SAMPLE_SIZE).map(|step| [(first + step * stride).into()]);
            let query = sql("SELECT (SELECT number FROM events WHERE session_id = ? AND kind = ?
                             AND number >= starts.column1 AND number < starts.column1 + ?
                             ORDER BY number LIMIT 1) FROM (");
            let query =
                query.bind(row.id).bind(kind).bind(stride).values(starts).push(") AS starts");
            let firsts: Vec<(Option<i64>,)> = query.all(self).await?;
            chosen =
                firsts.into_iter().filter_map(|(first,)| first.map(i64::cast_unsigned)).collect();
        }
        Ok(Sample { entries: self.entries_numbered(row.id, &chosen).await?, is_whole })
    }
}

fn numbers(rows: Vec<(i64,)>) -> Vec<u64> {
    rows.into_iter().map(|(number,)| number.cast_unsigned()).collect()
}
