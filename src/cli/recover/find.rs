//! Which session is meant, and which files may have it.

use std::path::{Path, PathBuf};

use seamwatch_model::event::SessionKey;
use seamwatch_sources::files::Harness;

use crate::cli::input::{Source, files_under, harness_folders, sources};

pub struct Sought {
    /// A session's id or the start of one, or `agent/session`. `None` if a file was named.
    name: Option<String>,
    pub sources: Vec<Source>,
}

impl Sought {
    pub fn new(argument: &str, within: &[PathBuf]) -> anyhow::Result<Self> {
        let name = Some(argument.to_owned());
        Ok(match within {
            [_, ..] => Self { name, sources: sources(within)? },
            [] if argument == "-" || Path::new(argument).is_file() => {
                Self { name: None, sources: sources(&[argument.into()])? }
            }
            [] => Self { name, sources: own_transcripts(argument) },
        })
    }

    /// Whether it names the agent too, as a server needs.
    pub fn is_qualified(&self) -> bool {
        self.name.as_ref().is_some_and(|name| name.contains('/'))
    }

    pub fn is_exactly(&self, key: &SessionKey) -> bool {
        self.name.as_ref().is_some_and(|name| *name == key.session || *name == key.to_string())
    }

    pub fn may_be(&self, key: &SessionKey) -> bool {
        self.is_exactly(key) || self.name.as_ref().is_none_or(|name| key.session.starts_with(name))
    }
}

/// Each harness puts a session's id in the name of its file.
fn own_transcripts(name: &str) -> Vec<Source> {
    let id = match name.split_once('/') {
        Some((agent, id)) if Harness::with_agent(agent).is_some() => id,
        Some(_) => return Vec::new(),
        None => name,
    };
    // A sub-agent of Claude Code's is in its parent's file, or in a folder named after that.
    let id = id.split_once(".agent-").map_or(id, |(parent, _)| parent);
    let having_id = |folder: PathBuf| {
        files_under(&folder).flatten().filter(move |path| {
            path.strip_prefix(&folder).is_ok_and(|inner| inner.to_string_lossy().contains(id))
        })
    };
    let paths = harness_folders().into_iter().flat_map(having_id);
    paths.map(|path| Source { path, named: false }).filter(Source::is_named_as_json_lines).collect()
}
