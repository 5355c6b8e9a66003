//! Routine work, made by filling a few lines with the things that a task is about.

use itertools::Itertools;
use seamwatch_model::event::{ToolCall, ToolKind};

use super::script::Script;

/// One turn: what the agent says, and the tool that it calls on what. In the text and the target,
/// `{area}`, `{part}` and `{issue}` stand for what is being worked on.
pub struct Line(pub &'static str, pub Tool, pub &'static str);

#[derive(Clone, Copy)]
pub struct Tool(pub &'static str, pub ToolKind);

impl Tool {
    pub fn on(self, target: &str) -> Option<ToolCall> {
        let (name, target) = (self.0.to_owned(), target.to_owned());
        Some(ToolCall { name, kind: Some(self.1), target, ..ToolCall::default() })
    }

    pub fn failing_on(self, target: &str) -> Option<ToolCall> {
        self.on(target).map(|call| ToolCall { error: true, ..call })
    }
}

/// A piece of work. Each round of its lines takes up one issue, and a part is finished before
/// the next is begun.
#[derive(Clone, Copy)]
pub struct Task {
    pub request: &'static str,
    pub lines: &'static [Line],
    pub area: &'static str,
    pub parts: &'static [&'static str],
    pub issues: &'static [&'static str],
}

impl Task {
    /// The text and the call of the turn with this number.
    pub fn turn(&self, number: usize) -> (String, Option<ToolCall>) {
        let Line(text, tool, target) = &self.lines[number % self.lines.len()];
        let round = number / self.lines.len();
        (self.fill(text, round), tool.on(&self.fill(target, round)))
    }

    fn fill(&self, template: &str, round: usize) -> String {
        template
            .replace("{area}", self.area)
            .replace("{part}", self.parts[round / self.issues.len() % self.parts.len()])
            .replace("{issue}", self.issues[round % self.issues.len()])
    }
}

impl Script {
    pub fn work(&mut self, task: &Task, turns: usize) -> &mut Self {
        if self.project.is_empty() {
            self.project = task.area;
        }
        for _ in 0..turns {
            let (text, call) = task.turn(self.progress);
            self.turn(&text, call).progress += 1;
        }
        self
    }

    pub fn begin(&mut self, task: &Task, turns: usize) -> &mut Self {
        self.user(task.request).work(task, turns)
    }

    /// The request, what the latest rounds changed, and any `notes`.
    pub fn summary(&self, task: &Task, rounds: usize, notes: &str) -> String {
        let turns = self.progress.saturating_sub(rounds * task.lines.len())..self.progress;
        let changes = turns
            .map(|number| task.turn(number))
            .filter_map(|(text, call)| {
                Some((text, call.filter(|it| it.kind == Some(ToolKind::Write))?))
            })
            .map(|(text, call)| format!("- {}: {text}", call.target))
            .join("\n");
        format!("Request: {}\n\nDone so far:\n{changes}\n\n{notes}", task.request)
    }

    pub fn summarise(&mut self, task: &Task, notes: &str) -> &mut Self {
        self.compact(&self.summary(task, 5, notes))
    }
}
