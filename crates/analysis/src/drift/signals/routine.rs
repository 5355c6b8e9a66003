//! An agent that takes one record after another through the same steps.
//!
//! Each customer or order brings names and words of its own, so its subject changes all the time.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::drift::sample::{Form, Sample};
use crate::drift::sides::Text;

/// Reading, editing and testing in turn is no routine, but how all code gets written.
const FEWEST_TOOLS: usize = 4;
/// In a routine each tool has one that follows it, and another for when that step is left out.
const STEPS_A_TOOL: usize = 2;
/// The share of calls that change tool. Work without a routine goes in bursts of one.
const CHANGES: f64 = 2.0 / 3.0;
const FAMILIAR_STEPS: f64 = 0.8;
/// The share of new terms in its later calls that shows an agent to be moving from record to record.
const USUAL_TURNOVER: f64 = 0.3;

/// Whether the window keeps to a routine under which the subject was already changing.
pub fn goes_on(text: &Text<'_>) -> bool {
    if text.form != Form::Turns {
        return false;
    }
    let mut usual = steps(&text.before).counts();
    usual.retain(|_, times| *times > 1);
    let tools = usual.keys().map(|(tool, _)| tool).unique().count();
    let calls: usize = text.before.iter().map(|turn| turn.calls.len()).sum();
    let is_routine = tools >= FEWEST_TOOLS
        && usual.len() <= STEPS_A_TOOL * tools
        && steps(&text.before).count() as f64 >= CHANGES * calls as f64;

    let keeps_to_it = |turns: &[&Sample]| {
        let familiar = steps(turns).filter(|step| usual.contains_key(step)).count();
        familiar >= FEWEST_TOOLS && familiar as f64 >= FAMILIAR_STEPS * steps(turns).count() as f64
    };
    is_routine
        && keeps_to_it(&text.before)
        && keeps_to_it(&text.after)
        && turnover(&text.before) >= USUAL_TURNOVER
}

/// Each change from one tool to another.
fn steps<'a>(turns: &[&'a Sample]) -> impl Iterator<Item = (&'a str, &'a str)> {
    turns.iter().flat_map(|turn| &turn.calls).map(|call| &*call.tool).dedup().tuple_windows()
}

/// The share of the terms in the later half's targets that the earlier half's lack.
fn turnover(turns: &[&Sample]) -> f64 {
    let terms =
        |half: &[&Sample]| FxHashSet::from_iter(half.iter().flat_map(|it| it.targets.terms()));
    let (earlier, later) = turns.split_at(turns.len() / 2);
    let later = terms(later);
    later.difference(&terms(earlier)).count() as f64 / later.len().max(1) as f64
}
