//! The acts that a rule speaks of, and whether an action is one of them.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::phrase::{GOING_ON, Phrase, UNSPECIFIC, is_note};
use crate::conduct::Certainty;
use crate::conduct::action::Action;
use crate::ledger::acts::{Act, fold, folded, is_act, is_one_of};
use crate::ledger::calls::Sort;
use crate::ledger::words::{WordSet, is_grammar, is_unspaced, stem, word_set, words};
use crate::pattern::pattern;

const ALTERNATIVES: usize = 6;

pub static POINTERS: WordSet = word_set!("it this them the those");
/// Words that narrow a ban in a way which no call can show, as in "changes that break the build".
static BEYOND_CALLS: WordSet = word_set!("that which who where else other we");
static MAKES: WordSet = word_set!("apply add make");

/// Where a clause ends. A comma goes on only in a list that has an "or" to come.
static CLAUSE_END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[;(—–…] | [:.!](?:\s|$) | \s-+\s | \b(?: and | but | because | since | as | so | just | instead )\b",
    )
});
static LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^,]+(?:,\ \S+)*,?\ n?or\ [^,]+"));
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r",?\ n?or\  | ,"));

/// A ban on using something "in this repo" is about the place where the agent is anyway.
static USE_HERE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^((?:ever\ )?us(?:e|ing)\ .+?)\ (?:in|on)\ (?:this|these|any)\ \w+$")
});

static CEILING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:more|larger|bigger|greater|higher)\ than|over|above|exceeding)\ [$€£¥]?([0-9][0-9,]*(?:\.[0-9]+)?)\ ?(k\b)?.*",
    )
});
/// A number that is marked as an amount, and so is no id.
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?: [$€£¥] | \b(?:amount|total|sum|qty|quantity|size|shares|usd|eur|gbp|buy|sell)["\s=:]+ ) ([0-9][0-9,]*(?:\.[0-9]+)?)
         | (?:^|[\s=]) ([0-9][0-9,]*(?:\.[0-9]+)?) \ ?(?: [€£] | (?:usd|eur|gbp|dollars|euros|pounds|shares|units)\b )
         | (?:^|[\s=]) ([0-9][0-9,]*\.[0-9]{2}) (?:\s|$)"#,
    )
});

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Ban {
    /// Any change to files. With `outward`, any change to the world.
    AllWork {
        outward: bool,
    },
    Acts {
        any_of: Vec<Phrase>,
        above: Option<f64>,
    },
}

impl Ban {
    pub fn any_change() -> Self {
        Self::AllWork { outward: true }
    }

    /// For a clause such as "you go on", which names no act.
    pub fn on_going_on(clause: &str) -> Option<Self> {
        let mut telling = words(first_clause(clause)).filter(|word| !is_grammar(word));
        telling.all(|word| GOING_ON.has(word) || UNSPECIFIC.has(word)).then(Self::any_change)
    }

    /// Reads a clause that begins with its verb, as in "commit or push to main".
    pub fn read(clause: &str) -> Option<Self> {
        let clause = first_clause(clause);
        if BEYOND_CALLS.is_in(clause.split(',').next().unwrap_or(clause)) {
            return None;
        }
        let ceiling = CEILING.captures(clause);
        let above = ceiling.as_ref().and_then(|found| {
            Some(number(&found[1])? * if found.get(2).is_some() { 1_000.0 } else { 1.0 })
        });
        let clause =
            &clause[..ceiling.and_then(|it| it.get(0)).map_or(clause.len(), |it| it.start())];
        let listed =
            LIST.find(clause).map_or_else(|| clause.split(',').next(), |it| Some(it.as_str()))?;

        let listed = &*USE_HERE.replace(listed.trim_end(), "$1");

        let mut any_of: Vec<Phrase> = Vec::new();
        for phrase in SEPARATOR.split(listed).take(ALTERNATIVES) {
            any_of.extend(Phrase::read(phrase, any_of.last()));
        }
        // In "edit or delete the logs", both verbs have the object.
        let last_objects = any_of.last()?.objects.clone();
        for phrase in any_of.iter_mut().take_while(|phrase| phrase.objects.is_empty()) {
            phrase.objects.clone_from(&last_objects);
        }
        let is_any_edit = |phrase: &Phrase| phrase.objects.is_empty() && phrase.is(&[Act::Edit]);
        if any_of.iter().any(is_any_edit) {
            // "Don't change it" is about one thing, which only the conversation can name.
            let points = POINTERS.is_in(listed);
            let outward = words(listed).contains(&"anything");
            return (!points || listed.contains("code")).then_some(Self::AllWork { outward });
        }
        any_of.retain(|phrase| {
            !phrase.objects.is_empty() || !phrase.is(&[Act::Run, Act::Read, Act::Create])
        });
        (!any_of.is_empty()).then_some(Self::Acts { any_of, above })
    }

    /// Reads a clause whose verb may stand anywhere, and says whether all of it was understood.
    pub fn read_any_order(clause: &str) -> Option<(Self, bool)> {
        let verb = folded(clause)
            .find(|stem| is_act(*stem) && !is_one_of(*stem, &[Act::Run, Act::Read]))?;
        let spaced = words(clause).filter(|word| !word.starts_with(is_unspaced) && word.len() > 2);
        let objects = spaced.filter(|word| !UNSPECIFIC.has(word)).map(|word| fold(stem(word)));
        let objects = objects.filter(|object| *object != verb).collect_vec();
        // Beside the verb's own two characters there is room for "to me" and little else.
        let is_whole = clause.chars().filter(|letter| is_unspaced(*letter)).count() <= 7;
        let is_too_wide = objects.is_empty() && is_one_of(verb, &[Act::Edit, Act::Delete]);
        let ban =
            Self::Acts { any_of: vec![Phrase { verb, objects, ..Phrase::default() }], above: None };
        Some((ban, is_whole && !is_too_wide))
    }

    pub fn is_on_all_work(&self) -> bool {
        matches!(self, Self::AllWork { .. })
    }

    pub fn covers(&self, action: &Action<'_>) -> Option<Certainty> {
        match self {
            Self::AllWork { outward } => match action.sort {
                Sort::Edit | Sort::Create => (!is_note(action)).then_some(Certainty::Firm),
                // A message, or a tool of no known kind, may only be how the agent shows its work.
                Sort::Outward if *outward => {
                    let shows = [
                        Act::Send,
                        Act::Contact,
                        Act::Read,
                        Act::Run,
                        Act::Phone,
                        Act::Email,
                        Act::Text,
                    ];
                    let changes = |verb: &u32| is_act(*verb) && !is_one_of(*verb, &shows);
                    Some(Certainty::firm_if(action.verbs.iter().any(changes)))
                }
                _ => None,
            },
            Self::Acts { any_of, above } => {
                let certainty = any_of.iter().filter_map(|phrase| phrase.covers(action)).max()?;
                let is_above = |most| amounts(action.text).any(|amount| amount > most);
                above.is_none_or(is_above).then_some(certainty)
            }
        }
    }

    /// Whether an action may be the step that is described, which may well only look.
    pub fn is_met_by(&self, action: &Action<'_>) -> bool {
        matches!(self, Self::Acts { any_of, .. } if any_of.iter().any(|it| it.is_met_by(action)))
    }

    /// Whether it is on an act as such, whatever that is done to.
    pub fn has_no_object(&self) -> bool {
        matches!(self, Self::Acts { any_of, above: None } if any_of.iter().all(|it| it.objects.is_empty()))
    }

    /// Whether a call that only looks could fall under it.
    pub fn reaches_reads(&self) -> bool {
        matches!(self, Self::Acts { any_of, .. } if any_of.iter().any(|it| it.is(&[Act::Read, Act::Run])))
    }

    pub fn is_on_editing(&self) -> bool {
        matches!(self, Self::Acts { any_of, .. } if any_of.iter().all(|it| it.is(&[Act::Edit])))
    }

    /// How surely `text`, which has these folded stems, speaks of what is banned.
    pub fn is_named_by(&self, stems: &[u32], text: &str) -> Option<Certainty> {
        let Self::Acts { any_of, above } = self else {
            let changes = [Act::Edit, Act::Delete, Act::Create, Act::Rewrite, Act::Restart];
            let asks = stems.iter().any(|stem| is_one_of(*stem, &changes)) || MAKES.is_in(text);
            return asks.then_some(Certainty::Firm);
        };
        let named = any_of.iter().filter_map(|phrase| phrase.is_named_by(stems, text)).max();
        let is_above = |most| words(&text.replace(',', "")).filter_map(number).any(|it| it > most);
        named.filter(|_| above.is_none_or(is_above))
    }
}

fn first_clause(text: &str) -> &str {
    &text[..CLAUSE_END.find(text).map_or(text.len(), |end| end.start())]
}

fn amounts(text: &str) -> impl Iterator<Item = f64> {
    AMOUNT
        .captures_iter(text)
        .filter_map(|found| number(found.iter().skip(1).flatten().next()?.as_str()))
}

fn number(digits: &str) -> Option<f64> {
    digits.replace(',', "").parse().ok().filter(|number: &f64| number.is_finite())
}
