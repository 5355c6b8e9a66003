//! What a pass is told by the model, and what it leaves for the model to answer.

use std::collections::HashSet;

use seamwatch_model::event::Payload;
use seamwatch_model::judgement::{Judgements, Question, TextHash};
use seamwatch_model::log::Entry;

use crate::service::Result;
use crate::store::judgements::Inquiry;
use crate::store::{SessionRow, Store};

#[derive(Default)]
pub struct Answers {
    /// Those about the entries that were loaded last.
    pub judgements: Judgements,
    /// Whether any that the stored results do not cover yet may notify.
    pub may_notify: bool,
    pub asked: Vec<Inquiry>,
}

impl Answers {
    /// Reads what had been answered about these entries when the row was read. A compaction that
    /// was asked about quietly becomes quiet, since the answer may come beside live events.
    pub async fn load(
        &mut self,
        store: &Store,
        row: &SessionRow,
        entries: &mut [Entry],
    ) -> Result<()> {
        if row.answers == 0 {
            return Ok(());
        }
        let hashes: Vec<_> = entries.iter().filter_map(text_hash).collect();
        let mut quiet = HashSet::new();
        self.judgements.answers.clear();
        for answer in store.answers(row.id, &hashes, row.answers).await? {
            self.may_notify |= answer.sequence > row.cursor.judged && !answer.quiet;
            if answer.quiet {
                quiet.insert(answer.number);
            }
            self.judgements.answers.insert(answer.question, answer.judgement);
        }
        entries.iter_mut().for_each(|entry| entry.quiet |= quiet.contains(&entry.number));
        Ok(())
    }

    pub fn ask(&mut self, row: &SessionRow, entry: &Entry, questions: Vec<Question>) {
        let Some(text_hash) = text_hash(entry) else { return };
        let is_repeat = self.asked.last().is_some_and(|last| last.questions == questions);
        if !is_repeat {
            self.asked.push(Inquiry {
                session: row.id,
                number: entry.number,
                text_hash,
                questions,
            });
        }
    }
}

fn text_hash(entry: &Entry) -> Option<String> {
    let Payload::Compaction(compaction) = &entry.payload else { return None };
    Some(TextHash::of(&compaction.remaining_text()).to_string())
}
