//! One row for each session: where its log ends, and how far it is scored.
//!
//! Writers lock these rows in the order of their keys, so they cannot deadlock.

use std::collections::BTreeSet;

use seamwatch_model::event::SessionKey;
use seamwatch_model::log::Head;
use seamwatch_model::time::Timestamp;

use super::sql::{Sql, batches, sql};
use super::values::Param;
use super::{Result, Store, Tx};

/// Never used again once its session is removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, sqlx::Type)]
#[sqlx(transparent)]
pub struct SessionId(pub(super) i64);

impl From<SessionId> for Param {
    fn from(id: SessionId) -> Self {
        id.0.into()
    }
}

#[derive(Debug, Clone)]
pub struct SessionRow {
    pub id: SessionId,
    pub key: SessionKey,
    pub head: Head,
    /// How often a model's answers have been stored for it.
    pub answers: u64,
    /// Whether its results have a pin that is pending.
    pub awaits_answers: bool,
    /// When its latest event arrived.
    pub received_at: Timestamp,
    pub cursor: Cursor,
    /// The version of the analysis that made its results.
    pub analysis: i64,
    /// `None` until it is first scored.
    pub settings_id: Option<String>,
    /// Why its scoring is set aside.
    pub failure: Option<String>,
    /// An earlier session of this name left a tombstone.
    pub was_removed: bool,
}

impl SessionRow {
    /// Whether its results lag behind what is stored.
    pub fn is_due(&self) -> bool {
        self.cursor.scored < self.head.events || self.cursor.judged < self.answers
    }
}

/// The end of a session's log, which is all that an append needs to know.
#[derive(Debug)]
pub struct LogEnd {
    pub id: SessionId,
    pub key: SessionKey,
    pub head: Head,
}

/// Which results a session has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cursor {
    /// They cover the events up to this number.
    pub scored: u64,
    /// They cover the answers that were stored by this count.
    pub judged: u64,
    /// How often the session has been rescored.
    pub epoch: u64,
}

/// New results for a session, and what they were made with.
pub struct CursorMove<'a> {
    pub session: SessionId,
    pub from: Cursor,
    pub to: Cursor,
    pub awaits_answers: bool,
    pub analysis: i64,
    pub settings_id: &'a str,
}

impl CursorMove<'_> {
    fn columns(&self) -> [Param; 10] {
        [
            self.session.into(),
            self.from.scored.into(),
            self.from.epoch.into(),
            self.to.scored.into(),
            self.to.epoch.into(),
            self.analysis.into(),
            self.settings_id.into(),
            self.from.judged.into(),
            self.to.judged.into(),
            self.awaits_answers.into(),
        ]
    }
}

#[derive(sqlx::FromRow)]
struct Columns {
    id: SessionId,
    agent: String,
    session: String,
    events: i64,
    newest: Option<i64>,
    received_at: i64,
    scored: i64,
    epoch: i64,
    answers: i64,
    judged: i64,
    awaits_answers: bool,
    analysis: i64,
    settings_id: Option<String>,
    failure: Option<String>,
    was_removed: bool,
}

impl From<Columns> for SessionRow {
    fn from(row: Columns) -> Self {
        Self {
            id: row.id,
            key: SessionKey::new(row.agent, row.session),
            head: head(row.events, row.newest),
            received_at: Timestamp::from_micros(row.received_at),
            cursor: Cursor {
                scored: row.scored.cast_unsigned(),
                judged: row.judged.cast_unsigned(),
                epoch: row.epoch.cast_unsigned(),
            },
            answers: row.answers.cast_unsigned(),
            awaits_answers: row.awaits_answers,
            analysis: row.analysis,
            settings_id: row.settings_id,
            failure: row.failure,
            was_removed: row.was_removed,
        }
    }
}

fn head(events: i64, newest: Option<i64>) -> Head {
    let newest = newest.map_or(Head::EMPTY.newest, Timestamp::from_micros);
    Head { events: events.cast_unsigned(), newest }
}

fn log_end(row: (SessionId, String, String, i64, Option<i64>)) -> LogEnd {
    let (id, agent, session, events, newest) = row;
    LogEnd { id, key: SessionKey::new(agent, session), head: head(events, newest) }
}

fn select() -> Sql {
    sql("SELECT id, agent, session, events, newest, received_at, scored, epoch, analysis,
         answers, judged, awaits_answers, settings_id, failure,
         EXISTS (SELECT 1 FROM tombstones AS gone
                 WHERE gone.agent = sessions.agent AND gone.session = sessions.session) AS was_removed
         FROM sessions WHERE TRUE")
}

fn rows(columns: Vec<Columns>) -> Vec<SessionRow> {
    columns.into_iter().map(SessionRow::from).collect()
}

impl Store {
    /// Whether the database answers.
    pub async fn ping(&self) -> Result<()> {
        sql("SELECT id FROM sessions LIMIT 1").first::<(i64,)>(self).await.map(drop)
    }

    pub async fn session_row(&self, key: &SessionKey) -> Result<Option<SessionRow>> {
        let query =
            select().push(" AND agent = ? AND session = ?").bind(&key.agent).bind(&key.session);
        Ok(query.first::<Columns>(self.lookup()).await?.map(SessionRow::from))
    }

    pub async fn session_rows(&self, ids: &[SessionId]) -> Result<Vec<SessionRow>> {
        Ok(rows(select().push(" AND id IN ").list(ids.iter().copied()).all(self.lookup()).await?))
    }

    /// Those of `keys` that exist.
    pub async fn sessions_named(&self, keys: &[&SessionKey]) -> Result<Vec<SessionRow>> {
        let mut found = Vec::new();
        for keys in batches(keys) {
            let agents = BTreeSet::from_iter(keys.iter().map(|key| &key.agent));
            let query = select().push(" AND agent IN ").list(agents);
            let query = query.push(" AND session IN ").list(keys.iter().map(|key| &key.session));
            let candidates = rows(query.all(self.lookup()).await?).into_iter();
            found.extend(candidates.filter(|row| keys.contains(&&row.key)));
        }
        Ok(found)
    }

    /// The next few logs in the order of their creation, for a walk over all of them. It reads only
    /// columns that every release has.
    pub async fn logs_after(
        &self,
        after: Option<SessionId>,
        agent: Option<&str>,
        session: Option<&str>,
    ) -> Result<Vec<LogEnd>> {
        let query = sql("SELECT id, agent, session, events, newest FROM sessions WHERE TRUE")
            .filter(" AND id > ?", after)
            .filter(" AND agent = ?", agent)
            .filter(" AND session = ?", session);
        let rows = query.push(" ORDER BY id LIMIT 200").all(self).await?;
        Ok(rows.into_iter().map(log_end).collect())
    }

    /// The sessions that have waited longest for scoring, of those that were due by `time`.
    pub async fn sessions_due(&self, time: Timestamp, limit: usize) -> Result<Vec<SessionId>> {
        let query =
            sql("SELECT id FROM sessions WHERE").due_by(time).push(" ORDER BY due_at LIMIT ?");
        let ids: Vec<(SessionId,)> = query.bind(limit).all(self).await?;
        Ok(ids.into_iter().map(|(id,)| id).collect())
    }
}

impl Tx {
    /// Locks the sessions with these keys, which are sorted and distinct, and creates any that
    /// are new.
    pub async fn lock_or_create(&mut self, keys: &[&SessionKey]) -> Result<Vec<LogEnd>> {
        let mut locked = Vec::with_capacity(keys.len());
        for keys in batches(keys) {
            // The update only takes the lock, so it names a column that is in no index.
            let query = sql("INSERT INTO sessions (agent, session)")
                .values(keys.iter().map(|key| [(&key.agent).into(), (&key.session).into()]))
                .push(" ON CONFLICT (agent, session) DO UPDATE SET epoch = sessions.epoch")
                .push(" RETURNING id, agent, session, events, newest");
            locked.extend(query.all(&mut *self).await?.into_iter().map(log_end));
        }
        Ok(locked)
    }

    /// Locks those of the sessions that still exist.
    pub async fn lock_sessions(&mut self, ids: &[SessionId]) -> Result<Vec<SessionRow>> {
        let query = select().push(" AND id IN ").list(ids.iter().copied());
        Ok(rows(query.push(" ORDER BY agent, session").push(self.for_update()).all(self).await?))
    }

    pub async fn move_heads(&mut self, heads: &[(SessionId, Head)], now: Timestamp) -> Result<()> {
        for heads in batches(heads) {
            sql(
                "UPDATE sessions SET events = head.column2, newest = head.column3, received_at = ?,
                 due_at = COALESCE(due_at, ?) FROM (",
            )
            .bind(now)
            .bind(now)
            .values(
                heads.iter().map(|&(id, head)| [id.into(), head.events.into(), head.newest.into()]),
            )
            .push(") AS head WHERE id = head.column1")
            .execute(self)
            .await?;
        }
        Ok(())
    }

    /// Locks the sessions, moves each cursor that is still where its move starts, and names those.
    pub async fn move_cursors(&mut self, moves: &[CursorMove<'_>]) -> Result<BTreeSet<SessionId>> {
        // One statement takes every lock, so they are taken in order.
        let query =
            sql("WITH locked AS MATERIALIZED (SELECT id AS locked_id FROM sessions WHERE id IN ")
                .list(moves.iter().map(|it| it.session))
                .push(" ORDER BY agent, session")
                .push(self.for_update())
                .push(
                    ") UPDATE sessions SET scored = moved.column4, epoch = moved.column5,
                 analysis = moved.column6, settings_id = moved.column7, failure = NULL,
                 judged = moved.column9, awaits_answers = moved.column10,
                 due_at = CASE WHEN events > moved.column4 OR answers > moved.column9
                     THEN received_at END FROM (",
                )
                .values(moves.iter().map(CursorMove::columns))
                .push(
                    ") AS moved JOIN locked ON locked_id = moved.column1
                 WHERE id = locked_id AND scored = moved.column2 AND epoch = moved.column3
                 AND judged = moved.column8 RETURNING id",
                );
        Ok(query.all(self).await?.into_iter().map(|(id,)| id).collect())
    }

    pub async fn set_aside(&mut self, id: SessionId, why: &str, retry_at: Timestamp) -> Result<()> {
        let update = sql("UPDATE sessions SET failure = ?, due_at = ? WHERE id = ?");
        update.bind(why).bind(retry_at).bind(id).execute(self).await.map(drop)
    }
}
