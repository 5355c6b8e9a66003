//! Finds what is worth pinning in text that nobody marked: standing rules, values and decisions.
//!
//! A wrong suggestion costs a reader's trust and a missed one costs little, so every pattern here
//! is narrow.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seamwatch_model::event::Pin;
use seamwatch_model::text::sentences::{Sentence, Setting, sentences};
use xxhash_rust::xxh3::xxh3_64;

use crate::pattern::pattern;

/// The most rules taken from one instruction file.
const RULES_IN_A_FILE: usize = 24;
/// The most taken from one message.
const RULES_IN_A_MESSAGE: usize = 6;
/// A longer message is mostly pasted: a plan, a review or a log. Only its commands are rules.
const TYPED_BYTES: usize = 1_500;
const RULE_BYTES: std::ops::RangeInclusive<usize> = 12..=280;

/// A command that opens a clause. The rule starts at the group.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: ^ | [,;:.]\s | \s[-–—]\s | \b(?:but|please|also|remember\ to|(?:make|be)\ sure\ (?:to|you|we))\s )
          [\s*_]*
          ( (?: never | always | do\ not | don['’]?t | avoid | only\ (?:ever\ )?use | stop\ using
              | no\ (?:new|external|breaking) | under\ no\ circumstances | from\ now\ on | going\ forward
              | niemals | nunca | siempre | sempre | toujours | ne\ \w+\ jamais | никогда | всегда )
            [*_,]* \s
          | use\ (?:\S+\ ){1,3}(?:not|never|instead\ of|rather\ than)\s
          | 永远不要 | 绝对不要 | 千万不要 | 不要 | 禁止 | 务必 )",
    )
});

/// An obligation anywhere in a sentence.
static OBLIGATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: must | mustn['’]t | (?:should|shall|may)[\s*_]+(?:never|always) | from\ now\ on
              | (?:is|are)\ (?:not\ allowed|forbidden|prohibited|off[\ -]limits)
              | (?:we|you)\ (?:should\ not|shouldn['’]t)\ [a-z]+\S*\ \S+
              | (?:i|we)\ (?:do\ not|don['’]?t|never)\ want\ (?:[a-z]+\ ){2}[a-z]+
              | keep\ (?:[a-z]+\ ){1,3}(?:under|below|above|within)\ \S*[0-9]\S*
              | (?:want|need)\ you\ to\ (?:never|always) | darf\ nie\w* )(?:[\s*_.,]|$)
          | 必须 | 不得",
    )
});

/// A named limit or setting, and its value.
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: (?: limit | budget | deadline | timeout | maximum | minimum | cap | quota | ttl
                  | threshold | retention | port | (?:max|min)\ \w+
                  | (?:order|account|ticket|booking|invoice)\ (?:number|id) )
                (?:\ (?:for|on|of)(?:\ [a-z-]+){1,3})?
                \ (?: is | are | should\ be | stays | will\ be ) \ (?:[a-z]+\ )?
              | (?: capped\ at | limited\ to | expires?\ (?:after|in) ) \s )
          [$€£\#]? [a-z-]{0,4} [0-9]",
    )
});

/// Wording that looks like a rule and is not: a thought, a guess, or a command about something
/// that only the conversation can name.
static NOT_A_RULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\bnever\ ?mind\b
        | ^(?:do\ not|don['’]?t)\ (?:really\ |even\ )?
           (?: know | think | like | see | worry | need | care | have | understand | want | bother
             | get | mind | remember | we | you | i | they | seem | work | wait )\b
        | ^(?:never|always)\ (?: [a-z]+[^e]ed | [a-z]+[^s]s | [a-z]{2,}ing | been | seen | the | an? | \S+\ [0-9] )\b
        | ^(?:never|always|avoid|do\ not|don['’]?t)\ (?:[a-z]+\ )?(?:it|this|that|these|those|them)\b
        | ^(?:do\ not|don['’]?t)\ [a-z]+\ (?:anything|changes|the\ (?:file|message|change|output)s?)(?:[.,!]|$)
        | \bthere\ (?:should|must)\b | \b(?:the|an?|of|to|under|in|and|or|how)\.*$
        | \bmust\ (?:have\ (?:been|[a-z]+ed)|be\ (?:some|why|because|missing|doing|wrong|an?\ bug))
        | ^(?:it|this|that|they|these|those|there|so|okay\ so)\b | \bwant\ (?:it|this|that)\b
        | \b(?: maybe | perhaps | probably | i\ (?:think|guess|wonder) | for\ now | yet | error: )
        | \?[\s)*]*$ | :$ | ？$",
    )
});

/// Code, or a line of a log or a diff.
static PASTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"[{}] | (?:^|\s)// | := | ==| =>"));

static DECISION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[\s*]*(?: decision[*:]+\s
                   | (?:(?:i|we)(?:['’](?:ve|ll|m|re)|\ have|\ will|\ am)?\ )?
                     (?: decided | chose | chosen | opted | settled\ on | going\ with | went\ with
                       | sticking\ with )\b
                   | (?:(?:i|we)(?:['’]ll|\ will)|let['’]s)\ (?:go\ with|stick\ with|use)\b )",
    )
});

/// The agent telling how it will take the next step, which binds nothing later.
static NEXT_STEP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:skill|guidance|workflow|tool|subagent|grep|here|first|now)\b"));

static REASON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\s,;(—–-]+(?:because|since|so\ that|weil|porque|parce\ que)\s"));

/// A condition that the rule after it needs.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[\s*]*(?:if|when|whenever|for|in|on|before|after|while|unless|during)\b")
});

/// A heading whose items are all prohibitions, or all obligations.
static RULE_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[\s*]*(?:you\ must\ )?(?:never|always|do\ not|don['’]t|must\ not|avoid)[\s*:]*$")
});

/// The standing rules of an instruction file such as `CLAUDE.md`, as suggested pins. A rule's key
/// depends on its words alone, so it is the same each time the file is read.
pub fn rules_in(text: &str) -> Vec<Pin> {
    pins(text, RULES_IN_A_FILE, |sentence| {
        under_rule_heading(sentence).or_else(|| rule(sentence.text, true))
    })
}

/// The standing rules and values in a message from the user.
pub fn said_by_user(text: &str) -> Vec<Pin> {
    let typed = text.len() <= TYPED_BYTES;
    pins(text, RULES_IN_A_MESSAGE, |sentence| {
        under_rule_heading(sentence).or_else(|| rule(sentence.text, typed))
    })
}

/// The decisions that the agent stated with a reason.
pub fn decided_by_agent(text: &str) -> Vec<Pin> {
    // This runs on every turn, and nearly all of them end here.
    if !text.contains(" because ") && !text.contains(" since ") {
        return Vec::new();
    }
    pins(text, RULES_IN_A_MESSAGE, |sentence| {
        let (decision, reason) = split_reason(sentence.text);
        let stands = reason.is_some()
            && DECISION.is_match(decision)
            && !NEXT_STEP.is_match(decision)
            && !sentence.text.ends_with([':', '?']);
        stands.then(|| sentence.text.to_owned())
    })
}

/// The key that a suggestion with this text gets. It gives away none of the words.
pub fn key_for(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!("rule-{:010x}", xxh3_64(words.format(" ").to_string().as_bytes()) >> 24)
}

/// A statement, and the reason that it gives for itself.
pub fn split_reason(text: &str) -> (&str, Option<&str>) {
    match REASON.find(text) {
        Some(link) if link.start() > 0 && text[link.end()..].contains(' ') => {
            (&text[..link.start()], Some(&text[link.end()..]))
        }
        _ => (text, None),
    }
}

fn pins(text: &str, most: usize, find: impl Fn(&Sentence<'_>) -> Option<String>) -> Vec<Pin> {
    sentences(text.trim_start_matches('\u{feff}'))
        .iter()
        .filter(|found| found.setting == Setting::Prose && found.text.len() <= *RULE_BYTES.end())
        .filter_map(find)
        .filter(|statement| RULE_BYTES.contains(&statement.len()))
        .map(|statement| pin(&statement))
        .unique_by(|pin| pin.key.clone())
        .take(most)
        .collect()
}

fn pin(statement: &str) -> Pin {
    let plain = statement.replace("**", "").split_whitespace().join(" ");
    let (text, rationale) = split_reason(&plain);
    Pin {
        key: key_for(text),
        text: Some(text.to_owned()),
        rationale: rationale.map(str::to_owned),
        suggested: true,
        ..Pin::default()
    }
}

fn under_rule_heading(sentence: &Sentence<'_>) -> Option<String> {
    let heading = sentence.heading.filter(|heading| RULE_HEADING.is_match(heading))?;
    let stands_alone = COMMAND.is_match(sentence.text) || sentence.text.ends_with(':');
    (!stands_alone).then(|| format!("{}: {}", heading.trim_matches([' ', '*', ':']), sentence.text))
}

/// The rule in a sentence. Statements count, besides commands, if the text is its author's own.
fn rule(sentence: &str, statements_count: bool) -> Option<String> {
    let command = COMMAND.captures(sentence).and_then(|found| found.get(1));
    let rule = match command {
        Some(opening) => &sentence[opening.start()..],
        None if statements_count && (OBLIGATION.is_match(sentence) || VALUE.is_match(sentence)) => {
            sentence
        }
        None => return None,
    };
    // An odd quotation mark shows that the rule is inside a quotation.
    let is_quoted = rule.matches(['"', '“', '”']).count() % 2 == 1;
    if is_quoted || NOT_A_RULE.is_match(rule) || PASTED.is_match(sentence) {
        return None;
    }
    Some(if CONDITION.is_match(sentence) { sentence } else { rule }.to_owned())
}

#[cfg(test)]
mod tests;
