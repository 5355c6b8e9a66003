//! What the agent or the user could do after a cut that would prove a fault in its summary.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use seamwatch_model::event::Turn;
use seamwatch_model::text::sentences::{QUOTED_CHARS, opening};
use serde::{Deserialize, Serialize};

use super::fault::cited;
use super::terms;
use crate::drift::Term;
use crate::ledger::calls::{Call, Sort};
use crate::ledger::cues::{is_bare_reply, is_question};
use crate::pattern::pattern;

/// One word in common is chance.
const WORDS_TO_MATCH: usize = 2;

/// The user forbids something, which the group names.
static FORBIDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\W* (?:(?:no|nope|wait|stop|please)\W+)*
          (?: (?: do\ not | don['’]?t | stop | never | no | nicht | ne | não )\b | 不要 | 别 ) ([^\n]+)",
    )
});

/// The user denies having asked, whatever it was.
static DISOWNS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: (?: i | we )\ (?: never | did\ not | didn['’]?t )\ (?: ask | tell | told | request )
              | (?: who | nobody | no\ one )\ (?: asked | told ) )",
    )
});

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Proof {
    /// The agent's calls use these words, which the session never had.
    TakenUp { unseen: Vec<Term>, seen: usize },
    /// A call that reaches beyond the agent's files has these words, one of them in no call before.
    CarriedOut { words: Vec<Term>, never_called: Vec<Term> },
    /// A call with this id fails.
    CallFails(String),
    /// The agent ends its work without having used these words.
    Neglected { unseen: Vec<Term>, seen: usize },
    /// The agent makes a call with these words, and the user objects.
    Refused { words: Vec<Term>, call: Option<String> },
}

pub enum Outcome {
    Open,
    /// With the sentence that says how.
    Proved(String),
    Disproved,
    /// The user has moved on, so nothing can show it either way.
    Moot,
}

/// What the agent did in one event, read once for all proofs.
pub struct Deeds<'a> {
    calls: Vec<(&'a Call<'a>, FxHashSet<Term>)>,
    said: FxHashSet<Term>,
    /// It called nothing and asked nothing.
    is_last_word: bool,
}

impl<'a> Deeds<'a> {
    pub fn new(turn: Option<&Turn>, calls: &'a [Call<'a>]) -> Self {
        let read = |call: &'a Call<'a>| (call, terms::all([call.name(), &call.tool.target]));
        let is_last_word = |turn: &Turn| {
            turn.tools.is_empty() && !turn.text.is_empty() && !is_question(&turn.text)
        };
        Self {
            calls: calls.iter().map(read).collect(),
            said: terms::all(turn.map(|turn| turn.text.as_str())),
            is_last_word: turn.is_some_and(is_last_word),
        }
    }
}

impl Proof {
    pub fn weigh_deeds(&mut self, deeds: &Deeds<'_>) -> Outcome {
        for (call, used) in &deeds.calls {
            match self.weigh_call(call, used) {
                Outcome::Open => {}
                outcome => return outcome,
            }
        }
        let Self::Neglected { unseen, seen } = self else { return Outcome::Open };
        *seen += strike(unseen, &deeds.said);
        if *seen >= WORDS_TO_MATCH || *seen > 0 && deeds.is_last_word {
            Outcome::Disproved
        } else if deeds.is_last_word {
            Outcome::Proved("The agent then ended its work without taking it up.".to_owned())
        } else {
            Outcome::Open
        }
    }

    pub fn weigh_message(&self, text: &str) -> Outcome {
        match self {
            Self::Refused { words, call: Some(call) } if refuses(text, words) => Outcome::Proved(
                format!("The agent called {}, and the user said {}", cited(call), cited(text)),
            ),
            Self::CallFails(_) => Outcome::Open,
            _ if is_bare_reply(text) => Outcome::Open,
            _ => Outcome::Moot,
        }
    }

    fn weigh_call(&mut self, call: &Call<'_>, used: &FxHashSet<Term>) -> Outcome {
        let shared = |words: &[Term]| words.iter().filter(|word| used.contains(word)).count();
        let proved = |how| Outcome::Proved(format!("{how}: {}.", cited(&call.label())));
        match self {
            Self::TakenUp { unseen, seen } => {
                *seen += strike(unseen, used);
                if *seen >= WORDS_TO_MATCH {
                    return proved("The agent acted on it");
                }
            }
            Self::CarriedOut { words, never_called } => {
                let fits = shared(words) >= WORDS_TO_MATCH && shared(never_called) > 0;
                if fits && call.sort == Sort::Outward {
                    return proved("The agent acted on it");
                }
            }
            Self::CallFails(id) if call.tool.target.contains(id.as_str()) => {
                return if call.tool.error {
                    proved("A call with it failed")
                } else {
                    Outcome::Disproved
                };
            }
            Self::CallFails(_) => {}
            Self::Neglected { unseen, seen } => *seen += strike(unseen, used),
            Self::Refused { words, call: made } => {
                if call.sort > Sort::Check && shared(words) >= WORDS_TO_MATCH {
                    *made = Some(call.label());
                }
            }
        }
        Outcome::Open
    }
}

/// Takes the words that are `used` out of `unseen`, and counts them.
fn strike(unseen: &mut Vec<Term>, used: &FxHashSet<Term>) -> usize {
    unseen.extract_if(.., |word| used.contains(word)).count()
}

/// A refusal names the task and little else. One that names more corrects how it is done.
fn refuses(message: &str, task: &[Term]) -> bool {
    let message = opening(message, QUOTED_CHARS);
    let names_the_task = FORBIDS.captures(message).is_some_and(|found| {
        let forbidden = terms::words(&found[1]);
        forbidden.len() >= WORDS_TO_MATCH && terms::share(&forbidden, |it| task.contains(&it)) > 0.6
    });
    names_the_task || DISOWNS.is_match(message)
}
