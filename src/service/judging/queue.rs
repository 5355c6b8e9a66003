//! Lets questions into the queue while it has room.

use seamwatch_model::judgement::{Doubt, Judgement, Tier};
use seamwatch_model::time::Timestamp;

use crate::service::Result;
use crate::store::Tx;
use crate::store::judgements::Inquiry;

/// Some tens of minutes of the local model's work.
const MOST_WAITING: usize = 4_096;
/// An import or a rescore leaves room for the questions whose answers may notify.
const MOST_WAITING_FOR_QUIET: usize = MOST_WAITING / 2;
/// Every pin of a session with its rationale, and yet not so many that it can fill the queue.
const MOST_WAITING_A_SESSION: usize = 512;

/// Queues each inquiry, which is quiet or not. A question with no room is answered `unknown`.
pub async fn enqueue(tx: &mut Tx, inquiries: &[(&Inquiry, bool)], now: Timestamp) -> Result<()> {
    if inquiries.is_empty() {
        return Ok(());
    }
    let mut waiting = tx.questions_waiting().await?;
    let mut total: usize = waiting.values().sum();
    for &(inquiry, quiet) in inquiries {
        let mut new = tx.ask(inquiry, quiet, now).await?;
        let most = if quiet { MOST_WAITING_FOR_QUIET } else { MOST_WAITING };
        let room = most.saturating_sub(total);
        let own = waiting.entry(inquiry.session).or_default();
        let admitted =
            new.questions.len().min(room).min(MOST_WAITING_A_SESSION.saturating_sub(*own));
        *own += admitted;
        total += admitted;

        new.questions.drain(..admitted);
        if !new.questions.is_empty() {
            let refusal = (Judgement::unknown(Tier::Rules, Doubt::QueueFull), None);
            tx.answer(&new, &vec![refusal; new.questions.len()], now).await?;
        }
    }
    Ok(())
}
