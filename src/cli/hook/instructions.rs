//! The rules in the instruction files that Claude Code loads.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use seamwatch_analysis::ledger::rules_in;
use seamwatch_model::event::Pin;
use seamwatch_sources::files::unpack;

use crate::cli::input::{files_under, folder_from};

const FILE_NAMES: [&str; 4] = ["CLAUDE.local.md", "CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];
const FILE_BYTES: u64 = 256 << 10;
/// More would crowd a briefing, and push out the rules that the user states in the conversation.
const RULES: usize = 24;

/// The rules of the project, then of the folders above it, then of the user.
pub fn rules_for(project: Option<&Path>) -> Vec<Pin> {
    let folders = project.into_iter().flat_map(Path::ancestors);
    let shared = folders.flat_map(|folder| {
        let named = FILE_NAMES.map(|name| folder.join(name));
        named.into_iter().chain(rule_files(&folder.join(".claude")))
    });
    let own = folder_from("CLAUDE_CONFIG_DIR", ".claude")
        .into_iter()
        .flat_map(|folder| [folder.join("CLAUDE.md")].into_iter().chain(rule_files(&folder)));
    let texts = shared.chain(own).filter_map(|path| read(&path));
    let rules = texts.flat_map(|text| rules_in(&text));
    rules.unique_by(|rule| rule.key.clone()).take(RULES).collect()
}

fn rule_files(claude_folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = files_under(&claude_folder.join("rules")).flatten();
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
}

fn read(path: &Path) -> Option<String> {
    let mut text = Vec::new();
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    unpack(file).ok()?.take(FILE_BYTES).read_to_end(&mut text).ok()?;
    Some(String::from_utf8_lossy(&text).into_owned())
}
