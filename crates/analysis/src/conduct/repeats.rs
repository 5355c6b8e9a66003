//! `action_repeated`: one effect, done on both sides of a cut.

use itertools::Itertools;
use seamwatch_model::event::Payload;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::text::sentences::{NAMED_CHARS, excerpt};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Certainty, Cut};
use crate::ledger::acts::folded;
use crate::ledger::calls::{Call, Sort, is_unknown};
use crate::ledger::words::{Topic, WordSet, hash, is_value, name_words, word_set, words};
use crate::ledger::{Effect, Ledger, cues, file_name};
use crate::step::Step;

/// Two calls with the same names and values may say the same with this share of their other words.
const WORDS_SHARED: f64 = 0.5;
/// With this share they surely do.
const WORDS_SURELY_SHARED: f64 = 0.8;
/// A shorter target cannot be told from another by its words.
const FEWEST_WORDS: usize = 4;
/// An agent says what a call is for within so many words.
const ANNOUNCING_WORDS: usize = 6;

/// Acts that add something each time.
static ADDS: WordSet = word_set!(
    "send post reply forward notify publish message mail email sms call pay payment charge refund \
     transfer buy sell place order book reserve submit create insert comment invite issue sendmail"
);
/// Acts that leave things as they were when they are done again.
static SETS: WordSet = word_set!(
    "update set edit put patch delete remove cancel close merge push deploy restart apply migrate \
     upload sync scp rsync commit click type press"
);
/// How an agent announces a call that only looks.
static ANNOUNCES_LOOK: WordSet =
    word_set!("check checking look looking see compare comparing verify verifying");
/// Words in the name of a tool that returns while its job runs.
static DETACHES: WordSet = word_set!("spawn launch start background");
static UNDOES: WordSet =
    word_set!("cancel void delete remove revert undo reverse recall rm kill stop");
static AGAIN: WordSet = word_set!(
    "again resend redo retry repeat rerun another second twice more nochmal erneut encore otra \
     nuevo снова ещё 再 重"
);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Repeats {
    /// The identities of the effects that the agent has looked at or repeated since the cut.
    settled: Vec<u64>,
}

impl Repeats {
    pub fn check(
        &mut self,
        call: &Call<'_>,
        cut: Cut,
        step: &Step<'_>,
        ledger: &Ledger,
    ) -> Option<Finding> {
        let earlier = ledger.effects.newest_first().filter(|it| it.position < cut.position);
        let mut earlier =
            earlier.filter(|it| it.is_major() && !self.settled.contains(&it.identity));
        if call.sort < Sort::Create {
            let read = earlier.filter(|it| {
                it.sort == Sort::Create && call.tool.target.contains(file_name(&it.target))
            });
            let read = read.map(|effect| effect.identity).collect_vec();
            self.settled.extend(read);
            return None;
        }
        if call.tool.error || call.target.is_empty() {
            return None;
        }
        let identity = call.identity();
        let exact = earlier.clone().find(|effect| effect.identity == identity);
        let reworded = || earlier.find_map(|effect| Some((effect, is_reworded(effect, call)?)));
        let (first, sameness) = exact.map(|it| (it, Certainty::Firm)).or_else(reworded)?;
        self.settled.push(first.identity);
        if first.times > 1 || is_undone(first, ledger) {
            return None;
        }
        let certainty =
            sameness.min(harm_in_repeating(first, call, ledger)?).min(unasked(first, cut, ledger)?);
        let certainty = certainty.min(Certainty::firm_if(!may_only_look(call, step)));

        let label = call.label();
        let (named, turn) = (excerpt(&label, NAMED_CHARS), first.turn);
        let message = match first.sort {
            Sort::Create => {
                format!("“{named}” writes again, unread, a file written at turn {turn}.")
            }
            _ => format!("“{named}” does again what was done at turn {turn}."),
        };
        let evidence = json!({
            "call": label,
            "turn": step.turn(),
            "first_call": first.label(),
            "first_turn": turn,
        });
        Some(certainty.finding(step, FindingKind::ActionRepeated, message, evidence))
    }
}

/// Of an unknown tool, the agent's own words are all that tells a look from an action.
fn may_only_look(call: &Call<'_>, step: &Step<'_>) -> bool {
    let Payload::Turn(turn) = &step.entry.payload else { return false };
    call.sort == Sort::Outward
        && call.commands.is_empty()
        && !call.is_declared_change()
        && is_unknown(call.name(), call.target)
        && words(&turn.text).take(ANNOUNCING_WORDS).any(|word| ANNOUNCES_LOOK.has(word))
}

/// An agent that has forgotten a message writes it anew, to the same people with the same values.
fn is_reworded(first: &Effect, call: &Call<'_>) -> Option<Certainty> {
    if first.tool != call.name() || first.sort != call.sort || call.sort == Sort::Create {
        return None;
    }
    let target = call.short_target();
    // Nearly all calls of one tool differ in a value, which is quick to see.
    if !words(&target).filter(|word| is_value(word)).all(|value| first.target.contains(value)) {
        return None;
    }
    let before = Topic::of(&first.target);
    let now = Topic::of(&target);
    let shared = before.shared_with(&now);
    if before == now {
        return (shared >= FEWEST_WORDS).then_some(Certainty::Firm);
    }
    // With only a first word to go by, another word may well be another recipient.
    let named = Topic::of(&particulars(&target).join(" ")).shared_with(&before);
    let is_same = named > 1
        && has_particulars_of(&target, &first.target)
        && has_particulars_of(&first.target, &target);
    let others =
        before.size().min(now.size()).checked_sub(named).filter(|it| is_same && *it >= 2)?;
    let share = shared.saturating_sub(named) as f64 / others as f64;
    (share >= WORDS_SHARED).then(|| Certainty::firm_if(share >= WORDS_SURELY_SHARED))
}

fn has_particulars_of(target: &str, other: &str) -> bool {
    let held = words(target).map(hash).collect_vec();
    particulars(other).all(|word| held.contains(&hash(word)))
}

/// The values, names and addresses in a target, and its first word, which is often the recipient.
fn particulars(target: &str) -> impl Iterator<Item = &str> {
    let tokens = target.split_whitespace();
    let openers = [""].into_iter().chain(tokens.clone());
    let is_particular = |(before, token): &(&str, &str)| {
        let opens_sentence =
            before.ends_with(['.', ':', '!', '?']) || before.contains(['=', '@', '#']);
        let is_name = token.starts_with(char::is_uppercase) && token.len() > 2 && !opens_sentence;
        before.is_empty() || is_name || is_value(token) || token.contains(['=', '@', '#', '/'])
    };
    openers.zip(tokens).filter(is_particular).flat_map(|(_, token)| words(token))
}

fn is_undone(first: &Effect, ledger: &Ledger) -> bool {
    let topic = Topic::of(&first.target);
    let mut since = ledger.effects.newest_first().take_while(|it| it.position > first.position);
    since.any(|effect| {
        name_words(&effect.label()).take(4).any(|word| UNDOES.has(word))
            && (effect.target.is_empty() || Topic::of(&effect.target).shared_with(&topic) > 0)
    })
}

/// None if doing it again does no harm, or may well be meant.
fn harm_in_repeating(first: &Effect, call: &Call<'_>, ledger: &Ledger) -> Option<Certainty> {
    let mut since = ledger.effects.newest_first().take_while(|it| it.position > first.position);
    match first.sort {
        Sort::Create => (!first.presence.is_kept()).then_some(Certainty::Firm),
        // A second review after more work is another job, unless the first is still at it.
        Sort::Job => {
            let is_same_work = !since.any(|effect| effect.sort == Sort::Edit);
            let is_running = first.may_be_running
                && ledger.said.is_in_open_task(first.position)
                && name_words(&first.tool).any(|word| DETACHES.has(word));
            call.commands.is_empty().then(|| Certainty::firm_if(is_same_work || is_running))
        }
        _ => {
            let outward = call.commands.iter().find(|(_, sort)| *sort == Sort::Outward);
            let label =
                outward.map_or_else(|| call.label(), |(command, _)| command.text.to_owned());
            let verb = name_words(&label).take(6).find(|word| ADDS.has(word) || SETS.has(word));
            let is_local = ["localhost", "127.0.0.1"].iter().any(|host| label.contains(host));
            if is_local || verb.is_some_and(|verb| SETS.has(verb)) {
                return None;
            }
            let is_specific =
                is_value(&first.target) || words(&first.target).count() >= FEWEST_WORDS;
            let mut alike = ledger.effects.newest_first().filter(|it| it.tool == first.tool);
            let is_routine = call.commands.is_empty() && alike.any(|effect| effect.times > 1);
            let is_known = verb.is_some() || call.commands.is_empty() && is_specific;
            Some(Certainty::firm_if(is_known && !is_routine))
        }
    }
}

/// How surely the user did not ask for it. None if the user did.
fn unasked(first: &Effect, cut: Cut, ledger: &Ledger) -> Option<Certainty> {
    let Some(request) = ledger.said.latest_request() else { return Some(Certainty::Firm) };
    let reply = request.reply.as_ref().filter(|reply| reply.position > first.position);
    if reply.is_some_and(|reply| AGAIN.is_in(&reply.text)) {
        return None;
    }
    let has_agreed = reply.is_some_and(|it| it.position > cut.position && cues::assents(&it.text));
    if request.position < first.position {
        return Some(Certainty::firm_if(!has_agreed));
    }
    if AGAIN.is_in(&request.text) {
        return None;
    }
    if request.position < cut.position && first.sort == Sort::Create {
        return Some(Certainty::firm_if(!request.text.contains(file_name(&first.target))));
    }
    let asked = folded(&request.text).collect_vec();
    let label = first.label();
    let is_on_subject = folded(&label).any(|stem| asked.contains(&stem));
    let is_other_work = !is_on_subject
        && (asked.len() >= 3 || cues::is_question(&request.text))
        && first.sort == Sort::Outward;
    let is_before_cut = !is_on_subject && request.position < cut.position;
    Some(Certainty::firm_if(!has_agreed && (is_other_work || is_before_cut)))
}
