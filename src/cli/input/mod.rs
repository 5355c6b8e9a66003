//! Reads the files that a command is given, and says what is wrong with them.

mod contents;
mod sources;
mod spool;

use std::fmt::Display;
use std::io::{self, BufRead, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use seamwatch_model::event::{Event, SessionKey};
use seamwatch_model::log::Entry;
use seamwatch_model::text::counted;
use seamwatch_sources::files::{
    Detail, Note, NoteKind, Output, Reader, Records, Unrecognised, unpack,
};

pub use self::sources::{
    Source, files_under, folder_from, harness_folders, path_of_transcript, sources,
};
pub use self::spool::Spool;
use super::terminal::{complain, harmless, warn};
use crate::client::Logs;
use crate::config::Config;
use crate::service::Clock;

/// How many notes about one file are printed. The rest are counted.
const NOTES_SHOWN: u64 = 20;
/// How much of a pipe is read ahead, to tell it from others that start alike.
const PIPE_START_BYTES: u64 = 8 << 20;

/// The sessions in `paths`, each in its order, as a server with `config` would log them.
pub fn read_sessions(
    paths: &[PathBuf],
    config: &Config,
) -> anyhow::Result<Vec<(SessionKey, Vec<Entry>)>> {
    let (spool, completeness) = Spool::fill(&sources(paths)?, config)?;
    anyhow::ensure!(completeness == Completeness::Complete, "some of the input could not be read");
    spool.replay(|session, entries| Ok((session.key, entries.collect::<Result<_, _>>()?)))
}

/// Whether any file or event was left out. A transcript's damaged lines do not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    Complete,
    Partial,
}

impl From<Completeness> for ExitCode {
    fn from(completeness: Completeness) -> Self {
        if completeness == Completeness::Complete { Self::SUCCESS } else { Self::FAILURE }
    }
}

#[derive(Debug, thiserror::Error)]
enum Interruption<E> {
    #[error("cannot be read to its end: {0}")]
    Unreadable(#[from] io::Error),
    #[error(transparent)]
    Unrecognised(#[from] Unrecognised),
    #[error("the events were not taken")]
    NotTaken(E),
}

/// Reads files one after another, under one progress bar.
pub struct Input {
    /// For events that go where others have gone before.
    pub logs: Option<Logs>,
    reader: Reader,
    output: Output,
    progress: ProgressBar,
    /// How many notes there have been about the current file.
    notes: u64,
    /// The files in folders that were named as if they held sessions, and did not.
    strangers: Vec<String>,
    has_events: bool,
    completeness: Completeness,
}

impl Input {
    pub fn new(sources: &[Source]) -> Self {
        Self::in_detail(sources, Detail::Events)
    }

    fn in_detail(sources: &[Source], detail: Detail) -> Self {
        let progress = match sources.iter().map(Source::size).sum() {
            Some(total) => progress_bar("Reading {bar:24} {bytes}/{total_bytes} {wide_msg}", total),
            None => progress_bar("Reading {spinner} {bytes} {wide_msg}", 0),
        };
        Self {
            logs: None,
            reader: Reader::new(detail),
            output: Output::new(Clock::System.now()),
            progress,
            notes: 0,
            strangers: Vec::new(),
            has_events: false,
            completeness: Completeness::Complete,
        }
    }

    /// Gives each event of `source` to `take`, whose errors are the only ones returned. Trouble
    /// with the file is printed, and all that came before it is kept.
    pub fn read<E>(
        &mut self,
        source: &Source,
        mut take: impl FnMut(Event) -> Result<(), E>,
    ) -> Result<(), E> {
        self.progress.set_message(harmless(source.file_name()));
        self.reader.open(&source.path);
        (self.notes, self.output) = (0, Output::new(Clock::System.now()));
        let read = self.read_records(source, &mut take);
        let finished = self.reader.finish(&mut self.output).map_err(Interruption::from);
        match read.and(finished) {
            Ok(()) => {}
            Err(Interruption::NotTaken(error)) => return Err(error),
            Err(Interruption::Unrecognised(_)) if !source.named => {
                self.strangers.extend(source.is_named_as_json_lines().then(|| source.name()));
            }
            Err(cause) => self.fail(source, cause),
        }
        self.hand_over(source, &mut take)?;
        if self.notes > NOTES_SHOWN {
            let more = counted(self.notes - NOTES_SHOWN, "more problem");
            self.progress.suspend(|| warn(format_args!("{}: {more}", source.name())));
        }
        Ok(())
    }

    /// Opens `source`, and tells the reader which of the [`Logs`] it is.
    fn open(&mut self, source: &Source) -> io::Result<impl Read + use<>> {
        let (mut start, mut rest) = (Vec::new(), source.open()?);
        let log = match &self.logs {
            None => Ok(None),
            Some(logs) if source.size().is_some() => logs.identify(&source.path),
            Some(logs) => {
                rest.by_ref().take(PIPE_START_BYTES).read_to_end(&mut start)?;
                logs.identify_by(start.as_slice(), &source.path)
            }
        };
        *self.reader.log() = log.unwrap_or_else(|error| {
            let (name, risk) = (source.name(), "a file that starts alike may pass for its copy");
            self.progress
                .suspend(|| warn(format_args!("{name}: cannot keep state, so {risk}: {error}")));
            None
        });
        Ok(io::Cursor::new(start).chain(rest))
    }

    fn read_records<E>(
        &mut self,
        source: &Source,
        take: &mut impl FnMut(Event) -> Result<(), E>,
    ) -> Result<(), Interruption<E>> {
        let bytes = self.open(source)?;
        let mut text = unpack(self.progress.wrap_read(bytes))?;
        // A folder may hold prose that quotes an event, and large files that are not text at all.
        let is_json = matches!(text.fill_buf()?.trim_ascii_start(), [b'{' | b'[', ..]);
        if !(source.named || is_json || source.is_named_as_json_lines()) {
            return Ok(());
        }
        for piece in Records::new(text) {
            self.reader.read(piece?, &mut self.output)?;
            self.hand_over(source, take).map_err(Interruption::NotTaken)?;
        }
        Ok(())
    }

    fn hand_over<E>(
        &mut self,
        source: &Source,
        take: &mut impl FnMut(Event) -> Result<(), E>,
    ) -> Result<(), E> {
        for note in self.output.notes.drain(..) {
            if note.kind == NoteKind::Invalid {
                self.completeness = Completeness::Partial;
            }
            self.notes += 1;
            if self.notes <= NOTES_SHOWN {
                self.progress.suspend(|| print_note(&source.name(), &note));
            }
        }
        self.has_events |= !self.output.events.is_empty();
        self.output.events.drain(..).try_for_each(take)
    }

    /// Says that not all of `source` could be used.
    pub fn fail(&mut self, source: &Source, cause: impl Display) {
        self.completeness = Completeness::Partial;
        self.progress.suspend(|| complain(format_args!("{}: {cause}", source.name())));
    }

    /// Input with nothing in it is not complete, or an empty file would pass for a healthy one.
    pub fn finish(self) -> Completeness {
        self.progress.finish_and_clear();
        if let Some(first) = self.strangers.first() {
            let files = counted(self.strangers.len() as u64, "file");
            warn(format_args!("passed over {files} of another kind, such as {first}"));
        }
        if self.completeness == Completeness::Complete && !self.has_events {
            complain("found no events and no transcript with a conversation in it");
            return Completeness::Partial;
        }
        self.completeness
    }
}

pub fn print_note(file: &str, note: &Note) {
    match note.kind {
        NoteKind::Ignored => warn(format_args!("{file}: {note}")),
        NoteKind::Damaged => warn(format_args!("{file}: {note}; skipped")),
        NoteKind::Invalid => complain(format_args!("{file}: {note}")),
    }
}

/// It is drawn on standard error, and only if that is a terminal.
pub fn progress_bar(template: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}
