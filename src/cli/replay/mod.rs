//! `seamwatch replay`: tries a summariser on recorded histories, with no server.

mod cache;
mod comparison;
mod cuts;
mod history;
mod layout;
mod markup;
mod report;
mod summariser;
mod trial;
mod verdict;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use seamwatch_sources::files::Detail;

use self::cache::{Cache, CacheFlags};
use self::cuts::Cuts;
use self::history::Format;
use self::markup::Markup;
use self::report::Report;
use self::summariser::SummariserFlags;
use self::trial::Bench;
use super::input::{Completeness, Spool, sources};
use super::judge::JudgeFlags;
use super::local::ConfigFlag;
use super::logging;
use crate::config::LogFormat;
use crate::service::judging::configured_judge;

/// Unlike 1, which is for a comparison that could not be made in full.
const WORSE: u8 = 3;

const EXAMPLES: &str = "\
Examples:
  seamwatch replay --summarizer ./summarize.sh ~/.claude/projects
  seamwatch replay --summarizer ./new.sh --baseline ./old.sh --markdown runs/
  seamwatch replay --prompt prompt.txt --endpoint http://localhost:8080/v1 --model qwen3 runs/

It exits with 3 if the candidate is clearly worse, and with 1 if not all could be compared.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Transcripts or event files, folders of them, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    summarisers: SummariserFlags,
    /// How a summariser is given the history
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t = Format::Text)]
    input: Format,
    /// Summarise each summary again, until there are this many generations
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=20))]
    generations: u8,
    /// Cut a history that has no compaction each time that it has grown by this many tokens
    #[arg(long, value_name = "TOKENS")]
    cut_at: Option<NonZeroUsize>,
    /// How many cuts to work on at once
    #[arg(long, short, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: u8,
    #[command(flatten)]
    cache: CacheFlags,
    /// Print the whole report as JSON
    #[arg(long, conflicts_with = "markdown")]
    json: bool,
    /// Print Markdown, for a pull request
    #[arg(long)]
    markdown: bool,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    judge: JudgeFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.judge.over(args.config.load()?)?;
    let bench = Bench {
        candidate: args.summarisers.candidate()?,
        baseline: args.summarisers.baseline()?,
        judge: configured_judge(&config)?,
        cache: Cache::open(args.cache)?,
        format: args.input,
        generations: args.generations.into(),
    };
    // The judge logs why it could not answer.
    logging::start(LogFormat::Text);

    let (spool, completeness) =
        Spool::fill_in_detail(&sources(&args.files)?, &config, Detail::Contents)?;
    let cuts = Cuts::find(spool, args.cut_at)?;
    summariser::end_commands_on_interrupt()?;
    let trials = bench.try_all(cuts, args.jobs.into())?;
    let report = Report::new(&bench, &trials);

    let text = match (args.json, args.markdown) {
        (true, _) => serde_json::to_string_pretty(&report)?,
        (_, true) => layout::write(&report, Markup::Markdown),
        _ => layout::write(&report, Markup::Plain),
    };
    // A reader that leaves early, as `head` does, must not turn a failed gate into a pass.
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        result => result?,
    }
    Ok(if report.verdict.worse {
        ExitCode::from(WORSE)
    } else if report.verdict.gaps.is_empty() && completeness == Completeness::Complete {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
