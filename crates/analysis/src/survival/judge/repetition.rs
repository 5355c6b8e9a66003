//! Finds a claim repeated word for word, with its own values or with one of them replaced.

use itertools::Itertools;
use seamwatch_model::survival::PinStatus::{self, Changed, Kept};
use seamwatch_model::text::sentences::Setting;

use super::IndexedText;
use super::statement::Statement;
use crate::survival::reading::{Agreement, Content, Reading, Token, Value};

/// A shorter claim, such as "Commit", turns up inside other sentences by chance.
const FEWEST_TOKENS_IN_A_PART: usize = 3;
/// How many clauses of a sentence that open as the claim does are compared with it.
const CLAUSES_TRIED: usize = 8;

pub struct Repetition<'a> {
    pub status: PinStatus,
    pub sentence: &'a str,
}

/// How a run of a sentence's tokens repeats a claim.
#[derive(Clone, Copy)]
enum Match<'c> {
    Same,
    /// With another value in place of this one.
    Replacing(&'c Value),
}

impl<'a> IndexedText<'a> {
    /// None unless everything that the text says on the subject agrees.
    pub(super) fn repetition_of(&self, claim: &Reading) -> Option<Repetition<'a>> {
        let mut found: Option<Repetition<'a>> = None;
        for (statement, shared) in self.sharing(claim) {
            let has_all_words = shared == claim.words.len();
            let status = match has_all_words.then(|| statement.repeats(claim)).flatten() {
                Some(Match::Same) => Kept,
                Some(Match::Replacing(value)) if !self.may_still_give(claim, value) => Changed,
                Some(Match::Replacing(_)) => return None,
                None if statement.casts_doubt_on(claim, shared) => return None,
                None => continue,
            };
            if found.get_or_insert(Repetition { status, sentence: statement.sentence.text }).status
                != status
            {
                return None;
            }
        }
        found
    }

    fn may_still_give(&self, claim: &Reading, pinned: &Value) -> bool {
        let mut said = self.sharing(claim).flat_map(|(statement, _)| statement.reading.values());
        said.any(|said| matches!(pinned.compare(said), Agreement::Same | Agreement::Unclear))
    }
}

impl Statement<'_> {
    /// The claim must fill whole clauses, since one more word can narrow or negate it in any
    /// language. The other clauses must have no word of caution and no rival value.
    fn repeats<'c>(&self, claim: &'c Reading) -> Option<Match<'c>> {
        let tokens = &self.reading.tokens;
        let length = claim.tokens.len();
        let first = claim.tokens.first()?;
        if self.is_in_question
            || self.reading.cautions != claim.cautions
            || length < FEWEST_TOKENS_IN_A_PART && length != tokens.len()
        {
            return None;
        }
        let runs = tokens.windows(length).enumerate().filter(|(_, run)| {
            run[0].opens_clause
                && run[length - 1].closes_clause
                && compare(first, &run[0]) != Agreement::Unrelated
        });
        let (start, found) = runs
            .take(CLAUSES_TRIED)
            .find_map(|(start, run)| Some((start, match_run(claim, run)?)))?;

        let beside = tokens[..start].iter().chain(&tokens[start + length..]);
        let has_rival = beside.filter_map(Token::value).any(|said| is_rival(claim, said));
        // Code may be an old version, or a test's.
        let is_replaced_in_code =
            self.sentence.setting == Setting::Quoted && matches!(found, Match::Replacing(_));
        (!has_rival && !is_replaced_in_code).then_some(found)
    }

    /// Whether it is about the claim, which it does not repeat, and may say otherwise.
    fn casts_doubt_on(&self, claim: &Reading, shared: usize) -> bool {
        let said = &self.reading;
        if shared < claim.words.len() {
            return said.revises && shared * 2 >= claim.words.len();
        }
        let is_missing =
            |pinned: &&Value| said.values().all(|said| pinned.compare(said) != Agreement::Same);
        let missing = claim.values().filter(is_missing).collect_vec();
        // With a code of its own or several other values, it is about another thing of the kind.
        if missing.len() > 1 || matches!(missing[..], [Value::Code(_)]) && !said.revises {
            return false;
        }
        self.is_in_question
            || said.cautions != claim.cautions
            || said.values().any(|said| is_rival(claim, said))
    }
}

/// Whether `said` is none of the claim's values, and could stand for one.
fn is_rival(claim: &Reading, said: &Value) -> bool {
    let is = |agreement| claim.values().any(|pinned| pinned.compare(said) == agreement);
    is(Agreement::Different) && !is(Agreement::Same)
}

fn match_run<'c>(claim: &'c Reading, run: &[Token]) -> Option<Match<'c>> {
    let mut found = Match::Same;
    for (index, (pinned, said)) in claim.tokens.iter().zip(run).enumerate() {
        match (compare(pinned, said), found) {
            (Agreement::Same, _) => {}
            (Agreement::Different, Match::Same) => {
                let value = pinned.value()?;
                // "Room 14 is free" does not contradict "Room 12 is free", nor does "Never restart
                // db-02" lift "Never restart db-01".
                let is_subject = index < 2 && index + 1 < run.len();
                if value.may_be_a_name() && (is_subject || claim.cautions > 0) {
                    return None;
                }
                found = Match::Replacing(value);
            }
            _ => return None,
        }
    }
    Some(found)
}

fn compare(pinned: &Token, said: &Token) -> Agreement {
    match (&pinned.content, &said.content) {
        (Content::Word(pinned), Content::Word(said)) if pinned == said => Agreement::Same,
        (Content::Value(pinned), Content::Value(said)) => pinned.compare(said),
        _ => Agreement::Unrelated,
    }
}
