//! A text from which a fresh session takes over.

use std::io::Write;
use std::path::{self, Path};

use itertools::Itertools;
use seamwatch_model::recommendation::{Action, Briefing};
use seamwatch_model::session::SessionOverview;
use seamwatch_model::text::{quote, quote_block, shortened};
use seamwatch_sources::files::Harness;

use super::private;
use super::recorded::Recorded;
use super::start::Start;
use crate::cli::terminal::tell;
use crate::service::Clock;

const OPENING: &str = "You are taking over from an earlier session. \
    What follows speaks to you as if you had been that session.";
/// With these, a handover leaves a fresh session nearly all of its context.
const SUMMARY_CHARS: usize = 10_000;
const FILE_CHARS: usize = 160;
pub const REPLY_CHARS: usize = 2_000;

pub struct Handover {
    pub overview: SessionOverview,
    parts: Vec<String>,
}

impl Handover {
    /// `briefing` is the full one.
    pub fn new(overview: SessionOverview, briefing: Briefing) -> Self {
        let parts = match overview.recommendation.action {
            Action::Restart => vec![overview.recommendation.text.clone()],
            _ if briefing.text.is_empty() => Vec::new(),
            _ => vec![OPENING.to_owned(), briefing.text],
        };
        Self { overview, parts }
    }

    /// Files also have what the agent made of its work, which a server's ledger does not.
    pub fn of(recorded: &Recorded) -> Self {
        let briefing = recorded.analyzer.full_briefing(&recorded.settings);
        let mut handover = Self::new(recorded.overview.clone(), briefing);
        let has_edits = recorded.overview.recommendation.action == Action::Restart;
        if !has_edits && !recorded.seen.files.is_empty() {
            let files = recorded.seen.files.iter().rev();
            let lines = files.map(|file| format!("- {}", quote(&shortened(file, FILE_CHARS))));
            handover
                .parts
                .push(format!("You changed these, newest first:\n{}", lines.format("\n")));
        }
        if let Some(summary) = recorded.sound_summary() {
            let heading = "The latest summary of the work. Where it differs, the above holds:";
            handover.quote(heading, summary, SUMMARY_CHARS);
        }
        if let Some((_, reply)) = &recorded.seen.reply {
            handover.quote("The last thing that you said:", reply, REPLY_CHARS);
        }
        handover
    }

    fn quote(&mut self, heading: &str, text: &str, chars: usize) {
        self.parts.push(format!("{heading}\n{}", quote_block(&shortened(text, chars))));
    }

    pub fn write(&self, state_folder: &Path) -> anyhow::Result<Start> {
        anyhow::ensure!(
            !self.parts.is_empty(),
            "there is nothing to hand over: the session has no pins, and none of its words are kept"
        );
        let time = Clock::System.now().to_utc().format("%Y-%m-%dT%H-%M-%S");
        let name = format!("{time}-{:08x}.md", rand::random::<u32>());
        let path = path::absolute(state_folder.join("handovers").join(name))?;
        private::write(&path, |file| writeln!(file, "{}", self.parts.join("\n\n")))?;
        tell(format_args!("Wrote a handover for a fresh session: {}", path.display()));

        Ok(Start::handing_over(Harness::with_agent(&self.overview.key.agent), &path))
    }
}
