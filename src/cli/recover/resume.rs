//! Writes a new session where its harness will find it.

use std::io::BufWriter;
use std::{env, path};

use anyhow::Context;
use seamwatch_model::text::{counted, quote_block, shortened};
use seamwatch_model::time::Timestamp;
use seamwatch_sources::files::resume::{NewSession, Resumption};
use seamwatch_sources::files::{Harness, unpack};

use super::handover::REPLY_CHARS;
use super::private;
use super::recorded::Recorded;
use super::seen::Point;
use super::start::Start;
use crate::cli::input::{Source, path_of_transcript};
use crate::cli::terminal::{tell, warn};
use crate::service::Clock;

/// `None` if no harness can resume this session.
pub fn write(
    recorded: &Recorded,
    point: &Point,
    directory: Option<&str>,
) -> anyhow::Result<Option<Start>> {
    let Some(harness) = Harness::with_agent(&recorded.overview.key.agent) else { return Ok(None) };
    let Some((original, resumption)) = find(recorded, point, harness)? else { return Ok(None) };
    let (cleared, is_crowded) = (resumption.outputs_cleared(), resumption.is_crowded());

    let now = Clock::System.now();
    let id = new_id(now);
    let name = recorded.overview.title.as_ref().unwrap_or(&recorded.overview.key.session);
    let here = env::current_dir()?;
    let original_path = path::absolute(&original.path)?;
    let new = NewSession {
        id: id.clone(),
        now,
        directory: directory.map_or_else(|| here.to_string_lossy().into_owned(), str::to_owned),
        title: format!("Recovered: {name}"),
        original: original_path.to_string_lossy().into_owned(),
        note: note(recorded, point),
    };
    let path = path_of_transcript(harness, &resumption.place(&new));
    let path = path::absolute(path.context("there is no home folder to put the session in")?)?;
    let text = unpack(original.open()?)?;
    private::write(&path, |file| resumption.write(text, &new, BufWriter::new(file)))?;

    tell(format_args!("Wrote {}", path.display()));
    tell(format_args!("It resumes from just before {}.", point.in_words));
    if let turns @ 1.. = recorded.seen.turns_since(point) {
        let turns = counted(turns, "later turn");
        tell(format_args!("It leaves out {turns}, and tells the agent what they did."));
        tell("No file is put back, and no action undone.");
    }
    if cleared > 0 {
        let outputs = counted(cleared, "old tool output");
        tell(format_args!("It clears {outputs}, so that it is not compacted again at once."));
    }
    if is_crowded {
        warn("its context is still nearly full; --handover starts afresh");
    }
    Ok(Start::resuming(harness, &id, &path))
}

fn find<'a>(
    recorded: &'a Recorded,
    point: &Point,
    harness: Harness,
) -> anyhow::Result<Option<(&'a Source, Resumption)>> {
    for file in &recorded.files {
        let unreadable = || format!("cannot read {}", file.name());
        let text = file.open().and_then(unpack).with_context(unreadable)?;
        let tokens = recorded.seen.most_tokens;
        let found = Resumption::before(&point.event_id, harness, &file.path, text, tokens);
        if let Some(resumption) = found.with_context(unreadable)? {
            return Ok(Some((file, resumption)));
        }
    }
    Ok(None)
}

fn note(recorded: &Recorded, point: &Point) -> String {
    let mut note = recorded.analyzer.briefing_for_resuming(point.since, &recorded.settings).text;
    if let Some(reply) = recorded.seen.reply_since(point) {
        let reply = quote_block(&shortened(reply, REPLY_CHARS));
        note.extend(["\n\nThe last thing that you said in those turns:\n", &reply]);
    }
    note
}

/// A UUID of version 7. Codex makes such ids, and their times tell a fork from its parent.
fn new_id(now: Timestamp) -> String {
    let millis = now.micros() / 1_000;
    let [first, second] = rand::random::<[u16; 2]>().map(|bits| bits >> 4);
    let last = rand::random::<u64>() >> 16;
    format!("{:08x}-{:04x}-7{first:03x}-8{second:03x}-{last:012x}", millis >> 16, millis & 0xffff)
}
