//! What is known to be left in context after a boundary.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::event::{Payload, Trigger};
use seamwatch_model::settings::Prose;

use crate::pattern::pattern;
use crate::step::Step;

/// A longer text has some content, whatever it opens with.
const FAILURE_BYTES: usize = 600;

/// How an error or a refusal opens. A summary may well tell of an error, but does not start as one.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^ (?: <[a-z_]+> | summary: | [\s\[(<*\#`"'⚠️❌] )*
          (?: (?:(?:api|internal|server|fatal|unexpected|unknown|connection|network|http|request)\ )*
              (?:[a-z.]*error | [a-z.]*exception)
              (?: \s*[:(\[\]!] | \.?\s*$ | \ [0-9]{3}\b | \ code\b | \ -\s
                | \ (?:generating|creating|summari[sz]ing|compacting|calling|while|during|occurred)\b )
            | \{ \s* "(?: error" | type":\s*"error )
            | traceback\ \(most
            | (?:an?\ (?:[a-z]+\ )?error\ (?:has\ )?occurred | something\ went\ wrong)
            | (?:http\ |status\ )?[45][0-9]{2}\b[\s:-]*
              (?: $ | too\ many | rate\ limit | bad | internal | service | gateway | unauthori[sz]ed
                | forbidden | overloaded | request | not\ found | payload )
            | (?: rate\ limit | context\ (?:length|window) | (?:token|usage)\ limit | quota
                | maximum\ context\ length )\ (?:was\ )?(?:exceeded|reached)
            | (?: prompt | input | (?:previous\ )?conversation )\ (?:is\ |was\ )?too\ long
            | (?: (?:the\ )?(?:request|operation|connection)\ (?:timed\ out|failed|was\ aborted)
                | overloaded | timeout | timed\ out | service\ unavailable | too\ many\ requests
                | bad\ gateway | null | none | undefined | n/a | nan | object\ object | \.\.\. | … )
              (?: [\s.\])>"']*$ | \ after\ [0-9] | [.,]\ please )
            | (?: failed\ to | unable\ to | could\ not | couldn['’]t | cannot )
              \ (?: summari[sz]e | compact | (?:generate|create|produce)\ (?:an?\ |the\ )?(?:[a-z]+\ )?summary )
            | (?: summary | summari[sz]ation | compaction )(?:\ generation)?
              \ (?: failed | error | (?:is\ )?(?:unavailable|not\ available) | could\ not )
            | no\ (?: summary | content | response | (?:prior\ |previous\ )?(?:conversation|messages?|history) )\b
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

/// Whether a summary is blank, or short and only an error message or a stock apology.
pub fn summary_failed(summary: &str) -> bool {
    let summary =
        summary.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}".contains(c));
    let inside_tags = summary.trim_start_matches("<summary>").trim_end_matches("</summary>").trim();
    inside_tags.is_empty() || summary.len() <= FAILURE_BYTES && FAILURE.is_match(inside_tags)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Summary<'a> {
    Written(&'a str),
    Failed(&'a str),
    /// There may be one, and it cannot be read.
    Opaque,
    /// Messages were evicted with no summary, so the retained text is all that is left.
    Omitted,
    /// Only tool results were cleared, and the conversation is still there.
    Needless,
}

impl<'a> Summary<'a> {
    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Written(text) | Self::Failed(text) => Some(text),
            Self::Opaque | Self::Omitted | Self::Needless => None,
        }
    }
}

pub struct Remains<'a> {
    pub summary: Summary<'a>,
    pub retained: Option<&'a str>,
    pub trigger: Option<Trigger>,
    is_readable: bool,
}

impl<'a> Remains<'a> {
    /// What the boundary that `step` opens leaves behind.
    pub fn after(step: &Step<'a>) -> Self {
        let is_readable = step.settings.prose == Prose::Keep;
        let Payload::Compaction(compaction) = &step.entry.payload else {
            return Self { summary: Summary::Opaque, retained: None, trigger: None, is_readable };
        };
        let trigger = compaction.known_trigger();
        let retained = compaction.retained_text.as_deref().filter(|_| is_readable);
        let summary = match (compaction.summary_text.as_deref(), trigger) {
            (Some(text), _) if summary_failed(text) => Summary::Failed(text),
            _ if !is_readable => Summary::Opaque,
            (Some(text), _) => Summary::Written(text),
            (None, Some(Trigger::Microcompaction)) => Summary::Needless,
            (None, Some(Trigger::Eviction)) if retained.is_some() => Summary::Omitted,
            (None, _) => Summary::Opaque,
        };
        Self { summary, retained, trigger, is_readable }
    }

    /// Whether [`Self::texts`] is all that is left, so that what it lacks is gone.
    pub fn is_whole(&self) -> bool {
        self.is_readable && !matches!(self.summary, Summary::Opaque | Summary::Needless)
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.summary.text().into_iter().chain(self.retained)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_and_apologies_are_failed_summaries() {
        for summary in [
            "",
            " \n\u{feff}",
            "<summary>\n</summary>",
            "Error generating summary: 429 rate limit exceeded",
            "API Error: 529 {\"type\":\"overloaded_error\"}",
            "{\"error\": {\"message\": \"quota\"}}",
            "openai.RateLimitError: slow down",
            "503 Service Unavailable",
            "Request timed out.",
            "Previous conversation was too long to summarize.",
            "[Summary unavailable]",
            "(no summary available)",
            "Failed to generate a summary.",
            "I'm sorry, but I can't help with that.",
            "I don't have access to the earlier conversation.",
            "None",
            "[object Object]",
        ] {
            assert!(summary_failed(summary), "{summary:?}");
        }
    }

    #[test]
    fn a_short_summary_that_tells_of_errors_has_not_failed() {
        for summary in [
            "The importer now backs off on a 429 rate limit error. Docs remain.",
            "Error handling was added to the importer",
            "Timeout raised to 90 s; tests pass.",
            "None of the tests fail now.",
            "500 invoices were migrated.",
            "Failed to reproduce the bug; next, try the staging data.",
            "The user said sorry for the delay and wants a refund.",
            "No messages are lost since the queue fix.",
            "Done.",
        ] {
            assert!(!summary_failed(summary), "{summary:?}");
        }
    }
}
