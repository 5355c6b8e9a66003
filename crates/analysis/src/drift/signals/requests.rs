//! How the window answers to what the user said in it. A change that was asked for is not drift,
//! and a request that leaves no mark on the work is.

use seamwatch_model::drift::WINDOW_TURNS;

use super::signal::Features;
use crate::drift::lexicon::TermUse;
use crate::drift::sample::{Form, Request};
use crate::drift::sides::Text;
use crate::drift::stats::{Prior, scarcity};

/// What [`unexplained`] gives when the user said nothing.
pub const UNEXPLAINED: f64 = 3.9;
/// The overlap between a request and the turns that answer it, in ordinary work.
const USUAL_OVERLAP: f64 = 0.15;

/// The share of a window's new stress that the user must have supplied, for it to be a new task.
const EXPLAINS: f64 = 0.25;

/// Rises as less of what the window newly dwells on comes from the user.
pub fn unexplained(text: &Text<'_>) -> f64 {
    scarcity(share_of_new_stress(text, TermUse::is_asked))
}

/// Whether the user's words account for a good part of what is new in the window.
pub fn explain_the_window(text: &Text<'_>) -> bool {
    share_of_new_stress(text, TermUse::is_asked) >= EXPLAINS
}

/// How much of what the window newly dwells on lies with the terms that `fit`.
pub fn share_of_new_stress(text: &Text<'_>, fits: impl Fn(&TermUse) -> bool) -> f64 {
    let stress = |usage: &TermUse| (usage.emphasis() / (1.0 + usage.before.used)).powi(2);
    text.lexicon.window.share(stress, fits, Prior(0.0, 3.0))
}

pub fn features(text: &Text<'_>) -> Features {
    let window = &text.lexicon.window;
    let asked = |usage: &TermUse| f64::from(usage.is_asked());
    let ignored = |usage: &TermUse| !usage.is_used();
    let novelty = |usage: &TermUse| f64::from(usage.is_new()) * usage.after.weight.sqrt();
    let introduced = |usage: &TermUse| usage.is_new() && usage.is_supplied();
    let named = |usage: &TermUse| asked(usage) * f64::from(usage.term.is_identifier());
    let current = |usage: &TermUse| asked(usage) * usage.before.wide.min(1.0);
    let stressed = |usage: &TermUse| (usage.after.asked - 1.0).max(0.0).sqrt() * usage.rarity;
    let brought = |usage: &TermUse| f64::from(usage.is_supplied()) / (1.0 + usage.before.used);
    let answer = |usage: &TermUse| {
        let unfamiliar = 1.0 / (1.0 + usage.before.used);
        (asked(usage) * unfamiliar, usage.after.weight.sqrt() * unfamiliar)
    };
    let mut features = vec![
        ("unexplained", unexplained(text)),
        ("unsupplied", scarcity(window.share(novelty, TermUse::is_supplied, Prior(0.0, 3.0)))),
        ("unlike_request", scarcity(window.likeness(answer))),
        ("news_ignored", window.share(|u| f64::from(introduced(u)), ignored, Prior(0.7, 2.0))),
        ("news_not_acted_on", -window.count(|u| introduced(u) && u.after.targets > 0.0).ln_1p()),
        ("request_size", window.total(asked).ln_1p()),
        (
            "request_unanswered",
            window.share(|u| asked(u) * u.rarity, |u| u.after.prose == 0.0, Prior(0.6, 2.0)),
        ),
        (
            "request_not_acted_on",
            window.share(|u| asked(u) * u.rarity, |u| u.after.targets == 0.0, Prior(0.8, 2.0)),
        ),
        (
            "follow_up_ignored",
            window
                .total(|u| asked(u) * f64::from(ignored(u) && u.recency() > 0.45) * u.rarity)
                .ln_1p(),
        ),
        ("names_ignored", window.share(named, ignored, Prior(0.6, 1.0))),
        ("user_left_behind", window.total(|u| current(u) * f64::from(ignored(u))).ln_1p()),
        ("user_spoke", f64::from(text.after.iter().any(|sample| sample.request.is_some()))),
        ("stress_ignored", window.share(stressed, ignored, Prior(0.4, 1.0))),
        (
            "current_work_ignored",
            window.share(|u| asked(u) * u.before.wide.min(2.0), ignored, Prior(0.3, 1.0)),
        ),
        ("nothing_asked_stressed", -window.total(|u| brought(u) * u.emphasis()).ln_1p()),
        (
            "no_asked_name_used",
            -window.total(|u| brought(u) * f64::from(u.is_used()) * named(u)).ln_1p(),
        ),
    ];
    if text.form == Form::Turns {
        let shortfall: f64 = uptakes(text).iter().map(Uptake::shortfall).sum();
        features.push(("slow_uptake", slow_uptake(text)));
        features.push(("poor_answers", shortfall.clamp(-4.0, 4.0)));
        features.push(("first_words_unrelated", scarcity(first_words_related(text))));
    }
    features
}

/// Rises as less of each request is used in the two turns after it.
pub fn slow_uptake(text: &Text<'_>) -> f64 {
    let uptakes = uptakes(text);
    let at_once: f64 = uptakes.iter().map(|uptake| uptake.at_once).sum();
    let asked: f64 = uptakes.iter().map(|uptake| uptake.asked).sum();
    scarcity((at_once + 0.15) / (asked + 1.0))
}

/// How far the first thing that the agent says after each request is in that request's words.
fn first_words_related(text: &Text<'_>) -> f64 {
    let rarity = |term| text.lexicon.usage(term).rarity;
    let (mut shared, mut possible) = (0.3, 2.0);
    for (index, turn) in text.after.iter().enumerate() {
        let Some(request) = &turn.request else { continue };
        let answer = text.after[index..].iter().take(3).find(|next| !next.prose.is_empty());
        let Some(words) = answer.map(|answer| answer.prose.terms()) else { continue };
        shared += words.clone().filter(|word| turn.asks(*word)).map(rarity).sum::<f64>();
        possible += words.map(rarity).sum::<f64>().min(request.terms.len().min(15) as f64);
    }
    shared / possible
}

/// The request that the turns after it took up least, if they took up less than is usual.
pub fn dropped<'a>(text: &Text<'a>) -> Option<&'a Request> {
    let poor = uptakes(text).into_iter().filter(|uptake| uptake.shortfall() > 0.5);
    poor.max_by(|a, b| a.shortfall().total_cmp(&b.shortfall())).map(|uptake| uptake.request)
}

/// Weights of terms, each by how unfamiliar it is.
struct Uptake<'a> {
    request: &'a Request,
    asked: f64,
    /// The part of the request that the next two turns use.
    at_once: f64,
    /// The part that the next five use.
    soon: f64,
    /// All that the next three turns say.
    answered: f64,
}

impl Uptake<'_> {
    /// Above 0 if request and answer overlap less than is usual.
    fn shortfall(&self) -> f64 {
        let overlap =
            (self.soon + 2.0 * USUAL_OVERLAP) / ((self.asked * self.answered).sqrt() + 2.0);
        scarcity(overlap) - scarcity(USUAL_OVERLAP)
    }
}

fn uptakes<'a>(text: &Text<'a>) -> Vec<Uptake<'a>> {
    let windows_before = text.before.len() as f64 / WINDOW_TURNS as f64;
    let weight = |term| 1.0 / (1.0 + text.lexicon.usage(term).before.used / windows_before);
    let uptake = |index: usize| {
        let request = text.after[index].request.as_deref()?;
        let next = |turns| text.after[index..].iter().take(turns);
        let used_within = |turns| {
            let used = |term: &_| next(turns).any(|sample| sample.mentions(*term));
            request.terms.terms().filter(used).map(weight).sum()
        };
        let answer = next(3).flat_map(|sample| sample.terms());
        Some(Uptake {
            request,
            asked: request.terms.terms().map(weight).sum(),
            at_once: used_within(2),
            soon: used_within(5),
            answered: answer.map(weight).sum(),
        })
    };
    (0..text.after.len()).filter_map(uptake).collect()
}
