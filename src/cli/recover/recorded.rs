//! A session that is read from files, and the points of it that can be gone back to.

use std::path::Path;

use anyhow::Context;
use itertools::Itertools;
use seamwatch_analysis::Analyzer;
use seamwatch_analysis::advice::Since;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::FindingKind::{SummaryFailed, SummaryInvented};
use seamwatch_model::judgement::Judgements;
use seamwatch_model::recommendation::Action;
use seamwatch_model::session::SessionOverview;
use seamwatch_model::settings::Settings;
use seamwatch_sources::files::resume::working_directory;
use seamwatch_sources::files::unpack;

use super::find::Sought;
use super::seen::{Point, Seen};
use super::server;
use crate::cli::connection::Connection;
use crate::cli::input::{Source, Spool};
use crate::cli::terminal::warn;
use crate::config::Config;

/// It is read once, at the start of a session, so it may be longer than a briefing.
const TEXT_CHARS: usize = 20_000;
const SESSIONS_NAMED: usize = 5;

pub struct Recorded {
    pub overview: SessionOverview,
    pub analyzer: Analyzer,
    pub settings: Settings,
    pub seen: Seen,
    /// The files that have its events and can be read again, the latest first.
    pub files: Vec<Source>,
}

impl Recorded {
    /// `None` if no file has the session.
    pub fn read(
        sought: &Sought,
        config: &Config,
        connection: &Connection,
    ) -> anyhow::Result<Option<Self>> {
        if sought.sources.is_empty() {
            return Ok(None);
        }
        let (spool, _) = Spool::fill(&sought.sources, config)?;
        let found = spool.replay(|spooled, entries| {
            if !sought.may_be(&spooled.key) {
                return Ok(None);
            }
            let mut settings = spooled.settings.clone();
            settings.text_budget.0 = settings.text_budget.0.max(TEXT_CHARS);
            if sought.is_qualified() || connection.chosen_server().is_some() {
                settings.pins.extend(server::pins(&spooled.key, connection));
            }
            let (mut analyzer, mut seen) = (Analyzer::new(spooled.key), Seen::default());
            for (position, entry) in (1..).zip(entries) {
                let entry = entry?;
                analyzer.observe(&entry, &settings, &Judgements::default());
                seen.note(entry, position, settings.prose);
            }
            let files = spooled.sources.iter().rev().filter(|source| source.size().is_some());
            let overview = analyzer.overview(&settings);
            Ok(Some(Self { overview, analyzer, settings, seen, files: files.cloned().collect() }))
        })?;
        the_one_meant(found.into_iter().flatten().collect(), sought)
    }

    /// Where the session worked, if that is known and still there.
    pub fn directory(&self) -> Option<String> {
        let text = self.files.first()?.open().and_then(unpack).ok()?;
        let directory = working_directory(text)?;
        let path = Path::new(&directory);
        if path.is_absolute() && path.is_dir() && !directory.contains(char::is_control) {
            return Some(directory);
        }
        warn(format_args!(
            "the session worked in {directory}, which is not here; using this folder"
        ));
        None
    }

    /// Where to resume from. `None` calls for a handover.
    pub fn point(&self, generation: Option<u64>) -> anyhow::Result<Option<Point>> {
        let compactions = self.analyzer.boundaries().filter(|it| it.is_compaction()).collect_vec();
        if let Some(generation) = generation {
            let asked = compactions.iter().find(|boundary| boundary.generation == generation);
            let asked = asked.with_context(|| {
                format!("the session has no compaction at boundary {generation}")
            })?;
            return Ok(self.before(asked));
        }
        if self.overview.recommendation.action == Action::Restart {
            return Ok(None);
        }
        let Some(onset) = self.analyzer.onset() else {
            let latest =
                compactions.iter().rfind(|boundary| !self.seen.is_undone(boundary.position));
            return Ok(latest.and_then(|boundary| self.before(boundary)));
        };
        Ok(match compactions.iter().find(|boundary| boundary.position == onset) {
            Some(boundary) => self.before(boundary),
            None => self.seen.prompt_before(onset).cloned(),
        })
    }

    fn before(&self, boundary: &Boundary) -> Option<Point> {
        let prompt = self.seen.prompt_before(boundary.position);
        let after =
            prompt.map(|it| format!(", which followed {}", it.in_words)).unwrap_or_default();
        Some(Point {
            event_id: boundary.event_id.clone()?,
            since: Since { position: boundary.position, turn: boundary.turn },
            in_words: format!("boundary {}{after}", boundary.generation),
        })
    }

    /// The latest summary, unless it failed or made something up.
    pub fn sound_summary(&self) -> Option<&str> {
        let (position, summary) = self.seen.summary.as_ref()?;
        let boundary = self.analyzer.boundaries().find(|it| it.position == *position)?;
        let mut kinds = boundary.findings.iter().map(|finding| finding.kind);
        (!kinds.any(|kind| matches!(kind, SummaryFailed | SummaryInvented))).then_some(summary)
    }
}

/// A file may also hold sub-agents, and the start of an id may be that of several sessions.
fn the_one_meant(mut found: Vec<Recorded>, sought: &Sought) -> anyhow::Result<Option<Recorded>> {
    let closeness = |recorded: &Recorded| {
        (sought.is_exactly(&recorded.overview.key), recorded.overview.parent_session.is_none())
    };
    let closest = found.iter().map(closeness).max();
    found.retain(|recorded| Some(closeness(recorded)) == closest);
    anyhow::ensure!(
        found.len() <= 1,
        "{} sessions fit, such as {}; name one, with --in if it is not among your own transcripts",
        found.len(),
        found.iter().take(SESSIONS_NAMED).map(|recorded| &recorded.overview.key).join(", ")
    );
    Ok(found.pop())
}
