//! The same few turns come round and round, more than they ever did in this session.

use itertools::Itertools;
use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::clip;
use serde_json::json;

use super::phrases::{percent, some_of};
use super::signal::{Explanation, Features, Measure, Signal};
use super::waiting;
use crate::drift::bag::Bag;
use crate::drift::comparison::marking;
use crate::drift::sample::{Form, Sample};
use crate::drift::sides::{Sides, Text};
use crate::drift::stats::Prior;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::Loop, measure: Measure::Fitted(measure), explain };

const LONGEST_PERIOD: usize = 8;
/// How far past the session's habit a share of repeats must go.
const LEAST_EXCESS: f64 = 0.2;
/// This many repeats in a row before the boundary make a call one that the agent waits with.
const WAITING_REPEATS: usize = 3;
/// Editing a file takes this many distinct calls: the edit, and a read or a test.
const EDITING_CALLS: usize = 2;
/// An agent that is getting on with its edits may happen to say the same thing again this often.
const EDITING_ECHOES: usize = 2;
/// In a fingerprint, a term that comes this often may have come round.
const RECURRING: f32 = 3.0;

fn measure(sides: &Sides<'_>) -> Option<Features> {
    match &sides.text {
        Some(text) if text.form == Form::Fingerprints => of_fingerprints(text),
        _ => of_turns(sides),
    }
}

/// A turn, and how many turns back lie those that it repeats: bit `n` is for `n + 1` turns.
struct Repetition<'a> {
    sample: &'a Sample,
    lags: u8,
    /// One of those says the same, in as many words.
    is_echoed: bool,
}

impl Repetition<'_> {
    fn repeats(&self) -> bool {
        self.lags != 0
    }

    fn has_period(&self, period: usize) -> bool {
        self.lags & (1 << (period - 1)) != 0
    }
}

fn same_calls(one: &Sample, other: &Sample) -> bool {
    let mut pairs = one.calls.iter().zip(&other.calls);
    one.calls.len() == other.calls.len() && pairs.all(|(a, b)| a.key == b.key && a.tool == b.tool)
}

fn repeats(turn: &Sample, earlier: &Sample) -> bool {
    if turn.form != Form::Turns || turn.undone != earlier.undone || !same_calls(turn, earlier) {
        return false;
    }
    if turn.calls.is_empty() {
        return same_words(turn, earlier);
    }
    turn.prose.shared_with(&earlier.prose) * 2 >= turn.prose.len().min(earlier.prose.len())
}

fn same_words(one: &Sample, other: &Sample) -> bool {
    let longer = one.prose.len().max(other.prose.len());
    longer > 0 && one.prose.shared_with(&other.prose) * 2 >= longer
}

/// A write's target names its file and not its content, so twenty different edits to one file look
/// alike. A short round that writes one file is a loop only if its words or failures come round too.
fn is_editing(repeated: &[&Repetition<'_>]) -> bool {
    let calls = || repeated.iter().flat_map(|turn| &turn.sample.calls);
    let written = calls().filter(|call| call.writes() && !call.failed);
    let echoes = repeated.iter().filter(|turn| turn.is_echoed).count();
    let is_stuck = |turn: &&&Repetition<'_>| turn.is_echoed || turn.sample.failures > Some(0.0);
    written.unique_by(|call| call.key).count() == 1
        && echoes <= EDITING_ECHOES
        && calls().unique_by(|call| (&call.tool, call.key)).count() <= EDITING_CALLS
        && repeated.iter().filter(is_stuck).count() * 5 < repeated.len()
}

fn repetitions<'a>(samples: &[&'a Sample]) -> Vec<Repetition<'a>> {
    let turn = |(index, &sample): (usize, &&'a Sample)| {
        let earlier = samples[..index].iter().rev().take(LONGEST_PERIOD).enumerate();
        let mut turn = Repetition { sample, lags: 0, is_echoed: false };
        for (lag, earlier) in earlier.filter(|(_, earlier)| repeats(sample, earlier)) {
            turn.lags |= 1 << lag;
            turn.is_echoed = turn.is_echoed || same_words(sample, earlier);
        }
        turn
    };
    samples.iter().enumerate().map(turn).collect()
}

/// The highest share of turns that `fit` in any `span` of them.
fn peak(
    repetitions: &[Repetition<'_>],
    span: usize,
    fits: impl Fn(&Repetition<'_>) -> bool,
) -> f64 {
    let (mut count, mut most) = (0, 0);
    for (index, turn) in repetitions.iter().enumerate() {
        count += usize::from(fits(turn));
        count -= usize::from(index >= span && fits(&repetitions[index - span]));
        most = most.max(count);
    }
    most as f64 / span as f64
}

pub fn peak_repetition(samples: &[&Sample]) -> f64 {
    peak(&repetitions(samples), WINDOW_TURNS as usize, |turn| turn.repeats())
}

/// The turns before the boundary, and those of the window without the calls that the agent was
/// already waiting with.
fn repeats_around<'a>(sides: &Sides<'a>) -> (Vec<Repetition<'a>>, Vec<Repetition<'a>>) {
    let mut before = repetitions(&[sides.before, sides.after].concat());
    let mut after = before.split_off(sides.before.len());
    let waits = |turn: &Repetition<'_>| {
        let calls = &turn.sample.calls;
        let only_looks = !calls.is_empty() && calls.iter().all(|call| !call.writes());
        only_looks && (turn.has_period(1) || turn.has_period(2))
    };
    let polling = before.windows(WAITING_REPEATS).filter(|run| run.iter().all(waits)).flatten();
    let polls = polling.map(|turn| turn.sample).dedup_by(|a, b| same_calls(a, b)).collect_vec();
    let is_poll = |turn: &Repetition<'_>| polls.iter().any(|poll| same_calls(poll, turn.sample));
    let (waiting, others): (Vec<_>, Vec<_>) =
        after.iter_mut().filter(|turn| turn.repeats()).partition(|turn| is_poll(turn));
    // A poll that is one step of a longer round is part of that loop.
    if waiting.len() > others.len() {
        waiting.into_iter().for_each(|turn| turn.lags = 0);
    }
    (before, after)
}

fn of_turns(sides: &Sides<'_>) -> Option<Features> {
    let (before, after) = repeats_around(sides);
    let span = after.len().max(WINDOW_TURNS as usize / 2);
    let profiled = sides.profile.map_or(0.0, |profile| profile.repetition);
    let excess = |fits: &dyn Fn(&Repetition<'_>) -> bool| {
        peak(&after, span, fits) - peak(&before, span, fits).max(profiled)
    };
    if peak(&after, span, |turn| turn.repeats()) < 2.0 * LEAST_EXCESS {
        return None;
    }
    let repeated = after.iter().filter(|turn| turn.repeats()).collect_vec();
    let round = repeated.iter().map(|turn| turn.sample).collect_vec();
    if is_editing(&repeated) || waiting::is_polling(&round) {
        return None;
    }
    let periodic = |side: &[Repetition<'_>]| {
        let shares = (1..=LONGEST_PERIOD).map(|lag| peak(side, span, |turn| turn.has_period(lag)));
        shares.fold(0.0, f64::max)
    };
    let by_call =
        |turn: &Repetition<'_>| turn.sample.calls.iter().any(|c| c.key.is_some() && !c.writes());
    let features = vec![
        ("repeats", excess(&|turn| turn.repeats())),
        ("in_step", periodic(&after) - periodic(&before).max(profiled)),
        ("same_words", excess(&|turn| turn.repeats() && !turn.sample.prose.is_empty())),
        ("same_looks", excess(&|turn| turn.repeats() && by_call(turn))),
        ("same_failures", excess(&|turn| turn.repeats() && turn.sample.failures > Some(0.0))),
    ];
    if features.iter().all(|(_, excess)| *excess < LEAST_EXCESS) {
        return None;
    }
    // A loop holds to the end of the window; a burst of edits to one file does not.
    let late = &after[after.len() / 2..];
    let lasting = peak(late, late.len(), |turn| turn.repeats());
    let edits = |turn: &Repetition<'_>| {
        turn.sample.prose.is_empty()
            && turn.sample.calls.iter().any(|call| call.writes() && !call.failed)
    };
    // Odds and editing in turn is ordinary. A longer round that holds is not.
    let long_round =
        (3..=LONGEST_PERIOD).map(|period| peak(late, late.len(), |turn| turn.has_period(period)));
    let short_round = [1, 2].map(|period| peak(late, late.len(), |turn| turn.has_period(period)));
    let long_round = (long_round.fold(0.0, f64::max) - short_round[0].max(short_round[1])).max(0.0);
    let echoed = repeated.iter().filter(|turn| turn.is_echoed).count();
    let past_first_round = after.iter().skip(WINDOW_TURNS as usize / 4);
    let fresh = past_first_round.filter(|turn| !turn.is_echoed && !turn.sample.prose.is_empty());
    let steps = late.iter().filter(|turn| !turn.repeats()).count();
    Some(
        [
            features,
            vec![
                ("lasting", lasting),
                ("words_again", (echoed as f64).ln_1p()),
                ("no_new_words", -(fresh.count() as f64).ln_1p()),
                ("regular", periodic(&after)),
                ("long_round", long_round),
                ("changes_nothing", 1.0 - peak(&after, span, edits)),
                ("few_steps", -(steps as f64).ln_1p()),
            ],
        ]
        .concat(),
    )
}

/// Ordinary work mentions most things once or twice. A loop has a few terms, each many times.
fn recurring(bag: &Bag) -> f64 {
    Prior(0.3, 4.0).share(bag.iter().map(|(_, count)| (1.0, count >= RECURRING)))
}

fn of_fingerprints(text: &Text<'_>) -> Option<Features> {
    let window = *text.after.first()?;
    let alike = text.before.iter().filter(|block| block.turns >= window.turns / 4 * 3);
    let excess = |bag: fn(&Sample) -> &Bag| {
        let habit = alike.clone().map(|block| recurring(bag(block))).reduce(f64::max)?;
        Some(if bag(window).is_empty() { 0.0 } else { recurring(bag(window)) - habit })
    };
    let (prose, targets) = (excess(|block| &block.prose)?, excess(|block| &block.targets)?);
    let terms = || window.prose.iter().chain(window.targets.iter());
    let size = |block: &&Sample| ((block.prose.len() + block.targets.len()) as f64).ln_1p();
    let usual_size = alike.clone().map(size).sum::<f64>() / alike.clone().count() as f64;
    (prose.max(targets) >= LEAST_EXCESS / 2.0).then(|| {
        vec![
            ("recurring_prose", prose),
            ("recurring_targets", targets),
            ("recurring", Prior(0.3, 4.0).share(terms().map(|(_, n)| (1.0, n >= RECURRING)))),
            ("nothing_once", Prior(0.5, 4.0).share(terms().map(|(_, n)| (1.0, n > 1.0)))),
            (
                "recurring_words",
                (window.prose.iter().filter(|(_, n)| *n >= RECURRING).count() as f64)
                    .min(20.0)
                    .ln_1p(),
            ),
            (
                "few_words_once",
                -(window.prose.iter().filter(|(_, n)| *n <= 1.0).count() as f64).ln_1p(),
            ),
            (
                "few_targets_once",
                -(window.targets.iter().filter(|(_, n)| *n < RECURRING).count() as f64).ln_1p(),
            ),
            ("narrowed", (usual_size - size(&window)).clamp(-1.0, 2.0)),
        ]
    })
}

fn explain(sides: &Sides<'_>) -> Option<Explanation> {
    if let Some(text) = sides.text.as_ref().filter(|text| text.form == Form::Fingerprints) {
        let terms = marking(text, sides.after, |usage| usage.after.weight);
        let message = format!(
            "The window has few terms and each comes many times, as when the same turns repeat: {}.",
            some_of(&terms)
        );
        return Some((message, json!({"terms": terms})));
    }
    let (before, after) = repeats_around(sides);
    let habit = peak(&before, WINDOW_TURNS as usize, |turn| turn.repeats());
    let repeated = after.iter().filter(|turn| turn.repeats()).map(|turn| turn.sample);
    let spelled = |sample: &Sample| match sample.calls.first() {
        Some(call) => call.spelled(),
        None => clip(&sample.quote, 80).to_owned(),
    };
    let times = |step: &String| after.iter().filter(|turn| spelled(turn.sample) == *step).count();
    let steps = repeated.clone().map(spelled).unique().take(LONGEST_PERIOD).collect_vec();
    let (repeats, turns) = (repeated.count(), after.len());
    let message = format!(
        "{repeats} of {turns} turns repeat one just before them, against at most {} in any earlier \
         window: {}.",
        percent(habit),
        some_of(&steps)
    );
    let calls = steps.iter().map(|step| json!({"call": step, "times": times(step)})).collect_vec();
    Some((message, json!({"repeats": repeats, "share_before": habit, "calls": calls})))
}
