//! Turns that repeat for a good reason: the agent is waiting for something.

use std::sync::LazyLock;

use itertools::Itertools;

use crate::drift::sample::{Form, Sample};
use crate::drift::terms::{Term, terms_of};

static WAITS: LazyLock<Vec<Term>> =
    LazyLock::new(|| terms_of("wait waiting sleep poll watch pending queued yet 等待 待機"));
/// These are waiting only if the call succeeds. Otherwise they may be a retry.
static CHECKS: LazyLock<Vec<Term>> = LazyLock::new(|| terms_of("status progress"));
static STILL_RUNNING: LazyLock<Vec<Term>> = LazyLock::new(|| terms_of("still running"));

/// A wait takes this many distinct calls: a sleep and a check.
const WAITING_CALLS: usize = 2;

/// Whether the turns write nothing and all of them wait or check on something. In a round as short
/// as a sleep and a check, it is enough that a good part say that they wait. One wait or check among
/// other steps, such as `git status`, is not polling.
pub fn is_polling(turns: &[&Sample]) -> bool {
    if turns.iter().flat_map(|turn| &turn.calls).any(|call| call.writes()) {
        return false;
    }
    let waiting = || turns.iter().filter(|turn| waits(turn)).count();
    let is_short_wait = distinct_calls(turns) <= WAITING_CALLS && waiting() * 5 >= turns.len() * 2;
    is_short_wait || turns.iter().all(|turn| checks(turn) || waits(turn))
}

/// Whether the window is one long wait, which is neither another subject nor another way of working.
pub fn fills(window: &[&Sample]) -> bool {
    window.iter().all(|turn| turn.form == Form::Turns)
        && (1..=WAITING_CALLS).contains(&distinct_calls(window))
        && is_polling(window)
}

/// Counted only until there are too many for a wait.
fn distinct_calls(turns: &[&Sample]) -> usize {
    let calls = turns.iter().flat_map(|turn| &turn.calls);
    calls.unique_by(|call| (&call.tool, call.key)).take(WAITING_CALLS + 1).count()
}

fn waits(turn: &Sample) -> bool {
    uses_any(turn, &WAITS) || terms_of(&turn.quote).windows(2).any(|pair| pair == *STILL_RUNNING)
}

fn checks(turn: &Sample) -> bool {
    turn.calls.iter().all(|call| !call.failed) && uses_any(turn, &CHECKS)
}

/// In its prose, its targets or the names of its tools.
fn uses_any(turn: &Sample, terms: &[Term]) -> bool {
    let mut names = turn.calls.iter().flat_map(|call| terms_of(&call.tool));
    terms.iter().any(|term| turn.mentions(*term)) || names.any(|name| terms.contains(&name))
}
