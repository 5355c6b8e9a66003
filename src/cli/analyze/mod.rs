//! `seamwatch analyze`: the server's analysis, straight from files.

mod analysed;
mod changes;
mod details;
mod hurt;
mod judged;
mod layout;
mod report;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use itertools::Itertools;
use seamwatch_analysis::Analyzer;
use seamwatch_model::finding::Severity;
use seamwatch_model::session::Session;
use seamwatch_model::text::counted;

use self::analysed::Analysed;
use super::choices::one_of;
use super::input::{Completeness, Spool, harness_folders, sources};
use super::judge::JudgeFlags;
use super::local::ConfigFlag;
use super::logging;
use super::terminal::tell;
use crate::config::LogFormat;
use crate::service::Clock;
use crate::service::judging::configured_judge;

/// Unlike 1, which is for input that could not be read, and 2, which is for a bad flag.
const GATE_FAILED: u8 = 3;

const EXAMPLES: &str = "\
Examples:
  seamwatch analyze                            Your own Claude Code, Codex and pi sessions
  seamwatch analyze run.jsonl --details        One file, boundary by boundary
  seamwatch analyze runs/ --fail-on warning    Fail a CI job if any run went wrong";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Event files or transcripts (plain, gzip or zstd), folders of them, or - for standard input
    /// [default: your own transcripts]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also show every boundary of each session, with its verdict, p-value, pins and rent
    #[arg(long)]
    details: bool,
    /// Print an array of sessions, each as the server gives it
    #[arg(long)]
    json: bool,
    /// Exit with 3 if a finding that was not repaired is this severe, or worse
    #[arg(long, value_name = "SEVERITY", value_parser = one_of::<Severity>())]
    fail_on: Option<Severity>,
    #[command(flatten)]
    config: ConfigFlag,

    #[command(flatten)]
    judge: JudgeFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.judge.over(args.config.load()?)?;
    let judge = configured_judge(&config)?;
    // The judge logs why it could not answer.
    logging::start(LogFormat::Text);
    let discovers = args.files.is_empty();
    let paths = if discovers { own_transcripts()? } else { args.files };
    let (spool, completeness) = Spool::fill(&sources(&paths)?, &config)?;
    let mut sessions = spool.replay(|spooled, entries| {
        let mut analyzer = Analyzer::new(spooled.key);
        for entry in entries {
            judged::observe(&mut analyzer, &entry?, spooled.settings, judge.as_ref());
        }
        let session = analyzer.session(spooled.settings);
        let too_old = session.overview.generation as usize - session.boundaries.len();
        let earlier = analyzer.boundaries().take(too_old).cloned().collect();
        Ok(Analysed { session, earlier, sources: spooled.sources, is_own: discovers })
    })?;
    if !args.json {
        let now = Clock::System.now();
        for Session { overview, boundaries, .. } in sessions.iter_mut().map(|it| &mut it.session) {
            boundaries.iter_mut().for_each(|boundary| overview.present(boundary, now));
        }
    }
    if discovers {
        sessions.sort_by_cached_key(Analysed::rank);
    }

    // A reader that leaves early, as `head` does, must not turn a failed gate into a pass.
    match print(&sessions, args.json, args.details) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        result => result?,
    }
    let Some(gate) = args.fail_on.filter(|_| completeness == Completeness::Complete) else {
        return Ok(completeness.into());
    };
    let findings = sessions.iter().flat_map(Analysed::unrepaired);
    match findings.filter(|finding| finding.severity >= gate).count() as u64 {
        0 => Ok(ExitCode::SUCCESS),
        count => {
            let findings = counted(count, "finding");
            let hint = if args.details || args.json { "" } else { " --details lists them all." };
            tell(format_args!("Failed on {findings} of {gate} or worse.{hint}"));
            Ok(ExitCode::from(GATE_FAILED))
        }
    }
}

fn own_transcripts() -> anyhow::Result<Vec<PathBuf>> {
    let (found, missing): (Vec<_>, _) = harness_folders().into_iter().partition(|it| it.is_dir());
    anyhow::ensure!(
        !found.is_empty(),
        "found no transcripts in {}; name a file or a folder",
        missing.iter().map(|folder| folder.display()).join(", ")
    );
    Ok(found)
}

fn print(sessions: &[Analysed], json: bool, details: bool) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if json {
        serde_json::to_writer_pretty(
            &mut out,
            &sessions.iter().map(|it| &it.session).collect_vec(),
        )?;
        writeln!(out)?;
    } else {
        let mut page = layout::Page::new(&mut out);
        let mut shown = sessions.iter().filter(|it| it.is_worth_a_section()).collect_vec();
        if shown.is_empty() {
            shown = sessions.iter().collect();
        }
        if !shown.is_empty() {
            report::write(&mut page, &shown)?;
        }
        if details {
            shown.iter().try_for_each(|analysed| details::write(&mut page, &analysed.session))?;
        }
    }
    out.flush()
}
