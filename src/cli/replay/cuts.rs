//! The places at which a summariser is tried. They are set aside in a nameless file, since all
//! their histories may not fit in memory.

use std::fs::File;
use std::io::{BufReader, BufWriter, Seek};
use std::num::NonZeroUsize;

use anyhow::Context;
use seamwatch_analysis::Analyzer;
use seamwatch_model::event::{Compaction, Payload, SessionKey, Trigger};
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Entry;
use seamwatch_model::settings::{Prose, Settings};
use serde::{Deserialize, Serialize};

use super::history::{History, Message};
use crate::cli::input::Spool;

const BYTES_A_TOKEN: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Cut {
    pub key: SessionKey,
    /// How many turns came before it.
    pub turn: u64,
    pub history: Vec<Message>,
    /// It has no summary if that is opaque, or if the cut was made at a size.
    pub recorded: Compaction,
    /// The session just before it.
    pub analyzer: Analyzer,
    pub settings: Settings,
}

pub struct Cuts {
    file: BufReader<File>,
    pub left: u64,
}

impl Cuts {
    pub fn find(spool: Spool, tokens: Option<NonZeroUsize>) -> anyhow::Result<Self> {
        let file =
            tempfile::tempfile().context("cannot write in the folder for temporary files")?;
        let mut file = BufWriter::new(file);
        let mut count = 0;
        spool.replay(|session, entries| {
            anyhow::ensure!(
                session.settings.prose == Prose::Keep,
                "the config keeps no prose of the agent {:?}, so there is nothing to summarise",
                session.key.agent
            );
            let entries: Vec<_> = entries.collect::<Result<_, _>>()?;
            each_cut(&session.key, &entries, session.settings, tokens, |cut| {
                count += 1;
                Ok(rmp_serde::encode::write_named(&mut file, &cut)?)
            })
        })?;
        anyhow::ensure!(
            count > 0 || tokens.is_none(),
            "found no compaction, and no history as long as --cut-at"
        );
        anyhow::ensure!(count > 0, "found no compaction; to cut at a size, add --cut-at TOKENS");

        let mut file = file.into_inner()?;
        file.rewind()?;
        Ok(Self { file: BufReader::new(file), left: count })
    }
}

impl Iterator for Cuts {
    type Item = anyhow::Result<Cut>;

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        Some(rmp_serde::from_read(&mut self.file).context("cannot read a cut back"))
    }
}

fn each_cut(
    key: &SessionKey,
    entries: &[Entry],
    settings: &Settings,
    tokens: Option<NonZeroUsize>,
    mut found: impl FnMut(Cut) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    // What a fork starts with is cut in its parent, and would count twice.
    let is_own = |entry: &Entry| entry.inherited_from.is_none();
    let has_compacted = entries.iter().any(|entry| is_own(entry) && summarising(entry).is_some());
    let tokens = tokens.filter(|_| !has_compacted);
    if !has_compacted && tokens.is_none() {
        return Ok(());
    }
    let mut cut = |recorded, history: &History, analyzer: &Analyzer, turn| {
        found(Cut {
            key: key.clone(),
            turn,
            history: history.messages(),
            recorded,
            analyzer: analyzer.clone(),
            settings: settings.clone(),
        })
    };
    let mut analyzer = Analyzer::new(key.clone());
    let mut history = History::default();
    let mut turn = 0_u64;
    settings.pins.iter().for_each(|pin| history.pin(pin));

    for entry in entries {
        if let Some(compaction) = summarising(entry) {
            if is_own(entry) && history.bytes() > 0 {
                cut(compaction.clone(), &history, &analyzer, turn)?;
            }
            history.replace(compaction);
        }
        history.observe(&entry.payload);
        analyzer.observe(entry, settings, &Judgements::default());
        // Or each cut would hold a copy of every boundary before it.
        analyzer.skip_changes();
        turn = turn.saturating_add(entry.payload.turns());

        let size = history.bytes() / BYTES_A_TOKEN;
        if entry.payload.turns() > 0 && tokens.is_some_and(|tokens| size >= tokens.get()) {
            let made = Compaction {
                pre_compaction_token_count: Some(size as u64),
                ..Compaction::default()
            };
            if is_own(entry) {
                cut(made, &history, &analyzer, turn)?;
            }
            history.replace(&Compaction::default());
        }
    }
    Ok(())
}

/// The entry's compaction, unless it only let go of a few messages or of tool output.
fn summarising(entry: &Entry) -> Option<&Compaction> {
    let Payload::Compaction(compaction) = &entry.payload else { return None };
    let is_slight =
        matches!(compaction.known_trigger(), Some(Trigger::Eviction | Trigger::Microcompaction));
    (compaction.summary_text.is_some() || !is_slight).then_some(compaction)
}
