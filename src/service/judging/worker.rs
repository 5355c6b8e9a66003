//! Answers the queue's questions, one text at a time.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use seamwatch_judge::Judge;
use seamwatch_model::event::Payload;
use seamwatch_model::judgement::{Doubt, Judgement, Question, Tier};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::service::{Result, Service};
use crate::store::judgements::Inquiry;

/// Answers are stored after this many, so that a session with many pins shows progress.
const QUESTIONS_AT_ONCE: usize = 16;
/// If a replica dies at work, another takes over its questions after this long.
const HOLD: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_secs(1);

pub async fn run(service: Service, stop: CancellationToken) {
    stop.run_until_cancelled(work(&service)).await;
}

async fn work(service: &Service) {
    loop {
        match answer_next(service).await {
            Ok(true) => {}
            Ok(false) => drop(timeout(POLL, service.judging.asked.notified()).await),
            Err(error) => {
                tracing::warn!(%error, "judging failed and will be tried again");
                sleep(POLL).await;
            }
        }
    }
}

/// Says whether there was anything to answer.
async fn answer_next(service: &Service) -> Result<bool> {
    let Some(inquiry) = take_next(service).await? else { return Ok(false) };
    let judge = service.judging.judge.as_ref();
    let judgements = match judge {
        Some(judge) => consult(service, judge, &inquiry).await?,
        None => all_unknown(&inquiry, Doubt::JudgeOff),
    };

    let model = judge.map(|judge| judge.id());
    let with_model = |judgement: Judgement| {
        let was_asked = judgement.doubt != Some(Doubt::ModelUnavailable);
        (judgement, model.as_deref().filter(|_| was_asked))
    };
    let judgements = judgements.into_iter().map(with_model).collect_vec();
    let mut tx = service.store.begin().await?;
    tx.answer(&inquiry, &judgements, service.clock.now()).await?;
    tx.commit().await?;

    service.scorer.wake(inquiry.session);
    Ok(true)
}

async fn take_next(service: &Service) -> Result<Option<Inquiry>> {
    let now = service.clock.now();
    if !service.store.has_questions_due(now).await? {
        return Ok(None);
    }
    let mut tx = service.store.begin_unsynced().await?;
    let Some(inquiry) = tx.next_inquiry(now, QUESTIONS_AT_ONCE).await? else { return Ok(None) };
    tx.hold_inquiry(&inquiry, now + HOLD).await?;
    tx.commit().await?;
    Ok(Some(inquiry))
}

async fn consult(
    service: &Service,
    judge: &Arc<Judge>,
    inquiry: &Inquiry,
) -> Result<Vec<Judgement>> {
    let entry = service.store.entries_numbered(inquiry.session, &[inquiry.number]).await?.pop();
    let Some(Payload::Compaction(compaction)) = entry.map(|entry| entry.payload) else {
        return Ok(all_unknown(inquiry, Doubt::Unreadable));
    };

    let mut answer = judge_apart(judge, &inquiry.questions, compaction.remaining_text());
    loop {
        if let Ok(answer) = timeout(HOLD / 2, &mut answer).await {
            return Ok(answer.unwrap_or_else(|_| all_unknown(inquiry, Doubt::ModelUnavailable)));
        }
        let mut tx = service.store.begin_unsynced().await?;
        tx.hold_inquiry(inquiry, service.clock.now() + HOLD).await?;
        tx.commit().await?;
    }
}

/// Asks on a thread of its own. The runtime would wait for a blocking task when it stops, and a
/// download takes minutes.
pub fn judge_apart(
    judge: &Arc<Judge>,
    questions: &[Question],
    text: String,
) -> oneshot::Receiver<Vec<Judgement>> {
    let (reply, answer) = oneshot::channel();
    let (judge, questions) = (Arc::clone(judge), questions.to_vec());
    thread::spawn(move || {
        let claims = questions.iter().map(|question| &*question.claim).collect_vec();
        reply.send(judge.judge(&claims, &text))
    });
    answer
}

fn all_unknown(inquiry: &Inquiry, doubt: Doubt) -> Vec<Judgement> {
    vec![Judgement::unknown(Tier::Rules, doubt); inquiry.questions.len()]
}
