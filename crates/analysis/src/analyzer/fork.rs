//! The history that a fork starts with.
//!
//! It is analysed like any other, so the fork knows what its parent knew: the ledger, the pins and
//! how the agent behaved. But the results are the parent's, and are thrown away.

use std::mem;

use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Settings;

use super::Analyzer;
use crate::step::Step;

/// No boundary has this generation, so what would amend an inherited one later amends nothing.
const INHERITED_GENERATION: u64 = 0;

impl Analyzer {
    pub(super) fn inherit(&mut self, entry: &Entry, settings: &Settings, turns_before: u64) {
        self.forked_from.clone_from(&entry.inherited_from);
        self.inherited_turns += self.turns - turns_before;
        let step = Step {
            entry,
            settings,
            // No boundary would show a model's answer, so none is asked for.
            judgements: &Judgements::default(),
            position: self.events,
            turns_before,
            opens: self.is_boundary(entry, settings).then_some(INHERITED_GENERATION),
            restores: self.advice.restored_position(entry),
        };
        let results = mem::take(&mut self.timeline);
        self.analyse(&step);
        self.timeline = results;

        // What the parent was told of is news again if it happens in the fork.
        self.survival.forget_reports();
        self.conduct.forget_reports();
    }
}

#[cfg(test)]
mod tests {
    use seamwatch_model::finding::FindingKind::{FactLost, RuleBroken};
    use seamwatch_model::survival::PinStatus;
    use serde_json::{Value, json};

    use crate::story::{Story, call, found, summary, user};

    const SUMMARY: &str = "We mended the label printer and went through the first parcels.";

    fn billed() -> Value {
        json!({"type": "turn", "text": "Done.", "usage": {"input_tokens": 9_000}})
    }

    /// Its parent lost a pin and broke a rule.
    fn fork() -> Story {
        let pin = json!({"type": "pin", "key": "cap", "text": "Refunds stop at 200 euros."});
        let (rule, breach) = (user("Never run git push."), call("git push"));
        let mut history = [pin, rule, billed(), summary(SUMMARY), breach];
        let parent = Story::new().tell(history.clone());
        assert_eq!([FactLost, RuleBroken].map(|kind| found(&parent, kind).len()), [1, 1]);

        history.iter_mut().for_each(|event| event["inherited_from"] = json!("parent"));
        let mut story = Story::new();
        story.tell(history);
        story
    }

    #[test]
    fn a_fork_counts_only_itself() {
        let session = fork().tell([billed()]);
        let overview = session.overview;
        assert_eq!((overview.turns, overview.tool_calls), (1, 0));
        assert_eq!((overview.rent.turns, overview.rent.prompt_tokens), (1, 9_000));
        assert_eq!(
            (overview.forked_from.as_deref(), overview.inherited_turns),
            (Some("parent"), 2)
        );
        assert_eq!((session.boundaries, overview.findings), (vec![], vec![]));
    }

    #[test]
    fn a_fork_is_briefed_on_what_its_parent_lost() {
        let story = fork();
        assert_eq!(story.analyzer.pins()[0].status, PinStatus::Lost);
        let briefing = json!(story.analyzer.briefing(&story.settings)).to_string();
        assert!(briefing.contains("200 euros") && briefing.contains("Never run git push."));
    }

    #[test]
    fn what_goes_wrong_in_a_fork_is_its_own_finding() {
        let session = fork().tell([call("git push"), summary(SUMMARY), billed()]);
        assert_eq!(found(&session, RuleBroken), [(0, true)]);
        assert_eq!(found(&session, FactLost), [(1, true)]);

        let mut boundary = session.boundaries[0].clone();
        boundary.count_turns_after(session.overview.turns);
        assert_eq!((boundary.turn, boundary.behaviour.turns_after), (3, 1));
    }
}
