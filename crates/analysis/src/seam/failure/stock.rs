//! Text that is no summary, whatever the session: an error, a refusal, a fallback or tool calls.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::text::sentences::sentences;

use crate::pattern::pattern;

/// A longer text has some content, whatever it opens with.
const ERROR_BYTES: usize = 1_000;
/// The most prose that leads up to tool calls which stand in for a summary.
const LEAD_IN_BYTES: usize = 300;

/// How an error opens. So may a summary whose subject is one.
static ERROR_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^ (?: <[a-z_]+> | [\s\[(<*\#`"'⚠️❌] )*
          (?:(?:api|internal|server|fatal|unexpected|unknown|connection|network|http|request|stream)\ )*
          (?: [a-z.]*error | [a-z.]*exception | fehler | erreur | erro | errore | ошибка | 错误 | エラー )
          (?: \s*[:：(\[\]!] | \.?\s*$ | \ [0-9]{3}\b | \ code\b | \ -\s
            | \ (?:generating|creating|summari[sz]ing|compacting|calling|while|during|occurred)\b )"#,
    )
});

/// What a provider or a summariser says of its own failure.
static PROVIDER_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\b(?: [45][0-9]{2} | rate[\ _]?limit[a-z_]* | too\ (?:many|long|large) | overloaded[a-z_]* | quota
               | timed?\ ?out | deadline\ exceeded | unavailable | try\ again | retry | slow\ down
               | context[\ _](?:length|window)[a-z_]* | tokens | api[\ _]key | credits? | billing
               | connection | socket | upstream | econn[a-z]+ | request[\ _]id | model
               | summar[a-z]+ | compact[a-z]* | (?:api|internal|server|unknown|network)\ error )\b
           | \{\s*["']"#,
    )
});

/// Openings that no summary has.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^ (?: <[a-z_]+> | [\s\[(<*\#`"'⚠️❌] )*
          (?: \{ \s* "(?: error" | type":\s*"error )
            | traceback\ \(most | !doctype\ html | html>
            | error\W*$
            | (?:an?\ (?:[a-z]+\ )?error\ (?:has\ )?occurred | something\ went\ wrong)
            | (?:http\ |status\ )?[45][0-9]{2}\b[\s:-]*
              (?: $ | too\ many | rate\ limit | bad | internal | service | gateway | unauthori[sz]ed
                | forbidden | overloaded | request | not\ found | payload | \{ )
            | (?: rate\ limit | context\ (?:length|window) | (?:token|usage)\ limit | quota
                | maximum\ context\ length )\ (?:was\ )?(?:exceeded|reached)
            | (?: prompt | input | (?:previous\ )?conversation )\ (?:is\ |was\ )?too\ long
            | (?: (?:the\ )?(?:request|operation|connection)\ (?:timed\ out|failed|was\ aborted)
                | overloaded | timeout | timed\ out | service\ unavailable | too\ many\ requests
                | bad\ gateway | null | none | undefined | n/a | nan | object\ object | \.\.\. | … )
              (?: [\s.\])>"']*$ | \ after\ [0-9] | [.,]\ please )
            | no\ (?: summary | content | response | (?:prior\ |previous\ )?(?:conversation|messages?|history|context) )\b
              (?: [\s.\])>]*$ | \ (?:was\ |is\ )?(?:available|provided|generated|requested|to\ summari[sz]e) )
            | (?: i['’]m\ sorry | i\ am\ sorry | sorry | i\ apologi[sz]e | (?:my\ )?apologies
                | unfortunately,?\ i | as\ an\ ai | there\ is\ nothing\ to\ summari[sz]e
                | i\ (?:can(?:not|['’]t)|won['’]t|am\ unable\ to|am\ not\ able\ to)\ (?:help|assist|summari[sz]e|provide|comply|do\ that)
                | i['’]m\ (?:unable|not\ able)\ to
                | i\ (?:do\ not|don['’]t)\ (?:have|see)\ (?:access|any|enough|a\ conversation)
                | es\ tut\ mir\ leid | lo\ siento | je\ suis\ d )\b
            | 抱歉 | 对不起 | 申し訳 )"#,
    )
});

/// Says that no summary was made, or only that history was removed.
static FALLBACK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: (?: failed\ to | unable\ to | could\ not | couldn['’]t | cannot | too\ (?:long|large)\ to )
                \ (?:be\ )? (?: summari[sz]ed? | compact(?:ed)?
                              | (?:generate|create|produce)\ (?:an?\ |the\ )?(?:[a-z]+\ )?summary )
              | (?: summary | summari[sz]ation | compaction )(?:\ generation)?\ (?:is\ |was\ )?
                (?: failed | error | unavailable | not\ available | could\ not | timed\ out | skipped )
              | no\ summary | without\ (?:a\ )?summary
              | (?: (?:earlier|older|previous|prior|[0-9]+)\ (?:conversation\ )?(?:messages?|turns?|conversation|context|history)
                  | (?:conversation|chat)\ history | context )
                \ (?:(?:was|were|has|have|been)\ )* (?: truncated | removed | omitted | dropped | trimmed | cleared | compacted ) )\b",
    )
});

/// Words for the context and its size, of which the rest of a fallback is made.
static CONTEXT_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: context | conversation | messages | turns | history | tokens | limits? | continue )\b",
    )
});

/// How the common chat templates write a call.
static CALL_MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?m) (?:^|[.:]\ *) (?:```[a-z_]*\s*)?
           (?: <[|｜]? (?:[a-z]+[:|｜])? (?: tool[_▁\ ]?(?:call|use|code) | function(?:_call|=) | invoke\b | python_tag )
             | \[ (?:assistant\ )? tool[_\ ]?(?:call|use)s? [\]:]
             | (?:assistant\ )? to=[a-z_]+\. | functions\.[a-z_]+[:(]
             | [\[\s]* \{ [^\n]{0,80}? \s* "(?: tool_calls | tool_use | function_call | tool | arguments )" )"#,
    )
});

static BARE_CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*[a-z_][a-z0-9_.]*\(.*\);?\s*$"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stock {
    Blank,
    Error,
    Fallback,
    ToolCalls,
}

impl Stock {
    /// What the body of a summary is, if it is no summary.
    pub fn of(body: &str) -> Option<Self> {
        if body.is_empty() {
            Some(Self::Blank)
        } else if is_error(body) || body.len() <= ERROR_BYTES && FAILURE.is_match(body) {
            Some(Self::Error)
        } else if is_fallback(body) {
            Some(Self::Fallback)
        } else {
            is_tool_calls(body).then_some(Self::ToolCalls)
        }
    }
}

pub fn opens_as_error(text: &str) -> bool {
    text.len() <= ERROR_BYTES && ERROR_LABEL.is_match(text)
}

/// A provider's error talks of nothing else, where a summary that opens with one goes on to the work.
fn is_error(body: &str) -> bool {
    opens_as_error(body) && is_mostly(body, |sentence| PROVIDER_WORDS.is_match(sentence))
}

fn is_fallback(body: &str) -> bool {
    body.len() <= ERROR_BYTES
        && FALLBACK.is_match(body)
        && is_mostly(body, |text| FALLBACK.is_match(text) || CONTEXT_WORDS.is_match(text))
}

fn is_tool_calls(body: &str) -> bool {
    let is_marked_up = body.ends_with(['>', '}', ']', ')', '`'])
        && CALL_MARKUP.find(body).is_some_and(|markup| markup.start() <= LEAD_IN_BYTES);
    is_marked_up || body.lines().all(|line| line.is_empty() || BARE_CALL.is_match(line))
}

/// Whether the sentences that fit make up over two thirds of the text.
fn is_mostly(text: &str, fits: impl Fn(&str) -> bool) -> bool {
    let fitting = sentences(text).into_iter().filter(|sentence| fits(sentence.text));
    3 * fitting.map(|sentence| sentence.text.len()).sum::<usize>() > 2 * text.len()
}
