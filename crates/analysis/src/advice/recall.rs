//! The ledger's entries, as they are put back in an agent's context.

use itertools::Itertools;
use seamwatch_model::survival::BriefedPins;
use seamwatch_model::text::{quote, shortened};

use super::draft::{Draft, length};
use crate::ledger::calls::Sort;
use crate::ledger::cues::is_bare_reply;
use crate::ledger::{Effect, Ledger, Said, Statement};

const EARLIER_WORDS: &str =
    "The user said earlier, oldest first. Later words override, and a request may be done already:";
/// How much is repeated of a latest request that the context surely has.
const KEPT_REQUEST_CHARS: usize = 240;
/// Room for the headings, the fences and the count of what did not fit.
const FRAME_CHARS: usize = 240;
/// A list marker, a line break and code marks.
const ITEM_CHARS: usize = 9;
const LIFTING_CHARS: usize = 60;
const LIFTINGS_LISTED: usize = 6;
const JOBS_LISTED: usize = 3;
const ACTIONS_LISTED: usize = 12;
const FILES_LISTED: usize = 6;
const VALUES_LISTED: usize = 5;

/// Which pins and entries a text is to hold.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub briefed: BriefedPins,
    /// The keys that findings name.
    pub at_stake: &'a [&'a str],
    /// Only the budget cuts a list short.
    pub lists_all: bool,
}

impl Wanted<'_> {
    pub fn includes(&self, key: &str, is_kept: bool) -> bool {
        self.admits(is_kept) || self.at_stake.contains(&key)
    }

    fn most(&self, usual: usize) -> usize {
        if self.lists_all { usize::MAX } else { usual }
    }

    fn admits(&self, is_kept: bool) -> bool {
        !is_kept || self.briefed == BriefedPins::All
    }
}

/// The statements in the order in which they were said, and then the latest request. A fifth of
/// the room is left for what follows, unless there is little.
pub fn users_words(draft: &mut Draft, said: &Said, wanted: Wanted<'_>) {
    let is_wanted = |it: &&Statement| wanted.includes(&it.key, !said.is_worth_repeating(it));
    let mut statements = said.by_worth().filter(is_wanted).collect_vec();
    statements.sort_by_key(|statement| !wanted.at_stake.contains(&statement.key.as_str()));

    // Words that lift a rule need share nothing with it, so short messages since go with it.
    let first_rule = statements.iter().filter(|it| it.is_rule).map(|it| it.position).min();
    let may_lift = |it: &&Statement| {
        first_rule.is_some_and(|rule| it.position > rule) && length(it.text()) <= LIFTING_CHARS
    };
    let kept = said.by_worth().filter(|it| !is_wanted(it));
    statements.extend(kept.filter(may_lift).take(LIFTINGS_LISTED));

    // A rewind may have taken back the latest request, and left what was said before.
    let request = said.latest_request();
    let is_of_request = |position| request.is_some_and(|request| request.position == position);
    let is_in_doubt = statements.iter().any(|statement| is_of_request(statement.position));
    let most = if is_in_doubt { draft.room() / 3 } else { 0 };
    let shown = shortened(request.map_or("", |it| &it.text), most.max(KEPT_REQUEST_CHARS));

    let room = draft.room().saturating_sub(length(&shown) + FRAME_CHARS);
    let is_shown = |line: &Line<'_>| is_of_request(line.position) && reaches(&shown, line.text);
    let (mut lines, omitted) = choose(&statements, room - room.saturating_sub(1_000) / 5, is_shown);
    let place = |line: &Line<'_>| said.statements().iter().position(|it| it.text() == line.text);
    lines.sort_by_cached_key(|line| (line.position, place(line)));
    draft.part_of_list(EARLIER_WORDS, lines.iter().map(|line| quote(line.text)), omitted);

    let Some(request) = request else { return };
    let opening = if shown.ends_with('…') { "The start of the" } else { "The" };
    let state = if said.is_answered() { "to which you have replied" } else { "quoted" };
    draft.quotation(&format!("{opening} user's latest request, {state}:"), &shown);
    if let Some(reply) = &request.reply {
        draft.paragraph(&format!("The user's last word since: {}", quote(&reply.text)));
    }
}

/// Whether a quotation of a message goes as far as the end of one of its passages.
fn reaches(quotation: &str, passage: &str) -> bool {
    let last_words = passage.split_whitespace().rev().take(4).collect_vec();
    let quoted = quotation.split_whitespace().rev().collect_vec();
    quoted.windows(last_words.len()).any(|words| words == last_words)
}

/// The user's words, from the message at `position`.
struct Line<'a> {
    position: u64,
    text: &'a str,
}

impl Line<'_> {
    fn holds(&self, part: &Line<'_>) -> bool {
        self.position == part.position && self.text.contains(part.text.trim_end_matches('…'))
    }
}

/// As many statements as fit, each with its later words or not at all, and how many did not fit.
fn choose<'a>(
    statements: &[&'a Statement],
    mut room: usize,
    is_shown: impl Fn(&Line<'_>) -> bool,
) -> (Vec<Line<'a>>, usize) {
    let mut lines: Vec<Line<'_>> = Vec::new();
    let mut omitted = 0;
    for statement in statements {
        let own = Line { position: statement.position, text: statement.text() };
        let later = statement.later.iter().map(|it| Line { position: it.position, text: &it.text });
        // The latest request comes after the list, so it can stand for its words only if none of
        // the list is later.
        let has_reply = statement.later.iter().any(|it| is_bare_reply(&it.text));
        let is_held =
            |line: &Line<'_>| !has_reply && is_shown(line) || lines.iter().any(|it| it.holds(line));
        let new = [own].into_iter().chain(later).filter(|line| !is_held(line)).collect_vec();

        let needed = new.iter().map(|line| length(line.text) + ITEM_CHARS).sum();
        let Some(rest) = room.checked_sub(needed) else {
            omitted += 1;
            continue;
        };
        room = rest;
        lines.retain(|held| !new.iter().any(|line| line.holds(held)));
        lines.extend(new);
    }
    (lines, omitted)
}

pub fn effects(draft: &mut Draft, ledger: &Ledger, wanted: Wanted<'_>) {
    let effects = ledger.effects_by_worth().filter(|it| wanted.admits(it.presence.is_kept()));
    let (files, others): (Vec<_>, Vec<_>) = effects.partition(|it| it.sort == Sort::Create);
    let is_running = |it: &&Effect| it.may_be_running && ledger.said.is_in_open_task(it.position);
    let (jobs, actions): (Vec<_>, Vec<_>) = others.into_iter().partition(is_running);

    let omitted = actions.len().saturating_sub(wanted.most(ACTIONS_LISTED));
    let actions = actions.into_iter().take(wanted.most(ACTIONS_LISTED)).map(with_count);
    draft.part_of_list("You have already done or started these, newest first:", actions, omitted);
    let jobs = jobs.into_iter().take(wanted.most(JOBS_LISTED)).map(with_count);
    draft.list("You started these, and they may still be running:", jobs);
    let files = files.into_iter().take(wanted.most(FILES_LISTED)).map(|file| quote(&file.target));
    draft.list("You wrote these files. Read one before you write it again:", files);
}

fn with_count(effect: &Effect) -> String {
    let call = quote(&effect.label());
    if effect.times > 1 { format!("{call} ({} times)", effect.times) } else { call }
}

pub fn knowledge(draft: &mut Draft, ledger: &Ledger, wanted: Wanted<'_>) {
    let known = ledger.knowledge.relied_on().filter(|it| wanted.admits(it.presence.is_kept()));
    let unsaid = known.filter(|known| !draft.has(&known.text));
    let values =
        unsaid.take(wanted.most(VALUES_LISTED)).map(|known| quote(&known.text)).collect_vec();
    draft.list("These worked in your calls:", values);
}
