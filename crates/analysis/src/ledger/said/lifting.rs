//! Forms of words that leave no doubt which statement they end.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seamwatch_model::text::sentences::sentences;

use super::statement::Statement;
use crate::ledger::cues;
use crate::ledger::words::{Topic, WordSet, word_set};
use crate::pattern::pattern;

/// Words after which a sentence may go on to make an exception.
static EXCEPTIONS: WordSet = word_set!("but except only just unless if when once for today time");

static FORGET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(?:ok|okay|oh|actually|please)[,\ ]+)* (?: forget | ignore | disregard | scratch )
          \ what\ i\ (?:said|told\ you)\ (?:earlier\ |before\ )?about\ ([^,.;:!]+)",
    )
});

static HOLD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:please\ )?(?:do\ not|don['’]?t)\ ([^,;]+?)\ (?:yet | for\ now | (?:until|till)\ i\ [^,;]+)\W*$",
    )
});

static INSTEAD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(.+)\ (?:instead\ of|rather\ than)\ ([^,;]+)$"));

/// The index of the statement meant by "forget what I said about the bonds", if only one can be.
pub fn withdrawn(passage: &str, statements: &[Statement], position: u64) -> Option<usize> {
    let subject = Topic::of(&FORGET.captures(passage)?[1]);
    if subject.size() == 0 || EXCEPTIONS.is_in(passage) {
        return None;
    }
    let is_about =
        |it: &Statement| it.position < position && it.wording.topic.shared_with(&subject) > 0;
    let index = statements.iter().positions(is_about).exactly_one().ok()?;
    let Statement { wording, .. } = &statements[index];
    let has_more = sentences(&wording.text).len() > 1 || is_list(&wording.text);
    (wording.topic.shared_with(&subject) == subject.size() && !has_more).then_some(index)
}

/// Whether `remark` allows the very thing that `statement` held back until the user's word.
pub fn releases(remark: &str, statement: &str) -> bool {
    let Some(hold) = HOLD.captures(statement) else { return false };
    let held = Topic::of(&hold[1]);
    let allows = |clause| cues::permits(clause) && Topic::of(clause) == held;
    held.size() > 0 && remark.split([',', ';']).any(allows)
}

/// Whether `remark` is `statement` again, with something else "instead of" one of its things.
pub fn replaces(remark: &str, statement: &Statement) -> bool {
    let Some(parts) = INSTEAD.captures(remark) else { return false };
    let new = Topic::of(&parts[1]);
    let old = Topic::of(&parts[2]);
    let said = &statement.wording.topic;
    let is_chosen = |stem| said.has(stem) && !new.has(stem);
    old.size() > 0
        && old.stems().all(is_chosen)
        && said.stems().all(|stem| old.has(stem) || new.has(stem))
        && new.size() <= said.size() + 1
        && !cues::has_negation(statement.text())
}

fn is_list(text: &str) -> bool {
    [",", ";", " and ", " or ", " but "].iter().any(|joint| text.contains(joint))
}
