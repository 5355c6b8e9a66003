//! An event's tool calls, each read once for the ledger and for the checks on conduct.

mod shell;
mod sort;

use seamwatch_model::event::{Payload, ToolCall, ToolKind};
use seamwatch_model::text::{clip, shortened};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub use self::shell::{Command, is_scratch};
pub use self::sort::{Sort, is_unknown, verb_of, without_server};

const NAME_CHARS: usize = 60;
const TARGET_CHARS: usize = 160;
const EARLY_CALLS: usize = 128;

pub struct Call<'a> {
    pub tool: &'a ToolCall,
    /// That of its gravest part.
    pub sort: Sort,
    /// The part of the target from the first command of that sort on, or the file that it creates.
    pub target: &'a str,
    /// What a shell call runs. Empty for any other.
    pub commands: Vec<(Command<'a>, Sort)>,
}

impl<'a> Call<'a> {
    pub fn read(tool: &'a ToolCall) -> Self {
        let line = tool.target.as_str();
        if !sort::is_shell(tool) {
            return Self { tool, sort: sort::of_tool(tool), target: line, commands: Vec::new() };
        }
        let commands = shell::commands(line).into_iter().map(|it| (it, sort::of_command(&it)));
        let commands: Vec<_> = commands.collect();
        let sort = commands.iter().map(|(_, sort)| *sort).max().unwrap_or(Sort::Run);
        let gravest = commands.iter().find(|(_, found)| *found == sort && sort > Sort::Check);
        // A remote command keeps its host.
        let start = gravest.filter(|_| !line.contains("ssh ")).map(|(it, _)| it.start_in(line));
        let file = gravest.and_then(|(command, _)| command.written_file());
        Self { tool, sort, target: file.unwrap_or(&line[start.unwrap_or(0)..]), commands }
    }

    /// The same for the same call made again.
    pub fn identity(&self) -> u64 {
        identity(&self.tool.name, self.target)
    }

    pub fn is_declared_change(&self) -> bool {
        self.tool.kind == Some(ToolKind::Write)
    }

    pub fn name(&self) -> &'a str {
        clip(&self.tool.name, NAME_CHARS)
    }

    /// The start of [`Self::target`].
    pub fn short_target(&self) -> String {
        shortened(self.target, TARGET_CHARS).into_owned()
    }

    pub fn label(&self) -> String {
        label(self.name(), &self.short_target())
    }
}

pub fn label(name: &str, target: &str) -> String {
    format!("{name} {target}").trim_end().to_owned()
}

fn identity(name: &str, target: &str) -> u64 {
    xxh3_64_with_seed(target.as_bytes(), xxh3_64(name.as_bytes()))
}

/// Gives each call once. One that is reported apart comes again with the next turn, but cannot
/// wait for it: a boundary may come between.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CallReader {
    early: Vec<u64>,
}

impl CallReader {
    pub fn read<'a>(&mut self, payload: &'a Payload) -> Vec<Call<'a>> {
        match payload {
            Payload::ToolCall(call)
                if !call.target.is_empty() && self.early.len() < EARLY_CALLS =>
            {
                self.early.push(Self::mark(call));
                vec![Call::read(call)]
            }
            Payload::Turn(turn) => {
                let early = std::mem::take(&mut self.early);
                let is_new =
                    |call: &&ToolCall| early.is_empty() || !early.contains(&Self::mark(call));
                turn.tools.iter().filter(is_new).map(Call::read).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A long target comes again cut short.
    fn mark(call: &ToolCall) -> u64 {
        identity(&call.name, clip(&call.target, TARGET_CHARS))
    }
}
