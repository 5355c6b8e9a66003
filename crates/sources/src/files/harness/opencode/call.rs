//! A tool call with its result, which both versions keep in one `state`.

use itertools::Itertools;
use serde_json::Value;

use super::OpenCode;
use crate::files::harness::fields::{answer_to, arguments, list, number, paragraphs, string};

const REFUSAL: &str =
    "The user rejected permission to use this specific tool call with the following feedback:";

impl OpenCode {
    /// `id` names the call, and what the user said in its result.
    pub(super) fn call(&mut self, id: &str, name: &Value, state: &Value, output: &Value) {
        let (name, input) = (string(name).unwrap_or(""), arguments(&state["input"]));
        let exit = number(&state["metadata"]["exit"]).unwrap_or(0.0);
        let failed = state["status"] == "error" || exit != 0.0;
        self.recorder.call(Some(id), name, &input);
        self.recorder.result(Some(id), failed, output);

        let reply = match name {
            _ if state["status"] == "error" => paragraphs(reason(output)),
            "question" => answers(&input["questions"], &state["metadata"]["answers"]),
            _ => return,
        };
        self.recorder.interject(id, reply);
    }
}

fn reason(error: &Value) -> Option<&str> {
    string(error)?.trim_start_matches("Error: ").strip_prefix(REFUSAL)
}

/// Each question has a list of choices.
fn answers(questions: &Value, answers: &Value) -> String {
    let answer = |(question, choices): (&Value, &Value)| {
        let choices = list(choices).iter().filter_map(string).join(", ");
        answer_to(string(&question["question"])?, &choices)
    };
    list(questions).iter().zip(list(answers)).filter_map(answer).join("\n\n")
}
