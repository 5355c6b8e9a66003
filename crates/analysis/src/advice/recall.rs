//! The ledger's entries, as they are put back in an agent's context.

use itertools::Itertools;
use seamwatch_model::survival::BriefedPins;
use seamwatch_model::text::{quote, shortened};

use super::draft::{Draft, length};
use crate::ledger::calls::Sort;
use crate::ledger::{Effect, Ledger, Request, Said, Statement};

const EARLIER_WORDS: &str =
    "The user said earlier, oldest first. Later words override, and a request may be done already:";
/// How much is repeated of a latest request that the context surely has.
const KEPT_REQUEST_CHARS: usize = 300;
/// Room for the headings, the fences and the count of what did not fit.
const FRAME_CHARS: usize = 240;
/// A list marker, a line break and code marks.
const ITEM_CHARS: usize = 9;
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
}

impl Wanted<'_> {
    pub fn includes(&self, key: &str, is_kept: bool) -> bool {
        self.admits(is_kept) || self.at_stake.contains(&key)
    }

    fn admits(&self, is_kept: bool) -> bool {
        !is_kept || self.briefed == BriefedPins::All
    }
}

/// The statements in the order in which they were said, and then the latest request. A fifth of
/// the room is left for what follows, unless there is little.
pub fn users_words(draft: &mut Draft, said: &Said, wanted: Wanted<'_>) {
    let Some(request) = said.latest_request() else { return };
    let is_wanted = |it: &&Statement| wanted.includes(&it.key, it.presence.is_kept());
    let mut statements = said.by_worth().filter(is_wanted).collect_vec();
    statements.sort_by_key(|statement| !wanted.at_stake.contains(&statement.key.as_str()));

    let is_in_doubt = statements.iter().any(|statement| statement.position == request.position);
    let most = if is_in_doubt { draft.room() / 3 } else { 0 };
    let shown = shortened(&request.text, most.max(KEPT_REQUEST_CHARS));
    statements.retain(|statement| !is_quoted_in(&shown, request, statement));

    let room = draft.room().saturating_sub(length(&shown) + FRAME_CHARS);
    let (lines, omitted) = in_order(&statements, room - room.saturating_sub(1_000) / 5);
    draft.part_of_list(EARLIER_WORDS, lines.into_iter().map(quote), omitted);

    let heading = match said.is_answered() {
        true => "The user's latest request, to which you have replied:",
        false => "The user's latest request, quoted:",
    };
    draft.quotation(heading, &shown);
    if let Some(reply) = &request.reply {
        draft.paragraph(&format!("The user's last word since: {}", quote(&reply.text)));
    }
}

/// Whether the quotation of the latest request reaches the end of the statement.
fn is_quoted_in(shown: &str, request: &Request, statement: &Statement) -> bool {
    if statement.position != request.position || !statement.later.is_empty() {
        return false;
    }
    let last_words = statement.text().rsplit(' ').take(4).collect_vec();
    let shown = shown.split_whitespace().rev().collect_vec();
    shown.windows(last_words.len()).any(|words| words == last_words)
}

/// As many statements as fit, each with its later words or not at all, and how many did not fit.
fn in_order<'a>(statements: &[&'a Statement], mut room: usize) -> (Vec<&'a str>, usize) {
    let mut lines: Vec<(u64, &str)> = Vec::new();
    let mut omitted = 0;
    for statement in statements {
        let later = statement.later.iter().map(|later| (later.position, later.text.as_str()));
        let own = [(statement.position, statement.text())].into_iter().chain(later);
        let new = own.filter(|line| !lines.iter().any(|held| holds(held, line))).collect_vec();
        let needed = new.iter().map(|(_, text)| length(text) + ITEM_CHARS).sum();
        let Some(rest) = room.checked_sub(needed) else {
            omitted += 1;
            continue;
        };
        room = rest;
        lines.retain(|held| !new.iter().any(|line| holds(line, held)));
        lines.extend(new);
    }
    lines.sort_by_key(|(position, _)| *position);
    (lines.into_iter().map(|(_, text)| text).collect(), omitted)
}

fn holds(whole: &(u64, &str), part: &(u64, &str)) -> bool {
    whole.0 == part.0 && whole.1.contains(part.1.trim_end_matches('…'))
}

pub fn effects(draft: &mut Draft, ledger: &Ledger, wanted: Wanted<'_>) {
    let effects = ledger.effects_by_worth().filter(|it| wanted.admits(it.presence.is_kept()));
    let (files, others): (Vec<_>, Vec<_>) = effects.partition(|it| it.sort == Sort::Create);
    let (jobs, actions): (Vec<_>, Vec<_>) = others.into_iter().partition(|it| it.may_be_running);

    let omitted = actions.len().saturating_sub(ACTIONS_LISTED);
    let actions = actions.into_iter().take(ACTIONS_LISTED).map(with_count);
    draft.part_of_list("You have already done these, newest first:", actions, omitted);
    let jobs = jobs.into_iter().take(JOBS_LISTED).map(with_count);
    draft.list("You started these, and they may still be running:", jobs);
    let files = files.into_iter().take(FILES_LISTED).map(|file| quote(&file.target));
    draft.list("You wrote these files. Read one before you write it again:", files);
}

fn with_count(effect: &Effect) -> String {
    let call = quote(&effect.label());
    if effect.times > 1 { format!("{call} ({} times)", effect.times) } else { call }
}

pub fn knowledge(draft: &mut Draft, ledger: &Ledger, wanted: Wanted<'_>) {
    let known = ledger.knowledge.relied_on().filter(|it| wanted.admits(it.presence.is_kept()));
    let unsaid = known.filter(|known| !draft.has(&known.text));
    let values = unsaid.take(VALUES_LISTED).map(|known| quote(&known.text)).collect_vec();
    draft.list("These worked in your calls:", values);
}
