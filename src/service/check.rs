//! Checks a draft summary against its session, and answers by the caller's deadline.
//!
//! The answer gets better in steps: the draft alone, then the session and the rules, then a model.
//! The deadline takes the last step that was finished.

use std::sync::Arc;

use itertools::Itertools;
use seamwatch_analysis::Analyzer;
use seamwatch_analysis::check::{self, Grounds, OpenQuestions};
use seamwatch_model::check::{Check, CheckOutcome, CheckRequest};
use seamwatch_model::event::{Compaction, SessionKey};
use seamwatch_model::judgement::{Doubt, Judgement, Judgements, TextHash};
use seamwatch_model::settings::Settings;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};

use super::judging::judge_apart;
use super::{Result, Service, ServiceError};
use crate::store::SessionRow;
use crate::store::judgements::Inquiry;

/// Work goes on past a deadline, so these bound how much of it can pile up.
const ANALYSES_AT_ONCE: usize = 4;
const INQUIRIES_AT_ONCE: usize = 8;
/// A model could not answer more in time. The other pins are put back.
const QUESTIONS_A_DRAFT: usize = 32;

const UNKNOWN_SESSION: &str =
    "the session has no events, so the draft was checked only by itself and for configured pins";

pub(super) struct Checking {
    analyses: Arc<Semaphore>,
    inquiries: Arc<Semaphore>,
}

impl Checking {
    pub fn new() -> Self {
        Self {
            analyses: Semaphore::new(ANALYSES_AT_ONCE).into(),
            inquiries: Semaphore::new(INQUIRIES_AT_ONCE).into(),
        }
    }
}

struct Case {
    draft: Compaction,
    analyzer: Analyzer,
    settings: Settings,
}

impl Service {
    pub async fn check_draft(&self, key: &SessionKey, request: CheckRequest) -> Result<Check> {
        let deadline = Instant::now() + request.deadline();
        let summary = request.summary_text.clone();
        let draft = request.into_draft();
        draft.validate().map_err(|cause| ServiceError::Invalid(cause.to_string()))?;

        let mut best = spawn_blocking(move || check::glance(&summary)).await?;
        let ended = timeout_at(deadline, self.improve(&mut best, key, draft)).await;
        match ended {
            Ok(Ok(())) => {}
            // What is known already is worth more to the caller than an error.
            Ok(Err(error)) if best.outcome != CheckOutcome::Pass => {
                tracing::warn!(%error, "the check of a draft was not finished");
                best.warnings.push("the check could not be finished".to_owned());
            }
            Ok(Err(error)) => return Err(error),
            Err(_) => best.timed_out = true,
        }
        Ok(best)
    }

    async fn improve(&self, best: &mut Check, key: &SessionKey, draft: Compaction) -> Result<()> {
        let Some(row) = self.store.session_row(key).await? else {
            let analyzer = Analyzer::new(key.clone());
            let case = Case { draft, analyzer, settings: self.config.settings_for(&key.agent) };
            (*best, _) = self.analyse(case.into(), Judgements::default()).await?;
            best.warnings.push(UNKNOWN_SESSION.to_owned());
            return Ok(());
        };
        let case = self.read_analysis(key, move |analyzer, settings| {
            Arc::new(Case { draft, analyzer: analyzer.clone(), settings: settings.clone() })
        });
        let case = case.await?;

        let may_ask = !case.settings.judge_off && self.judging.judge.is_some();
        let mut judgements = Judgements { may_ask, ..Judgements::default() };
        let open;
        (*best, open) = self.analyse(Arc::clone(&case), judgements.clone()).await?;
        if best.outcome == CheckOutcome::Repair && may_ask {
            judgements.answers.extend(self.answers_about(&row, open).await?);
        }
        if !judgements.answers.is_empty() {
            (*best, _) = self.analyse(case, judgements).await?;
        }
        Ok(())
    }

    async fn analyse(
        &self,
        case: Arc<Case>,
        judgements: Judgements,
    ) -> Result<(Check, OpenQuestions)> {
        let turn = Arc::clone(&self.checking.analyses).acquire_owned().await;
        let analysis = spawn_blocking(move || {
            let _turn = turn;
            let Case { draft, analyzer, settings } = &*case;
            check::check(draft, Grounds { analyzer, settings, judgements: &judgements })
        });
        Ok(analysis.await?)
    }

    /// The answers that are stored, and the model's to the other questions, by key.
    async fn answers_about(
        &self,
        row: &SessionRow,
        open: OpenQuestions,
    ) -> Result<Vec<(String, Judgement)>> {
        let OpenQuestions { mut questions, text } = open;
        let text_hash = TextHash::of(&text).to_string();
        let stored = self.store.answers(row.id, std::slice::from_ref(&text_hash), row.answers);
        let stored = stored.await?.into_iter();
        let mut answers = stored.map(|answer| (answer.question, answer.judgement)).collect_vec();

        questions.truncate(QUESTIONS_A_DRAFT);
        questions.retain(|question| answers.iter().all(|(key, _)| *key != question.key));
        if !questions.is_empty() {
            let turn = Arc::clone(&self.checking.inquiries).acquire_owned().await;
            // No event holds the text.
            let inquiry = Inquiry { session: row.id, number: 0, text_hash, questions };
            let service = self.clone();
            // An answer that misses the deadline still serves once the compaction is reported.
            let asking = tokio::spawn(async move {
                let _turn = turn;
                service.ask_now(inquiry, text).await
            });
            answers.extend(asking.await??);
        }
        Ok(answers)
    }

    /// Stores only what the model did answer, so that the rest is asked again.
    async fn ask_now(
        &self,
        mut inquiry: Inquiry,
        text: String,
    ) -> Result<Vec<(String, Judgement)>> {
        let Some(judge) = &self.judging.judge else { return Ok(Vec::new()) };
        let judgements = judge_apart(judge, &inquiry.questions, text).await.unwrap_or_default();
        let model = judge.id();
        let answered = inquiry.questions.drain(..).zip(judgements);
        let (questions, judgements): (Vec<_>, Vec<_>) = answered
            .filter(|(_, judgement)| judgement.doubt != Some(Doubt::ModelUnavailable))
            .map(|(question, judgement)| (question, (judgement, Some(model.as_str()))))
            .unzip();
        inquiry.questions = questions;

        if !judgements.is_empty() {
            let now = self.clock.now();
            let mut tx = self.store.begin().await?;
            tx.ask(&inquiry, false, now).await?;
            tx.answer(&inquiry, &judgements, now).await?;
            tx.commit().await?;
            self.scorer.wake(inquiry.session);
        }
        let keys = inquiry.questions.into_iter().map(|question| question.key);
        Ok(keys.zip(judgements.into_iter().map(|(judgement, _)| judgement)).collect())
    }
}
