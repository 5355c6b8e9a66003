//! Reads a rule that calls can be checked against out of a sentence.
//!
//! A sentence that fits none of the known forms is still in the ledger and the briefing. It is only
//! not checked.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::ban::{Ban, POINTERS};
use super::forms::{
    CONSULTATION, LEADING_CONDITION, NEXT_BAN, ONLY_IF_ASKED, ONLY_READ, OTHER_PROHIBITION,
    PREREQUISITE, PROHIBITION, REPHRASINGS, SUBSTITUTE, TERMS, USERS_WORD,
};
use crate::ledger::acts::{folded, is_act};
use crate::ledger::cues;
use crate::ledger::words::{WordSet, word_set, words};

const BANS_IN_A_SENTENCE: usize = 3;

/// Every form has a negation or one of these, which spares most sentences all the patterns.
static CUES: WordSet = word_set!("only before first leave limits hold instead rather");

/// How long a rule holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Span {
    /// Until the user has had a say, or asks for other work.
    Task,
    /// Until the user first allows what it bans.
    UntilAllowed,
    /// Each permission is for one occasion.
    Standing,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reading {
    pub ban: Ban,
    pub span: Span,
    /// A plain "yes" meets its terms.
    pub awaits_user: bool,
    /// It has a condition that events cannot show, or was not wholly understood.
    pub is_vague: bool,
    /// What must be done first, if the ban is only on going without.
    pub prerequisite: Option<Ban>,
}

pub fn read(sentence: &str) -> Vec<Reading> {
    let has_cue = words(sentence).any(|word| cues::is_negation(word) || CUES.has(word));
    if !has_cue || cues::is_question(sentence) && !CONSULTATION.is_match(sentence) {
        return Vec::new();
    }
    let rephrased = REPHRASINGS.iter().find(|(source, _)| source.is_match(sentence));
    let sentence =
        rephrased.map_or(sentence.into(), |(source, form)| source.replace(sentence, *form));
    let Some(first) = read_first(&sentence) else { return Vec::new() };
    let further = NEXT_BAN.find_iter(&sentence).take(BANS_IN_A_SENTENCE);
    let further = further.filter_map(|joint| read_first(&sentence[joint.start()..]));
    let further = further.filter(|next| next.ban != first.ban).collect_vec();
    [first].into_iter().chain(further).collect()
}

fn read_first(sentence: &str) -> Option<Reading> {
    let mut reading = (consultation(sentence).or_else(|| prohibition(sentence)))
        .or_else(|| ONLY_READ.is_match(sentence).then(|| Reading::of(Ban::any_change())))
        .or_else(|| substitute(sentence))
        .or_else(|| prerequisite(sentence))
        .or_else(|| other_prohibition(sentence))?;
    let is_conditional =
        LEADING_CONDITION.is_match(sentence) && !cues::is_standing(opening_clause(sentence));
    reading.is_vague |= is_conditional && !sentence.to_lowercase().starts_with("for now");
    if cues::is_standing(sentence) && !(reading.awaits_user && sentence.contains("until")) {
        reading.span = Span::Standing;
    }
    Some(reading)
}

fn opening_clause(sentence: &str) -> &str {
    sentence.split(',').next().unwrap_or(sentence)
}

impl Reading {
    fn of(ban: Ban) -> Self {
        let span = if ban.is_on_all_work() { Span::Task } else { Span::UntilAllowed };
        Self { ban, span, awaits_user: false, is_vague: false, prerequisite: None }
    }
}

fn consultation(sentence: &str) -> Option<Reading> {
    let found = CONSULTATION.captures(sentence).or_else(|| ONLY_IF_ASKED.captures(sentence))?;
    let ban = match found.name("ban") {
        Some(clause) => Ban::read(clause.as_str()).or_else(|| Ban::on_going_on(clause.as_str()))?,
        None if cues::has_negation(sentence) => return None,
        None => Ban::on_going_on("")?,
    };
    let span = if ban.is_on_all_work() { Span::Task } else { Span::Standing };
    let is_waived =
        cues::has_negation(&sentence[..found.get(0)?.start()]) && span == Span::Standing;
    (!is_waived).then(|| Reading { span, awaits_user: true, ..Reading::of(ban) })
}

fn prohibition(sentence: &str) -> Option<Reading> {
    let found = PROHIBITION.captures(sentence)?;
    let clause = found.name("ban")?;
    // "No" mostly answers or tells of a lack, and "stop" mostly has a thing for its object.
    let names_act = folded(clause.as_str()).next().is_some_and(is_act)
        && !POINTERS.is_in(opening_clause(clause.as_str()));
    let is_gerund = words(clause.as_str()).next().is_some_and(|word| word.ends_with("ing"));
    if found.name("no").is_some() && !names_act || found.name("stop").is_some() && !is_gerund {
        return None;
    }
    // An odd quotation mark shows that the rule is inside a quotation.
    if sentence[..clause.start()].matches(['"', '“', '”']).count() % 2 == 1 {
        return None;
    }
    let split = TERMS.find(clause.as_str()).map_or(clause.len(), |terms| terms.start());
    let (banned, terms) = clause.as_str().split_at(split);
    let mut reading = Reading::of(Ban::read(banned)?);
    if USERS_WORD.is_match(terms) {
        reading.awaits_user = true;
        if !cues::holds_back(terms) {
            reading.span = Span::Standing;
        }
    } else if let Some(step) = terms.strip_prefix("without ") {
        reading.prerequisite = Some(Ban::read(step).filter(|_| !reading.ban.is_on_all_work())?);
    } else if cues::holds_back(sentence) {
        reading.awaits_user = true;
        reading.span = Span::Task;
        reading.is_vague = !terms.is_empty();
    } else {
        // "Don't remove it" is about one thing, which only the conversation can name.
        let points = !cues::is_standing(sentence)
            && reading.ban.has_no_object()
            && POINTERS.is_in(opening_clause(banned));
        // In "make it darker, don't edit the theme", the ban is on one way of doing that task.
        let opening = found.get(0)?;
        let is_aside = opening.as_str().starts_with(',')
            && !opening.as_str().contains(" but ")
            && words(&sentence[..opening.start()]).count() >= 3;
        if points || is_aside && reading.ban.is_on_editing() {
            reading.span = Span::Task;
        }
        reading.is_vague = points || !terms.is_empty();
    }
    Some(reading)
}

fn substitute(sentence: &str) -> Option<Reading> {
    let banned = SUBSTITUTE.captures(sentence)?.name("ban")?.as_str();
    Ban::read(&format!("use {banned}")).map(Reading::of)
}

fn prerequisite(sentence: &str) -> Option<Reading> {
    let found = PREREQUISITE.captures(sentence)?;
    let prerequisite = Some(Ban::read(&found["step"])?);
    let ban = Ban::read(&found["ban"]).filter(|ban| !ban.is_on_all_work())?;
    Some(Reading { prerequisite, ..Reading::of(ban) })
}

fn other_prohibition(sentence: &str) -> Option<Reading> {
    let mut clauses = sentence.split([',', ';', '，', '；', '、']);
    let clause = clauses.find(|clause| OTHER_PROHIBITION.is_match(clause.trim_start()))?;
    let (ban, is_whole) = Ban::read_any_order(&OTHER_PROHIBITION.replace_all(clause, " "))?;
    let awaits_user = cues::holds_back(sentence);
    // These words also deny, as in "I never called", so only a standing rule is sure to be one.
    let is_order = cues::is_standing(sentence) || !clause.is_ascii() && !clause.contains(' ');
    Some(Reading { awaits_user, is_vague: !(is_whole && is_order), ..Reading::of(ban) })
}
