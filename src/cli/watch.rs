//! `seamwatch watch`: follows live transcripts.
//!
//! It polls. That costs one `stat` a file, and works alike on every system and file system.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::Context;
use itertools::Itertools;
use seamwatch_model::text::counted;
use seamwatch_sources::files::NoteKind;

use super::connection::{Connection, StateFlag};
use super::input::{files_under, harness_folders, print_note};
use super::terminal::{complain, tell, warn};
use crate::client::{Client, ClientError, Cursors, FollowError, Follower, Logs, Pace};
use crate::service::Clock;

/// In the harnesses' own folders, a transcript idle for longer is history, for `import`.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

/// What is written this long before a cursor is saved may still lie beyond it.
const UNSETTLED: Duration = Duration::from_secs(60);

const EXAMPLES: &str = "\
Examples:
  seamwatch watch                Follow your Claude Code, Codex, Copilot and pi sessions
  seamwatch watch /srv/agents    Follow every .jsonl file in a folder";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Transcripts or event files with a record a line, or folders of them [default: where the
    /// harnesses keep theirs]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How often to look for new lines
    #[arg(long, default_value = "1s", value_parser = humantime::parse_duration)]
    interval: Duration,
    /// Send what is new, then exit
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    state: StateFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    for path in &args.paths {
        path.metadata().with_context(|| format!("cannot watch {}", path.display()))?;
    }
    let (roots, horizon) = if args.paths.is_empty() {
        (harness_folders(), RECENT)
    } else {
        (args.paths, Duration::MAX)
    };
    let roots = roots.iter().map(path::absolute).try_collect()?;
    let client = args.connection.client()?;
    let cursors = args.state.cursors("watch", &client)?;
    cursors.prune().unwrap_or_else(|error| warn(format_args!("cannot tidy old state: {error}")));
    let logs = args.state.logs()?;
    let mut watcher =
        Watcher { client, cursors, logs, roots, horizon, seen: HashMap::new(), troubled: false };

    if args.once {
        watcher.round()?;
        return Ok(if watcher.troubled { ExitCode::FAILURE } else { ExitCode::SUCCESS });
    }
    let roots = watcher.roots.iter().map(|root| root.display()).join(", ");
    tell(format_args!("Watching {roots} for {}", watcher.client.server()));
    let mut is_down = false;
    loop {
        let outage = match watcher.round() {
            Err(error) if !error.is_transient() => return Err(error.into()),
            result => result.err(),
        };
        match &outage {
            Some(error) if !is_down => warn(format_args!("{error}; trying until it is back")),
            None if is_down => tell("The server is back."),
            _ => {}
        }
        is_down = outage.is_some();
        thread::sleep(
            outage.and_then(|error| error.retry_after()).unwrap_or_default().max(args.interval),
        );
    }
}

struct Watcher {
    client: Client,
    cursors: Cursors,
    logs: Logs,
    roots: Vec<PathBuf>,
    /// How long a file may have been idle and still be sent for the first time.
    horizon: Duration,
    /// How each file looked when it was last dealt with.
    seen: HashMap<PathBuf, Look>,
    /// Some file or event could not be sent.
    troubled: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Look {
    length: u64,
    modified: SystemTime,
    pace: Pace,
}

impl Look {
    fn at(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        let modified = file.modified().ok()?;
        let pace = Pace::after_silence(modified.elapsed().unwrap_or_default());
        Some(Self { length: file.len(), modified, pace })
    }
}

impl Watcher {
    /// Deals with each file that has changed. An error is one that every file would meet.
    fn round(&mut self) -> Result<(), ClientError> {
        let has_lines = |path: &PathBuf| {
            self.roots.contains(path)
                || path.extension().is_some_and(|it| it == "jsonl" || it == "ndjson")
        };
        // Files and folders come and go under a harness, so one that cannot be listed is no error.
        let paths = self.roots.iter().flat_map(|root| files_under(root)).flatten();
        for path in paths.filter(has_lines).collect_vec() {
            let Some(look) = Look::at(&path) else { continue };
            if self.seen.get(&path) == Some(&look) {
                continue;
            }
            let is_old = look.modified.elapsed().is_ok_and(|idle| idle > self.horizon);
            if !is_old || self.cursors.saved_at(&path).is_some() {
                self.follow(&path, look.pace)?;
            }
            self.seen.insert(path, look);
        }
        Ok(())
    }

    fn follow(&mut self, path: &Path, pace: Pace) -> Result<(), ClientError> {
        let name = path.display().to_string();
        match self.catch_up(path, pace) {
            Ok(Follower { tally, notes, .. }) => {
                notes.iter().for_each(|note| print_note(&name, note));
                self.troubled |= notes.iter().any(|note| note.kind == NoteKind::Invalid);
                if tally.accepted > 0 {
                    tell(format_args!("{name}: sent {}", counted(tally.accepted, "event")));
                }
            }
            Err(FollowError::Server(error)) if !error.is_about_the_events() => return Err(error),
            Err(FollowError::Unrecognised(_)) if !self.roots.iter().any(|root| root == path) => {}
            Err(error) => {
                self.troubled = true;
                complain(format_args!("{name}: {error}"));
            }
        }
        Ok(())
    }

    fn catch_up(&mut self, path: &Path, pace: Pace) -> Result<Follower<()>, FollowError> {
        let mut follower = Follower::open(&self.cursors, path)?;
        follower.log = self.logs.identify(path)?;
        // The file that it replaces may have had last lines.
        if File::open(path).is_ok_and(|mut file| !follower.resume(&mut file))
            && let Some(saved_at) = self.cursors.saved_at(path)
        {
            for rotated in rotated_since(path, saved_at - UNSETTLED) {
                self.follow(&rotated, Pace::Stopped)?;
            }
        }
        follower.catch_up(&self.client, pace, Clock::System.now(), |(), _| {})
    }
}

/// The files named as `path` is with a number or a date after it, in the order of their last lines.
fn rotated_since(path: &Path, since: SystemTime) -> Vec<PathBuf> {
    let is_rotated = |other: &PathBuf| {
        let suffix = other.to_str().zip(path.to_str()).and_then(|(it, path)| it.strip_prefix(path));
        suffix.is_some_and(|suffix| !suffix.is_empty() && !suffix.contains(char::is_alphabetic))
    };
    let entries = path.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let rotated = entries.map(|entry| entry.path()).filter(is_rotated);
    let dated = rotated.filter_map(|other| Some((Look::at(&other)?.modified, other)));
    dated.filter(|(modified, _)| *modified >= since).sorted().map(|(_, other)| other).collect()
}
