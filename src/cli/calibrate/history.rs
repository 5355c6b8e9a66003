//! The sessions that `calibrate` and `backtest` learn from: those of some files, or of the database.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::slice;

use anyhow::{Context, ensure};
use seamwatch_model::event::SessionKey;
use seamwatch_model::log::Entry;
use seamwatch_model::text::counted;

use crate::cli::input::read_sessions;
use crate::cli::local::{Selection, StoreFlags};
use crate::cli::terminal::tell;
use crate::store::{LogEnd, Open};

/// All of it is held in memory, and more would sharpen nothing.
const MOST_EVENTS: usize = 250_000;

#[derive(clap::Args)]
pub struct HistoryFlags {
    /// Event files, transcripts or folders to read in place of the database; `-` is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Only this agent's sessions
    #[arg(long)]
    agent: Option<String>,
    #[command(flatten)]
    pub store: StoreFlags,
}

pub type Sessions = Vec<(SessionKey, Vec<Entry>)>;

impl HistoryFlags {
    pub fn read(&self) -> anyhow::Result<Sessions> {
        self.read_from(&self.files)
    }

    /// The sessions of each file or folder apart.
    pub fn read_each(&self) -> anyhow::Result<Vec<Sessions>> {
        let read = |path: &PathBuf| {
            let sessions = self.read_from(slice::from_ref(path));
            sessions.with_context(|| format!("cannot learn from {}", path.display()))
        };
        self.files.iter().map(read).collect()
    }

    fn read_from(&self, files: &[PathBuf]) -> anyhow::Result<Sessions> {
        let mut latest = Latest::default();
        if files.is_empty() {
            let selection = Selection { agent: self.agent.clone(), session: None };
            self.store.with_service(Open::ReadOnly, async |service| {
                let keep = async |log: &LogEnd| {
                    latest.push(log.key.clone(), service.history(log).await?);
                    Ok(())
                };
                selection.for_each(service, keep).await
            })?;
        } else {
            for (key, entries) in read_sessions(files, &self.store.config()?)? {
                if self.agent.as_ref().is_none_or(|agent| *agent == key.agent) {
                    latest.push(key, entries);
                }
            }
        }
        ensure!(!latest.sessions.is_empty(), "there is no session to learn from");
        if latest.dropped > 0 {
            tell(format!(
                "Left out the first {}, to save memory.",
                counted(latest.dropped, "session")
            ));
        }
        // The order decides which faults go where, so it must not depend on the source.
        let mut sessions = Vec::from(latest.sessions);
        sessions.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(sessions)
    }
}

#[derive(Default)]
struct Latest {
    sessions: VecDeque<(SessionKey, Vec<Entry>)>,
    events: usize,
    dropped: u64,
}

impl Latest {
    fn push(&mut self, key: SessionKey, mut entries: Vec<Entry>) {
        entries.retain(|entry| entry.inherited_from.is_none());
        self.events += entries.len();
        while self.events > MOST_EVENTS
            && let Some((_, oldest)) = self.sessions.pop_front()
        {
            self.events -= oldest.len();
            self.dropped += 1;
        }
        self.sessions.push_back((key, entries));
    }
}
