//! The user's words inside tool results: answers to the agent's questions, and reasons for refusals.

use itertools::Itertools;
use serde_json::Value;

use crate::files::harness::fields::{answer_to, list, paragraphs, string, texts};

const REFUSAL: &str = "The user doesn't want to proceed with this tool use.";
const REASON_OPENINGS: [&str; 2] = [
    "To tell you how to proceed, the user said:",
    "The user provided the following reason for the rejection:",
];
/// What Claude Code adds after a reason, or writes in place of one.
const NOT_TYPED: [&str; 3] = [
    "Note: The user's next message",
    "<system-reminder>",
    "The user wants to clarify these questions",
];
/// Stands for the choice of a user who wrote a note and chose nothing.
const NO_CHOICE: &str = "(notes only)";

/// What the user said in the tool results of `record`, which is usually nothing.
pub fn replies(record: &Value) -> String {
    let answers = answers(&record["toolUseResult"]);
    let reasons = list(&record["message"]["content"]).iter().filter_map(reason).unique();
    paragraphs([answers.as_str()].into_iter().chain(reasons))
}

/// The answers to `AskUserQuestion`.
fn answers(result: &Value) -> String {
    let questions = list(&result["questions"]).iter().filter_map(|it| string(&it["question"]));
    let answered = questions.unique().filter_map(|question| {
        let choice = string(&result["answers"][question]).filter(|&choice| choice != NO_CHOICE);
        let notes = string(&result["annotations"][question]["notes"]);
        answer_to(question, &choice.into_iter().chain(notes).unique().join("\n"))
    });
    let free_text = string(&result["response"]).filter(|_| result["questions"].is_array());
    answered.chain(free_text.map(str::to_owned)).join("\n\n")
}

fn reason(block: &Value) -> Option<&str> {
    let message = texts(&block["content"]).next().filter(|_| block["is_error"] == true)?;
    let rest = message.strip_prefix(REFUSAL)?;
    let (_, reason) = REASON_OPENINGS.iter().find_map(|opening| rest.split_once(opening))?;
    let end = NOT_TYPED.iter().filter_map(|addition| reason.find(addition)).min();
    Some(&reason[..end.unwrap_or(reason.len())])
}
