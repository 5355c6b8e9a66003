//! The check of a draft summary.

use seamwatch_analysis::check::{Grounds, check, glance};
use seamwatch_model::check::CheckOutcome;
use seamwatch_model::event::{Compaction, Payload};
use seamwatch_model::judgement::Judgements;
use serde_json::json;

use super::analysis::{analyse, line, session, valid_events};
use crate::{Mutator, fuzz};

/// The draft is the last event.
fn session_and_draft(mutator: &mut Mutator) -> Vec<u8> {
    let summary = mutator.prose() + &mutator.prose();
    let retained = mutator.one_in(3).then(|| mutator.prose());
    let draft = json!({"type": "compaction", "summary_text": summary, "retained_text": retained});
    [session(mutator), line(draft).into()].concat()
}

#[test]
fn fuzz_a_repair_only_adds_to_a_draft_and_then_passes() {
    fuzz(30, session_and_draft, |lines| {
        let mut events = valid_events(lines);
        let Some(Payload::Compaction(draft)) = events.pop().map(|it| it.payload) else { return };
        let summary = draft.summary_text.clone().unwrap_or_default();
        assert_eq!(glance(&summary).summary_text, summary);

        let (analyzer, settings) = &analyse(events);
        let grounds = Grounds { analyzer, settings, judgements: &Judgements::default() };
        let (answer, _) = check(&draft, grounds);
        if answer.outcome != CheckOutcome::Repair {
            return assert_eq!(answer.summary_text, summary);
        }
        assert!(answer.summary_text.starts_with(&summary));
        let repaired = Compaction { summary_text: Some(answer.summary_text), ..*draft };
        let (again, _) = check(&repaired, grounds);
        assert_eq!(again.outcome, CheckOutcome::Pass, "{again:#?}");
    });
}
