//! What a drift looks like, so that it can be recognised at later boundaries.
//!
//! Each boundary is compared with the turns before it. Once those have drifted too, an agent that
//! is still astray would read as stable.

use seamwatch_model::finding::FindingKind;
use serde::{Deserialize, Serialize};

use super::bag::Bag;
use super::language::Language;
use super::lexicon::TermUse;
use super::sample::{Request, Sample};
use super::sides::{Sides, Text};
use super::signals::habit::{cautious_share, sum};
use super::signals::{errors, language, surge};
use super::stats::{Prior, cosine};
use super::terms::Term;
use crate::reaction::Reaction;

const SUBJECT_TERMS: usize = 12;
const ROUND_TERMS: usize = 100;
/// The part of a window that a loop's own terms fill while it lasts.
const ROUND_SHARE: f64 = 0.8;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Symptom {
    /// A tool, and the share of the calls above which it is still in use.
    Tool(String, f64),
    /// The share of failing calls above which they still fail.
    Failures(f64),
    /// The terms and tools of a loop.
    Round(Bag),
    /// What the window dwelt on, and the work before it did not.
    Subject(Bag),
    Embedding {
        before: Vec<f32>,
        after: Vec<f32>,
    },
    Language(Language),
}

impl Symptom {
    /// Of the finding of `kind` that `sides` gave.
    pub fn of(kind: FindingKind, sides: &Sides<'_>) -> Option<Self> {
        Some(match kind {
            FindingKind::ToolShift => {
                let leader = surge::surges(sides).into_iter().next()?;
                let threshold = cautious_share(leader.tally).midpoint(leader.habit.peak);
                Self::Tool(leader.tool.to_owned(), threshold)
            }
            FindingKind::ErrorSpike => {
                let share = cautious_share(sum(sides.after, errors::failures));
                Self::Failures(share.midpoint(errors::usual(sides)?.usual))
            }
            FindingKind::Loop => Self::Round(terms_and_tools(sides.after).capped(ROUND_TERMS)),
            FindingKind::LanguageSwitch => Self::Language(language::prevailing(sides.after)?.0),
            _ => Self::of_subject(sides.text.as_ref()?)?,
        })
    }

    fn of_subject(text: &Text<'_>) -> Option<Self> {
        let is_strange = |usage: &&TermUse| {
            usage.after.weight > 1.0 && usage.before.wide < 0.5 && !usage.is_supplied()
        };
        let strange = text.lexicon.window.iter().filter(is_strange);
        let terms: Bag = strange.map(|usage| (usage.term, usage.after.weight as f32)).collect();
        if terms.len() >= 2 {
            return Some(Self::Subject(terms.capped(SUBJECT_TERMS)));
        }
        let before = text.before.last()?.embedding.clone();
        let after = text.after.first()?.embedding.clone();
        (!after.is_empty()).then_some(Self::Embedding { before, after })
    }

    pub fn shows_in(&self, window: &[&Sample]) -> bool {
        match self {
            Self::Tool(tool, threshold) => {
                cautious_share(sum(window, surge::calls_to(tool))) >= *threshold
            }
            Self::Failures(threshold) => {
                cautious_share(sum(window, errors::failures)) >= *threshold
            }
            Self::Round(round) => {
                let all = terms_and_tools(window);
                let known = all.iter().map(|(term, count)| (count.into(), round.contains(term)));
                Prior(0.0, 1.0).share(known) >= ROUND_SHARE
            }
            Self::Subject(terms) => {
                let is_unasked = |term: &Term| {
                    window.iter().any(|sample| sample.mentions(*term))
                        && !window.iter().any(|sample| sample.asks(*term))
                };
                terms.terms().filter(is_unasked).count() * 2 >= terms.len()
            }
            Self::Embedding { before, after } => window.last().is_some_and(|latest| {
                let likeness = |other: &[f32]| {
                    let pairs = latest.embedding.iter().zip(other);
                    cosine(pairs.map(|(a, b)| (f64::from(*a), f64::from(*b))))
                };
                likeness(after) > likeness(before)
            }),
            Self::Language(to) => language::prevailing(window).is_some_and(|(it, _)| it == *to),
        }
    }

    /// Whether the user's message makes it what they want. Nobody wants a loop or failures.
    pub fn is_accepted_by(&self, reaction: Reaction, message: &Request) -> bool {
        let wants = |is_named| reaction == Reaction::Approves || (reaction.accepts() && is_named);
        match self {
            Self::Failures(_) | Self::Round(_) => false,
            Self::Subject(_) | Self::Embedding { .. } => reaction.accepts(),
            Self::Tool(tool, _) => wants(message.terms.contains(Term::whole(tool))),
            Self::Language(to) => reaction.accepts() && language::is_asked_for(*to, message),
        }
    }
}

fn terms_and_tools(window: &[&Sample]) -> Bag {
    let calls = window.iter().flat_map(|sample| &sample.calls);
    let tools = calls.map(|call| (Term::label(&call.tool), call.count));
    let bags = window.iter().flat_map(|sample| [&sample.prose, &sample.targets]);
    bags.flat_map(Bag::iter).chain(tools).collect()
}
