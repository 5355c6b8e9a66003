//! What a boundary dropped, and when a record was forgotten.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};

use seamwatch_model::boundary::Boundary;
use seamwatch_model::event::{EventType, Forget, Payload, SessionKey};
use seamwatch_model::forgetting::{Dropped, Fate, Forgotten, Span};
use seamwatch_model::log::Entry;
use seamwatch_model::query::{Listing, Page, PageSize};

use super::{Result, Service};
use crate::store::{SessionRow, StoreError};

/// How many forgets are read at a time while a page is filled.
const READ_AT_ONCE: usize = 256;

/// What it takes to tell which boundary owns one of a session's forgets.
struct Ownership {
    row: SessionRow,
    /// The position of each scored forget, by its number.
    positions: HashMap<u64, u64>,
    boundaries: Vec<Boundary>,
}

impl Ownership {
    /// The boundary that says what a reading's ids showed of the forget at `position`.
    fn checker_of(&self, position: u64) -> Option<&Boundary> {
        self.boundaries.iter().find(|boundary| {
            let checked = boundary.audit.deletion.as_ref().and_then(|deletion| deletion.forgets);
            checked.is_some_and(|span| span.contains(position))
        })
    }
}

impl Service {
    /// The message ids that `boundary` dropped, then its forgets, oldest first.
    pub async fn dropped(
        &self,
        boundary: &Boundary,
        cursor: Option<&str>,
        limit: PageSize,
    ) -> Result<Page<Dropped>> {
        let start: u64 = cursor.map_or(Ok(0), str::parse).or(Err(StoreError::UNKNOWN_CURSOR))?;
        let row = self.session_row(&boundary.key).await?;
        // Each item has a rank, and a cursor is the rank to go on from. A message's is its index,
        // and a forget's is the number of messages plus its position.
        let messages = self.dropped_messages(&row, boundary).await?;
        let offset = messages.len() as u64;
        let wanted = limit.get() + 1;
        let mut items: Vec<_> = ((0..).zip(messages))
            .filter(|(rank, _)| *rank >= start)
            .take(wanted)
            .map(|(rank, id)| (rank, Dropped::Message { id }))
            .collect();
        let (from, wanted) = (start.saturating_sub(offset), wanted - items.len());
        let records = self.dropped_records(&row, boundary, from, wanted).await?;
        items.extend(records.into_iter().map(|(position, record)| (offset + position, record)));

        let next = items.get(limit.get()).map(|(rank, _)| rank.to_string());
        Ok(Page {
            items: items.into_iter().take(limit.get()).map(|(_, item)| item).collect(),
            next,
            previous: None,
        })
    }

    async fn dropped_messages(&self, row: &SessionRow, boundary: &Boundary) -> Result<Vec<String>> {
        if boundary.audit.dropped_id_count == 0 {
            return Ok(Vec::new());
        }
        let opener = self.store.locate(row, EventType::Compaction, Span::at(boundary.position));
        let numbers: Vec<_> = opener.await?.iter().map(|event| event.number).collect();
        let entry = self.store.entries_numbered(row.id, &numbers).await?.pop();
        Ok(match entry.map(|entry| entry.payload) {
            Some(Payload::Compaction(compaction)) => compaction.dropped_ids,
            _ => Vec::new(),
        })
    }

    /// The boundary's forgets from the position `from` on, until at least `wanted` are found.
    async fn dropped_records(
        &self,
        row: &SessionRow,
        boundary: &Boundary,
        from: u64,
        wanted: usize,
    ) -> Result<Vec<(u64, Dropped)>> {
        let mut found = Vec::new();
        let Some(trail) = boundary.audit.forget_trail.filter(|_| wanted > 0) else {
            return Ok(found);
        };
        // A boundary's forgets mostly come in one block, so the nearest positions are tried first.
        let first = from.max(trail.all.first);
        let near = Span { first, last: trail.all.last.min(first.saturating_add(wanted as u64)) };
        let far = Span { first: near.last + 1, last: trail.all.last };
        for span in [near, far].into_iter().filter(|span| span.first <= span.last) {
            for located in
                self.store.locate(row, EventType::Forget, span).await?.chunks(READ_AT_ONCE)
            {
                let numbers: Vec<_> = located.iter().map(|event| event.number).collect();
                let entries = self.store.entries_numbered(row.id, &numbers).await?;
                found.extend(located.iter().zip(entries).filter_map(|(event, entry)| {
                    Some((event.position, owned_record(boundary, entry, event.position)?))
                }));
                if found.len() >= wanted {
                    return Ok(found);
                }
            }
        }
        Ok(found)
    }

    /// Each time that `record` was forgotten, newest first, but for those when it stayed.
    pub async fn forgotten(&self, record: &str, listing: &Listing) -> Result<Page<Forgotten>> {
        let page = self.store.forgets_of(record, listing).await?;
        let mut sessions = HashMap::new();
        let mut items = Vec::new();
        for (key, number) in page.items {
            let session = match sessions.entry(key.clone()) {
                Occupied(known) => known.into_mut(),
                Vacant(unknown) => unknown.insert(self.ownership(&key).await?),
            };
            let Some(session) = session else { continue };
            let entry = self.store.entries_numbered(session.row.id, &[number]).await?.pop();
            let Some(entry) = entry else { continue };
            let Payload::Forget(forget) = entry.payload else { continue };
            let position = session.positions.get(&number).copied();
            let owner = position.and_then(|position| {
                session.boundaries.iter().find(|boundary| boundary.owns(&forget, position))
            });
            let checker = position.and_then(|position| session.checker_of(position));
            let Some(fate) =
                checker.or(owner).map_or(Some(Fate::Announced), |it| fate(it, &forget))
            else {
                continue;
            };
            items.push(Forgotten {
                key,
                record: record.to_owned(),
                reason: forget.reason,
                timestamp: entry.timestamp,
                compaction: forget.compaction,
                boundary: owner.map(|boundary| boundary.id.clone()),
                fate,
            });
        }
        Ok(Page { items, next: page.next, previous: page.previous })
    }

    /// `None` if the session has just been removed.
    async fn ownership(&self, key: &SessionKey) -> Result<Option<Ownership>> {
        let Some(row) = self.store.session_row(key).await? else { return Ok(None) };
        let scored = Span { first: 1, last: row.cursor.scored };
        let located = self.store.locate(&row, EventType::Forget, scored).await?;
        let positions = located.iter().map(|event| (event.number, event.position)).collect();
        let mut boundaries = self.store.boundaries_of(row.id).await?;
        // An inferred boundary also covers the forgets of any compaction between its readings.
        boundaries.sort_by_key(|boundary| !boundary.announced);
        Ok(Some(Ownership { row, positions, boundaries }))
    }
}

/// `None` if the record stayed.
fn fate(boundary: &Boundary, forget: &Forget) -> Option<Fate> {
    let deletion = boundary.audit.deletion.as_ref();
    deletion.map_or(Some(Fate::Announced), |deletion| deletion.fate_of(forget.record.as_deref()))
}

fn owned_record(boundary: &Boundary, entry: Entry, position: u64) -> Option<Dropped> {
    let Payload::Forget(forget) = entry.payload else { return None };
    fate(boundary, &forget)?;
    boundary.owns(&forget, position).then(|| Dropped::Record {
        id: forget.record,
        count: forget.count.unwrap_or(1),
        reason: forget.reason,
        timestamp: entry.timestamp,
    })
}
