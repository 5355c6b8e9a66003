//! Finds the files to read.

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Context;
use itertools::Itertools;
use seamwatch_sources::files::{Harness, event_folder};
use walkdir::{DirEntry, WalkDir};

/// The variable that moves each harness's folder, the folder's usual place under the home folder,
/// and where in it the transcripts are.
const HARNESS_FOLDERS: [(Harness, &str, &str, &str); 5] = [
    (Harness::ClaudeCode, "CLAUDE_CONFIG_DIR", ".claude", "projects"),
    (Harness::Codex, "CODEX_HOME", ".codex", "sessions"),
    (Harness::Codex, "CODEX_HOME", ".codex", "archived_sessions"),
    (Harness::Pi, "PI_CODING_AGENT_DIR", ".pi/agent", "sessions"),
    (Harness::Copilot, "COPILOT_HOME", ".copilot", "session-state"),
];

/// Names a folder in which pi keeps the sessions of all projects side by side.
const PI_SESSIONS: &str = "PI_CODING_AGENT_SESSION_DIR";

/// Folders with many files and no sessions. Claude Code spills tools' output into the last.
const PASSED_OVER: [&str; 3] = [".git", "node_modules", "tool-results"];

#[derive(Debug, Clone)]
pub struct Source {
    /// `-` is standard input, and a folder is one of OpenHands' events.
    pub path: PathBuf,
    /// The user named it. A file that only lies in a folder may turn out to be something else.
    pub named: bool,
}

impl Source {
    pub fn name(&self) -> String {
        if self.is_stdin() { "standard input".to_owned() } else { self.path.display().to_string() }
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Compressed or not.
    pub fn is_named_as_json_lines(&self) -> bool {
        self.file_name().split('.').any(|part| part == "jsonl" || part == "ndjson")
    }

    /// Unknown for a pipe.
    pub fn size(&self) -> Option<u64> {
        let file = self.path.metadata().ok().filter(|file| file.is_file() && !self.is_stdin())?;
        Some(file.len())
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match &self.path {
            _ if self.is_stdin() => Box::new(io::stdin()),
            folder if folder.is_dir() => Box::new(event_folder::open(folder)?),
            file => Box::new(File::open(file)?),
        })
    }

    fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }
}

/// The files at or under `paths`, each once. Those of a folder come in the order of their names.
pub fn sources(paths: &[PathBuf]) -> anyhow::Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in paths {
        let source = Source { path: path.clone(), named: true };
        let unreadable = || format!("cannot read {}", path.display());
        if source.is_stdin() || !path.metadata().with_context(unreadable)?.is_dir() {
            sources.push(source);
            continue;
        }
        for path in files_under(path) {
            sources.push(Source { path: path.with_context(unreadable)?, named: false });
        }
    }
    for source in &mut sources {
        if let Some(folder) = event_folder::holding(&source.path) {
            source.path = folder;
        }
    }
    let identity = |source: &Source| source.path.canonicalize().unwrap_or(source.path.clone());
    Ok(sources.into_iter().unique_by(identity).collect())
}

/// Links to files are followed, and links to folders are not.
pub fn files_under(root: &Path) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> + use<> {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || !PASSED_OVER.iter().any(|name| entry.file_name() == *name)
    };
    let walk = WalkDir::new(root).sort_by(|a, b| a.file_name().cmp(b.file_name()));
    let paths = walk.into_iter().filter_entry(is_wanted).map_ok(DirEntry::into_path);
    paths.filter_ok(|path| path.is_file())
}

/// Where the harnesses keep this user's transcripts, whether or not they are installed.
pub fn harness_folders() -> Vec<PathBuf> {
    let folder = |(_, variable, usual, inner)| Some(folder_from(variable, usual)?.join(inner));
    let folders = HARNESS_FOLDERS.into_iter().filter_map(folder);
    folders.chain(named_by(PI_SESSIONS)).unique().collect()
}

/// Where `harness` would put the transcript that has `place` in its usual folder.
pub fn path_of_transcript(harness: Harness, place: &Path) -> Option<PathBuf> {
    if let Some(folder) = named_by(PI_SESSIONS).filter(|_| harness == Harness::Pi) {
        return Some(folder.join(place.file_name()?));
    }
    let (_, variable, usual, inner) = HARNESS_FOLDERS.into_iter().find(|it| it.0 == harness)?;
    Some(folder_from(variable, usual)?.join(inner).join(place))
}

/// The folder that `variable` names, else `usual` under the home folder.
pub fn folder_from(variable: &str, usual: &str) -> Option<PathBuf> {
    named_by(variable).or_else(|| Some(env::home_dir()?.join(usual)))
}

/// pi expands a `~` that the shell has left.
fn named_by(variable: &str) -> Option<PathBuf> {
    let folder = PathBuf::from(env::var_os(variable).filter(|folder| !folder.is_empty())?);
    match folder.strip_prefix("~") {
        Ok(within_home) => Some(env::home_dir()?.join(within_home)),
        Err(_) => Some(folder),
    }
}
