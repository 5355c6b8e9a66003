//! Tells the words of the user and of the model from what Claude Code wraps around them.

use serde_json::Value;

use crate::files::harness::fields::{paragraphs, texts, without_injected};

const INJECTED: [&str; 8] = [
    "system-reminder",
    "ide_",
    "local-command-",
    "bash-",
    "task-notification",
    "teammate-message",
    "user-prompt-submit-hook",
    "user-memory-input",
];

/// Commands whose arguments are for the harness.
const SETTINGS_COMMANDS: [&str; 5] = ["/compact", "/model", "/effort", "/rename", "/resume"];

const PREAMBLE: &str = "This session is being continued from a previous conversation";
const TRAILERS: [&str; 5] = [
    "If you need specific details from before compaction",
    "Please continue the conversation from where we left",
    "Continue the conversation from where it left off",
    "Recent messages are preserved verbatim",
    "The messages after this summary are",
];

/// What the user typed, which is nothing for a record that the harness made up.
pub fn typed(content: &Value) -> String {
    let blocks = texts(content).map(|text| without_injected(text, &INJECTED));
    let text = paragraphs(blocks.filter(|text| !text.starts_with("[Request interrupted")));
    if text.starts_with("<command-") { command(&text).unwrap_or_default() } else { text }
}

/// A slash command as it was typed, if it asks the model for something. One that stands for a
/// prompt is written with its message first.
fn command(text: &str) -> Option<String> {
    let name = element(text, "command-name")?;
    let arguments = element(text, "command-args").unwrap_or_default();
    let asks = text.starts_with("<command-message>") || !arguments.is_empty();
    (asks && !SETTINGS_COMMANDS.contains(&name))
        .then(|| format!("{name} {arguments}").trim_end().to_owned())
}

fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0.trim())
}

/// The summary alone. With its fixed wrapping, even a blank one would pass for a paragraph.
pub fn summary(wrapped: &str) -> &str {
    let mut text = wrapped;
    if text.starts_with(PREAMBLE) {
        text = text.split_once('\n').map_or("", |(_, rest)| rest);
    }
    loop {
        let (before, last_line) = text.trim_end().rsplit_once('\n').unwrap_or(("", text));
        if !TRAILERS.iter().any(|trailer| last_line.starts_with(trailer)) {
            break;
        }
        text = before;
    }
    let text = without_injected(text, &INJECTED);
    text.strip_prefix("Summary:").unwrap_or(text).trim()
}

/// Where the wrapping of a summary says that the whole conversation is.
pub fn named_transcript(wrapped: &str) -> Option<&str> {
    wrapped.lines().rfind(|line| line.starts_with(TRAILERS[0]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_the_user_typed_is_a_prompt() {
        let slash = |name, arguments| {
            format!("<command-name>{name}</command-name><command-args>{arguments}</command-args>")
        };
        for (content, expected) in [
            (json!("Fix the build"), "Fix the build"),
            (
                json!([{"text": "<ide_opened_file>a.rs</ide_opened_file>"}, {"text": "Why?"}]),
                "Why?",
            ),
            (json!("<local-command-stdout>Compacted</local-command-stdout>"), ""),
            (json!([{"text": "[Request interrupted by user]"}]), ""),
            (json!(slash("/compact", "keep the plan")), ""),
            (json!(slash("/clear", "")), ""),
            (json!(slash("/review", "the parser")), "/review the parser"),
            (json!(format!("<command-message>x</command-message>{}", slash("/ship", ""))), "/ship"),
        ] {
            assert_eq!(typed(&content), expected, "{content}");
        }
    }

    #[test]
    fn a_summary_loses_its_wrapping() {
        let wrap = |summary| {
            let [details, go_on, ..] = TRAILERS;
            format!("{PREAMBLE}.\n\nSummary:\n{summary}\n\n{details}, see a.jsonl\n{go_on} off.")
        };
        assert_eq!(summary(&wrap("Tokens last a week.\n\nDone.")), "Tokens last a week.\n\nDone.");
        assert_eq!(summary(&wrap("")), "");
        assert_eq!(summary("Never wrapped."), "Never wrapped.");
    }
}
