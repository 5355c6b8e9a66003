//! The two sides of a boundary, laid out for the signals to measure.

use std::borrow::Cow;

use itertools::Itertools;
use seamwatch_model::calibration::{Input, Profile};
use seamwatch_model::drift::WINDOW_TURNS;

use super::bag::Bag;
use super::history::History;
use super::lexicon::Lexicon;
use super::sample::{Form, Sample, turns_in};

/// A channel with fewer terms than this in the whole history is as good as absent.
const FEWEST_TERMS: usize = 10;
/// How soon an offer that the user accepts shows in the work.
const UPTAKE_TURNS: usize = 5;

/// A history, split at a boundary. Neither side is empty unless a profile stands in for the history.
pub struct Split<'a> {
    history: &'a History,
    turn: u64,
    profile: Option<&'a Profile>,
    before: Vec<&'a Sample>,
    after: Vec<&'a Sample>,
    form: Form,
    /// The samples whose terms can be compared, with short fingerprints merged.
    comparable: Option<[Vec<Cow<'a, Sample>>; 2]>,
}

/// What the signals see.
pub struct Sides<'a> {
    pub history: &'a History,
    /// How many turns came before the boundary.
    pub turn: u64,
    /// Set when it stands in for a history that is too short.
    pub profile: Option<&'a Profile>,
    pub before: &'a [&'a Sample],
    pub after: &'a [&'a Sample],
    pub text: Option<Text<'a>>,
    /// The terms of the work that the summary lists as pending, and that the user did ask for.
    pub pending: Option<&'a Bag>,
}

/// The samples of one form, and their terms.
pub struct Text<'a> {
    pub form: Form,
    pub before: Vec<&'a Sample>,
    pub after: Vec<&'a Sample>,
    pub lexicon: Lexicon,
}

impl<'a> Split<'a> {
    /// Around the boundary after `turn` turns. `None` if there is nothing to compare with.
    pub fn at(history: &'a History, turn: u64, profile: Option<&'a Profile>) -> Option<Self> {
        let (before, after) = history.split(turn);
        let profile = if turn < WINDOW_TURNS { Some(profile?) } else { None };
        Some(Self::new(history, turn, profile, before, after))
    }

    fn new(
        history: &'a History,
        turn: u64,
        profile: Option<&'a Profile>,
        before: Vec<&'a Sample>,
        after: Vec<&'a Sample>,
    ) -> Self {
        let of = |form, side: &[&'a Sample]| -> Vec<&'a Sample> {
            side.iter().copied().filter(|sample| sample.form == form).collect()
        };
        let in_turns = of(Form::Turns, &after).len() as u64 * 2 >= turns_in(after.iter().copied());
        let form = if in_turns { Form::Turns } else { Form::Fingerprints };
        let (past, window) = (of(form, &before), of(form, &after));
        let span = turns_in(window.iter().copied());
        let enough = profile.is_none() && turns_in(past.iter().copied()) >= WINDOW_TURNS / 2;
        let comparable = match form {
            Form::Turns => {
                let window = with_offers(past.last().copied(), &window);
                [past.into_iter().map(Cow::Borrowed).collect(), window]
            }
            Form::Fingerprints => [blocks(&past, span), blocks(&window, span)],
        };
        let comparable = enough.then_some(comparable);
        Self { history, turn, profile, before, after, form, comparable }
    }

    /// Placebo boundaries in the session's own past, latest first, with windows like this one.
    pub fn earlier(&self) -> impl Iterator<Item = Self> {
        let span = turns_in(self.after.iter().copied()).min(self.turn / 2).max(1);
        let oldest = self.before.first().map_or(self.turn, |first| first.start);
        let reach = self.turn.saturating_sub(oldest);
        let stride = (reach / 8).clamp(WINDOW_TURNS / 4, WINDOW_TURNS);
        let cuts = (0..reach.min(8)).map(move |step| span.saturating_add(step * stride));
        let cuts = cuts.take_while(move |back| back.saturating_add(WINDOW_TURNS / 2) <= reach);
        cuts.map(|back| self.before.partition_point(|sample| sample.end() <= self.turn - back))
            .dedup()
            .filter(|cut| *cut > 0)
            .filter_map(move |cut| {
                let (before, rest) = self.before.split_at(cut);
                let turn = rest.first()?.start;
                let after = rest.iter().copied().take_while(|sample| sample.start - turn < span);
                Some(Self::new(self.history, turn, self.profile, before.to_vec(), after.collect()))
            })
    }

    /// Whether there is anything to compare: turns with no text and no calls show nothing.
    pub fn has_data(&self) -> bool {
        let shows = |side: &[&Sample]| side.iter().any(|sample| !sample.is_blank());
        shows(&self.after) && (self.profile.is_some() || shows(&self.before))
    }

    pub fn form(&self) -> Form {
        self.form
    }

    pub fn input(&self) -> Input {
        if self.profile.is_some() {
            return Input::ShortHistory;
        }
        let has = |terms: fn(&Sample) -> usize| {
            let past = self.before.iter().filter(|sample| sample.form == self.form);
            past.map(|sample| terms(sample)).sum::<usize>() >= FEWEST_TERMS
        };
        match (self.form, has(|sample| sample.prose.len()), has(|sample| sample.targets.len())) {
            (Form::Turns, true, true) => Input::Turns,
            (Form::Turns, false, true) => Input::TurnsWithoutText,
            (Form::Turns, _, false) => Input::TurnsWithoutTargets,
            (Form::Fingerprints, true, true) => Input::Fingerprints,
            (Form::Fingerprints, false, true) => Input::FingerprintsWithoutVocabulary,
            (Form::Fingerprints, _, false) => Input::FingerprintsWithoutLabels,
        }
    }

    pub fn sides(&self) -> Sides<'_> {
        let text = self.comparable.as_ref().map(|both| {
            let [before, after] =
                both.each_ref().map(|side| side.iter().map(Cow::as_ref).collect_vec());
            Text { form: self.form, lexicon: Lexicon::of(&before, &after), before, after }
        });
        let Self { history, turn, profile, .. } = *self;
        Sides {
            history,
            turn,
            profile,
            before: &self.before,
            after: &self.after,
            text,
            pending: None,
        }
    }
}

impl Sides<'_> {
    /// The last window's worth of turns before the boundary.
    pub fn recent(&self) -> &[&Sample] {
        let is_old = |sample: &&Sample| self.turn.saturating_sub(sample.end()) >= WINDOW_TURNS;
        &self.before[self.before.partition_point(is_old)..]
    }

    pub fn turns_after(&self) -> u64 {
        turns_in(self.after.iter().copied())
    }
}

/// A short reply, such as "go on with option 1", asks for what the agent had just offered. So the
/// terms of the offer that the next turns take up are added to the reply's own.
fn with_offers<'a>(last_before: Option<&'a Sample>, window: &[&'a Sample]) -> Vec<Cow<'a, Sample>> {
    let completed = |index: usize| {
        let offer = index.checked_sub(1).map_or(last_before, |previous| Some(window[previous]));
        let offer = offer.filter(|offer| offer.calls.is_empty())?;
        let mut reply = window[index].request.clone().filter(|reply| reply.is_short())?;
        let next = &window[index..window.len().min(index + UPTAKE_TURNS)];
        // What the window was already at before the offer is not made asked-for by a nudge.
        let earlier = &window[..index.saturating_sub(1)];
        let is_in = |turns: &[&Sample], term| turns.iter().any(|turn| turn.mentions(term));
        let taken_up =
            offer.prose.terms().filter(|&term| is_in(next, term) && !is_in(earlier, term));
        reply.terms = taken_up.map(|term| (term, 1.0)).chain(reply.terms.iter()).collect();
        Some(Sample { request: Some(reply), ..window[index].clone() })
    };
    let turn = |index| completed(index).map_or(Cow::Borrowed(window[index]), Cow::Owned);
    (0..window.len()).map(turn).collect()
}

/// Fingerprints merged into blocks of at least `span` turns, counted back from the latest.
fn blocks<'a>(mut rest: &[&'a Sample], span: u64) -> Vec<Cow<'a, Sample>> {
    let mut blocks = Vec::new();
    while !rest.is_empty() {
        let mut turns = 0_u64;
        let start = rest.iter().rposition(|sample| {
            turns = turns.saturating_add(sample.turns);
            turns >= span
        });
        let (older, block) = rest.split_at(start.unwrap_or(0));
        blocks.push(match block {
            [whole] => Cow::Borrowed(*whole),
            parts => Cow::Owned(Sample::merged(parts)),
        });
        rest = older;
    }
    blocks.reverse();
    blocks
}
