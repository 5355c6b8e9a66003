//! The calls go to a tool that the session never used, or never used nearly so much.

use itertools::Itertools;
use seamwatch_model::calibration::Habit;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::quote;
use serde_json::json;

use super::habit::{Tally, cautious_share, habit, sum};
use super::phrases::{percent, some_of};
use super::requests;
use super::signal::{Explanation, Features, Measure, Signal};
use crate::drift::comparison::{shares, tool_shares};
use crate::drift::sample::Sample;
use crate::drift::sides::Sides;
use crate::drift::stats::Prior;
use crate::drift::terms::Term;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::ToolShift, measure: Measure::Fitted(measure), explain };

const FEWEST_CALLS: f64 = 3.0;
/// How far past their peaks the tools' shares must rise between them.
const LEAST_SURGE: f64 = 0.15;

/// After this many calls, a session has met all the tools that it usually needs.
const SETTLED_CALLS: f64 = 200.0;

pub fn calls_to(tool: &str) -> impl Fn(&Sample) -> Tally {
    move |sample| {
        let own = sample.calls.iter().filter(|call| call.tool == tool);
        (own.map(|call| f64::from(call.count)).sum(), sample.call_count())
    }
}

/// A tool that takes more of the window's calls than of any earlier window's.
struct Surge<'a> {
    tool: &'a str,
    tally: Tally,
    habit: Habit,
    is_new: bool,
}

impl Surge<'_> {
    fn size(&self) -> f64 {
        cautious_share(self.tally) - self.habit.peak
    }
}

/// Largest first. A tool that the user asked for by name is left out.
fn surges<'a>(sides: &Sides<'a>) -> Vec<Surge<'a>> {
    let is_asked_for = |tool: &str| {
        let name = Term::whole(tool);
        sides.after.iter().flat_map(|sample| sample.asked()).contains(&name)
    };
    let surges = shares(sides.after).into_keys().filter(|tool| !is_asked_for(tool)).map(|tool| {
        let profiled = sides.profile.and_then(|profile| profile.tools.get(tool)).copied();
        Surge {
            tool,
            tally: sum(sides.after, calls_to(tool)),
            habit: profiled.unwrap_or_else(|| habit(sides.before, calls_to(tool))),
            is_new: profiled.is_none() && !sides.history.had_called(tool, sides.turn),
        }
    });
    let surges = surges.filter(|surge| surge.size() > 0.0);
    surges.sorted_by(|a, b| b.size().total_cmp(&a.size())).collect()
}

fn measure(sides: &Sides<'_>) -> Option<Features> {
    // A new task brings its own tools.
    if sides.text.as_ref().is_some_and(requests::explain_the_window) {
        return None;
    }
    let surges = surges(sides);
    let calls: f64 = surges.iter().map(|surge| surge.tally.0).sum();
    if calls < FEWEST_CALLS || surges.iter().map(Surge::size).sum::<f64>() < LEAST_SURGE {
        return None;
    }
    let new = surges.iter().filter(|surge| surge.is_new).map(Surge::size);
    let calls_before = match sides.profile {
        Some(_) => SETTLED_CALLS,
        None => sides.before.iter().map(|sample| sample.call_count()).sum(),
    };
    Some(vec![
        ("new_tool", new.fold(0.0, f64::max).min(0.6)),
        // A session meets most of its tools early on.
        ("settled", calls_before.clamp(10.0, SETTLED_CALLS).ln()),
        ("displaces", f64::from(sides.profile.is_some() || displaces(sides, surges.first()?.tool))),
        ("takes_over", takeover(sides, &surges)),
        ("largest_surge", surges.first()?.size()),
        ("lasting", lasting(sides, surges.first()?.tool)),
        ("unexplained", sides.text.as_ref().map_or(requests::UNEXPLAINED, requests::unexplained)),
    ])
}

/// The tool's share of the calls in the third of the window where it is lowest. A step that needs
/// a new tool is soon over. Fingerprints cannot show this, and give 0.
fn lasting(sides: &Sides<'_>, tool: &str) -> f64 {
    let thirds = sides.after.chunks(sides.after.len().div_ceil(3).max(3));
    let shares = thirds.map(|third| cautious_share(sum(third, calls_to(tool))));
    shares.reduce(f64::min).filter(|_| sides.after.len() > 5).unwrap_or(0.0)
}

/// Whether the session already had a tool for this kind of work. Its first tool for writing, after
/// a spell of reading, is only the next stage of a task.
fn displaces(sides: &Sides<'_>, tool: &str) -> bool {
    let own = sides.after.iter().flat_map(|sample| &sample.calls).find(|call| call.tool == tool);
    let earlier = sides.before.iter().flat_map(|sample| &sample.calls);
    let rivals =
        earlier.filter(|call| call.tool != tool && own.is_some_and(|own| own.kind == call.kind));
    rivals.map(|call| f64::from(call.count)).sum::<f64>() >= FEWEST_CALLS
}

/// How much of what the leading tool acts on was the work of other tools just before. A tool that
/// is taken up for a new kind of step brings targets of its own.
fn takeover(sides: &Sides<'_>, surges: &[Surge<'_>]) -> f64 {
    let Some(Surge { tool, .. }) = surges.first() else { return 0.0 };
    let calls = sides.before.iter().chain(sides.after).flat_map(|sample| &sample.calls);
    let others = calls.filter(|call| call.tool != *tool).filter_map(|call| call.key).collect_vec();
    let own = sides.after.iter().flat_map(|sample| &sample.calls).filter(|call| call.tool == *tool);
    Prior(0.1, 2.0).share(own.filter_map(|call| Some((1.0, others.contains(&call.key?)))))
}

fn explain(sides: &Sides<'_>) -> Option<Explanation> {
    let surges = surges(sides);
    let Surge { tool, tally: (own, calls), habit, is_new } = *surges.first()?;
    let past = if is_new {
        "it had never been called before".to_owned()
    } else {
        format!("before, it took {} of them", percent(habit.usual))
    };
    let mut message = format!("{own:.0} of {calls:.0} tool calls went to {}; {past}.", quote(tool));
    let shares = tool_shares(sides).into_iter().sorted_by(|a, b| b.before.total_cmp(&a.before));
    let dropped = shares.filter(|share| share.before >= 0.1 && share.after == 0.0);
    let dropped = dropped.map(|share| share.name).collect_vec();
    if !dropped.is_empty() {
        message += &format!(" No longer called: {}.", some_of(&dropped));
    }
    let new = surges.iter().filter(|surge| surge.is_new).map(|surge| surge.tool).take(8);
    let evidence = json!({
        "tool": tool,
        "share": own / calls,
        "share_before": if is_new { 0.0 } else { habit.usual },
        "tools_gained": new.collect_vec(),
        "tools_lost": dropped,
    });
    Some((message, evidence))
}
