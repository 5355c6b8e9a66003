//! What Codex's items say.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::event::{Compaction, Usage};
use serde_json::Value;

use crate::files::harness::fields::{
    list, paragraphs, string, texts, usage_within, without_injected,
};

const INJECTED: [&str; 12] = [
    "environment_context",
    "codex_internal_context",
    "goal_context",
    "user_instructions",
    "user_shell_command",
    "user_action",
    "subagent_notification",
    "turn_aborted",
    "hook_prompt",
    "skill",
    "image",
    "/image",
];

const SUMMARY_PREAMBLE: &str = "Another language model started to solve this problem";

/// The ways in which the heading of a tool's output says that it failed.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?m)^(Process exited with code|Exit code:) -?[1-9]",
        r"|\A(\w+ )?(verification )?failed\b",
        r#"|"metadata":\s*\{\s*"exit_code":\s*-?[1-9]"#,
    ))
    .expect("the pattern is valid")
});

/// The user's own words in a message. Newer releases say what each block is.
pub fn typed(message: &Value) -> String {
    if message["role"] != "user" {
        return String::new();
    }
    let content = &message["content"];
    let kinds = list(&message["internal_chat_message_metadata_passthrough"]["content_item_kinds"]);
    let is_typed = |at: usize| {
        let kind = kinds.get(at).and_then(string).filter(|_| kinds.len() == list(content).len());
        kind.is_none_or(|kind| kind.starts_with("user.") || kind == "unknown")
    };
    let blocks = list(content).iter().enumerate().filter(|(at, _)| is_typed(*at));
    let blocks =
        string(content).into_iter().chain(blocks.filter_map(|(_, it)| string(&it["text"])));
    let words = blocks.map(|text| without_injected(text, &INJECTED));
    paragraphs(words.filter(|text| !text.starts_with("# AGENTS.md")))
}

/// The texts that hooks added in a message. Older releases do not say what a block is, but their
/// own are tagged.
pub fn added_by_hooks(message: &Value) -> impl Iterator<Item = &str> {
    let kinds = list(&message["internal_chat_message_metadata_passthrough"]["content_item_kinds"]);
    let blocks = texts(&message["content"]).filter(|_| message["role"] == "developer");
    let is_added = |(at, text): &(usize, &str)| match kinds.get(*at) {
        Some(kind) => kind == "hooks.additional_context",
        None => !text.starts_with('<'),
    };
    blocks.enumerate().filter(is_added).map(|(_, text)| text)
}

/// The text of the `AGENTS.md` files, if a message gives them to the model.
pub fn instructions(message: &Value) -> Option<&str> {
    let block = texts(&message["content"]).find(|text| text.starts_with("# AGENTS.md"))?;
    let (_, rest) = block.split_once("<INSTRUCTIONS>")?;
    Some(rest.rsplit_once("</INSTRUCTIONS>")?.0.trim())
}

/// Only the heading counts, since the output below it may quote anything.
pub fn has_failed(output: &Value) -> bool {
    call_failed(texts(output).next().unwrap_or_default())
}

pub fn call_failed(text: &str) -> bool {
    FAILURE.is_match(text.split("\nOutput:").next().unwrap_or(text))
}

pub fn usage(counts: &Value) -> Usage {
    usage_within(
        &counts["input_tokens"],
        &counts["cached_input_tokens"],
        &counts["cache_write_input_tokens"],
        &counts["output_tokens"],
    )
}

pub fn compaction(payload: &Value) -> Compaction {
    // The message is empty when the provider made the summary, which is then encrypted.
    let summary = string(&payload["message"]);
    let is_spoken = |item: &&Value| item["role"] == "user" || item["role"] == "assistant";
    let kept = list(&payload["replacement_history"]).iter().filter(is_spoken);
    let kept = kept.flat_map(|item| texts(&item["content"])).filter(|text| Some(*text) != summary);
    let unwrap = |summary: &str| match summary.strip_prefix(SUMMARY_PREAMBLE) {
        Some(rest) => rest.split_once('\n').map_or("", |(_, rest)| rest).trim().to_owned(),
        None => summary.to_owned(),
    };
    Compaction {
        summary_text: summary.map(unwrap),
        retained_text: Some(paragraphs(kept)).filter(|text| !text.is_empty()),
        ..Compaction::default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failure_is_read_from_the_heading_of_the_output() {
        for (output, failed) in [
            (json!("Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n"), true),
            (json!("Exit code: 0\nOutput:\nExit code: 1"), false),
            (json!("apply_patch verification failed: no such line"), true),
            (json!([{"text": "Script failed\nOutput:\n"}]), true),
            (json!([{"text": "Script completed\nOutput:\n"}, {"text": "test failed"}]), false),
            (json!(r#"{"output":"no","metadata":{"exit_code":127}}"#), true),
            (json!(r#"{"output":"ok","metadata":{"exit_code":0}}"#), false),
        ] {
            assert_eq!(has_failed(&output), failed, "{output}");
        }
    }
}
