//! What has happened since a point that the agent goes back to, and will not know of.

use itertools::Itertools;
use seamwatch_model::text::quote;

use super::draft::Draft;
use super::history::Mark;
use crate::ledger::calls::{Sort, is_scratch};
use crate::ledger::{Effect, Ledger, Statement};

/// A point of a session.
#[derive(Debug, Clone, Copy)]
pub struct Since {
    pub position: u64,
    /// How many turns came before it.
    pub turn: u64,
}

impl From<&Mark> for Since {
    fn from(mark: &Mark) -> Self {
        Self { position: mark.position, turn: mark.turn }
    }
}

impl Since {
    /// The keys of what the user has said.
    pub(super) fn words(self, ledger: &Ledger) -> impl Iterator<Item = &str> {
        let is_since = move |statement: &&Statement| statement.position >= self.position;
        ledger.said.statements().iter().filter(is_since).map(|statement| statement.key.as_str())
    }

    /// The calls that succeeded and reached beyond the agent's files, newest first.
    pub(super) fn actions(self, ledger: &Ledger) -> impl Iterator<Item = &Effect> {
        self.effects(ledger).filter(|effect| effect.sort >= Sort::Job)
    }

    fn effects(self, ledger: &Ledger) -> impl Iterator<Item = &Effect> {
        let all = ledger.effects.newest_first();
        all.take_while(move |effect| effect.position > self.position).filter(|it| it.times > 0)
    }

    /// Lists up to `most` of the actions.
    pub(super) fn write_actions(self, draft: &mut Draft, ledger: &Ledger, most: usize) {
        let heading = "Going back does not undo these. They are done, so do not repeat them:";
        list(draft, heading, self.actions(ledger), most);
    }

    /// Lists up to `most` of the edits, and as many commands whose effect is not known.
    pub(super) fn write_changes(self, draft: &mut Draft, ledger: &Ledger, most: usize) {
        let is_edit = |effect: &&Effect| {
            effect.sort == Sort::Edit || effect.sort == Sort::Create && !is_scratch(&effect.target)
        };
        let heading = "These changed files since. Look at a file before you change it:";
        list(draft, heading, self.effects(ledger).filter(is_edit), most);

        let commands = self.effects(ledger).filter(|effect| effect.sort == Sort::Run);
        list(draft, "These ran since, and may have changed something:", commands, most);
    }
}

fn list<'a>(
    draft: &mut Draft,
    heading: &str,
    effects: impl Iterator<Item = &'a Effect>,
    most: usize,
) {
    let effects = effects.collect_vec();
    let calls = effects.iter().take(most).map(|effect| quote(&effect.label()));
    draft.part_of_list(heading, calls, effects.len().saturating_sub(most));
}
