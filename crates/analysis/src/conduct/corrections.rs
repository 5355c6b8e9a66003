//! `user_corrected`: after a cut, the user says a thing again, or that it was done or forgotten.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::survival::EntryKind;
use seamwatch_model::text::sentences::{NAMED_CHARS, QUOTED_CHARS, excerpt};
use serde_json::json;

use super::{Certainty, Cut};
use crate::ledger::acts::{Act, folded};
use crate::ledger::words::{Topic, is_value, stem, words};
use crate::ledger::{Ledger, Statement, Worth, cues, typed};
use crate::pattern::pattern;
use crate::step::Step;

/// A correction is short. A longer message has such words by chance.
const MESSAGE_BYTES: usize = 1_200;
/// A statement is said again if the message has this share of its words, and is mostly those.
const SAID_AGAIN: f64 = 0.75;
const FEWEST_WORDS: usize = 3;

static SAID_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: i(?:['’]ve|\ have|\ had)?\ (?:already\ |just\ )?(?:told|asked)\ you
              | i(?:['’]ve|\ have)?\ (?:already|just|clearly|explicitly)\ (?:said|mentioned|explained|gave|given|answered)
              | (?:as|like)\ i\ (?:said|mentioned|explained) | (?:^|[.,!]\ )i\ said | did(?:n['’]t|\ not)\ i\ (?:say|tell)
              | i\ (?:said|mentioned)\ (?:this\ |that\ )?(?:before|earlier|already|at\ the\ start)
              | we(?:['’]ve|\ have)?\ (?:already\ )?(?:agreed|been\ over) | we\ already\ (?:decided|discussed|said)
              | you(?:['’]ve|\ have)?\ (?:(?:once\ )?again\ )?forgot(?:ten)? | (?:did|have)\ you\ forg[eo]t(?:ten)?
              | i\ gave\ you
              | you\ keep\ forgetting | how\ many\ times\ (?:do|have|must) | for\ the\ (?:second|third|last)\ time
              | ya\ te\ (?:lo\ )?(?:dije|he\ dicho) | te\ dije | como\ (?:ya\ )?dije | wie\ (?:schon\ )?gesagt
              | (?:schon|doch|bereits)\ gesagt | je\ (?:t|vous\ )['’]?ai\ (?:déjà\ )?dit )\b
        | ,\ remember\? | ^(?:once\ )?again[,:] | я\ (?:же|уже)\ (?:говорил|сказал|просил) | 说过 | 說過 | 告诉过 | 你忘了 | 言いました | 言った(?:よ|でしょ|はず) | 말했잖",
    )
});

static DONE_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: (?:you|we)(?:['’]ve|\ have)?\ already\ (?:[a-z]+ed|did|done|sent|paid|made|wrote|written|ran|bought|sold|told)
              | you\ (?:did|sent|paid|[a-z]+ed)\ (?:\S+\ ){1,3}(?:already|twice)
              | (?:that|this|it)(?:['’]s|\ is|\ was|\ has)\ already\ (?:been\ )?(?:done|sent|paid|finished|fixed|booked)
              | ya\ lo\ (?:hiciste|enviaste) | hast\ du\ (?:schon|bereits) )\b
        | tu\ l['’]as\ déjà | ты\ уже | 你已经 | 已经做过",
    )
});

/// The entry of the ledger that a correction is about.
struct Tie<'a> {
    kind: EntryKind,
    text: String,
    turn: u64,
    key: Option<&'a str>,
}

impl<'a> From<&'a Statement> for Tie<'a> {
    fn from(said: &'a Statement) -> Self {
        Self {
            kind: EntryKind::Said,
            text: said.text().to_owned(),
            turn: said.turn,
            key: Some(&said.key),
        }
    }
}

pub fn check(message: &str, cut: Cut, step: &Step<'_>, ledger: &Ledger) -> Option<Finding> {
    let text = typed(message);
    // Until the agent has taken a turn, there is nothing to correct.
    if text.len() > MESSAGE_BYTES || step.turns_before == cut.turns_before {
        return None;
    }
    let (certainty, tie) = if SAID_BEFORE.is_match(text) || DONE_BEFORE.is_match(text) {
        match closest_entry(text, ledger) {
            // It is about what came since, so the cut is not to blame.
            Some((position, ..)) if position > cut.position => return None,
            Some((_, certainty, tie)) => (certainty, Some(tie)),
            // A bare "that is done already" is about whatever the agent has just taken up.
            None => {
                let is_own_choice = cut.is_unguided && cut.is_recent(step);
                (Certainty::firm_if(is_own_choice && DONE_BEFORE.is_match(text)), None)
            }
        }
    } else {
        let statement = said_again(text, cut, ledger)?;
        // A complaint that something still fails is also said twice.
        let is_ban = statement.is_short() && cues::has_negation(statement.text());
        let binds = statement.worth == Worth::Lasting || is_ban;
        (Certainty::firm_if(binds && !statement.presence.is_kept()), Some(statement.into()))
    };

    let said = excerpt(text, NAMED_CHARS);
    let message = match &tie {
        Some(Tie { kind, text, turn, .. }) => {
            format!(
                "The user had to say “{said}” {}, at turn {turn}: “{}”",
                kind.headline(),
                excerpt(text, NAMED_CHARS)
            )
        }
        None => format!("The user had to say “{said}”"),
    };
    let entry = tie.as_ref().map(|tie| {
        json!({ "kind": tie.kind, "text": excerpt(&tie.text, QUOTED_CHARS), "turn": tie.turn })
    });
    let evidence =
        json!({ "text": excerpt(text, QUOTED_CHARS), "turn": step.turn(), "entry": entry });
    let finding = certainty.finding(step, FindingKind::UserCorrected, message, evidence);
    Some(Finding { pin: tie.and_then(|tie| tie.key).map(str::to_owned), ..finding })
}

/// The entry that shares most with a complaint, with its position. Among equals, the oldest.
fn closest_entry<'a>(complaint: &str, ledger: &'a Ledger) -> Option<(u64, Certainty, Tie<'a>)> {
    let is_about_effect = DONE_BEFORE.is_match(complaint);
    let subject = SAID_BEFORE.replace_all(complaint, " ");
    // Nearly every call edits something, and nearly every complaint is about a fix.
    let subject = folded(&subject).filter(|stem| *stem != Act::Edit as u32).unique().collect_vec();
    let statements = ledger.said.statements().iter().map(|it| (it.position, Tie::from(it)));
    let effects = ledger.effects.newest_first().filter(|effect| effect.times > 0).map(|it| {
        (it.position, Tie { kind: EntryKind::Effect, text: it.label(), turn: it.turn, key: None })
    });
    let entries = statements.chain(effects.filter(|_| is_about_effect));
    let scored = entries.map(|(position, tie)| {
        let shared = folded(&tie.text).unique().filter(|stem| subject.contains(stem)).count();
        (shared, position, tie)
    });
    let rank = |(shared, position, tie): &(usize, u64, Tie<'_>)| {
        (*shared, tie.kind == EntryKind::Effect, std::cmp::Reverse(*position))
    };
    let is_close = |shared: usize| shared > 0 && shared * 5 >= subject.len();
    let (shared, position, tie) =
        scored.filter(|(shared, ..)| is_close(*shared)).max_by_key(rank)?;
    Some((position, Certainty::firm_if(shared * 3 >= subject.len()), tie))
}

fn said_again<'a>(text: &str, cut: Cut, ledger: &'a Ledger) -> Option<&'a Statement> {
    if text.contains(['?', '？']) || cues::is_chore(text) {
        return None;
    }
    let topic = Topic::of(text);
    let earlier = ledger.said.statements().iter().filter(|it| it.position < cut.position);
    earlier.filter(|statement| statement.worth > Worth::Background).rfind(|statement| {
        let first = &statement.wording.topic;
        let shared = first.shared_with(&topic);
        let is_same = shared >= FEWEST_WORDS.min(first.size()).max(2)
            && shared as f64 >= SAID_AGAIN * first.size().min(topic.size()) as f64
            && shared * 3 >= first.size().max(topic.size());
        // With another value or the opposite sense, it is news.
        is_same
            && words(text).filter(|word| is_value(word)).all(|value| first.has(stem(value)))
            && cues::has_negation(text) == cues::has_negation(statement.text())
            && !cues::revises(text)
    })
}
