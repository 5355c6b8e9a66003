//! Sends on what has been added to a live transcript.
//!
//! The cursor moves only after the server has acknowledged all that came before it, and every event
//! has an id. So whichever side stops, and whenever, nothing is lost and nothing counts twice.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use seamwatch_model::event::Event;
use seamwatch_model::limits::BODY_BYTES;
use seamwatch_model::time::Timestamp;
use seamwatch_sources::files::{Note, Output, Records, Unrecognised, is_packed};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cursor::{Cursor, Cursors, Slot};
use super::seal::Seal;
use super::{Client, ClientError, Delivery, Sender, Tally};

/// How much of a transcript is sent between two saves of its cursor.
const STRIDE_BYTES: u64 = 4 << 20;

/// What the harness is taken to be doing, which decides whether its latest event is complete.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// It may be in the middle of writing a response.
    Writing,
    /// It has written all that it has so far.
    Paused,
    /// It has stopped, so even a response that lacks its results is sent.
    Stopped,
}

impl Pace {
    pub fn after_silence(silence: Duration) -> Self {
        match silence.as_secs() {
            0..5 => Self::Writing,
            5..600 => Self::Paused,
            _ => Self::Stopped,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FollowError {
    #[error(transparent)]
    Server(#[from] ClientError),
    #[error(transparent)]
    File(#[from] io::Error),
    #[error(transparent)]
    Unrecognised(#[from] Unrecognised),
    #[error("a compressed or UTF-16 file cannot be followed; send it with `seamwatch import`")]
    Packed,
}

/// One transcript and its cursor. `M` is a memo that is saved along with the cursor.
pub struct Follower<M> {
    path: PathBuf,
    slot: Slot,
    cursor: Cursor<M>,
    /// For the cursor's offset, once something has been read.
    seal: Option<Seal>,
    /// The saved cursor has been taken up.
    is_resumed: bool,
    /// Its number among the [`super::Logs`], if it has one.
    pub log: Option<u64>,
    /// What this follower has sent.
    pub tally: Tally,
    pub notes: Vec<Note>,
}

impl<M: Default + Serialize + DeserializeOwned> Follower<M> {
    pub fn open(cursors: &Cursors, path: &Path) -> io::Result<Self> {
        let slot = cursors.claim(path)?;
        Ok(Self {
            path: path.to_owned(),
            slot,
            cursor: Cursor::default(),
            seal: None,
            is_resumed: false,
            log: None,
            tally: Tally::default(),
            notes: Vec::new(),
        })
    }

    pub fn memo(&mut self) -> &mut M {
        &mut self.cursor.memo
    }

    pub fn save(&self) -> io::Result<()> {
        self.seal.as_ref().map_or(Ok(()), |seal| self.slot.save(&self.cursor, seal))
    }

    /// Takes up the saved cursor, and says whether there is one for what `file` now holds.
    pub fn resume(&mut self, file: &mut File) -> bool {
        if !self.is_resumed
            && let Some(mut saved) = self.slot.load::<M>(file)
            && self.log.zip(*saved.reader.log()).is_none_or(|(now, then)| now == then)
        {
            saved.reader.resume(&self.path);
            self.cursor = saved;
            self.is_resumed = true;
        }
        self.is_resumed
    }

    /// Sends the rest of the file, each stride of events after `amend` has seen it. A follower that
    /// fails is ahead of what the server has, so it is not given back.
    pub fn catch_up(
        mut self,
        client: &Client,
        pace: Pace,
        now: Timestamp,
        mut amend: impl FnMut(&mut M, &mut Vec<Event>),
    ) -> Result<Self, FollowError> {
        let mut file = match File::open(&self.path) {
            // A harness names its transcript before it has anything to write there.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(self),
            file => file?,
        };
        if !self.resume(&mut file) {
            refuse_packed(&mut file)?;
            self.cursor.reader.open(&self.path);
        }
        if self.log.is_some() {
            *self.cursor.reader.log() = self.log;
        }
        let mut sender = Sender::new(client, Delivery::Live);
        let mut at_end = false;
        while !at_end {
            let mut output = Output::new(now);
            at_end = self.read_stride(&mut file, pace, &mut output)?;
            amend(&mut self.cursor.memo, &mut output.events);
            output.events.iter().try_for_each(|event| sender.push(event))?;
            sender.flush()?;
            self.save()?;
            self.notes.append(&mut output.notes);
        }
        self.tally += sender.tally();
        Ok(self)
    }

    /// Reads the next stride of whole lines. Returns whether it was the last.
    fn read_stride(
        &mut self,
        file: &mut File,
        pace: Pace,
        output: &mut Output,
    ) -> Result<bool, FollowError> {
        let cursor = &mut self.cursor;
        let mut text = Vec::new();
        file.seek(SeekFrom::Start(cursor.offset))?;
        let at_end = file.take(STRIDE_BYTES).read_to_end(&mut text)? < STRIDE_BYTES as usize;
        if !at_end {
            BufReader::new(file.take(BODY_BYTES as u64)).read_until(b'\n', &mut text)?;
        }
        let last_line = memchr::memrchr(b'\n', &text).map_or(0, |at| at + 1);
        let is_whole = |line| Records::new(line).flatten().all(|piece| piece.record.is_ok());
        if text.len() < BODY_BYTES && !is_whole(&text[last_line..]) {
            text.truncate(last_line);
        }
        // A line that is longer than a stride and still unfinished waits for the next look.
        let at_end = at_end || text.is_empty();

        let mut records = Records::from_line(&text[..], cursor.lines + 1);
        for piece in &mut records {
            cursor.reader.read(piece?, output)?;
        }
        cursor.lines = records.line() - 1;
        cursor.offset += text.len() as u64;
        self.seal = (cursor.offset > 0).then(|| Seal::of(file, cursor.offset)).transpose()?;
        match pace {
            Pace::Writing if at_end => cursor.reader.release(output),
            Pace::Paused if at_end => cursor.reader.settle(output),
            Pace::Stopped if at_end => cursor.reader.finish(output)?,
            _ => {}
        }
        Ok(at_end)
    }
}

/// A place in such a file cannot be noted and gone back to.
fn refuse_packed(file: &mut File) -> Result<(), FollowError> {
    let mut head = Vec::new();
    file.rewind()?;
    file.take(4).read_to_end(&mut head)?;
    if is_packed(&head) { Err(FollowError::Packed) } else { Ok(()) }
}
