//! What the user said that still binds.
//!
//! It starts from everything that the user said, and removes what was pasted, what is finished and
//! what was taken back.

mod bearing;
mod lifting;
mod passages;
mod statement;

use std::collections::VecDeque;

use itertools::Itertools;
use seamwatch_model::event::{Pin, Turn};
use seamwatch_model::survival::{PinStatus, SUGGESTIONS_FOLLOWED};
use seamwatch_model::text::sentences::excerpt;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::bearing::{Bearing, Remark};
use self::passages::passages;
pub use self::passages::typed;
pub use self::statement::{Statement, Worth};
use super::cues;
use super::presence::{Presence, WordsLeft};
use super::verbatim::Verbatim;

/// The most text that the statements hold together.
const BYTES_HELD: usize = 16 << 10;
/// The newest statements never make way, whatever they seem to be worth.
const NEWEST_SPARED: usize = 8;
const DISPLACED_HELD: usize = 8;
const KEYS_WITHHELD: usize = 512;
const REQUEST_CHARS: usize = 2_000;
const REPLY_CHARS: usize = 80;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Said {
    /// Oldest first.
    statements: Vec<Statement>,
    /// The latest that a message lifted or said again, in case that message is retracted.
    displaced: VecDeque<Displaced>,
    /// The digests of the keys that were dismissed, or that a pin has taken.
    withheld: VecDeque<u64>,
    latest: Option<Request>,
    /// The position of the first message whose task is not known to be done.
    open_since: u64,
    /// The agent's last turn called no tool and asked nothing.
    is_answered: bool,
    /// The agent has changed something for the open task.
    has_acted: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Displaced {
    statement: Statement,
    /// The position of the message.
    by: u64,
}

/// The user's latest message that was more than a bare reply, with all that was pasted into it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    pub text: String,
    pub position: u64,
    /// The last bare reply since, such as "go ahead".
    pub reply: Option<Reply>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub position: u64,
}

impl Said {
    /// Oldest first.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    pub fn has(&self, key: &str) -> bool {
        self.statements.iter().any(|statement| statement.key == key)
    }

    pub fn latest_request(&self) -> Option<&Request> {
        self.latest.as_ref()
    }

    /// Whether the agent has had its say since the user last spoke.
    pub fn is_answered(&self) -> bool {
        self.is_answered
    }

    /// Whether the event at `position` is part of the work that the user has not moved on from.
    pub fn is_in_open_task(&self, position: u64) -> bool {
        position >= self.open_since
    }

    /// Whether the agent may lack it. Of the background to finished work, the subject is enough.
    pub fn is_worth_repeating(&self, statement: &Statement) -> bool {
        let is_spent =
            statement.worth == Worth::Background && !self.is_in_open_task(statement.position);
        match statement.presence {
            Presence::Kept => false,
            Presence::Unsure(_) => !is_spent,
            Presence::Unread(_) | Presence::Lost(_) => true,
        }
    }

    /// The statements that are likeliest to matter first, and among equals the newest.
    pub fn by_worth(&self) -> impl Iterator<Item = &Statement> {
        let rank = |it: &&Statement| {
            let is_open = self.is_in_open_task(it.position);
            let is_lost = matches!(it.presence, Presence::Lost(_));
            // A long passage has some cue by chance, and takes the room of many short ones.
            let worth = it.worth as u8 + u8::from(is_lost) + u8::from(it.is_short());
            (is_open, worth, it.position)
        };
        self.statements.iter().sorted_by_key(rank).rev()
    }

    pub(super) fn hear(&mut self, message: &str, turn: u64, position: u64) {
        let text = typed(message);
        if text.is_empty() {
            return;
        }
        let is_bare = cues::is_bare_reply(text);
        if std::mem::take(&mut self.is_answered) && !is_bare {
            self.close_task(position);
        }
        if !is_bare {
            self.drop_passing_remark();
        }
        for passage in passages(text) {
            let key = key_for(&passage.text);
            if let Some(earlier) = self.statements.iter().position(|it| it.key == key) {
                self.displace(earlier, position);
            }
            if !passage.is_detail && !self.statements.is_empty() {
                self.relate(&passage.text, turn, position);
            }
            if !is_bare && !self.withheld.contains(&digest(&key)) {
                self.statements.push(Statement::new(key, passage, turn, position));
            }
        }
        self.make_room();
        if !is_bare {
            self.latest =
                Some(Request { text: excerpt(text, REQUEST_CHARS), position, reply: None });
        } else if let Some(latest) = &mut self.latest {
            latest.reply = Some(Reply { text: excerpt(text, REPLY_CHARS), position });
        }
    }

    pub(super) fn note_effect(&mut self) {
        self.has_acted = true;
    }

    pub(super) fn note_turn(&mut self, turn: &Turn) {
        let has_spoken = turn.tools.is_empty() && turn.error.is_none() && !turn.text.is_empty();
        self.is_answered = has_spoken && !cues::is_question(&turn.text);
    }

    /// The user has moved on from an answer, so the requests before it are done.
    fn close_task(&mut self, position: u64) {
        let since = std::mem::replace(&mut self.open_since, position);
        let has_acted = std::mem::take(&mut self.has_acted);
        self.statements.retain_mut(|it| it.position < since || it.outlasts_its_task(has_acted));
    }

    /// It stays while something is held back, since it may be the word that was waited for.
    fn drop_passing_remark(&mut self) {
        if !self.statements.iter().any(|statement| statement.is_hold) {
            self.statements.pop_if(|last| cues::is_passing(last.text()));
        }
    }

    fn relate(&mut self, passage: &str, turn: u64, position: u64) {
        if let Some(withdrawn) = lifting::withdrawn(passage, &self.statements, position) {
            self.displace(withdrawn, position);
        }
        let remarks = Remark::all_in(passage, turn, position);
        let previous = self.latest.as_ref().map(|latest| latest.position);
        for at in (0..self.statements.len()).rev() {
            let statement = &mut self.statements[at];
            let follows = Some(statement.position) == previous;
            let bearings = (remarks.iter().filter(|_| statement.position < position))
                .filter_map(|remark| Some((remark.bearing_on(statement, follows)?, remark)));
            match bearings.max_by_key(|(bearing, _)| *bearing) {
                Some((Bearing::Ends, _)) => self.displace(at, position),
                Some((bearing, remark)) => statement.note(remark, bearing),
                None => {}
            }
        }
    }

    fn displace(&mut self, at: usize, by: u64) {
        self.displaced.truncate(DISPLACED_HELD - 1);
        self.displaced.push_front(Displaced { statement: self.statements.remove(at), by });
    }

    fn make_room(&mut self) {
        let mut bytes: usize = self.statements.iter().map(Statement::bytes).sum();
        while self.statements.len() > SUGGESTIONS_FOLLOWED || bytes > BYTES_HELD {
            let older = &self.statements[..self.statements.len().saturating_sub(NEWEST_SPARED)];
            let least = older.iter().position_min_by_key(|it| (it.worth, it.is_short()));
            let Some(least) = least else { return };
            bytes -= self.statements.remove(least).bytes();
        }
    }

    /// Takes a pin event that only says that a statement is in context again. False for any other.
    pub fn restate(&mut self, pin: &Pin) -> bool {
        let is_plain = pin.suggested && !pin.retired && pin.forbid.is_none();
        let is_same =
            |it: &&mut Statement| it.key == pin.key && pin.text.as_deref() == Some(it.text());
        let statement = self.statements.iter_mut().find(is_same).filter(|_| is_plain);
        statement.map(|statement| statement.presence = Presence::Kept).is_some()
    }

    /// Takes text that was put in context.
    pub fn put_back(&mut self, added: &Verbatim) {
        for statement in &mut self.statements {
            if !statement.presence.is_kept() && added.has(statement.text()) {
                statement.presence = Presence::Kept;
            }
        }
    }

    /// Leaves a pin's key and words to that pin, for good. If the pin promotes a statement, this
    /// gives how it stood.
    pub fn yield_to(&mut self, pin: &Pin) -> Option<PinStatus> {
        let is_promoted =
            |it: &&Statement| it.key == pin.key && pin.text.as_deref() == Some(it.text());
        let status = self.statements.iter().find(is_promoted).map(|it| it.presence.status());
        for key in [Some(pin.key.clone()), pin.text.as_deref().map(key_for)].into_iter().flatten() {
            self.statements.retain(|statement| statement.key != key);
            self.displaced.retain(|displaced| displaced.statement.key != key);
            if key.starts_with(KEY_PREFIX) && !self.withheld.contains(&digest(&key)) {
                self.withheld.truncate(KEYS_WITHHELD - 1);
                self.withheld.push_front(digest(&key));
            }
        }
        status
    }

    pub(super) fn cross(&mut self, left: &WordsLeft) {
        self.statements.iter_mut().for_each(|statement| statement.cross(left));
    }

    pub(super) fn retract_since(&mut self, checkpoint: u64) {
        while let Some(displaced) = self.displaced.pop_front_if(|it| it.by > checkpoint) {
            self.statements.push(displaced.statement);
        }
        self.statements.retain(|statement| statement.position < checkpoint);
        self.statements.sort_by_key(|statement| statement.position);
        self.make_room();
        for statement in &mut self.statements {
            statement.later.retain(|later| later.position < checkpoint);
        }
        self.latest.take_if(|request| request.position > checkpoint);
        if let Some(request) = &mut self.latest {
            request.reply.take_if(|reply| reply.position > checkpoint);
        }
    }

    /// What the user said since still binds, though the agent no longer has it.
    pub(super) fn go_back_to(&mut self, checkpoint: u64) {
        self.is_answered = false;
        for statement in &mut self.statements {
            statement.presence.go_back_to(checkpoint, statement.position);
        }
    }
}

const KEY_PREFIX: &str = "rule-";

/// The key that a suggestion with this text gets. It gives away none of the words.
pub fn key_for(text: &str) -> String {
    let lower = text.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!("{KEY_PREFIX}{:010x}", digest(&words.join(" ")) >> 24)
}

fn digest(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}
