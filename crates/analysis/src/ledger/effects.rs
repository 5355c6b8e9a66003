//! What the agent did to the world.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::calls::{Call, Sort, is_scratch, is_unknown, label};
use super::presence::{Presence, WordsLeft};
use super::words::{WordSet, name_words, word_set};

const EFFECTS_KEPT: usize = 80;
/// Edits and unknown commands are many, and must not push out a payment.
const MINOR_KEPT: usize = 24;
/// An unknown tool only looks things up if so many of its distinct calls were each made again.
const LOOKUP_REPEATS: usize = 3;

/// Words in the name of a tool that collects or ends a job.
static ENDS_JOB: WordSet = word_set!("wait output stop kill close join");

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Effects(Vec<Effect>);

/// One distinct call that changed something, however often it was made.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Effect {
    pub sort: Sort,
    pub identity: u64,
    pub tool: String,
    /// The start of its target.
    pub target: String,
    /// How often it succeeded.
    pub times: u32,
    /// The turn and the position at which it was last made.
    pub turn: u64,
    pub position: u64,
    pub presence: Presence,
    /// A job that no call has waited for or stopped.
    pub may_be_running: bool,
    /// It is no command, and its sender did not say that it changes anything.
    #[serde(default)]
    is_sorted_by_name: bool,
}

impl Effect {
    pub fn label(&self) -> String {
        label(&self.tool, &self.target)
    }

    /// Whether an agent that forgot it could do harm by doing it again.
    pub fn is_major(&self) -> bool {
        let is_scratch = self.sort == Sort::Create && is_scratch(&self.target);
        self.sort >= Sort::Create && self.times > 0 && !is_scratch
    }
}

impl Effects {
    /// Failed calls too, which may have done part of their work.
    pub fn newest_first(&self) -> impl Iterator<Item = &Effect> + Clone {
        self.0.iter().rev()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Effect> {
        self.0.iter_mut()
    }

    pub(super) fn note(&mut self, call: &Call<'_>, turn: u64, position: u64) {
        if call.sort < Sort::Run {
            return self.end_job(call);
        }
        let identity = call.identity();
        let earlier = self.0.iter().rposition(|effect| effect.identity == identity);
        let mut effect = match earlier {
            Some(index) => self.0.remove(index),
            None => Effect {
                sort: call.sort,
                identity,
                tool: call.name().to_owned(),
                target: call.short_target(),
                times: 0,
                turn,
                position,
                presence: Presence::Kept,
                may_be_running: false,
                is_sorted_by_name: call.commands.is_empty() && !call.is_declared_change(),
            },
        };
        effect.times = effect.times.saturating_add((!call.tool.error).into());
        effect.may_be_running |= call.sort == Sort::Job && !call.tool.error;
        self.0.push(Effect { turn, position, presence: Presence::Kept, ..effect });
        if earlier.is_none() {
            self.make_room();
        }
    }

    /// Events do not say which job a call waits for, so it is taken to be the oldest.
    fn end_job(&mut self, call: &Call<'_>) {
        if call.commands.is_empty()
            && name_words(call.name()).any(|word| ENDS_JOB.has(word))
            && let Some(job) = self.0.iter_mut().find(|effect| effect.may_be_running)
        {
            job.may_be_running = false;
        }
    }

    fn make_room(&mut self) {
        let is_minor = |effect: &Effect| effect.sort < Sort::Create || effect.times == 0;
        if self.0.iter().filter(|effect| is_minor(effect)).count() > MINOR_KEPT {
            self.0.remove(self.0.iter().position(is_minor).unwrap_or(0));
        } else if self.0.len() > EFFECTS_KEPT {
            self.0.remove(0);
        }
    }

    pub(super) fn cross(&mut self, left: &WordsLeft) {
        self.demote_lookups();
        for effect in self.0.iter_mut().filter(|effect| effect.is_major()) {
            effect.presence.advance(match effect.sort {
                // It has no words to look for, so any summary would seem to lack it.
                _ if effect.target.is_empty() => left.unsure(),
                Sort::Create => left.find_exact(file_name(&effect.target)),
                _ => left.find_gist(&effect.target),
            });
        }
    }

    fn demote_lookups(&mut self) {
        let is_guess = |it: &Effect| it.is_sorted_by_name && is_unknown(&it.tool, &it.target);
        let repeated = self.0.iter().filter(|it| it.times > 1 && is_guess(it));
        let repeats = repeated.map(|effect| effect.tool.clone()).counts();
        for effect in self.0.iter_mut().filter(|effect| effect.sort == Sort::Outward) {
            if repeats.get(&effect.tool) >= Some(&LOOKUP_REPEATS) && is_guess(effect) {
                effect.sort = Sort::Run;
            }
        }
    }

    /// A checkpoint may bring files back. It unsends nothing, and the agent forgets what it sent.
    pub(super) fn go_back_to(&mut self, checkpoint: u64) {
        let is_in_files = |effect: &Effect| matches!(effect.sort, Sort::Edit | Sort::Create);
        self.0.retain(|effect| effect.position < checkpoint || !is_in_files(effect));
        self.0.iter_mut().for_each(|it| it.presence.go_back_to(checkpoint, it.position));
    }
}

/// A summary seldom repeats the folders above a file.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}
