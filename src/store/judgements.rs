//! The questions that wait for a model, and its answers.

use std::collections::HashMap;

use itertools::Itertools;
use seamwatch_model::judgement::{Judgement, Question};
use seamwatch_model::time::Timestamp;
use serde_json::Value;

use super::sql::{batches, sql};
use super::{Result, SessionId, Store, StoreError, Tx};

/// Questions about what one compaction left.
#[derive(Debug, Clone)]
pub struct Inquiry {
    pub session: SessionId,
    /// The number of the compaction's event.
    pub number: u64,
    pub text_hash: String,
    pub questions: Vec<Question>,
}

pub struct Answer {
    pub question: String,
    /// The event that it was asked about.
    pub number: u64,
    pub judgement: Judgement,
    /// The session's count of answers when it was stored.
    pub sequence: u64,
    pub quiet: bool,
}

impl Store {
    /// The answers about these texts that were stored by the session's `last` time.
    pub async fn answers(
        &self,
        session: SessionId,
        text_hashes: &[String],
        last: u64,
    ) -> Result<Vec<Answer>> {
        let mut answers = Vec::new();
        for hashes in batches(text_hashes) {
            let query = sql("SELECT question, number, answer, sequence, quiet FROM judgements
                             WHERE session_id = ? AND sequence <= ? AND text_hash IN ");
            let query = query.bind(session).bind(last).list(hashes);
            let rows: Vec<(String, i64, String, i64, bool)> = query.all(self.lookup()).await?;
            for (question, number, answer, sequence, quiet) in rows {
                let judgement = serde_json::from_str(&answer)?;
                answers.push(Answer {
                    question,
                    number: number.cast_unsigned(),
                    judgement,
                    sequence: sequence.cast_unsigned(),
                    quiet,
                });
            }
        }
        Ok(answers)
    }

    pub async fn has_questions_due(&self, now: Timestamp) -> Result<bool> {
        let query = sql("SELECT session_id FROM judgements WHERE").due_by(now).push(" LIMIT 1");
        Ok(query.first::<(SessionId,)>(self.lookup()).await?.is_some())
    }

    pub async fn count_questions(&self) -> Result<u64> {
        let query = sql("SELECT COUNT(*) FROM judgements WHERE due_at IS NOT NULL");
        Ok(query.one::<(i64,)>(self).await?.0.cast_unsigned())
    }
}

impl Tx {
    /// How many questions each session has waiting.
    pub async fn questions_waiting(&mut self) -> Result<HashMap<SessionId, usize>> {
        let query = sql("SELECT session_id, COUNT(*) FROM judgements WHERE due_at IS NOT NULL
                         GROUP BY session_id");
        let counts: Vec<(SessionId, i64)> = query.all(self).await?;
        Ok(counts.into_iter().map(|(id, count)| (id, count.cast_unsigned() as usize)).collect())
    }

    /// Queues those of the questions that are new, and returns them.
    pub async fn ask(&mut self, inquiry: &Inquiry, quiet: bool, now: Timestamp) -> Result<Inquiry> {
        let mut new = Vec::new();
        for questions in batches(&inquiry.questions) {
            let rows = questions.iter().map(|question| {
                [
                    inquiry.session.into(),
                    (&inquiry.text_hash).into(),
                    (&question.key).into(),
                    inquiry.number.into(),
                    Value::from(&*question.claim).to_string().into(),
                    quiet.into(),
                    now.into(),
                ]
            });
            let insert = sql("INSERT INTO judgements
                              (session_id, text_hash, question, number, claim, quiet, due_at)")
            .values(rows)
            .push(" ON CONFLICT DO NOTHING RETURNING question, claim");
            new.extend(questions_of(insert.all(&mut *self).await?)?);
        }
        Ok(Inquiry { questions: new, text_hash: inquiry.text_hash.clone(), ..*inquiry })
    }

    /// Up to `most` questions about the text that has waited longest, locked. Quiet ones come last.
    pub async fn next_inquiry(&mut self, now: Timestamp, most: usize) -> Result<Option<Inquiry>> {
        let oldest = sql("SELECT session_id, text_hash, number FROM judgements WHERE");
        let oldest =
            oldest.due_by(now).push(" ORDER BY quiet, due_at LIMIT 1").push(self.skip_locked());
        let Some((session, text_hash, number)) =
            oldest.first::<(SessionId, String, i64)>(&mut *self).await?
        else {
            return Ok(None);
        };
        let query = sql("SELECT question, claim FROM judgements
                         WHERE session_id = ? AND text_hash = ? AND");
        let query = query.bind(session).bind(&text_hash).due_by(now).push(" LIMIT ?").bind(most);
        let rows = query.push(self.skip_locked()).all(self).await?;
        let questions = questions_of(rows)?;
        Ok(Some(Inquiry { session, number: number.cast_unsigned(), text_hash, questions }))
    }

    /// Keeps other replicas from the questions until `time`.
    pub async fn hold_inquiry(&mut self, inquiry: &Inquiry, time: Timestamp) -> Result<()> {
        sql("UPDATE judgements SET due_at = ?
             WHERE due_at IS NOT NULL AND session_id = ? AND text_hash = ? AND question IN ")
        .bind(time)
        .bind(inquiry.session)
        .bind(&inquiry.text_hash)
        .list(inquiry.questions.iter().map(|question| &question.key))
        .execute(self)
        .await
        .map(drop)
    }

    /// Stores one judgement for each question, with the model that made it if one did, and makes
    /// the session due for scoring. The first answer to a question stands.
    pub async fn answer(
        &mut self,
        inquiry: &Inquiry,
        judgements: &[(Judgement, Option<&str>)],
        now: Timestamp,
    ) -> Result<()> {
        let count = sql("UPDATE sessions SET answers = answers + 1, due_at = COALESCE(due_at, ?)
                         WHERE id = ? RETURNING answers");
        let count = count.bind(now).bind(inquiry.session);
        let Some((sequence,)) = count.first::<(i64,)>(&mut *self).await? else { return Ok(()) };

        let rows =
            inquiry.questions.iter().zip(judgements).map(|(question, (judgement, model))| {
                Ok([
                    (&question.key).into(),
                    serde_json::to_string(judgement)?.into(),
                    (*model).into(),
                ])
            });
        for rows in batches(&rows.try_collect::<_, Vec<_>, StoreError>()?) {
            sql(
                "UPDATE judgements SET answer = given.column2, model = given.column3, sequence = ?,
                 claim = NULL, due_at = NULL FROM (",
            )
            .bind(sequence)
            .values(rows.iter().cloned())
            .push(
                ") AS given WHERE session_id = ? AND text_hash = ? AND question = given.column1
                 AND answer IS NULL",
            )
            .bind(inquiry.session)
            .bind(&inquiry.text_hash)
            .execute(self)
            .await?;
        }
        Ok(())
    }

    /// Removes the answers that are not this model's, so that it will be asked.
    pub async fn keep_answers_of(&mut self, session: SessionId, model: &str) -> Result<()> {
        let delete = sql("DELETE FROM judgements
            WHERE session_id = ? AND answer IS NOT NULL AND (model IS NULL OR model <> ?)");
        delete.bind(session).bind(model).execute(self).await.map(drop)
    }
}

fn questions_of(rows: Vec<(String, String)>) -> Result<Vec<Question>> {
    let decode =
        |(key, claim): (_, String)| Ok(Question { key, claim: serde_json::from_str(&claim)? });
    rows.into_iter().map(decode).collect()
}
