//! A stand-in for the server's log, which lasts for one command.
//!
//! A session's order is known only once every file has been read, and its events may not fit in
//! memory. So they are set aside, in a nameless temporary file if they are many, and only their
//! index is sorted.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};

use anyhow::Context;
use seamwatch_analysis::scrub::scrub;
use seamwatch_model::event::{Event, Payload, Pin, SessionKey};
use seamwatch_model::log::{Entry, Head};
use seamwatch_model::settings::Settings;
use seamwatch_model::time::Timestamp;
use seamwatch_sources::files::{Detail, IdHash};
use tempfile::SpooledTempFile;

use super::{Completeness, Input, Source, contents, progress_bar};
use crate::config::Config;
use crate::service::Clock;

const IN_MEMORY_BYTES: usize = 32 << 20;

pub struct Spool {
    bodies: BufWriter<SpooledTempFile>,
    length: u64,
    /// In the order in which they were first met.
    sessions: Vec<SessionLog>,
    by_key: HashMap<SessionKey, usize>,
    settings: HashMap<String, Settings>,
    arrival: Timestamp,
}

/// A session, as [`Spool::replay`] presents it.
pub struct Spooled<'a> {
    pub key: SessionKey,
    pub settings: &'a Settings,
    /// The files that it appears in. There is at least one.
    pub sources: Vec<Source>,
}

struct SessionLog {
    key: SessionKey,
    sources: Vec<Source>,
    head: Head,
    ids: BTreeSet<IdHash>,
    index: Vec<IndexEntry>,
    /// The latest pin of each key, but for suggested ones and those of the config.
    pins: BTreeMap<String, Pin>,
    /// For a fork, its first event from each parent.
    inheritances: Vec<Event>,
}

/// Where an event's body is. Sorts in a session's order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct IndexEntry {
    timestamp: Timestamp,
    number: u64,
    offset: u64,
    length: usize,
}

impl Spool {
    pub fn fill(sources: &[Source], config: &Config) -> anyhow::Result<(Self, Completeness)> {
        Self::fill_in_detail(sources, config, Detail::Events)
    }

    pub fn fill_in_detail(
        sources: &[Source],
        config: &Config,
        detail: Detail,
    ) -> anyhow::Result<(Self, Completeness)> {
        let mut spool = Self {
            bodies: BufWriter::new(SpooledTempFile::new(IN_MEMORY_BYTES)),
            length: 0,
            sessions: Vec::new(),
            by_key: HashMap::new(),
            settings: HashMap::new(),
            arrival: Clock::System.now(),
        };
        let mut input = Input::in_detail(sources, detail);
        for source in sources {
            input
                .read(source, |event| spool.append(event, source, config))
                .context("cannot set events aside in the folder for temporary files")?;
        }
        spool.pass_pins_to_forks(config)?;
        Ok((spool, input.finish()))
    }

    /// As a sender does with the pins that a server holds.
    fn pass_pins_to_forks(&mut self, config: &Config) -> anyhow::Result<()> {
        for fork in 0..self.sessions.len() {
            let source = self.sessions[fork].sources[0].clone();
            for first in self.sessions[fork].inheritances.clone() {
                let parent = first.inherited_from.clone().unwrap_or_default();
                let parent = self.by_key.get(&SessionKey::new(&first.key.agent, parent));
                let pins = parent.map(|&at| self.sessions[at].pins.clone()).unwrap_or_default();
                for pin in pins.into_values().filter(|pin| !pin.retired) {
                    self.append(first.inherited_pin(pin), &source, config)?;
                }
            }
        }
        Ok(())
    }

    fn append(&mut self, mut event: Event, source: &Source, config: &Config) -> anyhow::Result<()> {
        let at = self.position_of(&event.key, config);
        let session = &mut self.sessions[at];
        if session.sources.last().is_none_or(|last| last.path.as_os_str() != source.path) {
            session.sources.push(source.clone());
        }
        if event.id.as_deref().is_some_and(|id| !session.ids.insert(IdHash::of(id))) {
            return Ok(());
        }
        session.note(&event, &self.settings[&event.key.agent], self.arrival);
        scrub(&mut event, config.prose_for(&session.key.agent));
        let body = contents::encode(&event)?;
        self.bodies.write_all(&body)?;
        let (timestamp, number) = session.head.admit(event, self.arrival).order();
        session.index.push(IndexEntry {
            timestamp,
            number,
            offset: self.length,
            length: body.len(),
        });
        self.length += body.len() as u64;
        Ok(())
    }

    fn position_of(&mut self, key: &SessionKey, config: &Config) -> usize {
        if let Some(&at) = self.by_key.get(key) {
            return at;
        }
        self.settings.entry(key.agent.clone()).or_insert_with(|| config.settings_for(&key.agent));
        self.by_key.insert(key.clone(), self.sessions.len());
        self.sessions.push(SessionLog {
            key: key.clone(),
            sources: Vec::new(),
            head: Head::EMPTY,
            ids: BTreeSet::new(),
            index: Vec::new(),
            pins: BTreeMap::new(),
            inheritances: Vec::new(),
        });
        self.sessions.len() - 1
    }

    /// Calls `visit` with each session and its entries in order.
    pub fn replay<T>(
        self,
        mut visit: impl FnMut(
            Spooled<'_>,
            &mut dyn Iterator<Item = anyhow::Result<Entry>>,
        ) -> anyhow::Result<T>,
    ) -> anyhow::Result<Vec<T>> {
        let mut bodies = self.bodies.into_inner()?;
        let events = self.sessions.iter().map(|session| session.head.events).sum();
        let progress = progress_bar("Scoring {bar:24} {human_pos}/{human_len} events", events);
        let replay = |SessionLog { key, sources, mut index, .. }| {
            index.sort_unstable();
            let entries = index.iter().map(|indexed| indexed.read(&mut bodies));
            let session = Spooled { settings: &self.settings[&key.agent], key, sources };
            visit(session, &mut entries.inspect(|_| progress.inc(1)))
        };
        self.sessions.into_iter().map(replay).collect()
    }
}

impl SessionLog {
    fn note(&mut self, event: &Event, settings: &Settings, arrival: Timestamp) {
        let is_known = |first: &Event| first.inherited_from == event.inherited_from;
        if event.inherited_from.is_some() && !self.inheritances.iter().any(is_known) {
            let timestamp = event.timestamp.or(Some(arrival));
            self.inheritances.push(Event { timestamp, ..event.clone() });
        }
        if let Payload::Pin(pin) = &event.payload
            && !pin.suggested
            && settings.pins.iter().all(|configured| configured.key != pin.key)
        {
            self.pins.insert(pin.key.clone(), pin.clone());
        }
    }
}

impl IndexEntry {
    /// The entry that was admitted here.
    fn read(&self, bodies: &mut SpooledTempFile) -> anyhow::Result<Entry> {
        let mut body = vec![0; self.length];
        bodies.seek(SeekFrom::Start(self.offset))?;
        bodies.read_exact(&mut body)?;
        let mut head = Head { events: self.number - 1, ..Head::EMPTY };
        Ok(head.admit(contents::decode(&body)?, self.timestamp))
    }
}
