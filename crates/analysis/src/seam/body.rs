//! A summary without the words that a harness puts around it.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::text::sentences::opening;

use crate::pattern::pattern;

/// The most that a harness writes on either side.
const FRAME_BYTES: usize = 800;

/// A first line that announces the summary, a label for it, or an opening tag.
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?: [^\n]* \b(?: being\ continued | summar[a-z]+\ (?:below|follows) )\b [^\n:]* [.:]
             | (?: [^\n]* \b(?: here | following | below | this\ is )\b [^\n]* | [\#*\[\ ]*
                 (?:(?: the | previous | prior | earlier | conversation | chat | session | context | compaction )\ )* )
               \b summary (?: \ (?:of|produced|from|so\ far) [^\n:]* )? [*\]]* :
             | [\#*\[\ ]+ (?:[a-z]+\ ){0,3} summary [*\]\ ]* (?:\n|$)
             | (?: zusammenfassung | resumen | résumé | resumo | 摘要 | 总结 | 要約 ) [^\n:：]{0,60} [:：]
             | </? (?:[a-z]+[_-])* (?: summary | analysis ) > )",
    )
});

/// A last line that tells the agent to carry on, or a closing tag.
static TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: (?:^|\n) (?: (?:please\ )? (?:continue|resume)\ the\ conversation
                         | if\ you\ need [^\n]* \b(?: transcript | compaction ) ) [^\n]*
            | </ (?:[a-z]+[_-])* summary > )$",
    )
});

pub fn body(summary: &str) -> &str {
    let mut rest = trimmed(summary);
    // A frame has a few parts at most, and each search costs as much as the last.
    for _ in 0..4 {
        if let Some(preamble) = PREAMBLE.find(opening(rest, FRAME_BYTES)) {
            rest = trimmed(&rest[preamble.end()..]);
        }
        let tail = rest.ceil_char_boundary(rest.len().saturating_sub(FRAME_BYTES));
        if let Some(trailer) = TRAILER.find_at(rest, tail) {
            rest = trimmed(&rest[..trailer.start()]);
        }
    }
    rest
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}".contains(c))
}
