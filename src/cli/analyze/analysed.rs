//! A session's results, and the commands that lead on from them.

use std::cmp::Reverse;

use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::Finding;
use seamwatch_model::harm::Harm;
use seamwatch_model::recommendation::recover_command;
use seamwatch_model::session::Session;
use seamwatch_model::text::shell_word;

use crate::cli::input::Source;

pub struct Analysed {
    pub session: Session,
    /// The boundaries that are too old to be shown with it.
    pub earlier: Vec<Boundary>,
    /// The files that it was found in.
    pub sources: Vec<Source>,
    /// It is among the user's own transcripts, where its name is enough to find it.
    pub is_own: bool,
}

impl Analysed {
    pub fn boundaries(&self) -> impl Iterator<Item = &Boundary> {
        self.earlier.iter().chain(&self.session.boundaries)
    }

    /// A superseded finding is among them: it happened, and nothing shows that it was made good.
    pub fn unrepaired(&self) -> impl Iterator<Item = &Finding> {
        let inner = self.boundaries().flat_map(|boundary| &boundary.findings);
        inner.chain(&self.session.overview.findings).filter(|it| !it.repaired && !it.false_alarm)
    }

    /// Sorts the worst warning first, then the most drastic advice, the worst boundary and the most
    /// recent.
    pub fn rank(&self) -> impl Ord + use<> {
        let overview = &self.session.overview;
        Reverse((
            self.unrepaired().filter(|it| it.alerts()).map(|finding| finding.severity).max(),
            overview.recommendation.action,
            self.boundaries().map(Harm::of).max(),
            overview.last_event_at,
        ))
    }

    /// A sub-agent's work shows in its parent, so it matters only if it was cut or went wrong.
    pub fn is_worth_a_section(&self) -> bool {
        self.session.overview.parent_session.is_none()
            || self.boundaries().any(Boundary::is_compaction)
            || self.unrepaired().any(Finding::alerts)
    }

    pub fn details_command(&self) -> Option<String> {
        Some(format!("seamwatch analyze --details {}", self.file_words()?.join(" ")))
    }

    pub fn recover_command(&self) -> Option<String> {
        let flags = match self.is_own {
            true => Vec::new(),
            false => self.file_words()?.iter().map(|file| format!("--in {file}")).collect(),
        };
        Some(recover_command(&self.session.overview.key.to_string(), &flags))
    }

    /// `None` if it came through a pipe.
    fn file_words(&self) -> Option<Vec<String>> {
        let word = |source: &Source| {
            let path = source.size().map(|_| source.name())?;
            let folder = if path.starts_with('-') { "./" } else { "" };
            Some(format!("{folder}{}", shell_word(&path)))
        };
        self.sources.iter().map(word).collect()
    }
}
