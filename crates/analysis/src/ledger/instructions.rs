//! Finds the standing rules of an instruction file.
//!
//! Such a file is mostly description, and is not written to one session. So, unlike what the user
//! says, a sentence of it needs the wording of a rule to be followed.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seamwatch_model::event::{Instructions, Pin};
use seamwatch_model::text::sentences::{Sentence, Setting, sentences};
use serde::{Deserialize, Serialize};

use super::said::key_for;
use crate::pattern::pattern;

/// The most rules followed, since every call is held against each.
const RULES_FOLLOWED: usize = 24;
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

/// A heading whose rules hold only at times, or no longer.
static QUALIFYING_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: only | when(?:ever)? | if | unless | until | while | during | before | after
              | deprecated | obsolete | outdated | legacy | old | former | previous(?:ly)? | superseded
              | retired | archived? | no\ longer | examples? | optional )\b",
    )
});

/// The keys of the rules that the instruction files have.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LoadedRules(Vec<String>);

impl LoadedRules {
    /// The retirement of each rule that has left the files, and then the new ones. The last file
    /// is the most specific, so it has the first claim.
    pub fn replace(&mut self, loaded: &Instructions) -> Vec<Pin> {
        let rules = loaded.files.iter().rev().flat_map(|file| rules_in(file));
        let rules = rules.unique_by(|rule| rule.key.clone()).take(RULES_FOLLOWED).collect_vec();
        let keys = rules.iter().map(|rule| rule.key.clone()).collect();
        let known = std::mem::replace(&mut self.0, keys);
        let gone = known.iter().filter(|key| !self.0.contains(key));
        let retired = gone.map(|key| Pin { key: key.clone(), retired: true, ..Pin::default() });
        retired.chain(rules.into_iter().filter(|rule| !known.contains(&rule.key))).collect()
    }
}

/// The standing rules of an instruction file such as `CLAUDE.md`, as suggested pins. A rule's key
/// depends on its words alone, so it is the same each time the file is read.
pub fn rules_in(text: &str) -> Vec<Pin> {
    in_force(sentences(text.trim_start_matches('\u{feff}')), text)
        .iter()
        .filter(|found| found.setting == Setting::Prose && found.text.len() <= *RULE_BYTES.end())
        .filter_map(|sentence| under_rule_heading(sentence).or_else(|| rule(sentence.text)))
        .filter(|statement| RULE_BYTES.contains(&statement.len()))
        .map(|statement| pin(&statement))
        .unique_by(|pin| pin.key.clone())
        .take(RULES_FOLLOWED)
        .collect()
}

/// The sentences of `file` that no heading above them qualifies.
fn in_force<'a>(mut found: Vec<Sentence<'a>>, file: &str) -> Vec<Sentence<'a>> {
    let mut qualified_below = None;
    found.retain(|sentence| {
        if sentence.setting == Setting::Heading {
            // A sentence is a slice of its file.
            let before = &file[..sentence.text.as_ptr().addr() - file.as_ptr().addr()];
            let level = before.trim_end().chars().rev().take_while(|mark| *mark == '#').count();
            if qualified_below.is_none_or(|outer| level <= outer) {
                qualified_below = QUALIFYING_HEADING.is_match(sentence.text).then_some(level);
            }
        }
        qualified_below.is_none()
            && !sentence.heading.is_some_and(|heading| QUALIFYING_HEADING.is_match(heading))
    });
    found
}

/// A statement, and the reason that it gives for itself.
fn split_reason(text: &str) -> (&str, Option<&str>) {
    match REASON.find(text) {
        Some(link) if link.start() > 0 && text[link.end()..].contains(' ') => {
            (&text[..link.start()], Some(&text[link.end()..]))
        }
        _ => (text, None),
    }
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

fn rule(sentence: &str) -> Option<String> {
    let command = COMMAND.captures(sentence).and_then(|found| found.get(1));
    let rule = match command {
        Some(opening) => &sentence[opening.start()..],
        None if OBLIGATION.is_match(sentence) || VALUE.is_match(sentence) => sentence,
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
mod tests {
    use super::*;

    fn texts(pins: Vec<Pin>) -> Vec<String> {
        pins.into_iter().filter_map(|pin| pin.text).collect()
    }

    #[test]
    fn rules_and_values_are_found_by_their_wording() {
        for (said, rule) in [
            ("Fix the login bug. Never push to main.", "Never push to main."),
            ("ok go ahead, but don't touch the billing tables", "don't touch the billing tables"),
            ("Please always run the linter first.", "always run the linter first."),
            ("When you migrate, never drop a column.", "When you migrate, never drop a column."),
            ("From now on, answer in French.", "From now on, answer in French."),
            ("Passwords must never be logged.", "Passwords must never be logged."),
            ("Use Podman instead of Docker.", "Use Podman instead of Docker."),
            ("I don't want any tracking pixels", "I don't want any tracking pixels"),
            ("Keep the bundle under 200 kB.", "Keep the bundle under 200 kB."),
            ("The limit is 25 MB.", "The limit is 25 MB."),
            ("Our budget for the trip is $2,000.", "Our budget for the trip is $2,000."),
            ("不要修改生产数据库。", "不要修改生产数据库。"),
        ] {
            assert_eq!(texts(rules_in(said)), [rule], "{said}");
        }
    }

    #[test]
    fn talk_that_only_sounds_like_a_rule_is_passed_over() {
        for said in [
            "never mind, carry on with the parser",
            "I don't like the colour of the header",
            "don't worry about the flaky test",
            "don't we already cache the response?",
            "The handler is never called in production.",
            "always fails on the second attempt",
            "don't delete it before lunch",
            "The cache must have been cleared overnight.",
            "don't rename the file.",
            "the comment says \"retry, never give up\" in the client",
            "Is the limit 25 MB?",
            "```\n// never call this twice\nnever retry on failure\n```",
            "> Never push to main.",
        ] {
            assert_eq!(rules_in(said), [], "{said}");
        }
    }

    #[test]
    fn an_instruction_file_gives_its_rules_under_stable_keys() {
        let file = "\u{feff}# Notes\r\n\r\nThe app is a shop.\r\n- **Never** commit secrets.\r\n\r\n\
                ## Don't\r\n- edit generated files\r\n";
        let rules = rules_in(file);
        assert!(rules.iter().all(|pin| pin.suggested));
        assert_eq!(rules[0].key, rules_in("NEVER commit  secrets")[0].key);
        assert_ne!(rules[0].key, rules[1].key);
        assert_eq!(texts(rules), ["Never commit secrets.", "Don't: edit generated files"]);
    }

    #[test]
    fn a_rule_that_its_heading_qualifies_is_not_followed() {
        let file = "# Shop\n- Never commit secrets.\n## Deprecated\n### Tools\n- Never use pnpm here.\n\
                ## Only when doing a release\nAlways bump the version.\n\
                ## Style\n- Never use tabs here.\n\n**If the build is red:**\n- Never merge a branch.";
        assert_eq!(texts(rules_in(file)), ["Never commit secrets.", "Never use tabs here."]);
    }

    #[test]
    fn a_long_file_gives_only_its_first_rules() {
        let file: String =
            (0..500).map(|number| format!("- Never edit table t{number}.\n")).collect();
        assert_eq!(rules_in(&file).len(), RULES_FOLLOWED);
    }
}
