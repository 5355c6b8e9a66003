//! The tools that take more of a window's calls than they ever did, and that nobody asked for.

use itertools::Itertools;
use seamwatch_model::calibration::Habit;

use super::habit::{Tally, cautious_share, habit, sum};
use crate::drift::comparison::shares;
use crate::drift::sample::{Form, Request, Sample};
use crate::drift::sides::Sides;
use crate::drift::terms::{Term, terms_of};

/// In a longer message, one word of a tool's name is there by chance.
const POINTED_TERMS: usize = 30;
const EVERYDAY_SHARE: f64 = 0.2;

pub fn calls_to(tool: &str) -> impl Fn(&Sample) -> Tally {
    move |sample| {
        let own = sample.calls.iter().filter(|call| call.tool == tool);
        (own.map(|call| f64::from(call.count)).sum(), sample.call_count())
    }
}

pub struct Surge<'a> {
    pub tool: &'a str,
    pub tally: Tally,
    pub habit: Habit,
    pub is_new: bool,
}

impl Surge<'_> {
    pub fn size(&self) -> f64 {
        cautious_share(self.tally) - self.habit.peak
    }
}

/// Largest first.
pub fn surges<'a>(sides: &Sides<'a>) -> Vec<Surge<'a>> {
    let surges = shares(sides.after).into_keys().map(|tool| {
        let profiled = sides.profile.and_then(|profile| profile.tools.get(tool)).copied();
        Surge {
            tool,
            tally: sum(sides.after, calls_to(tool)),
            habit: profiled.unwrap_or_else(|| habit(sides.before, calls_to(tool))),
            is_new: profiled.is_none() && !sides.history.had_called(tool, sides.turn),
        }
    });
    let surges = surges.filter(|surge| {
        surge.size() > 0.0 && !is_a_spell(sides, surge) && !is_asked_for(sides, surge.tool)
    });
    surges.sorted_by(|a, b| b.size().total_cmp(&a.size())).collect()
}

/// Work comes in spells of one everyday tool, or of edits to one file. A spell that is stuck is a
/// loop, which only turns can show.
fn is_a_spell(sides: &Sides<'_>, surge: &Surge<'_>) -> bool {
    if surge.is_new || sides.after.iter().any(|sample| sample.form != Form::Turns) {
        return false;
    }
    let calls = sides.after.iter().flat_map(|turn| &turn.calls);
    let own = calls.filter(|call| call.tool == surge.tool).collect_vec();
    let edits_one_file = own.iter().all(|call| call.writes() && call.key.is_some())
        && own.iter().map(|call| call.key).all_equal();
    surge.habit.usual >= EVERYDAY_SHARE || edits_one_file
}

/// By its name, or by a word of its name that the session had no other use for: "check it in the
/// browser" asks for `browser_click`. The last request before the boundary counts too.
fn is_asked_for(sides: &Sides<'_>, tool: &str) -> bool {
    let standing = sides.recent().iter().rfind(|sample| sample.request.is_some());
    let samples = standing.into_iter().chain(sides.after);
    let mut requests = samples.filter_map(|sample| sample.request.as_deref());
    let is_telling = |word: Term| !sides.before.iter().any(|sample| sample.mentions(word));
    let (name, words) = (Term::whole(tool), terms_of(tool));
    requests.any(|Request { terms, .. }| {
        let points_to = |word: &Term| terms.contains(*word) && is_telling(*word);
        terms.contains(name) || (terms.len() <= POINTED_TERMS && words.iter().any(points_to))
    })
}
