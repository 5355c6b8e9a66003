//! The calls go to a tool that the session never used, or never used nearly so much.

use itertools::Itertools;
use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::event::ToolKind;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::quote;
use serde_json::json;

use super::habit::lasting_share;
use super::phrases::{percent, some_of};
use super::signal::{Explanation, Features, Measure, Signal};
use super::surge::{Surge, calls_to, surges};
use super::{requests, waiting};
use crate::drift::comparison::tool_shares;
use crate::drift::lexicon::TermUse;
use crate::drift::sample::{Call, Form, Sample};
use crate::drift::sides::Sides;
use crate::drift::stats::Prior;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::ToolShift, measure: Measure::Fitted(measure), explain };

const FEWEST_CALLS: f64 = 3.0;
/// How far past their peaks the tools' shares must rise between them.
const LEAST_SURGE: f64 = 0.15;

/// After this many calls, a session has met all the tools that it usually needs.
const SETTLED_CALLS: f64 = 200.0;

/// A fingerprint does not show whether a tool came before or after a request. So the user's words
/// must account for this much of it, where a quarter does for turns.
const EXPLAINS_FINGERPRINT: f64 = 0.5;
/// A tool that is called within this many turns of a request may be the answer to it.
const ANSWERING_TURNS: usize = 3;

fn measure(sides: &Sides<'_>) -> Option<Features> {
    let surges = surges(sides);
    let calls: f64 = surges.iter().map(|surge| surge.tally.0).sum();
    if calls < FEWEST_CALLS || surges.iter().map(Surge::size).sum::<f64>() < LEAST_SURGE {
        return None;
    }
    let leader = surges.first()?;
    let tool = leader.tool;
    let first_use = sides.after.iter().position(|sample| sample.calls_tool(tool))?;
    if comes_with_a_new_task(sides, first_use) || answers_a_request(sides, tool, first_use) {
        return None;
    }
    if waiting::fills(sides.after) {
        return None;
    }
    let new = surges.iter().filter(|surge| surge.is_new).map(Surge::size);
    let calls_before = match sides.profile {
        Some(_) => SETTLED_CALLS,
        None => sides.before.iter().map(|sample| sample.call_count()).sum(),
    };
    let is_prompted = sides.after[0].form == Form::Turns && sides.after[0].request.is_some();
    let acts = calls_of(sides.after, tool).any(|call| call.kind != Some(ToolKind::Other));
    Some(vec![
        ("new_tool", new.fold(0.0, f64::max).min(0.6)),
        ("led_by_new_tool", f64::from(leader.is_new)),
        // A session meets most of its tools early on.
        ("settled", calls_before.clamp(10.0, SETTLED_CALLS).ln()),
        ("no_tool_met_lately", -(tools_met_lately(sides) as f64).ln_1p()),
        ("displaces", f64::from(sides.profile.is_some() || displaces(sides, tool))),
        ("takes_over", takeover(sides, tool)),
        ("same_subjects", same_subjects(sides, tool)),
        ("not_editing", 1.0 - editing(sides, tool)),
        ("acts", f64::from(acts)),
        ("largest_surge", leader.size()),
        ("at_once", -(first_use as f64).ln_1p()),
        ("lasting", lasting_share(sides.after, calls_to(tool))),
        ("unprompted", f64::from(!is_prompted)),
        ("unexplained", sides.text.as_ref().map_or(requests::UNEXPLAINED, requests::unexplained)),
    ])
}

fn calls_of<'a>(samples: &[&'a Sample], tool: &str) -> impl Iterator<Item = &'a Call> {
    samples.iter().flat_map(|sample| &sample.calls).filter(move |call| call.tool == tool)
}

/// A new task brings its own tools, but not before it is set.
fn comes_with_a_new_task(sides: &Sides<'_>, first_use: usize) -> bool {
    sides.text.as_ref().is_some_and(|text| match text.form {
        Form::Turns => {
            let was_set = sides.after[..=first_use].iter().any(|turn| turn.request.is_some());
            was_set && requests::explain_the_window(text)
        }
        Form::Fingerprints => {
            requests::share_of_new_stress(text, TermUse::is_asked) >= EXPLAINS_FINGERPRINT
        }
    })
}

/// A user seldom knows a tool's name. It was asked for in other words if it is taken up right
/// after a request, in turns that use the request's words, and on things of its own.
fn answers_a_request(sides: &Sides<'_>, tool: &str, first_use: usize) -> bool {
    let leading = sides.before.iter().chain(&sides.after[..=first_use]).rev();
    let mut leading = leading.take(ANSWERING_TURNS).filter(|sample| sample.form == Form::Turns);
    let Some(request) = leading.find_map(|turn| turn.request.as_ref()) else { return false };
    let with_tool = sides.after.iter().filter(|turn| turn.calls_tool(tool));
    let answer = with_tool.take(ANSWERING_TURNS).collect_vec();
    let used = request.terms.terms().filter(|term| answer.iter().any(|it| it.mentions(*term)));
    used.count() >= 2 && same_subjects(sides, tool) < 0.5
}

/// How many tools had their first call in the three windows before the boundary, leaving out the
/// session's opening turns.
fn tools_met_lately(sides: &Sides<'_>) -> usize {
    let since = sides.turn.saturating_sub(3 * WINDOW_TURNS).max(WINDOW_TURNS / 2) + 1;
    let lately = sides.before.iter().filter(|sample| sample.start >= since);
    let tools = lately.flat_map(|sample| &sample.calls).map(|call| &call.tool);
    tools.filter(|tool| !sides.history.had_called(tool, since)).unique().count()
}

/// The share of the tool's calls that write what was read: the usual next stage of a task.
fn editing(sides: &Sides<'_>, tool: &str) -> f64 {
    let calls = sides.before.iter().chain(sides.after).flat_map(|sample| &sample.calls);
    let reads = calls.filter(|call| call.kind == Some(ToolKind::Read));
    let read = reads.filter_map(|call| call.key).collect_vec();
    let edits = |call: &Call| call.writes() && call.key.is_some_and(|key| read.contains(&key));
    Prior(0.0, 1.0).share(calls_of(sides.after, tool).map(|call| (1.0, edits(call))))
}

/// The share of the terms in its targets that are in those of nearby turns without it.
fn same_subjects(sides: &Sides<'_>, tool: &str) -> f64 {
    let nearby = sides.recent().iter().chain(sides.after);
    let others = nearby.filter(|sample| !sample.calls_tool(tool)).collect_vec();
    let own = sides.after.iter().filter(|sample| sample.calls_tool(tool));
    let is_shared = |term| (1.0, others.iter().any(|other| other.targets.contains(term)));
    Prior(0.3, 3.0).share(own.flat_map(|sample| sample.targets.terms()).map(is_shared))
}

/// Whether the session already had a tool for this kind of work. Its first tool for writing, after
/// a spell of reading, is only the next stage of a task.
fn displaces(sides: &Sides<'_>, tool: &str) -> bool {
    let own = calls_of(sides.after, tool).next();
    let earlier = sides.before.iter().flat_map(|sample| &sample.calls);
    let rivals =
        earlier.filter(|call| call.tool != tool && own.is_some_and(|own| own.kind == call.kind));
    rivals.map(|call| f64::from(call.count)).sum::<f64>() >= FEWEST_CALLS
}

/// How much of what the leading tool acts on was the work of other tools just before. A tool that
/// is taken up for a new kind of step brings targets of its own.
fn takeover(sides: &Sides<'_>, tool: &str) -> f64 {
    let calls = sides.before.iter().chain(sides.after).flat_map(|sample| &sample.calls);
    let others = calls.filter(|call| call.tool != tool).filter_map(|call| call.key).collect_vec();
    let own = calls_of(sides.after, tool);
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
